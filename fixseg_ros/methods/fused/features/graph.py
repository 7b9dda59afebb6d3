"""Regions and their borders, with evidence that can be pooled."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fixseg_ros.runtime.kernel import kernel

MOMENTS = 5  # columns


@dataclass(frozen=True, eq=False)
class RegionGraph:
    """Evidence is held as float32 means, so that joining regions or borders only averages it.

    Attributes:
        area: (n,) pixels.
        moments: (n, 5) means of x, y, xx, xy and yy, in pixels from the image's centre.
        hull: (n, ...) how far each region reaches in each of `hulls.DIRECTIONS`.
        frame: (n, 3) pixels of contact with the image's top, sides and bottom.
        regions: (n, ...) evidence of each region.
        pairs: (m, 2) int32: the two regions of each border, the lower number first.
        length: (m,) pixel sides.
        even: (m, ...) evidence of each border that is the same from either side. It starts with
            the border's own five moments.
        odd: (m, ...) evidence that changes sign with the side, as seen from the first region.
        focal: The focal length, in pixels.
        scene: Facts about the whole frame.
        appearance, border_appearance: (n, ...) and (m, ...) means of the image network's maps.
    """

    area: np.ndarray
    moments: np.ndarray
    hull: np.ndarray
    frame: np.ndarray
    regions: np.ndarray
    pairs: np.ndarray
    length: np.ndarray
    even: np.ndarray
    odd: np.ndarray
    focal: float
    scene: np.ndarray
    appearance: np.ndarray
    border_appearance: np.ndarray

    @cached_property
    def perimeter(self) -> np.ndarray:
        """(n,) pixel sides, along the image's frame too."""
        shared = np.bincount(self.pairs.ravel(), self.length.repeat(2), len(self.area))
        return (shared + self.frame.sum(axis=1)).astype(np.float32)

    def pooled(self, groups: np.ndarray) -> RegionGraph:
        """Join the regions that have the same int32 number in `groups`, which count up from 0."""
        count = int(groups.max()) + 1
        pairs, borders, side = _regroup(self.pairs, groups, count)
        area = np.bincount(groups, self.area, count).astype(np.float32)
        # Borders that vanish are gathered in one more, which is dropped.
        length = np.bincount(borders, self.length, len(pairs) + 1).astype(np.float32)
        of_region, of_border = self.area / area[groups], self.length / length[borders]
        return RegionGraph(
            area,
            _sums(self.moments, of_region, groups, count),
            _greatest(self.hull, groups, count),
            _sums(self.frame, np.ones_like(of_region), groups, count),
            _sums(self.regions, of_region, groups, count),
            pairs,
            length[:-1],
            _sums(self.even, of_border, borders, len(pairs)),
            _sums(self.odd, of_border * side, borders, len(pairs)),
            self.focal,
            self.scene,
            _sums(self.appearance, of_region, groups, count),
            _sums(self.border_appearance, of_border, borders, len(pairs)),
        )


@kernel
def _regroup(
    pairs: np.ndarray, groups: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs of groups; and each old border's new number, and -1 if its sides have swapped."""
    number, joined = np.zeros((count, count), np.uint16), np.empty((len(pairs), 2), np.int32)
    borders, side, found = np.empty(len(pairs), np.int32), np.ones(len(pairs), np.float32), 0
    for border in range(len(pairs)):
        a, b = groups[pairs[border, 0]], groups[pairs[border, 1]]
        if a > b:
            a, b, side[border] = b, a, -1
        if a != b and not number[a, b]:
            joined[found, 0], joined[found, 1], number[a, b] = a, b, found + 1
            found += 1
        borders[border] = np.int32(number[a, b]) - 1
    for border in range(len(pairs)):
        if borders[border] < 0:
            borders[border] = found
    return joined[:found].copy(), borders, side


@kernel
def _sums(values: np.ndarray, weights: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    sums = np.zeros((count, values.shape[1]), np.float32)
    for row in range(len(values)):
        group, weight = groups[row], weights[row]
        if group < count:
            for k in range(values.shape[1]):
                sums[group, k] += weight * values[row, k]
    return sums


@kernel
def _greatest(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    greatest = np.full((count, values.shape[1]), np.float32(-1e9))
    for row in range(len(values)):
        group = groups[row]
        for k in range(values.shape[1]):
            greatest[group, k] = max(greatest[group, k], values[row, k])
    return greatest
