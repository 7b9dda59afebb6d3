"""Group the regions of a graph by the mean cost of the borders between them."""

from __future__ import annotations

import numpy as np

from fixseg_ros.runtime.kernel import kernel

_STEPS = 1 << 14  # prices are compared in this many steps up to the limit
_NEVER = _STEPS << 16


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
    count, ends = len(area), pairs.ravel().copy()  # border i has the ends 2i and 2i + 1
    length, cost, area = length.copy(), cost.copy(), area.copy()
    group, border_with = np.arange(count).astype(np.int32), np.full(count, -1, np.int32)
    # A price above the border's number in one integer, so that the search vectorises.
    offers = np.empty(len(pairs), np.int32)

    def offer(border: int) -> int:
        smaller = min(area[ends[2 * border]], area[ends[2 * border + 1]])
        price = cost[border] / limit + smaller / size
        return int(price * _STEPS) << 16 | border if price < 1 else _NEVER

    # Each region has a linked list of its ends. A border that is gone has no length.
    first, following = np.full(count, -1, np.int32), np.empty(len(ends), np.int32)
    for end in range(len(ends)):
        following[end], first[ends[end]] = first[ends[end]], end
        offers[end // 2] = offer(end // 2)
    while True:
        best = np.int32(_NEVER)
        for border in range(len(offers)):
            best = min(best, offers[border])
        if best == _NEVER:
            break
        border = int(best) & 0xFFFF
        a, b = ends[2 * border], ends[2 * border + 1]
        length[border], offers[border], group[b] = 0, _NEVER, a
        area[a] += area[b]
        lists, first[a] = (first[a], first[b]), -1
        for end in lists:
            while end >= 0:
                border, other, after = end // 2, ends[end ^ 1], following[end]
                twin = border_with[other]
                if length[border] and twin >= 0:
                    length[twin] += length[border]
                    cost[twin] += (cost[border] - cost[twin]) * length[border] / length[twin]
                    length[border], offers[border] = 0, _NEVER
                elif length[border]:
                    ends[end], border_with[other] = a, border
                    following[end], first[a] = first[a], end
                end = after
        end = first[a]
        while end >= 0:
            border_with[ends[end ^ 1]], offers[end // 2] = -1, offer(end // 2)
            end = following[end]
    numbers, found = np.empty(count, np.int32), 0
    for region in range(count):
        numbers[region] = found
        found += group[region] == region
    for region in range(count):
        while group[group[region]] != group[region]:
            group[region] = group[group[region]]
        numbers[region] = numbers[group[region]]
    return numbers
