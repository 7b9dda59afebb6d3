"""Superpixels: merged watershed basins, and the borders between them.

The basins put borders exactly on colour edges, with no slivers of mixed pixels. Merging then
spends few superpixels on plain areas and many on detail, so thin things survive.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from fixseg_ros.imaging.cells import Cells, find_cells, merge_cells
from fixseg_ros.runtime.kernel import kernel

SMOOTHING = 0.9  # px: enough to calm sensor noise without closing a 3 px gap
MAX_COUNT = 1100


@dataclass(frozen=True, eq=False)
class Superpixels:
    """A partition of the image.

    Attributes:
        labels: (height, width) int32, from 0 to `count` - 1.
        runs: (r, 4) int32 (superpixel, y, first x, one more than the last x), in reading order.
        pairs: (m, 2) int32: each two superpixels that touch, the lower number first.
        lengths: (m,) float32: how many pixel sides each pair shares.
        crossings: (k, 4) int32 (pair, x, y, axis), one for each shared pixel side. It lies
            between pixel (x, y) and the next one to the right (axis 0) or below (axis 1).
        centres: (count, 2) float (x, y): the pixel of each that is nearest to its centroid.
    """

    labels: np.ndarray
    count: int
    runs: np.ndarray
    pairs: np.ndarray
    lengths: np.ndarray
    crossings: np.ndarray
    centres: np.ndarray

    @classmethod
    def of(
        cls, cells: Cells, geometry: np.ndarray | None, max_count: int = MAX_COUNT
    ) -> Superpixels:
        """Merge cells, with `geometry` as `merge_cells` takes it."""
        labels, count = merge_cells(cells, geometry, max_count)
        runs = _runs(labels)
        return cls(
            labels, count, runs, *_borders(runs, count, labels.shape[1]), _centres(runs, count)
        )

    @cached_property
    def bounds(self) -> np.ndarray:
        """(count, 4) int32: each one's least x and y, then one more than its greatest."""
        return _bounds(self.runs, self.count)

    def at(self, points: np.ndarray) -> np.ndarray:
        """The superpixel under each of (n, 2) points (x, y)."""
        x, y = np.rint(points).astype(int).clip(0, np.array(self.labels.shape[::-1]) - 1).T
        return self.labels[y, x]


def smooth_lab(image: np.ndarray) -> np.ndarray:
    """A BGR image as lightly smoothed uint8 Lab, on OpenCV's scale."""
    return cv2.cvtColor(cv2.GaussianBlur(image, (5, 5), SMOOTHING), cv2.COLOR_BGR2Lab)


def superpixels(
    lab: np.ndarray, geometry: np.ndarray | None = None, max_count: int = MAX_COUNT
) -> Superpixels:
    """Partition a `smooth_lab` image into at most `max_count` superpixels."""
    return Superpixels.of(find_cells(lab), geometry, max_count)


@kernel
def _runs(labels: np.ndarray) -> np.ndarray:
    height, width = labels.shape
    runs, starts, found = np.empty((labels.size, 4), np.int32), np.zeros(width + 1, np.int32), 0
    for y in range(height):
        left, right, count = labels[y], labels[y, 1:], np.uint64(1)
        for x in range(width - 1):
            starts[count] = x + 1
            count += np.uint64(left[x] != right[x])
        starts[count] = width
        for i in range(np.int64(count)):
            runs[found, 0], runs[found, 1] = left[starts[i]], y
            runs[found, 2], runs[found, 3] = starts[i], starts[i + 1]
            found += 1
    return runs[:found].copy()


@kernel
def _borders(runs: np.ndarray, count: int, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs, lengths and crossings, from each run's right end and the runs above it."""
    pair_of = np.zeros((count, count), np.uint16)  # 0 until the two have met
    pairs, lengths = np.empty((4 * len(runs), 2), np.int32), np.zeros(4 * len(runs), np.float32)
    crossings = np.empty((len(runs) + width * runs[-1, 1], 4), np.int32)
    met = found = above = 0
    for run in range(len(runs)):
        here, y, x, stop = runs[run, 0], runs[run, 1], np.int64(runs[run, 2]), runs[run, 3]
        x = x if y else stop
        while x <= stop:
            if x < stop:  # a stretch under one run of the last row
                there, axis, first, x = runs[above, 0], 1, x, min(stop, runs[above, 3])
                above += x == runs[above, 3]
                last = x
            else:
                there, axis = runs[run + (stop < width), 0], 0
                first, last, x = stop - 1, stop, stop + 1
            if there == here:
                continue
            a, b = min(here, there), max(here, there)
            if not pair_of[a, b]:
                pairs[met, 0], pairs[met, 1], pair_of[a, b] = a, b, met + 1
                met += 1
            pair = pair_of[a, b] - 1
            lengths[pair] += last - first
            for place in range(first, last):
                crossings[found, 0], crossings[found, 1] = pair, place
                crossings[found, 2], crossings[found, 3] = y - axis, axis
                found += 1
    return pairs[:met].copy(), lengths[:met].copy(), crossings[:found].copy()


@kernel
def _centres(runs: np.ndarray, count: int) -> np.ndarray:
    sums = np.zeros((count, 3))
    for run in range(len(runs)):
        here, y, start, stop = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
        sums[here, 0] += (stop - start) * (start + stop - 1) / 2
        sums[here, 1] += (stop - start) * y
        sums[here, 2] += stop - start
    centres, nearest = np.zeros((count, 2)), np.full(count, 1e30)
    for run in range(len(runs)):
        here, y, start, stop = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
        across, down = sums[here, 0] / sums[here, 2], sums[here, 1] / sums[here, 2]
        x = min(max(int(across + 0.5), start), stop - 1)
        distance = (x - across) ** 2 + (y - down) ** 2
        if distance < nearest[here]:
            nearest[here], centres[here, 0], centres[here, 1] = distance, x, y
    return centres


@kernel
def _bounds(runs: np.ndarray, count: int) -> np.ndarray:
    bounds = np.zeros((count, 4), np.int32)
    bounds[:, :2] = 1 << 30
    for run in range(len(runs)):
        here, y, start, stop = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
        bounds[here, 0], bounds[here, 1] = min(bounds[here, 0], start), min(bounds[here, 1], y)
        bounds[here, 2], bounds[here, 3] = max(bounds[here, 2], stop), y + 1
    return bounds
