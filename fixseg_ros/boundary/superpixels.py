"""Superpixels: watershed basins of the colour gradient, merged by Ward's criterion.

The basins put borders exactly on colour edges, with no slivers of mixed pixels. Merging then
spends few superpixels on plain areas and many on detail, so thin things survive.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from fixseg_ros.kernel import kernel

SMOOTHING = 0.9  # px: enough to calm sensor noise without closing a 3 px gap
CHROMA_WEIGHT = 2.0  # shading changes lightness, so a and b say more about objects
COMPACTNESS = 0.22  # the lightness difference that counts as much as one pixel of distance
FIRST_COST = 60.0  # of a merge in the first round, in pixels times squared lightness
LAST_COST = 12_000.0  # rounds go on at least until here, and then until there are few enough
COST_GROWTH = 1.7
MAX_COUNT = 1100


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
    if relief is None:
        relief = np.zeros((1, 1, 0), np.float32)
    basins, count = _watershed(_gradient(lab, _dimples(lab.shape[0], lab.shape[1])))
    sums, links = _survey(basins, count, lab, np.ascontiguousarray(relief, np.float32))
    merged, count = _merge(sums, links, max_count)
    labels = merged[basins]
    pairs, crossings = _borders(labels, count)
    lengths = np.bincount(crossings[:, 0], minlength=len(pairs)).astype(np.float32)
    return Superpixels(labels, count, pairs, lengths, crossings)


@lru_cache(maxsize=4)
def _dimples(height: int, width: int) -> np.ndarray:
    """A faint pattern with a pit every 7 px, which gives perfectly flat areas basins too."""
    y, x = np.ogrid[:height, :width]
    return (0.05 * ((x % 7 - 3) ** 2 + (y % 7 - 3) ** 2)).astype(np.float32)


@kernel
def _gradient(lab: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The squared colour gradient, inside a one-pixel wall that no path crosses."""
    height, width = floor.shape
    gradient = np.full((height + 2, width + 2), np.float32(1e30))
    chroma = np.float32(CHROMA_WEIGHT**2)
    for y in range(height):
        above, row, below = lab[max(y - 1, 0)], lab[y], lab[min(y + 1, height - 1)]
        for x in range(width):
            left, right = max(x - 1, 0), min(x + 1, width - 1)
            total = floor[y, x]
            for c in range(3):
                dx = np.float32(row[right, c]) - np.float32(row[left, c])
                dy = np.float32(below[x, c]) - np.float32(above[x, c])
                total += (dx * dx + dy * dy) * (chroma if c else np.float32(1))
            gradient[y + 1, x + 1] = total
    return gradient


@kernel
def _watershed(walled: np.ndarray) -> tuple[np.ndarray, int]:
    """Label each pixel with the pit that steepest descent leads it to."""
    height, width = walled.shape[0] - 2, walled.shape[1] - 2
    downhill = np.empty(height * width, np.int32)
    for y in range(height):
        for x in range(width):
            lowest, step = walled[y + 1, x + 1], 0
            for dy in range(3):
                for dx in range(3):
                    value = walled[y + dy, x + dx]
                    step = (dy - 1) * width + dx - 1 if value < lowest else step
                    lowest = min(lowest, value)
            downhill[y * width + x] = y * width + x + step
    labels = np.empty(height * width, np.int32)
    count = 0
    for pixel in range(height * width):
        labels[pixel] = count
        count += downhill[pixel] == pixel
    for pixel in range(height * width):
        pit = downhill[downhill[pixel]]
        while downhill[pit] != pit:
            pit = downhill[pit]
        downhill[pixel] = pit
        labels[pixel] = labels[pit]
    return labels.reshape(height, width), count


