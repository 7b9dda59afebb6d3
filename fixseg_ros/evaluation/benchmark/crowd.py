"""A rendered table with a chosen number of separate objects, all in view."""

from __future__ import annotations

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.rendering.catalogue import make_shape, resized
from fixseg_ros.evaluation.rendering.depth_sensor import DepthSensor
from fixseg_ros.evaluation.rendering.filming import film
from fixseg_ros.evaluation.rendering.noise import hsv
from fixseg_ros.evaluation.rendering.prints import palette
from fixseg_ros.evaluation.rendering.staging import Staging
from fixseg_ros.evaluation.rendering.surfaces import surface_texture
from fixseg_ros.evaluation.rendering.world import Body, Material, Pose, World, look_at, place, plane
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.io.scene import Scene

COLUMNS, ROWS = 9, 6
_SPACING = 0.09, 0.115  # metres: rows are further apart, since each leans over the one behind
_LENGTH = 0.062  # metres: about 35 pixels
_SHAPES = ('carton', 'can', 'fruit', 'ball')
_SWAY = 0.04  # metres to either side
_SWAY_RATE = 0.25  # radians a frame: up to 6 pixels
_CAMERA = Camera(580, 580, 319.5, 239.5, baseline=0.06)


def crowd_scene(objects: int, frames: int, right: bool = False) -> Scene:
    """Only the count differs between these scenes: a larger crowd holds each smaller one."""
    if not 0 <= objects <= COLUMNS * ROWS:
        raise InputError(f'{objects} objects: the table holds 0 to {COLUMNS * ROWS}')
    rng = np.random.default_rng(0)
    table = plane(Material(surface_texture(rng, 'wood')), tile=0.8)
    things = [_thing(cell) for cell in rng.permutation(COLUMNS * ROWS)[:objects].tolist()]
    staging = Staging(World(table, things), _sway, _CAMERA, sensor=DepthSensor())
    return film(staging, frames, right, f'crowd_{objects}')


def _thing(cell: int) -> Body:
    rng = np.random.default_rng(cell)
    colour = hsv(rng.uniform(0, 360), rng.uniform(0.6, 0.9), rng.uniform(0.55, 0.9))
    body = make_shape(rng, _SHAPES[cell % len(_SHAPES)], palette(rng, colour))
    body = resized(body, _LENGTH / np.ptp(body.bounds, axis=0).max())
    row, column = divmod(cell, COLUMNS)
    x, y = np.multiply((column - (COLUMNS - 1) / 2, row - (ROWS - 1) / 2), _SPACING)
    return place(body.parts, (x, y), rng.uniform(-35, 35))


def _sway(time: float) -> Pose:
    return look_at(distance=1.0, pitch=62).shifted(_SWAY * np.sin(_SWAY_RATE * time))
