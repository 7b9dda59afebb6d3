"""How the camera moves. A path gives the pose at any frame, however long the run."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import mesh
from fixseg_ros.evaluation.rendering.noise import spread
from fixseg_ros.evaluation.rendering.world import Pose

Path = Callable[[float], Pose]

DRIVE_REACH = 0.45  # metres: the furthest that a robot drives from its start


def glide(rng: Generator, start: Pose, focal: float) -> Path:
    """Sideways with no turning, at 8 to 14 pixels a frame; a long run swings back."""
    distance = float(np.linalg.norm(start.position))
    speed = rng.uniform(8, 14) * rng.choice([-1, 1]) * distance / focal
    reach = 0.25 * distance
    return lambda time: start.shifted(reach * np.sin(speed * time / reach))


def free(rng: Generator, start: Pose, focal: float) -> Path:
    """A hand or an arm: it drifts in any direction, partly keeps its aim, turns and shakes."""
    distance = float(np.linalg.norm(start.position))
    pixels = spread(rng, 0.4, 28)
    way = rng.normal(0, (1, 0.7, 0.7))
    way /= np.linalg.norm(way)
    bend = np.cross(way, rng.normal(0, 0.3, 3))
    reach = min(0.22 * distance, 0.2 * start.position[2])
    rate = pixels * distance / focal / reach
    aim = rng.choice([0, 1, rng.random()])
    sway = rng.normal(0, (3, 2, 1.5))
    sway_rate = np.degrees(spread(rng, 0.1, 1) * pixels / focal) / 3
    shake = np.degrees(min(spread(rng, 0.1, 2.5), pixels) / focal) * rng.normal(0, 0.6, (3, 3))
    beats, phases = rng.uniform(0.4, 2.2, 3), rng.uniform(0, 2 * np.pi, 3)

    def pose(time: float) -> Pose:
        x, y, z = reach * (way * np.sin(rate * time) + bend * (1 - np.cos(rate * time)) / 2)
        angles = aim * np.degrees([-x / distance, y / distance, 0])
        angles += sway * np.sin(sway_rate * time) + shake @ np.sin(beats * time + phases)
        return start.shifted(x, y, z).turned(*angles)

    return pose


def drive(rng: Generator, start: Pose, focal: float) -> Path:
    """Forwards along an arc at a steady height, with a little bumping; a long run backs up."""
    speed, curve = spread(rng, 0.004, 0.035), rng.normal(0, 0.6)
    ahead = np.cross((0, 0, 1), start.rotation[:, 0])
    bump, beat = np.degrees(rng.uniform(0, 1.5) / focal), rng.uniform(0.7, 2)

    def pose(time: float) -> Pose:
        gone = DRIVE_REACH * np.sin(speed * time / DRIVE_REACH)
        heading = np.degrees(curve * gone)
        position = start.position + mesh.turn('z', heading / 2) @ ahead * gone
        return Pose(position, mesh.turn('z', heading) @ start.rotation).turned(
            0, bump * np.sin(beat * time)
        )

    return pose


PATHS = {'glide': glide, 'free': free, 'drive': drive}
