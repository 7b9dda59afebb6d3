"""The demo's table, with a fixed place for everything."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fixseg_ros.evaluation.rendering.catalogue import make_shape
from fixseg_ros.evaluation.rendering.depth_sensor import DepthSensor
from fixseg_ros.evaluation.rendering.mesh import Vector
from fixseg_ros.evaluation.rendering.optics import Optics
from fixseg_ros.evaluation.rendering.staging import Staging
from fixseg_ros.evaluation.rendering.surfaces import surface_texture
from fixseg_ros.evaluation.rendering.world import (
    Body,
    Light,
    Material,
    Pose,
    World,
    box,
    look_at,
    place,
    plane,
)
from fixseg_ros.geometry.camera import Camera

FRAMES = 60
OPTICS = Optics(vignette=0.15, contrast=0.2, drift=0.02)
SENSOR = DepthSensor(fatten=0, dropout=0.2)

_CREAM, _NAVY, _GOLD = (225, 238, 242), (110, 55, 25), (50, 190, 245)
# Shape, seed, BGR colours, (x, y) in metres, yaw in degrees.
_THINGS = (
    ('carton', 5, ((175, 95, 30), _GOLD, (60, 70, 215), _CREAM), (-0.15, 0.17), 18),
    ('bottle', 13, ((70, 135, 45), _GOLD, _NAVY, _CREAM), (0.09, 0.2), 0),
    ('can', 4, ((45, 45, 200), _CREAM, _GOLD, _CREAM), (-0.05, 0.06), 0),
    ('mug', 7, ((170, 160, 35), _CREAM, _NAVY, _CREAM), (0.21, 0.04), -25),
    ('book', 12, ((130, 55, 95), _GOLD, _CREAM, _CREAM), (-0.17, -0.06), 25),
    ('fruit', 4, ((45, 190, 125),) * 4, (0.07, 0.01), 0),
    ('banana', 1, ((45, 205, 240),) * 4, (0.05, -0.12), 195),
)


def stage_demo() -> Staging:
    """Seven things on a wooden table, and a camera that swings slowly round them."""
    objects = [thing(*each) for each in _THINGS]
    oak = surface_texture(np.random.default_rng(5), 'wood', 1024)
    mean = oak.mean(axis=(0, 1))
    wood = Material(np.clip(0.9 * mean + 4.5 * (oak - mean), 0, 255).astype(np.uint8), 0.08, 30)
    size = 1.8, 1.1
    lights = (
        Light((-1.4, -0.4, 1.6), (0.45, 0.48, 0.5), 0.2),
        Light((1.3, -0.9, 1.5), (0.17, 0.15, 0.13), 0.5),
    )
    floor = Material(surface_texture(np.random.default_rng(2), 'tiled'))
    scenery = (
        box((*size, 0.03), (0, 0, -0.031), (95, 130, 165)),
        plane(floor, tile=0.7).pushed(0, 0, -0.72),
    )
    world = World(plane(wood, size, tile=1), objects, lights, (0.42, 0.4, 0.38), scenery)
    camera = Camera(600, 600, 319.5, 239.5, baseline=0.06)
    return Staging(world, _swing, camera, optics=OPTICS, sensor=SENSOR)


def thing(name: str, seed: int, colours: Sequence[Vector], at: Vector, yaw: float) -> Body:
    """A shape in four BGR colours, of which the first is the main one."""
    shape = make_shape(np.random.default_rng(seed), name, list(np.array(colours, float)))
    return place(shape.parts, at, yaw)


def _swing(time: float) -> Pose:
    phase = time / (FRAMES - 1) - 0.5
    return look_at((0, 0.05, 0.05), 0.72, 39 + 3 * np.cos(4 * phase), 44 * phase)
