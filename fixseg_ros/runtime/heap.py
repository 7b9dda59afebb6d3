"""Has glibc's allocator keep a frame's working memory for the next one, and little else."""

from __future__ import annotations

import ctypes
import gc
import platform

import numpy as np

_LARGEST = 30 << 20  # bytes; glibc ignores blocks over 32 MB
_M_ARENA_MAX = -8  # of malloc.h
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == 'glibc' else None


def keep_freed_memory() -> None:
    """Spare each frame some 3000 page faults, a tenth of its time.

    glibc returns free memory to the system once there is twice as much as the largest block that
    it has seen freed (M_MMAP_THRESHOLD in mallopt(3)). This block is never touched.
    """
    np.empty(_LARGEST, np.uint8)


def share_one_heap() -> None:
    """Let threads reuse what others have freed. Call it before any is started."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def settle() -> None:
    """Give back what starting has left, and spare later collections all that stays."""
    gc.collect()
    gc.freeze()  # or a full collection would stall a frame on the compiler's objects
    if _GLIBC:
        _GLIBC.malloc_trim(0)
