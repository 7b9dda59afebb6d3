"""Superpixels: watershed basins of the colour gradient, merged by Ward's criterion.

The basins put borders exactly on colour edges, with no slivers of mixed pixels. Merging then
spends few superpixels on plain areas and many on detail, so thin things survive.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.boundary.watershed import CHROMA_WEIGHT, watershed
from fixseg_ros.kernel import kernel

SMOOTHING = 0.9  # px: enough to calm sensor noise without closing a 3 px gap
COMPACTNESS = 0.22  # the lightness difference that counts as much as one pixel of distance
FIRST_COST = 200.0  # of a merge in the first round, in pixels times squared lightness
LAST_COST = 9000.0  # rounds go on at least until here, and then until there are few enough
COST_GROWTH = 1.88
MAX_COUNT = 1100
CHANNELS = 12  # x, y, L, a, b and the relief; a fixed number lets the loops unroll


@dataclass(frozen=True, eq=False)
class Superpixels:
    """A partition of the image.

    Attributes:
        labels: (height, width) int32, from 0 to `count` - 1.
        pairs: (m, 2) int32: each two superpixels that touch, the lower number first.
        lengths: (m,) float32: how many pixel sides each pair shares.
        crossings: (k, 4) int32 (pair, x, y, axis), one for each shared pixel side. It lies
            between pixel (x, y) and the next one to the right (axis 0) or below (axis 1).
    """

    labels: np.ndarray
    count: int
    pairs: np.ndarray
    lengths: np.ndarray
    crossings: np.ndarray

    def centres(self) -> np.ndarray:
        """(count, 2) float (x, y): the pixel of each superpixel that is nearest to its centroid."""
        return _centres(self.labels, self.count)

    def bounds(self) -> np.ndarray:
        """(count, 4) int32: each one's least x and y, then one more than its greatest."""
        return _bounds(self.labels, self.count)

    def at(self, points: np.ndarray) -> np.ndarray:
        """The superpixel under each of (n, 2) points (x, y)."""
        x, y = np.rint(points).astype(int).clip(0, np.array(self.labels.shape[::-1]) - 1).T
        return self.labels[y, x]


def smooth_lab(image: np.ndarray) -> np.ndarray:
    """A BGR image as lightly smoothed uint8 Lab, on OpenCV's scale."""
    return cv2.cvtColor(cv2.GaussianBlur(image, (5, 5), SMOOTHING), cv2.COLOR_BGR2Lab)


def superpixels(
    lab: np.ndarray, relief: np.ndarray | None = None, max_count: int = MAX_COUNT
) -> Superpixels:
    """Partition an image into at most `max_count` superpixels.

    Args:
        lab: (height, width, 3) uint8, from `smooth_lab`.
        relief: Further float32 channels to respect, such as disparity, in units of lightness.
            Their shape is (rows, columns, k), at any resolution.
    """
    return merge_basins(watershed(lab), lab, relief, max_count)


def merge_basins(
    basins: tuple[np.ndarray, int],
    lab: np.ndarray,
    relief: np.ndarray | None = None,
    max_count: int = MAX_COUNT,
) -> Superpixels:
    """The second half of `superpixels`."""
    if relief is None:
        relief = np.zeros((1, 1, 0), np.float32)
    if relief.shape[2] > CHANNELS - 5:
        raise ValueError(f'relief has {relief.shape[2]} channels, and at most {CHANNELS - 5} fit')
    relief = np.ascontiguousarray(relief, np.float32)
    merged, count = _merge(*_survey(*basins, lab, relief), max_count)
    labels = merged.take(basins[0])
    pairs, crossings = _borders(labels, count)
    lengths = np.bincount(crossings[:, 0], minlength=len(pairs)).astype(np.float32)
    return Superpixels(labels, count, pairs, lengths, crossings)


