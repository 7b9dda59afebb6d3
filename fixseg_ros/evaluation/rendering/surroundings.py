"""The floor, walls and furniture around a table, and where there is room for more."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import furniture, mesh, rooms
from fixseg_ros.evaluation.rendering.kinds import RECIPES
from fixseg_ros.evaluation.rendering.noise import pick
from fixseg_ros.evaluation.rendering.solids import slab
from fixseg_ros.evaluation.rendering.world import Body, Pose, place, plane

ELBOW_ROOM = 0.18  # metres that arms and furniture keep from the camera
PIECES = {furniture.table: 4, furniture.chair: 4, furniture.cabinet: 3, furniture.sofa: 1.5}
PIECES |= {furniture.shelving: 1.5, furniture.radiator: 0.7}


def any_floor(rng: Generator, level: float) -> Body:
    """A floor of any material, at this height."""
    return plane(rooms.surface_material(rng, RECIPES['drive'], False)).pushed(0, 0, level)


def claim(body: Body, taken: list[np.ndarray], limits: np.ndarray, pose: Pose) -> bool:
    """Take the floor under a body, if it is free, within the walls and clear of the camera."""
    low, high = patch = mesh.bounds(body.triangles)[:, :2]
    camera = pose.position[:2] + 2 * ELBOW_ROOM * np.array([[-1], [1]])
    if any((low < other[1]).all() and (high > other[0]).all() for other in [camera, *taken]):
        return False
    if (low < limits[0]).any() or (high > limits[1]).any():
        return False
    taken.append(patch)
    return True


def surroundings(rng: Generator, size: np.ndarray, pose: Pose) -> list[Body]:
    """A table's body, and the floor, walls and furniture around it."""
    drop, thick = rng.uniform(0.4, 0.8), rng.uniform(0.02, 0.4)
    half = np.maximum(size / 2 + rng.uniform(0.02, 1.6, 2), np.abs(pose.position[:2]) + 0.4)
    limits, taken = np.array([-half, half]), [np.array([-size / 2, size / 2])]
    under = Body([slab((*size, thick), (0, 0, -thick - 0.002), furniture.veneer(rng))])
    bodies = [under, any_floor(rng, -drop), *rooms.walls(rng, limits, -drop)]
    for quarter in rng.permutation(4)[:3]:
        piece = Body(pick(rng, PIECES)(rng)[0])
        back = size[1 - quarter % 2] / 2 - piece.bounds[0, 1] + 0.02
        at = mesh.turn('z', 90 * quarter) @ (rng.normal(0, 0.3), back, -drop)
        body = place(piece.parts, at, 90 * quarter)
        if claim(body, taken, limits, pose):
            bodies.append(body)
    return bodies