@kernel
def _survey(
    basins: np.ndarray, count: int, lab: np.ndarray, relief: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each basin's area and channel sums, and the pairs that touch (some more than once)."""
    height, width = basins.shape
    rows, columns, extra = relief.shape
    column_of = np.arange(width) * columns // width
    sums = np.zeros((count, 6 + extra), np.float32)
    links = np.empty((2 * height * width, 2), np.int32)
    recent = np.full((count, 2), -1, np.int32)
    found = 0
    for y in range(height):
        row, below = y * rows // height, min(y + 1, height - 1)
        for x in range(width):
            here = basins[y, x]
            sums[here, 0] += 1
            sums[here, 1] += x
            sums[here, 2] += y
            for c in range(3):
                sums[here, 3 + c] += lab[y, x, c]
            for c in range(extra):
                sums[here, 6 + c] += relief[row, column_of[x], c]
            for other in (basins[y, min(x + 1, width - 1)], basins[below, x]):
                if other != here and other != recent[here, 0] and other != recent[here, 1]:
                    recent[here, 1], recent[here, 0] = recent[here, 0], other
                    links[found, 0], links[found, 1] = here, other
                    found += 1
    for basin in range(count):
        for c in range(2):
            sums[basin, 1 + c] *= COMPACTNESS
            sums[basin, 4 + c] *= CHROMA_WEIGHT
        for c in range(1, 6 + extra):
            sums[basin, c] /= sums[basin, 0]
    return sums, links[:found]


@kernel
def _ward(means: np.ndarray, a: int, b: int) -> float:
    """How much merging two regions adds to the squared error. Column 0 is the area."""
    distance = np.float32(0)
    for c in range(1, means.shape[1]):
        distance += (means[a, c] - means[b, c]) ** 2
    return distance * means[a, 0] * means[b, 0] / (means[a, 0] + means[b, 0])


@kernel
def find_root(parent: np.ndarray, node: int) -> int:
    """The representative of a node's set in a union-find forest."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def _merge(means: np.ndarray, links: np.ndarray, max_count: int) -> tuple[np.ndarray, int]:
    """In rounds with a rising limit, join each region to its cheapest neighbour."""
    total = len(means)
    parent = np.arange(total).astype(np.int32)
    partner = np.empty(total, np.int32)
    cheapest = np.empty(total, np.float32)
    count, live, limit = total, len(links), FIRST_COST
    while live and (limit <= LAST_COST or count > max_count):
        cheapest[:] = limit
        partner[:] = -1
        kept = 0
        for link in range(live):
            a, b = find_root(parent, links[link, 0]), find_root(parent, links[link, 1])
            if a == b:
                continue
            links[kept, 0], links[kept, 1] = a, b
            kept += 1
            cost = _ward(means, a, b)
            if cost < cheapest[a]:
                cheapest[a], partner[a] = cost, b
            if cost < cheapest[b]:
                cheapest[b], partner[b] = cost, a
        live = kept
        for region in range(total):
            if partner[region] < 0:
                continue
            a, b = find_root(parent, region), find_root(parent, partner[region])
            if a != b and _ward(means, a, b) < limit:  # either may have grown this round
                share = means[b, 0] / (means[a, 0] + means[b, 0])
                for c in range(1, means.shape[1]):
                    means[a, c] += share * (means[b, c] - means[a, c])
                means[a, 0] += means[b, 0]
                parent[b] = a
                count -= 1
        limit *= COST_GROWTH if limit <= LAST_COST else COST_GROWTH**0.5
    number = np.empty(total, np.int32)
    count = 0
    for region in range(total):
        number[region] = count
        count += parent[region] == region
    for region in range(total):
        partner[region] = number[find_root(parent, region)]
    return partner, count


@kernel
def _borders(labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    height, width = labels.shape
    pair_of = np.zeros((count, count), np.int32)  # from 1
    pairs = np.empty((8 * count + 8, 2), np.int32)
    crossings = np.empty((2 * height * width, 4), np.int32)
    pair_count = found = 0
    for y in range(height):
        for x in range(width):
            here = labels[y, x]
            for axis in range(2):
                other = labels[min(y + axis, height - 1), min(x + 1 - axis, width - 1)]
                if other == here:
                    continue
                a, b = min(here, other), max(here, other)
                if not pair_of[a, b]:
                    if pair_count == len(pairs):
                        pairs = np.concatenate((pairs, pairs))
                    pairs[pair_count, 0], pairs[pair_count, 1] = a, b
                    pair_count += 1
                    pair_of[a, b] = pair_count
                crossings[found, 0], crossings[found, 3] = pair_of[a, b] - 1, axis
                crossings[found, 1], crossings[found, 2] = x, y
                found += 1
    return pairs[:pair_count].copy(), crossings[:found].copy()
