"""Which segment continues which track."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from fixseg_ros.imaging.segment import Segment
from fixseg_ros.tracking.appearance import similarity
from fixseg_ros.tracking.track import Track

SAME_PLACE = 0.5  # IoU at which a region is the one of the previous frame
ALIKE = 0.8  # similarity that an object keeps when it is seen in part, or after a gap
VERY_ALIKE = 0.93  # ... and that it needs when it has moved off its place
LEAST_SIMILARITY = 0.6  # below this, something else has taken its place
MAX_PUSH = 1.5  # object widths that a pushed object may move in a frame
MAX_HIDDEN_PUSH = 0.8  # ... and while out of sight; farther off, a look-alike is another object


def overlaps(
    tracks: Sequence[Track], segments: Sequence[Segment], histograms: Sequence[np.ndarray]
) -> np.ndarray:
    """(segments, tracks): positive where a segment may continue a track, and larger if surer."""
    scores = np.zeros((len(segments), len(tracks)))
    centres = np.reshape([segment.centre for segment in segments], (-1, 2))
    sizes = np.array([max(segment.mask.shape) for segment in segments])
    for column, track in enumerate(tracks):
        if (expected := track.predicted) is not None:
            reach = np.maximum((sizes + max(expected.mask.shape)) / 2, MAX_PUSH * track.area**0.5)
            near = np.abs(centres - expected.centre).max(axis=1) <= reach
            for row in np.flatnonzero(near).tolist():
                scores[row, column] = _score(track, expected, segments[row], histograms[row])
    return scores


def best_pairs(gains: np.ndarray) -> dict[int, int]:
    """Each row's column, one to one, for the greatest sum of positive gains."""
    rows, columns = linear_sum_assignment(-np.maximum(gains, 0))
    return {int(r): int(c) for r, c in zip(rows, columns, strict=True) if gains[r, c] > 0}


def _score(track: Track, expected: Segment, segment: Segment, histogram: np.ndarray) -> float:
    alike = similarity(track.histogram, histogram)
    if alike < LEAST_SIMILARITY:
        return 0.0
    shared = expected.shared_area(segment)
    iou = shared / (expected.area + segment.area - shared)
    recent = LEAST_SIMILARITY if not track.missed else ALIKE
    # An older id outranks a fragment's newer track, so that a brief split does not rename.
    seniority = 1 + min(track.sightings, 10) / 10 + (track.id > 0)
    if (iou > SAME_PLACE and alike > recent) or (
        alike > ALIKE and shared > 0.4 * min(expected.area, segment.area)
    ):
        return seniority * (0.2 + iou) * alike**2
    distance = np.hypot(*np.subtract(expected.centre, segment.centre)) / np.sqrt(track.area)
    reach = MAX_PUSH if track.missed <= 1 else MAX_HIDDEN_PUSH
    if track.id and alike > VERY_ALIKE and distance < reach and 0.3 < segment.area / track.area < 2:
        return seniority * 0.15 * (1 - distance / reach) * alike**2
    return 0.0
