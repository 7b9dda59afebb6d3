"""Whether regions would make a simple whole, allowing for what other objects hide of it.

A half-hidden ball is far from convex, but what its hull lacks is covered by the object in front.
Two objects that only touch leave the background showing in the notches between them.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.methods.fused.features.columns import named
from fixseg_ros.methods.fused.features.graph import RegionGraph
from fixseg_ros.methods.fused.features.hulls import COS, DIRECTIONS, SIN, hull_area
from fixseg_ros.runtime.kernel import kernel

NAMES = named('completion', 'gap circle rectangle')
EVEN = named('completion', 'gap gap_growth circle rectangle circle_gain rectangle_gain')

MOST_ROWS = 20  # on which a hull is sampled


@dataclass(frozen=True, eq=False)
class BackgroundSums:
    """How much background lies to the left of each second pixel, on each second row."""

    sums: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, solid: np.ndarray) -> BackgroundSums:
        """From each second pixel's superpixel, and each superpixel's chance of being object."""
        return cls(_running_sums(labels, np.ascontiguousarray(solid, np.float32)))

    def within(self, hulls: np.ndarray) -> np.ndarray:
        """The pixels of background in each of (n, DIRECTIONS) hulls."""
        return _within(self.sums, np.ascontiguousarray(hulls, np.float32))


def simplicity(hulls: np.ndarray) -> np.ndarray:
    """(2, n): how nearly each hull is a circle, and how nearly a rectangle. 1 is exactly."""
    area, half, quarter = hull_area(hulls), DIRECTIONS // 2, DIRECTIONS // 4
    widths = np.maximum(hulls[:, :half] + hulls[:, half:], 1)
    disc = np.pi / 4 * widths.mean(axis=1) ** 2  # of the same perimeter, by Cauchy's formula
    return area / np.array([disc, (widths[:, :quarter] * widths[:, quarter:]).min(axis=1)])


def completion(
    graph: RegionGraph, solid: np.ndarray, background: BackgroundSums
) -> tuple[np.ndarray, np.ndarray]:
    """Features of each region, and even ones of each two that share a border, taken as one."""
    (a, b), area = graph.pairs.T, graph.area
    own, both = area * (1 - solid), area[a] + area[b]
    joint = np.maximum(graph.hull[a], graph.hull[b])
    gap = np.maximum(background.within(graph.hull) - own, 0)
    joint_gap = np.maximum(background.within(joint) - own[a] - own[b], 0)
    apart, together = simplicity(graph.hull), simplicity(joint)
    even = [
        np.arcsinh(20 * joint_gap / both),
        np.arcsinh(10 * (joint_gap - gap[a] - gap[b]) / np.minimum(area[a], area[b])),
        *together,
        *(together - (apart[:, a] * area[a] + apart[:, b] * area[b]) / both),
    ]
    return np.array([np.arcsinh(20 * gap / area), *apart], np.float32).T, np.array(
        even, np.float32
    ).T


@kernel
def _running_sums(labels: np.ndarray, solid: np.ndarray) -> np.ndarray:
    sums = np.empty((labels.shape[0], labels.shape[1] + 1), np.float32)
    for y in range(labels.shape[0]):
        total = sums[y, 0] = np.float32(0)
        for x in range(labels.shape[1]):
            total += np.float32(1) - solid[np.uint32(labels[y, x])]
            sums[y, x + 1] = total
    return sums


@kernel
def _within(sums: np.ndarray, hulls: np.ndarray) -> np.ndarray:
    rows, columns, down = sums.shape[0], sums.shape[1] - 1, DIRECTIONS // 4
    totals = np.zeros(len(hulls), np.float32)

    def before(row: int, x: float) -> float:
        place = min(max((x + columns + 1) / 2, 0.0), columns - 1e-3)
        cell = int(place)
        return sums[row, cell] + (place - cell) * (sums[row, cell + 1] - sums[row, cell])

    for index in range(len(hulls)):
        hull = hulls[index]
        top, height = -hull[3 * down], hull[down] + hull[3 * down]
        count = min(int(height / 2) + 1, MOST_ROWS)
        for step in range(count):
            y, left, right = top + height * (step + 0.5) / count, -1e9, 1e9
            for k in range(1 - down, down):  # the sides that face right, and their opposites
                right = min(right, (hull[k] - y * SIN[k]) / COS[k])
                left = max(left, (-hull[k + 2 * down] - y * SIN[k]) / COS[k])
            row = min(max(int((y + rows + 1) / 2), 0), rows - 1)
            totals[index] += 2 * height / count * max(before(row, right) - before(row, left), 0.0)
    return totals
