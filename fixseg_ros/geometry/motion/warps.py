"""Robust fits of homographies that are free only along given generators."""

from __future__ import annotations

import numpy as np

from fixseg_ros.runtime.kernel import kernel


@kernel
def improve_warp(
    points: np.ndarray,
    targets: np.ndarray,
    warp: np.ndarray,
    basis: np.ndarray,
    stiffness: np.ndarray,
    tolerance: float,
    sharpness: int,
) -> tuple[np.ndarray, float]:
    """One Gauss-Newton step. Gives the new 3x3 warp, and the old one's mean miss.

    Args:
        points, targets: (n, 2) float64.
        basis: (k, 3, 3): the generators of the changes that the warp may take.
        stiffness: (k,) the cost of a unit of each.
        tolerance, sharpness: A point's weight is Cauchy's at that miss, to that power.
    """
    count, missed = len(basis), 0.0
    system, across, down = np.zeros((count, count + 1)), np.empty(count + 1), np.empty(count + 1)
    for i in range(len(points)):
        x, y, _ = apply(warp, points[i, 0], points[i, 1])
        for k in range(count):
            recede = basis[k, 2, 0] * x + basis[k, 2, 1] * y + basis[k, 2, 2]
            across[k] = basis[k, 0, 0] * x + basis[k, 0, 1] * y + basis[k, 0, 2] - recede * x
            down[k] = basis[k, 1, 0] * x + basis[k, 1, 1] * y + basis[k, 1, 2] - recede * y
        across[count], down[count] = targets[i, 0] - x, targets[i, 1] - y
        miss = np.sqrt(across[count] ** 2 + down[count] ** 2)
        weight, missed = (1 / (1 + (miss / tolerance) ** 2)) ** sharpness, missed + miss
        for j in range(count):
            for k in range(count + 1):
                system[j, k] += weight * (across[j] * across[k] + down[j] * down[k])
    for k in range(count):
        system[k, k] += stiffness[k]
    solve(system)
    return apply_step(warp, basis, system), missed / len(points)


@kernel
def apply(warp: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    """Where a 3x3 warp takes a point, and the third coordinate that was divided out."""
    w = warp[2, 0] * x + warp[2, 1] * y + warp[2, 2]
    across = warp[0, 0] * x + warp[0, 1] * y + warp[0, 2]
    return across / w, (warp[1, 0] * x + warp[1, 1] * y + warp[1, 2]) / w, w


@kernel
def apply_step(warp: np.ndarray, basis: np.ndarray, solved: np.ndarray) -> np.ndarray:
    """The warp, and then as much of each generator as the last column of `solved` says.

    The change is exponentiated. To first order alone, a turn of 4 degrees would zoom by a pixel.
    """
    change, result = np.zeros((3, 3)), warp.copy()
    for k in range(len(basis)):
        for cell in range(9):
            change[cell // 3, cell % 3] += solved[k, -1] * basis[k, cell // 3, cell % 3]
    for order in (3, 2, 1):  # Horner's rule
        inner, result = result, warp.copy()
        for a in range(3):
            for b in range(3):
                for c in range(3):
                    result[a, c] += change[a, b] * inner[b, c] / order
    return result


@kernel
def solve(system: np.ndarray) -> None:
    """Reduce a positive definite system [A | b] in place, leaving the solution in its last column.

    numba's own solver goes through LAPACK, whose call costs more than a whole fit.
    """
    for pivot in range(len(system)):
        for column in range(len(system), pivot - 1, -1):
            system[pivot, column] /= system[pivot, pivot]
        for other in range(len(system)):
            if other != pivot:
                for column in range(len(system), pivot - 1, -1):
                    system[other, column] -= system[other, pivot] * system[pivot, column]
