"""Which triangle each ray meets first."""

from __future__ import annotations

import numpy as np

from fixseg_ros.runtime.kernel import kernel

_SLACK = 1e-6  # samples by which spans overlap, so that rounding opens no crack between triangles
_FAR_ABOVE = 100.0  # metres: from here a table is seen as good as orthographically


def rasterise(
    corners: np.ndarray, origin: np.ndarray, step: np.ndarray, shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cast a regular grid of rays (X/Z, Y/Z) = origin + step * (column, row) at triangles.

    Args:
        corners: (n, 3, 3) in the viewer's frame. They may reach behind the viewer.

    Returns:
        The int32 index of the nearest triangle (-1 for none) and the float32 inverse depth, both
        of `shape`; and (n, 3, 3) matrices that turn a ray into barycentric weights over depth.
    """
    index, nearness = np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
    weights = np.zeros((len(corners), 3, 3))
    grid = np.array([*origin, *step], float)
    _fill(np.ascontiguousarray(corners, float), grid, index, nearness, weights)
    return index, nearness, weights


def height_map(
    triangles: np.ndarray,
    origin: np.ndarray,
    cell: float,
    shape: tuple[int, int],
    eye: np.ndarray | None = None,
) -> np.ndarray:
    """The height of the highest triangle between `eye` and each cell of the surface, else -inf.

    Cell (row, column) lies at (x, y) = origin + cell * (column, row). The eye defaults to straight
    above.
    """
    if eye is None:
        eye = np.array([*(origin + cell * np.array(shape[::-1]) / 2), _FAR_ABOVE])
    corners = (triangles[..., :3] - eye) * (1, 1, -1)
    nearness = rasterise(corners, (origin - eye[:2]) / eye[2], np.full(2, cell / eye[2]), shape)[1]
    with np.errstate(divide='ignore'):
        return np.float32(eye[2]) - 1 / nearness


@kernel
def _fill(
    corners: np.ndarray, grid: np.ndarray, index: np.ndarray, near: np.ndarray, weights: np.ndarray
) -> None:
    # Homogeneous rasterisation: a ray hits where its three weights are positive, so triangles
    # that cross the image plane need no clipping.
    height, width = index.shape
    x0, y0, dx, dy = grid[0], grid[1], grid[2], grid[3]
    for t in range(len(corners)):
        volume, top, bottom, behind = 0.0, 1e9, -1e9, 0
        for i in range(3):
            j, k = (i + 1) % 3, (i + 2) % 3
            for a in range(3):
                b, c = (a + 1) % 3, (a + 2) % 3
                weights[t, i, a] = (
                    corners[t, j, b] * corners[t, k, c] - corners[t, j, c] * corners[t, k, b]
                )
            volume += weights[t, i, 2] * corners[t, i, 2]
            if corners[t, i, 2] < 1e-6:
                behind += 1
                top, bottom = -1e9, 1e9
            else:
                row = (corners[t, i, 1] / corners[t, i, 2] - y0) / dy
                top, bottom = min(top, row), max(bottom, row)
        if behind == 3 or abs(volume) < 1e-18:
            continue
        for i in range(3):
            for a in range(3):
                weights[t, i, a] /= volume
        for y in range(max(0, int(np.ceil(top - _SLACK))), min(height, int(bottom + _SLACK) + 1)):
            first, last, start, slope = 0.0, width - 1.0, 0.0, 0.0
            for i in range(3):
                rate = weights[t, i, 0] * dx
                value = weights[t, i, 0] * x0 + weights[t, i, 1] * (y0 + y * dy) + weights[t, i, 2]
                start += value
                slope += rate
                value += _SLACK * (abs(rate) + abs(weights[t, i, 1] * dy))
                if rate > 0:
                    first = max(first, -value / rate)
                elif rate < 0:
                    last = min(last, -value / rate)
                elif value < 0:
                    last = -1.0
            if first <= last:
                for x in range(np.uint64(np.ceil(first)), np.uint64(last + 1)):
                    nearness = np.float32(start + slope * x)
                    if nearness > near[y, x]:
                        near[y, x] = nearness
                        index[y, x] = t
