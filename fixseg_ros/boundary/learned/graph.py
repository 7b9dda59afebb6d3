"""Regions and their borders, with evidence that can be pooled."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from fixseg_ros.kernel import kernel


@dataclass(frozen=True, eq=False)
class RegionGraph:
    """Evidence is held as float32 means, so that joining regions or borders only averages it.

    Attributes:
        area: (n,) pixels.
        moments: (n, 5) means of x, y, xx, xy and yy, in pixels from the image's centre.
        frame: (n, 3) pixels of contact with the image's top, sides and bottom.
        regions: (n, ...) evidence of each region.
        pairs: (m, 2) the two regions of each border, the lower number first.
        length: (m,) pixel sides.
        even: (m, ...) evidence of each border that is the same from either side. It starts with
            the border's own five moments.
        odd: (m, ...) evidence that changes sign with the side, as seen from the first region.
        scene: Facts about the whole frame.
    """

    area: np.ndarray
    moments: np.ndarray
    frame: np.ndarray
    regions: np.ndarray
    pairs: np.ndarray
    length: np.ndarray
    even: np.ndarray
    odd: np.ndarray
    scene: np.ndarray

    @property
    def perimeter(self) -> np.ndarray:
        """(n,) pixel sides, along the image's frame too."""
        shared = np.bincount(self.pairs.ravel(), self.length.repeat(2), len(self.area))
        return (shared + self.frame.sum(axis=1)).astype(np.float32)

    def pooled(self, groups: np.ndarray) -> RegionGraph:
        """Join the regions that have the same number in `groups`, which count up from 0."""
        count = int(groups.max()) + 1
        ends = groups[self.pairs]
        between = np.flatnonzero(ends[:, 0] != ends[:, 1])
        ends = ends[between]
        keys, border = np.unique(ends.min(axis=1) * count + ends.max(axis=1), return_inverse=True)
        area, regions = averager(groups, self.area, count)
        length, borders = averager(border, self.length[between], len(keys))
        side = np.where(ends[:, :1] < ends[:, 1:], np.float32(1), np.float32(-1))
        return RegionGraph(
            area,
            regions @ self.moments,
            regions.sign() @ self.frame,
            regions @ self.regions,
            np.column_stack([keys // count, keys % count]).astype(np.int32),
            length,
            borders @ self.even[between],
            borders @ (side * self.odd[between]),
            self.scene,
        )


def averager(groups: np.ndarray, weights: np.ndarray, count: int) -> tuple[np.ndarray, csr_matrix]:
    """Each group's total weight, and the matrix that takes weighted means within groups."""
    totals = np.bincount(groups, weights, count).astype(np.float32)
    order = np.argsort(groups, kind='stable')
    starts = np.concatenate([[0], np.cumsum(np.bincount(groups, minlength=count))])
    shares = (weights / totals[groups]).astype(np.float32)[order]
    return totals, csr_matrix((shares, order, starts), (count, len(groups)))


def shape_of(area: np.ndarray, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The spread along and across each region's long axis, and how fully it fills its ellipse."""
    x, y, xx, xy, yy = moments.T
    across_x, across_y, skew = xx - x * x + 0.1, yy - y * y + 0.1, xy - x * y
    middle, gap = (across_x + across_y) / 2, np.hypot((across_x - across_y) / 2, skew)
    long, short = np.sqrt(np.maximum(middle + gap, 0.1)), np.sqrt(np.maximum(middle - gap, 0.1))
    return long, short, area / (4 * np.pi * long * short)


@kernel
def agglomerate(
    pairs: np.ndarray,
    length: np.ndarray,
    cost: np.ndarray,
    area: np.ndarray,
    limit: float,
    size: float,
) -> np.ndarray:
    """Group regions by joining, again and again, the two whose whole shared border is cheapest.

    Joining stops at a mean cost of `limit`, which falls to 0 as the smaller region nears `size`.
    """
    first, second = pairs[:, 0].copy(), pairs[:, 1].copy()
    length, total, area = length.copy(), cost * length, area.copy()
    group = np.arange(len(area)).astype(np.int32)
    border_with = np.full(len(area), -1, np.int32)
    live = len(first)
    while True:
        best, cheapest = -1, limit
        for i in range(live):
            if total[i] < cheapest * length[i]:
                price = total[i] / length[i] + limit * min(area[first[i]], area[second[i]]) / size
                if price < cheapest:
                    best, cheapest = i, price
        if best < 0:
            break
        a, b = first[best], second[best]
        area[a] += area[b]
        group[b] = a
        border_with[:] = -1
        i = 0
        while i < live:
            ours_first, ours_second = (
                first[i] == a or first[i] == b,
                second[i] == a or second[i] == b,
            )
            if ours_first or ours_second:
                other = second[i] if ours_first else first[i]
                inner, twin = ours_first and ours_second, border_with[other]
                if inner or twin >= 0:
                    if not inner:
                        length[twin] += length[i]
                        total[twin] += total[i]
                    live -= 1
                    first[i], second[i] = first[live], second[live]
                    length[i], total[i] = length[live], total[live]
                    continue
                first[i], second[i], border_with[other] = a, other, i
            i += 1
    numbers = np.cumsum(group == np.arange(len(group))) - 1
    for region in range(len(group)):
        while group[group[region]] != group[region]:
            group[region] = group[group[region]]
    return numbers[group].astype(np.int32)
