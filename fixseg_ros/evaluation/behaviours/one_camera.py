"""What one colour camera must find, and must not invent. Each check takes a seed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from fixseg_ros.evaluation.behaviours.tabletop import (
    CAMERA,
    Outcome,
    Rig,
    sample_of,
    slide,
    table,
    thing,
    viewpoint,
)
from fixseg_ros.evaluation.glide import glide
from fixseg_ros.evaluation.rendering import prints, rooms
from fixseg_ros.evaluation.rendering.noise import any_colour
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import (
    Light,
    Material,
    Pose,
    World,
    box,
    look_at,
    plane,
)
from fixseg_ros.frame import Frame
from fixseg_ros.io.scene import Scene, Shot
from fixseg_ros.result import Status
from fixseg_ros.segmenter import Segmenter

WIDE_LENS = replace(CAMERA, distortion=(-0.3, 0.0, 0.0, 0.0))
Check = Callable[[int], bool]


def _setting(seed: int, objects: int = 3, surface: str | None = None) -> tuple[World, Pose]:
    rng = np.random.default_rng(seed)
    return table(rng, objects, surface), viewpoint(rng)


def _rig(world: World, pose: Pose, seed: int) -> Rig:
    return Rig(seed, sample_of(world, pose, seed))


def _all_right(world: World, poses: list[Pose], seed: int) -> bool:
    return _rig(world, poses[-1], seed).play(world, poses)[-1].right


def _pan(pose: Pose, frames: int) -> list[Pose]:
    return [pose.turned(1.2 * ago, 0.4 * ago, 0.3 * ago) for ago in range(1 - frames, 1)]


def moving(path: Callable[[Pose], list[Pose]], seed: int) -> bool:
    """Three things are found at the end of this path, from parallax."""
    world, pose = _setting(seed)
    last = _rig(world, pose, seed).play(world, path(pose))[-1]
    return last.right and last.result.status in (Status.MOTION, Status.NO_SURFACE)


def without_parallax(path: Callable[[Pose], list[Pose]], seed: int) -> bool:
    """Three things are found, and no frame claims parallax."""
    world, pose = _setting(seed)
    run = _rig(world, pose, seed).play(world, path(pose))
    return run[-1].right and all(each.result.status == Status.NO_PARALLAX for each in run[1:])


def riding_low(seed: int) -> bool:
    """A robot drives up to three things, with walls in view."""
    rng = np.random.default_rng(seed)
    walls = rooms.walls(rng, np.array([[-1.5, -2], [1.5, 1.2]]), 0)
    world = table(rng)
    spread = [body.pushed(0.3 * body.position[0], 0) for body in world.objects]
    world = replace(world, objects=spread, scenery=walls)
    start = look_at(distance=1.0, pitch=rng.uniform(15, 22))
    ahead = np.array([0, 0.02, 0])
    return _all_right(
        world, [replace(start, position=start.position + n * ahead) for n in range(5)], seed
    )


def wide_lens(seed: int) -> bool:
    """Through k1 = -0.3, turning gives no parallax, and a bare floor no objects."""
    world, pose = _setting(seed, objects=0)
    rig = Rig(seed, sample_of(world, pose, seed), lens=WIDE_LENS)
    turning = rig.play(world, _pan(pose, 3))
    sliding = rig.play(world, [pose.shifted(0.02), pose.shifted(0.04)])
    return turning[-1].result.status == Status.NO_PARALLAX and sliding[-1].right


def bare(surface: str, seed: int) -> bool:
    """No frame has an object."""
    world, pose = _setting(seed, 0, surface)
    return all(each.right for each in _rig(world, pose, seed).play(world, slide(pose, 3)))


def shadows_and_glare(seed: int) -> bool:
    """A low, hard lamp throws long shadows, and another is mirrored in the table."""
    world, pose = _setting(seed, surface='wood')
    ((top, look),) = world.surface.parts
    shiny = replace(world.surface, parts=[(top, replace(look, gloss=1.5, sharpness=150))])
    mirrored = pose.position * (1, -1, 1) * 2 + (0.5, -0.3, 0)
    lamps = [Light((-1.5, -0.4, 1.3), softness=0.02), Light(mirrored, (0.3, 0.3, 0.3))]
    world = replace(world, surface=shiny, lights=lamps, ambient=(0.3, 0.3, 0.3))
    return _all_right(world, slide(pose, 3), seed)


def table_edge(seed: int) -> bool:
    """The table ends in view, with a floor and clutter beyond it."""
    world, pose = _setting(seed)
    limits = np.array([[-0.36, -0.5], [0.36, 0.2]])
    top = plane(world.surface.parts[0][1], limits[1] - limits[0], limits.mean(axis=0), 0.6)
    room = rooms.room_around_table(np.random.default_rng(seed), limits, pose.position)
    return _all_right(replace(world, surface=top, scenery=room), slide(pose, 3), seed)


def print_on_surface(seed: int) -> bool:
    """A logo that the sample does not show is no object, once there is parallax."""
    world, pose = _setting(seed, objects=1)
    rng = np.random.default_rng(seed)
    texture = np.tile(world.surface.parts[0][1].texture, (2, 2, 1))
    colours = prints.palette(rng, any_colour(rng))
    prints.logo(rng, texture, colours, np.full(2, len(texture) / 2), len(texture) / 20)
    printed = replace(world, surface=plane(Material(texture), (3.6, 3.6), (0.1, 0), 1.2))
    return _rig(world, pose, seed).play(printed, slide(pose, 6))[-1].right


def poor_sample(seed: int) -> bool:
    """The sample is 48 pixels square, and 30% darker."""
    world, pose = _setting(seed)
    sample = cv2.convertScaleAbs(sample_of(world, pose, seed)[:48, :48], alpha=0.7)
    return Rig(seed, sample).play(world, slide(pose, 3))[-1].right


def no_sample(seed: int) -> bool:
    """There is none."""
    world, pose = _setting(seed)
    return Rig(seed, None).play(world, slide(pose, 3))[-1].right


def crowded(seed: int) -> bool:
    """A can stands in front of a printed carton, and a fruit touches the can."""
    world, pose = _setting(seed, objects=0)
    rng = np.random.default_rng(seed)
    hue = rng.uniform(0, 360)
    can, fruit = thing(rng, 'can', (0, -0.04), hue), thing(rng, 'fruit', (0, -0.04), hue + 120)
    gap = can.triangles[..., 0].max() - fruit.triangles[..., 0].min()
    things = [can, fruit.pushed(gap, 0), thing(rng, 'carton', (-0.05, 0.08), hue + 240)]
    return _all_right(replace(world, objects=things), slide(pose, 4), seed)


def steady(seed: int) -> bool:
    """From the third frame on, every frame is right and no id changes."""
    world, pose = _setting(seed)
    run = _rig(world, pose, seed).play(world, slide(pose, 10, 0.004))[2:]
    return all(each.right and each.ids == run[0].ids for each in run)


def camouflaged(seed: int) -> bool:
    """A box that from the last pose looks exactly like the bare table is found from parallax."""
    world, pose = _setting(seed, 0, 'speckled')
    solid = replace(world, objects=[box((0.12, 0.12, 0.14), (0, 0), (0, 0, 0), 30)])
    bare, truth = (render_view(each, pose, CAMERA) for each in (world, solid))
    still = Shot(Frame(bare.image, depth=truth.depth, camera=CAMERA), truth.label)
    frames = [shot.frame for shot in glide(Scene('camouflage', [still]), seed).shots]

    def found(run: list[Frame]) -> bool:
        segmenter = Segmenter()
        return Outcome([segmenter.process(each) for each in run][-1], truth.label).right

    return found(frames) and not found(frames[-1:] * len(frames))


def _orbit(pose: Pose) -> list[Pose]:
    return [pose.shifted(0.015 * ago).turned(-1.1 * ago, 0, 0.5 * ago) for ago in range(-3, 1)]


CHECKS: dict[str, Check] = {
    'slides sideways': partial(moving, lambda pose: slide(pose, 3)),
    'moves forward': partial(moving, lambda pose: slide(pose, 4, 0, 0.02)),
    'turns as it moves': partial(moving, _orbit),
    'creeps at 0.7 px a frame': partial(moving, lambda pose: slide(pose, 12, 0.001)),
    'rushes at 35 px a frame': partial(moving, lambda pose: slide(pose, 3, 0.048)),
    'rides low, with walls in view': riding_low,
    'only turns': partial(without_parallax, lambda pose: _pan(pose, 4)),
    'has not moved yet': partial(without_parallax, lambda pose: [pose] * 3),
    'wide lens over a bare floor': wide_lens,
    **{f'bare {name}': partial(bare, name) for name in ('plain', 'tiled', 'checked', 'wood')},
    'shadows and glare': shadows_and_glare,
    'table edge and the room beyond': table_edge,
    'print on the surface': print_on_surface,
    'small, dark sample': poor_sample,
    'no sample': no_sample,
    'touching and occluding': crowded,
    'no flicker': steady,
    'motion reveals a camouflaged box': camouflaged,
}
