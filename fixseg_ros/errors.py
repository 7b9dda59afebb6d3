"""The one exception that bad input raises."""


class InputError(ValueError):
    """An image, file or setting cannot be used. The message is one line that names the cause."""
