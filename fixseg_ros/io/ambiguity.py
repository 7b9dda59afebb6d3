"""The error for input that can be read in more than one way."""

from fixseg_ros.errors import InputError


class AmbiguousInput(InputError):
    """Going on might give wrong metres. The message names the setting that says what is meant."""
