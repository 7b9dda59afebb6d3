"""Turn a set-up into the shots and the surface sample that a camera would record."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from numbers import Integral
from typing import overload

import cv2
import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.rendering.depth_sensor import sense_depth
from fixseg_ros.evaluation.rendering.noise import spread
from fixseg_ros.evaluation.rendering.optics import develop
from fixseg_ros.evaluation.rendering.staging import Staging
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import Body, World, look_at, plane
from fixseg_ros.frame import Frame
from fixseg_ros.io.scene import UNJUDGED, Scene, Shot

FRAME_RATE = 15.0
MIN_VISIBLE = 60 / (640 * 480)  # of the image: an object that shows less is not judged
_COARSE = 8  # the sample's place is chosen on a view this many times smaller
_LEFT, _RIGHT, _DEPTH, _SAMPLE = range(4)  # streams of random numbers, so none disturbs another


def film(staging: Staging, frames: int, right: bool = False, name: str = 'rendered') -> Scene:
    """A scene whose shots are rendered each time that they are indexed."""
    if not isinstance(frames, Integral) or frames < 1:
        raise InputError(f'frames must be a whole number, 1 or more, not {frames!r}')
    return Scene(name, _Shots(staging, range(frames), right), surface_sample(staging))


def shoot(staging: Staging, index: int, right: bool = False) -> Shot:
    """Frame `index`, which depends on no other frame."""
    objects, pose, size = staging.objects(index), staging.path(index), staging.size
    world = _holding(staging.world, tuple(objects.values()))
    camera = staging.camera if right else replace(staging.camera, baseline=0.0)
    if right and not camera.baseline:
        raise InputError('a right image needs a camera with a baseline')
    view = render_view(world, pose, camera, size)
    ahead = pose.position + pose.rotation[:, 2] * max(view.depth[size[1] // 2, size[0] // 2], 0.2)
    x, y, z = staging.path(index + 1).to_camera(ahead)
    motion = camera.fx * x / z, camera.fy * y / z

    def stream(which: int) -> np.random.Generator:
        return np.random.default_rng([staging.seed, which, index])

    image = develop(stream(_LEFT), view.radiance, camera, staging.optics, index, motion)
    depth, other = view.depth, None
    if staging.sensor is not None:
        depth = sense_depth(stream(_DEPTH), view, camera.fx, staging.sensor)
    if right:
        radiance = render_view(world, pose.shifted(camera.baseline), camera, size, pose).radiance
        other = develop(stream(_RIGHT), radiance, camera, staging.optics, index + 0.5, motion)
    labels = np.arange(UNJUDGED + 1, dtype=np.uint8)
    labels[1 : len(objects) + 1] = list(objects)
    slight = np.bincount(view.label.ravel(), minlength=len(labels)) < MIN_VISIBLE * depth.size
    labels[1:][slight[1:]] = UNJUDGED
    reported = None if staging.odometry is None else staging.odometry(index).matrix
    frame = Frame(image, index / FRAME_RATE, depth, other, camera, pose=reported)
    return Shot(frame, cv2.LUT(view.label, labels))


def surface_sample(staging: Staging) -> np.ndarray:
    """A random window on the first view with the objects gone, which shows only the surface."""
    rng = np.random.default_rng([staging.seed, _SAMPLE])
    bare, pose = replace(staging.world, objects=()), staging.path(0)
    columns, rows = staging.size[0] // _COARSE, staging.size[1] // _COARSE
    coarse = staging.camera.scaled(1 / _COARSE, 1 / _COARSE)
    surface = render_view(bare, pose, coarse, (columns, rows)).surface.astype(np.uint8)
    shares = spread(rng, 0.1, 0.6) * rng.uniform(0.8, 1.25, 2)
    width, height = np.maximum(shares * (columns, rows), 1).astype(int).tolist()
    while True:
        window = np.ones((height + 2, width + 2), np.uint8)
        fits = np.argwhere(
            cv2.erode(surface, window, anchor=(1, 1))[: rows - height + 1, : columns - width + 1]
        )
        if len(fits):
            break
        if width == height == 1 and bare.furnished:
            # A tiny or narrow picture may miss what little surface the furniture leaves bare.
            alone = World(plane(bare.surface.parts[0][1]), (), bare.lights, bare.ambient)
            return surface_sample(replace(staging, world=alone, path=lambda _: look_at(pitch=90)))
        if width == height == 1:
            raise InputError('the first view shows none of the surface; aim the camera at it')
        width, height = max(width * 3 // 4, 1), max(height * 3 // 4, 1)
    y, x = _COARSE * fits[rng.integers(len(fits))]
    camera = replace(staging.camera, cx=staging.camera.cx - x, cy=staging.camera.cy - y)
    view = render_view(bare, pose, camera, (_COARSE * width, _COARSE * height))
    return develop(rng, view.radiance * rng.uniform(0.8, 1.2), camera, staging.optics)


@lru_cache(maxsize=2)
def _holding(world: World, objects: tuple[Body, ...]) -> World:
    """The world with these objects: the same one each time, so that its shadows are cast once."""
    return world if objects == world.objects else replace(world, objects=objects)


class _Shots(Sequence[Shot]):
    def __init__(self, staging: Staging, indices: range, right: bool) -> None:
        self._staging, self._indices, self._right = staging, indices, right

    def __len__(self) -> int:
        return len(self._indices)

    @overload
    def __getitem__(self, index: int) -> Shot: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[Shot]: ...

    def __getitem__(self, index: int | slice) -> Shot | Sequence[Shot]:
        if isinstance(index, slice):
            return _Shots(self._staging, self._indices[index], self._right)
        return shoot(self._staging, self._indices[index], self._right)