@kernel
def _survey(
    basins: np.ndarray, count: int, lab: np.ndarray, relief: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each basin's area and channel means, and the pairs that touch (some more than once)."""
    height, width = basins.shape
    rows, columns, extra = relief.shape
    column_of = np.arange(width) * columns // width
    area, means = np.zeros(count, np.float32), np.zeros((count, CHANNELS), np.float32)
    links = np.empty((2 * height * width + 1, 2), np.int32)
    beside, beneath = np.full(count, -1, np.int32), np.full(count, -1, np.int32)
    found = 0
    for y in range(height):
        row, below = y * rows // height, min(y + 1, height - 1)
        start = light = a = b = 0
        for x in range(width):
            here, under = basins[y, x], basins[below, x]
            light, a, b = light + lab[y, x, 0], a + lab[y, x, 1], b + lab[y, x, 2]
            links[found, 0], links[found, 1] = here, under
            new = (under != here) & (under != beneath[here])
            beneath[here] = under if new else beneath[here]
            found += new
            if x + 1 < width and basins[y, x + 1] == here:
                continue
            if x + 1 < width and basins[y, x + 1] != beside[here]:
                links[found, 0] = here
                links[found, 1] = beside[here] = basins[y, x + 1]
                found += 1
            run = np.float32(x + 1 - start)
            area[here] += run
            means[here, 0] += COMPACTNESS * run * (start + x) / 2
            means[here, 1] += COMPACTNESS * run * y
            means[here, 2] += light
            means[here, 3] += CHROMA_WEIGHT * a
            means[here, 4] += CHROMA_WEIGHT * b
            for c in range(extra):
                means[here, 5 + c] += run * relief[row, column_of[(start + x) // 2], c]
            start, light, a, b = x + 1, 0, 0, 0
    for basin in range(count):
        for c in range(CHANNELS):
            means[basin, c] /= area[basin]
    return area, means, links[:found]


@kernel
def _merge(
    area: np.ndarray, means: np.ndarray, links: np.ndarray, max_count: int
) -> tuple[np.ndarray, int]:
    """In rounds with a rising limit, join each region to its cheapest neighbour.

    A merge costs what it adds to the squared error. Each round renumbers the regions that are
    left, so later rounds are short.
    """
    count, live, limit = len(area), len(links), FIRST_COST
    region_of = np.arange(count).astype(np.int32)
    parent, partner, number = np.empty((3, count), np.int32)
    cheapest = np.empty(count, np.float32)
    while live and limit < 1e30 and (limit <= LAST_COST or count > max_count):
        for region in range(count):
            parent[region], partner[region], cheapest[region] = region, region, limit
        for link in range(live):
            a, b, cost = links[link, 0], links[link, 1], np.float32(0)
            for c in range(CHANNELS):
                cost += (means[a, c] - means[b, c]) ** 2
            cost *= area[a] * area[b] / (area[a] + area[b])
            partner[a] = b if cost < cheapest[a] else partner[a]
            partner[b] = a if cost < cheapest[b] else partner[b]
            cheapest[a], cheapest[b] = min(cost, cheapest[a]), min(cost, cheapest[b])
        for region in range(count):
            a, b, cost = np.int32(region), partner[region], np.float32(0)
            while parent[a] != a:
                a = parent[a]
            while parent[b] != b:
                b = parent[b]
            a, b = min(a, b), max(a, b)
            for c in range(CHANNELS):  # either may have grown in this round
                cost += (means[a, c] - means[b, c]) ** 2
            share = area[b] / (area[a] + area[b])
            if a != b and cost * area[a] * share < limit:
                for c in range(CHANNELS):
                    means[a, c] += share * (means[b, c] - means[a, c])
                area[a] += area[b]
                parent[b] = a
        left = 0
        for region in range(count):
            if parent[region] == region:
                number[region], area[left], partner[left] = left, area[region], -1
                for c in range(CHANNELS):
                    means[left, c] = means[region, c]
                left += 1
            else:
                number[region] = number[parent[region]]
        for basin in range(len(region_of)):
            region_of[basin] = number[region_of[basin]]
        kept = 0
        for link in range(live):
            a, b = number[links[link, 0]], number[links[link, 1]]
            a, b = min(a, b), max(a, b)
            links[kept, 0], links[kept, 1] = a, b
            kept += (a != b) & (partner[a] != b)  # this drops most repeats
            partner[a] = b if a != b else partner[a]
        count, live = left, kept
        limit *= COST_GROWTH if limit <= LAST_COST else COST_GROWTH**0.5
    return region_of, count


@kernel
def _borders(labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    height, width = labels.shape
    crossings = np.empty((2 * height * width + 1, 4), np.int32)
    found = 0
    for y in range(height):
        for axis in range(2):
            row, other = labels[y], labels[min(y + axis, height - 1), 1 - axis :]
            for x in range(len(other)):
                crossings[found, 1], crossings[found, 2], crossings[found, 3] = x, y, axis
                found += row[x] != other[x]
    # Each region has a linked list of its pairs with higher-numbered ones.
    newest, older = np.full(count, -1, np.int32), np.empty(found, np.int32)
    pairs, pair_count = np.empty((found, 2), np.int32), 0
    for i in range(found):
        x, y, axis = crossings[i, 1], crossings[i, 2], crossings[i, 3]
        here, there = labels[y, x], labels[y + axis, x + 1 - axis]
        a, b = min(here, there), max(here, there)
        pair = newest[a]
        while pair >= 0 and pairs[pair, 1] != b:
            pair = older[pair]
        if pair < 0:
            pair, pair_count = pair_count, pair_count + 1
            pairs[pair, 0], pairs[pair, 1], older[pair], newest[a] = a, b, newest[a], pair
        crossings[i, 0] = pair
    return pairs[:pair_count].copy(), crossings[:found].copy()


@kernel
def _centres(labels: np.ndarray, count: int) -> np.ndarray:
    sums = np.zeros((count, 3))
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            sums[labels[y, x], 0] += x
            sums[labels[y, x], 1] += y
            sums[labels[y, x], 2] += 1
    centres, nearest = np.zeros((count, 2)), np.full(count, 1e30)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            here = labels[y, x]
            area = sums[here, 2]
            distance = (x * area - sums[here, 0]) ** 2 + (y * area - sums[here, 1]) ** 2
            if distance < nearest[here]:
                nearest[here], centres[here, 0], centres[here, 1] = distance, x, y
    return centres


@kernel
def _bounds(labels: np.ndarray, count: int) -> np.ndarray:
    bounds = np.zeros((count, 4), np.int32)
    bounds[:, :2] = labels.size
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            here = labels[y, x]
            bounds[here, 0], bounds[here, 1] = min(bounds[here, 0], x), min(bounds[here, 1], y)
            bounds[here, 2], bounds[here, 3] = max(bounds[here, 2], x + 1), y + 1
    return bounds
