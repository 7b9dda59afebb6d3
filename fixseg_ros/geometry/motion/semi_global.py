"""Hirschmüller's semi-global matching on four paths, with smaller jumps across colour edges.

Volumes are (levels, rows, columns), so that each step along a path is one loop over a whole row,
which vectorises. The paths along rows run on the transposed volume.
"""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.runtime.kernel import kernel
from fixseg_ros.runtime.threads import background

EDGE = 25.0  # the colour difference that halves the cost of a jump
FINE = 4  # penalties are counted in quarters of a cost


def semi_global(costs: np.ndarray, image: np.ndarray, slope: float, jump: float) -> np.ndarray:
    """The best (rows, columns) float32 level, between whole ones too.

    Args:
        costs: (levels, rows, columns) uint8.
        image: (rows, columns, 3) uint8.
        slope: The cost of moving one level between neighbours.
        jump: What any larger move costs beyond that, on a plain colour.
    """
    penalties = int(FINE * slope) + 1, FINE * jump
    across = background(
        lambda: _transposed(_down_and_up(_transposed(costs), cv2.transpose(image), *penalties))
    )
    return _winners(_down_and_up(costs, image, *penalties), across.result())


def _transposed(volume: np.ndarray) -> np.ndarray:
    result = np.empty((len(volume), volume.shape[2], volume.shape[1]), volume.dtype)
    for layer, place in zip(volume, result, strict=True):
        cv2.transpose(layer, place)
    return result


@kernel
def _down_and_up(costs: np.ndarray, image: np.ndarray, slope: int, jump: float) -> np.ndarray:
    """The summed int16 costs of the cheapest paths that reach each cell from above and below."""
    levels, rows, columns = costs.shape
    leaps = np.full((rows + 1, columns), slope, np.int16)  # between each row and the one above
    for y in range(1, rows):
        for x in range(columns):
            edge = np.float32(EDGE)
            for c in range(3):
                edge += abs(np.float32(image[y, x, c]) - np.float32(image[y - 1, x, c]))
            leaps[y, x] += np.int16(np.float32(jump * EDGE) / edge)
    total, step = np.zeros(costs.shape, np.int16), np.int16(slope)
    path, fresh = np.zeros((2, levels, columns), np.int16)
    lowest = np.zeros(columns, np.int16)
    for way in range(2):
        path[:] = 0
        for i in range(rows):
            y = rows - 1 - i if way else i
            leap = leaps[y + way]
            lowest[:] = 1 << 14
            for k in range(levels):
                here, before, after = path[k], path[max(k - 1, 0)], path[min(k + 1, levels - 1)]
                own, value = costs[k, y], fresh[k]
                for x in range(columns):
                    beside_it = np.int16(min(before[x], after[x]) + step)
                    value[x] = np.int16(min(min(here[x], leap[x]), beside_it) + FINE * own[x])
                for x in range(columns):
                    lowest[x] = min(lowest[x], value[x])
            for k in range(levels):
                here, value, summed = path[k], fresh[k], total[k, y]
                for x in range(columns):
                    here[x] = value[x] - lowest[x]
                    summed[x] += value[x]
    return total


@kernel
def _winners(total: np.ndarray, more: np.ndarray) -> np.ndarray:
    """The level of least summed cost, refined by a parabola."""
    levels, rows, columns = total.shape
    level, best = np.empty((rows, columns), np.float32), np.empty(columns, np.int32)
    for y in range(rows):
        best[:] = 1 << 30
        for k in range(levels):
            summed, other = total[k, y], more[k, y]
            for x in range(columns):
                summed[x] += other[x]
                best[x] = min(best[x], np.int32(summed[x] * 256 + k))
        for x in range(columns):
            k = best[x] & 255
            level[y, x] = k
            if 0 < k < levels - 1:
                before = total[k - 1, y, x] - total[k, y, x]
                after = total[k + 1, y, x] - total[k, y, x]
                level[y, x] += (before - after) / (2 * (before + after) + 1e-3)
    return level
