"""The ends of a set of values, but for a few outliers. For so few, this beats sorting."""

from __future__ import annotations

import numpy as np

from fixseg_ros.runtime.kernel import kernel


@kernel
def least(values: np.ndarray, outliers: int) -> float:
    """The least of (n,) float64 values, once `outliers` lesser ones are set aside."""
    kept = np.full(outliers + 1, np.inf)
    for i in range(len(values)):
        if values[i] < kept[outliers]:
            place = outliers
            while place > 0 and kept[place - 1] > values[i]:
                kept[place] = kept[place - 1]
                place -= 1
            kept[place] = values[i]
    return float(kept[outliers])


@kernel
def span(
    points: np.ndarray, direction: tuple[float, float, float], outliers: int
) -> tuple[float, float]:
    """How far (n, 3) points reach against and along a direction, but for `outliers` at each end."""
    x, y, z = direction
    forward, backward = np.empty(len(points)), np.empty(len(points))
    for i in range(len(points)):
        forward[i] = x * points[i, 0] + y * points[i, 1] + z * points[i, 2]
        backward[i] = -forward[i]
    return least(forward, outliers), -least(backward, outliers)
