"""Blocks, rods and blobs, from which arms, furniture and toys are put together."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import mesh
from fixseg_ros.evaluation.rendering.mesh import Vector
from fixseg_ros.evaluation.rendering.world import Body, Material, Part

SIDES = (-1, 1)
CORNERS = [(x, y) for x in SIDES for y in SIDES]
_ROUND = 12  # faces around a rod
_DOME = np.radians([0, 30, 60, 88])


def slab(size: Vector, base: Vector, look: Material) -> Part:
    """A box standing on the point `base`."""
    return np.concatenate(mesh.cuboid(size, base)), look


def blob(radii: Vector, centre: Vector, look: Material, power: float = 2) -> Part:
    """An ellipsoid, which a greater `power` squares off like a cushion."""
    unit = mesh.sphere(11, 17)
    unit /= (np.abs(unit) ** power).sum(axis=2, keepdims=True) ** (1 / power)
    return mesh.sheet(unit * radii + centre), look


def rod(start: Vector, stop: Vector, radius: float, look: Material) -> Part:
    """A cylinder with flat ends."""
    length = float(np.linalg.norm(np.subtract(stop, start)))
    radii = radius * np.array([0, 0.9, 1, 1, 1, 1, 0.9, 0])
    heights = length * np.array([1, 1, 0.99, 0.9, 0.1, 0.01, 0, 0])
    return _between(np.column_stack([radii, heights]), start, stop), look


def limb(start: Vector, stop: Vector, radius: float, look: Material, taper: float = 1) -> Part:
    """A rod with round ends, whose radius at `stop` is `taper` times that at `start`."""
    length = np.linalg.norm(np.subtract(stop, start))
    dome = radius * np.column_stack([np.sin(_DOME), np.cos(_DOME)])
    profile = np.vstack([dome * taper + (0, length), dome[::-1] * (1, -1)])
    return _between(profile, start, stop), look


def cord(points: mesh.Points, radius: float, look: Material) -> Part:
    """Limbs from each point to the next: a finger, a cable or a handle."""
    links = [limb(points[i], points[i + 1], radius, look)[0] for i in range(len(points) - 1)]
    return np.concatenate(links), look


def towards(way: Vector) -> np.ndarray:
    """A rotation that turns z to `way` and keeps x level."""
    x, y, z = way
    slant, heading = np.degrees([np.arctan2(np.hypot(x, y), z), np.arctan2(x, -y)])
    return mesh.turn('z', heading) @ mesh.turn('x', slant)


def direction(rng: Generator, low: float, high: float) -> np.ndarray:
    """A unit vector of any heading, between two elevations in degrees."""
    rise, heading = np.radians(rng.uniform((low, 0), (high, 360)))
    return np.array([np.cos(rise) * np.cos(heading), np.cos(rise) * np.sin(heading), np.sin(rise)])


def shifted(
    parts: Sequence[Part], offset: Vector, rotation: np.ndarray | None = None
) -> list[Part]:
    """The parts, rotated and then shifted."""
    return [(mesh.moved(piece, offset, rotation), look) for piece, look in parts]


def clearance(bodies: Sequence[Body], point: np.ndarray) -> float:
    """A lower bound on the distance from a point to the bodies."""
    corners = np.concatenate([body.triangles[..., :3] for body in bodies]) - point
    gaps = np.maximum(np.maximum(corners.min(axis=1), -corners.max(axis=1)), 0)
    return float(np.linalg.norm(gaps, axis=1).min())


def _between(profile: np.ndarray, start: Vector, stop: Vector) -> np.ndarray:
    return mesh.moved(mesh.lathe(profile, sides=_ROUND), start, towards(np.subtract(stop, start)))
