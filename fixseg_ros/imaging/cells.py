"""Watershed basins, merged by Ward's criterion: first by colour alone, then by shape too.

A merge costs what it adds to the squared error. The first part needs no geometry and is most of
the work, so it runs while the geometry is being measured.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.imaging.watershed import CHROMA_WEIGHT, watershed
from fixseg_ros.runtime.fast_arrays import relabel
from fixseg_ros.runtime.kernel import kernel

COMPACTNESS = 0.22  # the lightness difference that counts as much as one pixel of distance
# The most that a merge may cost in each round, in pixels times squared lightness.
COLOUR_ROUNDS = (300.0, 800.0, 2000.0)
SHAPE_ROUNDS = (2500.0, 5000.0, 9000.0)
LARGEST_CELL = 110.0  # px: shape must still be able to part what colour cannot
COST_GROWTH = 1.37  # in further rounds, until few enough are left
_RECENT = 1 << 12  # links remembered, to drop most repeats


@dataclass(frozen=True, eq=False)
class Cells:
    """A few thousand small regions of one colour each.

    Attributes:
        labels: (height, width) int32.
        area: (n,) float32 pixels.
        means: (n, 5) float32 x, y, L, a and b, in units of lightness.
        links: (m, 2) uint32: cells that touch, some more than once.
    """

    labels: np.ndarray
    area: np.ndarray
    means: np.ndarray
    links: np.ndarray


def find_cells(lab: np.ndarray) -> Cells:
    """Partition a smooth uint8 Lab image by colour."""
    basins, count = watershed(lab)
    area, means = _colours(basins, count, lab)
    links, plain = _links(basins), np.zeros((count, 0), np.float32)
    cell_of = np.arange(count, dtype=np.int32)
    for limit in COLOUR_ROUNDS:
        number, count, links = _merge(area[:count], means, plain, links, limit, LARGEST_CELL)
        cell_of = number.take(cell_of)
    return Cells(relabel(basins, cell_of), area[:count], means[:count], links)


def merge_cells(
    cells: Cells, geometry: np.ndarray | None, max_count: int
) -> tuple[np.ndarray, int]:
    """The (height, width) int32 labels of at most `max_count` regions, and their count.

    Args:
        geometry: Further float32 channels to respect, such as disparity, in units of lightness.
            Their shape is (rows, columns, k), at any resolution.
    """
    area, means, links, count = cells.area.copy(), cells.means.copy(), cells.links, len(cells.area)
    shape = np.zeros((count, 0), np.float32)
    if geometry is not None:
        shape = _shapes(cells.labels, means, np.ascontiguousarray(geometry, np.float32))
    region_of, limits = np.arange(count, dtype=np.int32), list(SHAPE_ROUNDS)
    while limits:
        limit = limits.pop(0)
        number, count, links = _merge(area[:count], means, shape, links, limit, np.inf)
        region_of = number.take(region_of)
        if not limits and count > max_count and limit < 1e30:
            limits.append(limit * COST_GROWTH)
    return relabel(cells.labels, region_of), count


@kernel
def _colours(basins: np.ndarray, count: int, lab: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each basin's area and means. Two sums share each integer, which halves the writes."""
    sums = np.zeros((count, 3), np.int64)
    for y in range(basins.shape[0]):
        for x in range(basins.shape[1]):
            here = np.uint32(basins[y, x])
            sums[here, 0] += x << 32 | y
            sums[here, 1] += np.int64(lab[y, x, 0]) << 32 | 1
            sums[here, 2] += np.int64(lab[y, x, 1]) << 32 | np.int64(lab[y, x, 2])
    area, means, low = np.empty(count, np.float32), np.empty((count, 5), np.float32), 0xFFFFFFFF
    for basin in range(count):
        place, light, hue = sums[basin, 0], sums[basin, 1], sums[basin, 2]
        area[basin], share = light & low, 1 / (light & low)
        means[basin, 0] = (place >> 32) * share * COMPACTNESS
        means[basin, 1] = (place & low) * share * COMPACTNESS
        means[basin, 2] = (light >> 32) * share
        means[basin, 3] = (hue >> 32) * share * CHROMA_WEIGHT
        means[basin, 4] = (hue & low) * share * CHROMA_WEIGHT
    return area, means


