"""Choose the segments of highest figural goodness, one for each object."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fixseg_ros.imaging.segment import Segment

# The paper takes the one best segment. These extend it to several, and were set on training scenes.
MIN_GOODNESS = 0.5
MAX_OVERLAP = 0.3  # the share of a segment that better ones may already hold


def select_best(
    segments: Sequence[Segment], shape: tuple[int, ...]
) -> tuple[tuple[Segment, ...], tuple[Segment, ...]]:
    """Split segments of an image of this shape into the selected, best first, and the rejected.

    Requested segments come before all others, whatever their goodness. One is dropped only if a
    better one already answers its fixation.
    """
    taken = np.zeros(shape[:2], bool)
    selected: list[Segment] = []
    rejected: list[Segment] = []
    for segment in sorted(segments, key=lambda s: (not s.requested, -s.goodness)):
        if segment.requested:
            x, y = np.clip(np.rint(segment.fixation), 0, (shape[1] - 1, shape[0] - 1)).astype(int)
            wanted = not taken[y, x]
        else:
            overlap = int(np.count_nonzero(taken[segment.window] & segment.mask))
            wanted = segment.goodness >= MIN_GOODNESS and overlap <= MAX_OVERLAP * segment.area
        if wanted:
            taken[segment.window] |= segment.mask
        (selected if wanted else rejected).append(segment)
    return tuple(selected), tuple(rejected)
