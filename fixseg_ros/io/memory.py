"""Running out of memory, which each library reports in its own way, and is no file's fault."""

from __future__ import annotations

import errno
import re

# OpenCV; C++ and ONNX Runtime; Python's threads; the dynamic loader; zlib and zstd.
_PHRASES = re.compile(
    "Insufficient memory|bad_alloc|Failed to allocate|can't start new thread"
    '|failed to map segment|Cannot allocate memory|out of memory|not enough memory',
    re.IGNORECASE,
)
_ROOM = 1 << 29  # bytes: more than any one picture or message within the limits takes


def is_out_of_memory(error: BaseException | None) -> bool:
    """Whether this error, or one that caused it, says that memory has run out."""
    return error is not None and (
        isinstance(error, MemoryError)
        or getattr(error, 'errno', None) == errno.ENOMEM
        or bool(_PHRASES.search(str(error)))
        or is_out_of_memory(error.__cause__)
    )


def raise_if_out_of_memory(error: BaseException | None) -> None:
    """Call this before blaming a file. A damaged length also asks for more than there is."""
    if is_out_of_memory(error):
        bytes(_ROOM)  # raises MemoryError, or else touches no page