@kernel
def _shapes(labels: np.ndarray, means: np.ndarray, geometry: np.ndarray) -> np.ndarray:
    """Each cell's mean relief. One too small to hold a sample takes that at its centre."""
    (height, width), (rows, columns, channels) = labels.shape, geometry.shape
    sums, samples = np.zeros((len(means), channels), np.float32), np.zeros(len(means), np.float32)
    places = np.arange(columns) * width // columns
    for y in range(rows):
        row = labels[y * height // rows]
        for x in range(y % 2, columns, 2):
            here = np.uint32(row[places[x]])
            samples[here] += 1
            for c in range(channels):
                sums[here, c] += geometry[y, x, c]
    for cell in range(len(means)):
        x = int(means[cell, 0] / COMPACTNESS * columns / width)
        y = int(means[cell, 1] / COMPACTNESS * rows / height)
        for c in range(channels):
            sums[cell, c] = sums[cell, c] / samples[cell] if samples[cell] else geometry[y, x, c]
    return sums


@kernel
def _links(basins: np.ndarray) -> np.ndarray:
    """The basins that touch, read on a chequerboard, which misses only one-pixel contacts."""
    height, width = basins.shape
    links, found = np.empty((height * (width + 1) + 1, 2), np.uint32), np.uint64(0)
    for y in range(height):
        row, below = basins[y], basins[min(y + 1, height - 1)]
        for x in range((y + height + width) % 2, width, 2):
            here, right, under = row[x], row[min(x + 1, width - 1)], below[x]
            links[found, 0], links[found, 1] = here, right
            found += np.uint64(right != here)
            links[found, 0], links[found, 1] = here, under
            found += np.uint64((under != here) & (under != right))
    return _renumber(links[:found], np.arange(basins.max() + 1).astype(np.int32))


@kernel
def _renumber(links: np.ndarray, number: np.ndarray) -> np.ndarray:
    """The links between new numbers, without most repeats."""
    result, kept = np.empty((len(links) + 1, 2), np.uint32), np.uint64(0)
    recent = np.zeros(_RECENT, np.int64)
    for link in range(len(links)):
        one, other = number[links[link, 0]], number[links[link, 1]]
        a, b = np.int64(min(one, other)), np.int64(max(one, other))
        slot, key = np.uint64((61 * a + b) % _RECENT), a << 32 | b
        result[kept, 0], result[kept, 1] = a, b
        kept += np.uint64((a != b) & (recent[slot] != key))
        recent[slot] = key
    return result[:kept]


@kernel
def _merge(
    area: np.ndarray,
    means: np.ndarray,
    shape: np.ndarray,
    links: np.ndarray,
    limit: float,
    largest: float,
) -> tuple[np.ndarray, int, np.ndarray]:
    """One round: join each region to its cheapest neighbour, within a `limit` and a size.

    The regions that are left move to the front of the first three arrays. Returns each old
    region's new number, how many are left, and their links.
    """

    def cost(a: int, b: int) -> np.float32:
        total = np.float32(0)
        for c in range(5):
            total += (means[a, c] - means[b, c]) * (means[a, c] - means[b, c])
        for c in range(shape.shape[1]):
            total += (shape[a, c] - shape[b, c]) * (shape[a, c] - shape[b, c])
        both = area[a] + area[b]
        return total * area[a] * area[b] / both + np.float32(1e9) * np.float32(both > largest)

    count = len(area)
    parent = np.arange(count).astype(np.uint32)
    # A cost above a partner in one integer, so that the choice needs no branch.
    cheapest = np.arange(count) + (np.int64(min(limit, 1e9)) << 32)
    for link in range(len(links)):
        a, b = links[link, 0], links[link, 1]
        price = np.int64(min(cost(a, b), np.float32(9e8))) << 32
        cheapest[a] = min(cheapest[a], price + np.int64(b))
        cheapest[b] = min(cheapest[b], price + np.int64(a))
    for region in range(count):
        a, b = parent[parent[region]], parent[parent[np.uint32(cheapest[region] & 0xFFFFFFFF)]]
        while parent[a] != a or parent[b] != b:
            a, b = parent[a], parent[b]
        a, b = min(a, b), max(a, b)
        if a != b and cost(a, b) < limit:  # either may have grown in this round
            share = area[b] / (area[a] + area[b])
            for c in range(5):
                means[a, c] += share * (means[b, c] - means[a, c])
            for c in range(shape.shape[1]):
                shape[a, c] += share * (shape[b, c] - shape[a, c])
            area[a] += area[b]
            parent[b] = a
    number, left = np.empty(count, np.int32), 0
    for region in range(count):
        number[region], area[left] = left, area[region]
        number[region] = number[parent[region]]
        for c in range(5):
            means[left, c] = means[region, c]
        for c in range(shape.shape[1]):
            shape[left, c] = shape[region, c]
        left += parent[region] == region
    return number, left, _renumber(links, number)
