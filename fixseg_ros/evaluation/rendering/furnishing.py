"""Light a furnished setting and give its camera a safe path."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import rooms
from fixseg_ros.evaluation.rendering.kinds import Kind
from fixseg_ros.evaluation.rendering.layout import Field
from fixseg_ros.evaluation.rendering.optics import Optics
from fixseg_ros.evaluation.rendering.paths import PATHS, Path
from fixseg_ros.evaluation.rendering.settings import SETTINGS
from fixseg_ros.evaluation.rendering.solids import clearance
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import Pose, World
from fixseg_ros.geometry.camera import Camera

_ROLLED, _GREY = 0.2, 0.15  # shares of cameras
_LAMP_HEIGHT = 3.5  # metres: well over the tallest thing that casts a shadow
_BOUNCED = 0.15  # of the light: what walls add to the ambient
_MARGIN = 0.12  # metres that the camera keeps from everything
_PROBE = 64  # pixels along the longer side of the view that looks for bare surface
_BARE = 0.03  # the least share of that view
_TRIES = 8


def furnish(
    rng: Generator, name: str, kind: Kind, focal: float, half_view: np.ndarray
) -> tuple[World, Pose, Path]:
    """A world, a first pose that shows some of its surface, and a path that meets nothing."""
    for _ in range(_TRIES):
        world, start = SETTINGS[name](rng, kind, focal)
        start = start.turned(
            0, 0, rng.uniform(0, 360) if rng.random() < _ROLLED else rng.normal(0, 2)
        )
        if _shows_surface(world, start, half_view):
            break
    # A lamp behind a shelf unit would light nothing in it.
    world = lit(rng, kind, world, start, half_view, from_front=name == 'shelf')
    room = clearance(
        [world.surface, *world.objects, *world.scenery, *world.fixtures], start.position
    )
    leash = max(room - _MARGIN, 1e-3) / (3 if world.carried else 1)
    return world, start, _leashed(PATHS[kind.motion](rng, start, focal), start, leash)


def lit(
    rng: Generator,
    kind: Kind,
    world: World,
    start: Pose,
    half_view: np.ndarray,
    from_front: bool = False,
) -> World:
    """The world under lamps that hang over all its furniture."""
    lamps, ambient = rooms.lighting(rng, kind, Field(start, half_view, np.zeros((2, 2))), False)
    lights = []
    for lamp in lamps:
        x, y, z = np.multiply(lamp.position, _LAMP_HEIGHT / lamp.position[2])
        lights.append(replace(lamp, position=(x, -abs(y) - 2 if from_front else y, z)))
    return replace(world, lights=lights, ambient=ambient + _BOUNCED, furnished=True)


def sometimes_grey(rng: Generator, optics: Optics) -> Optics:
    """The same camera, or now and then one without colour."""
    return replace(optics, saturation=0.0, chroma_noise=0.0) if rng.random() < _GREY else optics


def _shows_surface(world: World, pose: Pose, half_view: np.ndarray) -> bool:
    focal = _PROBE / (2 * half_view.max())
    width, height = np.maximum(np.rint(2 * focal * half_view), 2).astype(int).tolist()
    unlit = World(
        world.surface, lights=(), scenery=[*world.scenery, *world.fixtures], carried=world.carried
    )
    view = render_view(unlit, pose, Camera(focal, focal, width / 2, height / 2), (width, height))
    return bool(view.surface.mean() > _BARE)


def _leashed(path: Path, start: Pose, leash: float) -> Path:
    """The path, squeezed smoothly to stay within `leash` metres of the start."""

    def pose(time: float) -> Pose:
        wanted = path(time)
        step = wanted.position - start.position
        return Pose(
            start.position + step * leash / np.hypot(leash, np.linalg.norm(step)), wanted.rotation
        )

    return pose
