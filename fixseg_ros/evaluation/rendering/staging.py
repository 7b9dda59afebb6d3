"""Draw a whole set-up from a seed: the world, the camera and its path."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
from numpy.random import Generator

from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.rendering import rooms
from fixseg_ros.evaluation.rendering.depth_sensor import DepthSensor, random_sensor
from fixseg_ros.evaluation.rendering.furnishing import furnish, sometimes_grey
from fixseg_ros.evaluation.rendering.kinds import RECIPES, VGA_WIDTH, Kind
from fixseg_ros.evaluation.rendering.layout import Field, arrange
from fixseg_ros.evaluation.rendering.optics import Optics, random_optics
from fixseg_ros.evaluation.rendering.paths import DRIVE_REACH, PATHS, Path
from fixseg_ros.evaluation.rendering.settings import SETTINGS
from fixseg_ros.evaluation.rendering.tour import tour
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import Body, Pose, World, look_at, plane, true_box
from fixseg_ros.frame import check_size
from fixseg_ros.geometry.boxes.box import Box
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.io.scene import UNJUDGED

_GOOD_CAMERA = Optics()
_ORIGIN = Pose(np.zeros(3), np.eye(3))
_METERING = 8  # exposure is metered on a view this many times smaller
_OPEN = np.array([[-20.0, -20.0], [20.0, 20.0]])  # metres: a surface with no edge in view


@dataclass(frozen=True, eq=False)
class Staging:
    """All that decides a run's pictures.

    Attributes:
        sensor: Without one, depth is exact.
        odometry: The path that the frames carry as their poses. Without it they have none.
        changes: What `changed` was given, in order of frame.
    """

    world: World
    path: Path
    camera: Camera
    size: tuple[int, int] = (640, 480)
    optics: Optics = _GOOD_CAMERA
    sensor: DepthSensor | None = None
    seed: int = 0
    odometry: Path | None = None
    changes: tuple[tuple[int, int, Body | None], ...] = ()

    def changed(self, frame: int, label: int, body: Body | None) -> Staging:
        """The same run, in which the object `label` is `body` from `frame` on; None takes it away.

        A label that is not in use adds an object.
        """
        if not 0 < label < UNJUDGED:
            raise InputError(f"an object's label must be from 1 to {UNJUDGED - 1}, not {label}")
        changes = sorted([*self.changes, (frame, label, body)], key=lambda change: change[0])
        return replace(self, changes=tuple(changes))

    def objects(self, index: int = 0) -> dict[int, Body]:
        """The objects in the world at a frame, by label."""
        bodies: dict[int, Body | None] = dict(enumerate(self.world.objects, 1))
        bodies |= {label: body for frame, label, body in self.changes if frame <= index}
        return {label: body for label, body in bodies.items() if body is not None}

    def true_boxes(self, index: int = 0) -> dict[int, Box]:
        """Their boxes in the world's frame, from which the odometry's drifts away."""
        return {label: true_box(body, _ORIGIN) for label, body in self.objects(index).items()}


def stage(seed: int, kind: str = 'table', size: tuple[int, int] = (640, 480)) -> Staging:
    """The set-up behind `render_scene`. Sizes of one aspect show the same world."""
    if kind not in RECIPES:
        raise InputError(f'unknown kind of scene {kind!r}; choose from {", ".join(RECIPES)}')
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f'seed must be a whole number, 0 or more, not {seed!r}')
    if np.shape(size) != (2,) or not all(isinstance(side, Integral) for side in size):
        raise InputError(f'size must be (width, height) in whole pixels, not {size!r}')
    check_size(*size)
    recipe = RECIPES[kind]
    rng = np.random.default_rng([seed, *kind.encode()])
    focal = recipe.focal[0] + (recipe.focal[1] - recipe.focal[0]) * rng.random() ** 1.7
    zoom = max(size) / VGA_WIDTH
    cx, cy = (np.array(size) - 1) / 2 + rng.normal(0, 4, 2) * zoom
    camera = Camera(focal * zoom, focal * zoom, cx, cy, baseline=rng.uniform(0.05, 0.12))
    half_view = np.array(size) / (2 * camera.fx)
    odometry = None
    if kind == 'tour':
        world, path, odometry = tour(rng, recipe, focal, half_view)
        start = path(0)
    elif kind in SETTINGS:
        world, start, path = furnish(rng, kind, recipe, focal, half_view)
    else:
        start = _first_pose(rng, recipe, focal)
        world = _world(rng, recipe, Field(start, half_view, _OPEN))
        path = PATHS[recipe.motion](rng, start, focal)
    small = size[0] // _METERING, size[1] // _METERING
    meter = render_view(world, start, camera.scaled(1 / _METERING, 1 / _METERING), small)
    optics = random_optics(rng, recipe.harshness, float(meter.radiance.mean()))
    if world.furnished:
        optics = sometimes_grey(rng, optics)
    sensor = random_sensor(rng)
    return Staging(world, path, camera, size, optics, sensor, int(rng.integers(2**62)), odometry)


def _first_pose(rng: Generator, kind: Kind, focal: float) -> Pose:
    pitch = kind.pitch[0] + (kind.pitch[1] - kind.pitch[0]) * rng.beta(1.2, 1.7)
    if rng.random() < 0.05:
        pitch = kind.pitch[1]
    yaw = rng.normal(0, 8) if rng.random() < 0.5 else rng.uniform(-45, 45)
    if kind.motion == 'drive':
        return look_at((0, 0, 0), rng.uniform(0.25, 0.45) / np.sin(np.radians(pitch)), pitch, yaw)
    pose = look_at((0, 0, 0), rng.uniform(*kind.span) * focal / VGA_WIDTH, pitch, yaw)
    return pose if kind.motion == 'glide' else pose.turned(0, 0, rng.normal(0, 3))


def _world(rng: Generator, kind: Kind, field: Field) -> World:
    glare, eye = rng.random() < kind.glare, field.pose.position
    material = rooms.surface_material(rng, kind, glare)
    limits = free = _OPEN
    scenery: list[Body] = []
    if kind.motion == 'drive':
        left, right, far = rng.uniform((1.0, 1.0, 1.7), (2.5, 2.5, 3.4))
        limits = eye[:2] + np.array([[-left, -1], [right, far]])
        free = eye[:2] + np.array(
            [[-left + 0.05, DRIVE_REACH + 0.15], [right - 0.05, min(far - 0.05, 2.2)]]
        )
        scenery = rooms.walls(rng, limits, 0)
    elif rng.random() < kind.edge:
        limits = free = rooms.table_limits(rng, field)
        scenery = rooms.room_around_table(rng, limits, eye)
    surface = plane(material, limits[1] - limits[0], limits.mean(axis=0), rng.uniform(0.9, 1.8))
    ((top, _),) = surface.parts
    top[..., 6:] = (top[..., 7:5:-1] if rng.random() < 0.5 else top[..., 6:]) + rng.random(2)
    colour = material.texture[::16, ::16].mean(axis=(0, 1))
    objects = arrange(rng, kind, replace(field, limits=free), colour)
    lights, ambient = rooms.lighting(rng, kind, field, glare)
    return World(surface, objects, lights, ambient, scenery)
