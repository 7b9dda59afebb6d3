"""Triangle meshes of simple solids.

A mesh is an (n, 3, 8) float32 array: for each corner of each triangle, its position in metres,
its unit normal and its texture coordinates (u right, v down). Corners run anticlockwise about
the normal.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

Points = Sequence[Sequence[float]] | np.ndarray
Vector = Sequence[float] | np.ndarray

_POLE = 1e-5  # metres: the least radius, so that the normal at a pole is defined


def sheet(points: np.ndarray, repeat: tuple[float, float] = (1, 1)) -> np.ndarray:
    """The smooth surface through a (rows, columns, 3) grid, seen from its front like an image."""
    rows, columns = points.shape[:2]
    down = np.gradient(points, axis=0, edge_order=2 if rows > 2 else 1)
    right = np.gradient(points, axis=1, edge_order=2 if columns > 2 else 1)
    normals = np.cross(down, right)
    grid = np.empty((rows, columns, 8), np.float32)
    grid[..., :3] = points
    grid[..., 3:6] = normals / (np.linalg.norm(normals, axis=2, keepdims=True) + 1e-30)
    grid[..., 6] = np.linspace(0, repeat[0], columns)
    grid[..., 7] = np.linspace(0, repeat[1], rows)[:, None]
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 8)


def quad(corner: Vector, right: Vector, down: Vector, tile: float | None = None) -> np.ndarray:
    """A parallelogram from its top left corner. Its texture fills it, or repeats each `tile` m."""
    width, height = float(np.linalg.norm(right)), float(np.linalg.norm(down))
    steps = np.array([(0, 0), (0, 1), (1, 1), (0, 0), (1, 1), (1, 0)], float)
    (a, b, c), (d, e, f) = down, right
    mesh = np.empty((6, 8), np.float32)
    mesh[:, :3] = steps @ np.array([right, down]) + corner
    normal = np.array([b * f - c * e, c * d - a * f, a * e - b * d])
    mesh[:, 3:6] = normal / np.linalg.norm(normal)
    mesh[:, 6:] = steps * (width / tile, height / tile) if tile else steps
    return mesh.reshape(2, 3, 8)


def cuboid(size: Vector, base: Vector = (0, 0, 0)) -> list[np.ndarray]:
    """The front (-y), back, right, left, top and bottom of a box standing on the point `base`."""
    x, y, z = size
    faces = [
        ((0, 0, z), (x, 0, 0), (0, 0, -z)),
        ((x, y, z), (-x, 0, 0), (0, 0, -z)),
        ((x, 0, z), (0, y, 0), (0, 0, -z)),
        ((0, y, z), (0, -y, 0), (0, 0, -z)),
        ((0, y, z), (x, 0, 0), (0, -y, 0)),
        ((0, 0, 0), (x, 0, 0), (0, y, 0)),
    ]
    origin = np.subtract(base, (x / 2, y / 2, 0))
    return [quad(origin + corner, right, down) for corner, right, down in faces]


def lathe(profile: Points, repeat: float = 1, sides: int = 28) -> np.ndarray:
    """Turn (radius, z) points about z. A profile that runs downwards faces outwards."""
    radius, z = np.asarray(profile, float).T[..., None]
    angle = np.linspace(0, 2 * np.pi, sides + 1)
    radius = np.maximum(radius, _POLE)
    points = np.stack([radius * np.cos(angle), radius * np.sin(angle), z + 0 * angle], axis=2)
    return sheet(points, (repeat, 1))


def disc(radius: float, z: float) -> np.ndarray:
    """A level disc, with its texture laid flat across it."""
    mesh = lathe([(0, z), (radius, z)])
    mesh[..., 6:] = mesh[..., :2] * (0.5 / radius, -0.5 / radius) + 0.5
    return mesh


def tube(path: Points, radius: float | Vector, flatten: float = 1) -> np.ndarray:
    """Sweep a circle along (n, 2) points in the plane z = 0, and squash it in z by `flatten`."""
    line = np.asarray(path, float)
    along = np.gradient(line, axis=0)
    across = along[:, ::-1] * (-1, 1) / np.linalg.norm(along, axis=1, keepdims=True)
    radii = np.maximum(np.broadcast_to(radius, len(line)), _POLE)[:, None]
    angle = np.linspace(0, 2 * np.pi, 11) - np.pi / 2
    level = line[:, None] + across[:, None] * (radii * np.cos(angle))[..., None]
    return sheet(np.dstack([level, radii * np.sin(angle) * flatten]))


def arc(radius: float, start: float, stop: float, centre: Vector = (0, 0)) -> np.ndarray:
    """Points along a circle, between two angles in degrees."""
    angle = np.radians(np.linspace(start, stop, 17))
    return radius * np.column_stack([np.cos(angle), np.sin(angle)]) + centre


def sphere(rows: int = 15, columns: int = 25) -> np.ndarray:
    """A grid of unit vectors from the top pole down, to be reshaped and given to `sheet`."""
    polar = np.linspace(1e-3, np.pi - 1e-3, rows)[:, None]
    angle = np.linspace(0, 2 * np.pi, columns)
    ring = np.sin(polar)
    return np.dstack([ring * np.cos(angle), ring * np.sin(angle), np.cos(polar) + 0 * angle])


def turn(axis: str, degrees: float) -> np.ndarray:
    """The 3x3 rotation about 'x', 'y' or 'z'."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
    return np.roll(matrix, 'xyz'.index(axis), axis=(0, 1))


def moved(
    mesh: np.ndarray,
    offset: Vector = (0, 0, 0),
    rotation: np.ndarray | None = None,
    scale: float = 1,
) -> np.ndarray:
    """A copy that is scaled, then rotated, then shifted."""
    matrix = np.eye(8, dtype=np.float32)
    if rotation is not None:
        matrix[:3, :3] = matrix[3:6, 3:6] = rotation.T
    matrix[:3, :3] *= scale
    result = mesh.reshape(-1, 8) @ matrix
    result[:, :3] += np.asarray(offset, np.float32)
    return result.reshape(mesh.shape)


def bounds(mesh: np.ndarray) -> np.ndarray:
    """(2, 3): the least and the greatest corner of the box around a mesh."""
    points = np.ascontiguousarray(mesh.reshape(-1, 8).T[:3])
    return np.array([points.min(axis=1), points.max(axis=1)], float)
