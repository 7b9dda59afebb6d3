"""Which segment continues which track."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from fixseg_ros.imaging.segment import Segment
from fixseg_ros.tracking.track import Track, shared_area, similarity

SAME_PLACE = 0.5  # IoU at which a region is the one of the previous frame
ALIKE = 0.8  # resemblance that an object keeps when it is seen in part, or after a gap
VERY_ALIKE = 0.93  # ... and that it needs when it has moved off its place
UNLIKE = 0.6  # below this, something else has taken its place
ROAMING = 1.5  # object widths that a pushed object may move in a frame
NUDGED = 0.8  # ... and while it is out of sight; farther off, a look-alike is another object


def match(
    tracks: Sequence[Track],
    predicted: Sequence[Segment | None],
    segments: Sequence[Segment],
    looks: Sequence[np.ndarray],
) -> dict[int, int]:
    """Map the index of each continued segment to its track's, one to one."""
    scores = np.zeros((len(segments), len(tracks)))
    centres = np.reshape([segment.centre for segment in segments], (-1, 2))
    sizes = np.array([max(segment.mask.shape) for segment in segments])
    for column, (track, expected) in enumerate(zip(tracks, predicted, strict=True)):
        if expected is not None:
            reach = np.maximum((sizes + max(expected.mask.shape)) / 2, ROAMING * track.area**0.5)
            for row in np.flatnonzero(
                np.abs(centres - expected.centre).max(axis=1) <= reach
            ).tolist():
                scores[row, column] = _score(track, expected, segments[row], looks[row])
    rows, columns = linear_sum_assignment(-scores)
    return {int(r): int(c) for r, c in zip(rows, columns, strict=True) if scores[r, c] > 0}


def overlap(one: Segment, other: Segment) -> float:
    """Intersection over union."""
    shared = shared_area(one, other)
    return shared / (one.area + other.area - shared)


def _score(track: Track, expected: Segment, segment: Segment, look: np.ndarray) -> float:
    """Positive if the segment may be the track's object, and larger the surer that is."""
    alike = similarity(track.look, look)
    if alike < UNLIKE:
        return 0.0
    shared = shared_area(expected, segment)
    iou = shared / (expected.area + segment.area - shared)
    recent = UNLIKE if not track.missed else ALIKE
    # An older id outranks a fragment's newer track, so that a brief split does not rename.
    seniority = 1 + min(track.streak, 10) / 10 + (track.id > 0)
    if (iou > SAME_PLACE and alike > recent) or (
        alike > ALIKE and shared > 0.4 * min(expected.area, segment.area)
    ):
        return seniority * (0.2 + iou) * alike**2
    distance = np.hypot(*np.subtract(expected.centre, segment.centre)) / np.sqrt(track.area)
    reach = ROAMING if track.missed <= 1 else NUDGED
    if track.id and alike > VERY_ALIKE and distance < reach and 0.3 < segment.area / track.area < 2:
        return seniority * 0.15 * (1 - distance / reach) * alike**2
    return 0.0
