"""Keeps a frame's working memory for the next one."""

from __future__ import annotations

import numpy as np

_LARGEST = 30 << 20  # bytes; glibc ignores blocks over 32 MB


def keep_freed_memory() -> None:
    """Spare each frame some 3000 page faults, a tenth of its time.

    glibc returns free memory to the system once there is twice as much as the largest block that
    it has seen freed (M_MMAP_THRESHOLD in mallopt(3)). This block is never touched.
    """
    np.empty(_LARGEST, np.uint8)
