"""Which closed contours are objects (Mishra and Aloimonos, VII-A and VII-B)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fixseg_ros.imaging.boundary_map import BoundaryMap
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.methods.mishra.boundary.cues import MIN_PROBABILITY

PROBE = 5  # λ: pixels from a boundary to the point that tells which region owns it
MIN_COVERAGE = 0.5  # t_coverage
MAX_OVERLAP = 0.05  # t_o
DUPLICATE = 0.5  # a region with more than this share inside selected ones is not a new object
TOLERANCE = 2  # pixels by which a contour may miss the boundary that it traces

_OFFSETS = np.mgrid[-TOLERANCE : TOLERANCE + 1, -TOLERANCE : TOLERANCE + 1].reshape(2, -1).T
_NEAREST_FIRST = _OFFSETS[np.argsort((_OFFSETS**2).sum(axis=1), kind='stable')]


@dataclass(frozen=True, eq=False)
class Trace:
    """A closed contour laid over the boundary map.

    Attributes:
        pixels: (n, 2) int (x, y): the contour, I_C.
        votes: (n,) I_B Π of equation 2: +1 on a boundary that the region owns, -1 on one that
            its outside owns, 0 on none.
    """

    pixels: np.ndarray
    votes: np.ndarray

    @property
    def coverage(self) -> float:
        """Equation 2: near 1 for an object, near -1 for a hole."""
        return float(self.votes.mean()) if len(self.votes) else 0.0


def trace(segment: Segment, boundary: BoundaryMap) -> Trace:
    """Ask the boundary pixel nearest to each pixel of a segment's contour whom it belongs to."""
    height, width = boundary.probability.shape
    limit = (width - 1, height - 1)
    outlines, _ = cv2.findContours(
        segment.mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
    )
    pixels = np.concatenate([np.empty((0, 1, 2), int), *outlines])[:, 0] + segment.corner
    around = (pixels[:, None] + _NEAREST_FIRST).clip(0, limit)
    found = boundary.probability[around[..., 1], around[..., 0]] > MIN_PROBABILITY
    nearest = around[np.arange(len(pixels)), found.argmax(axis=1)]
    inward = boundary.ownership[nearest[:, 1], nearest[:, 0]]
    x, y = np.rint(nearest + PROBE * inward).astype(int).clip(0, limit).T
    owned = segment.full((height, width))[y, x]
    within = ((pixels > 0) & (pixels < limit)).all(axis=1)  # the image's border belongs to no one
    return Trace(pixels, (found.any(axis=1) & within) * np.where(owned, 1, -1))


def select_objects(
    segments: Sequence[Segment], boundary: BoundaryMap
) -> tuple[tuple[Segment, ...], tuple[Segment, ...]]:
    """Algorithm 1: cover the boundary pixels greedily, with as few contours as will do.

    Returns:
        The selected segments, best first, and the rejected ones. Each one's goodness is its
        coverage when it was judged, clipped to 0..1. Each of the caller's fixations has a
        selected segment that is marked `requested`.
    """
    shape = boundary.probability.shape
    traces = {index: trace(segment, boundary) for index, segment in enumerate(segments)}
    taken, traced = np.zeros(shape, bool), np.zeros(shape, np.uint8)
    selected: list[Segment] = []
    while traces:
        best = max(traces, key=lambda index: traces[index].coverage)
        if traces[best].coverage < MIN_COVERAGE:
            break
        winner = traces.pop(best)
        selected.append(_judged(segments[best], winner))
        taken[segments[best].window] |= segments[best].mask
        traced[winner.pixels[:, 1], winner.pixels[:, 0]] = 1
        near = cv2.dilate(traced, np.ones((2 * TOLERANCE + 1,) * 2, np.uint8)) > 0
        traces = {i: _update(old, segments[i], taken, near) for i, old in traces.items()}
    return _grant_requests(selected, [_judged(segments[i], left) for i, left in traces.items()])


def _update(contour: Trace, segment: Segment, taken: np.ndarray, traced: np.ndarray) -> Trace:
    """Take what has been traced out of I_B, and out of the contour too if it is only occluded."""
    shared = traced[contour.pixels[:, 1], contour.pixels[:, 0]]
    overlap = np.count_nonzero(taken[segment.window] & segment.mask) / segment.area
    if overlap < MAX_OVERLAP:
        return Trace(contour.pixels[~shared], contour.votes[~shared])
    return Trace(contour.pixels, np.where(shared | (overlap > DUPLICATE), 0, contour.votes))


def _grant_requests(
    selected: list[Segment], others: list[Segment]
) -> tuple[tuple[Segment, ...], tuple[Segment, ...]]:
    """Mark the object at each of the caller's fixations. If there is none, its segment is one."""
    rejected = []
    for segment in others:
        pixel = np.trunc([segment.fixation])
        holders = (n for n, chosen in enumerate(selected) if chosen.holds(pixel)[0])
        if not segment.requested:
            rejected.append(segment)
        elif (holder := next(holders, None)) is None:
            selected.append(segment)
        else:
            selected[holder] = replace(selected[holder], requested=True)
            rejected.append(replace(segment, requested=False))
    return tuple(selected), tuple(rejected)


def _judged(segment: Segment, contour: Trace) -> Segment:
    return replace(segment, goodness=max(contour.coverage, 0.0))
