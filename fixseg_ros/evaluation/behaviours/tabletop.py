"""Seeded tables of everyday things, and a camera that shows them to a segmenter."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.metrics import compare, leading_ids
from fixseg_ros.evaluation.rendering import prints
from fixseg_ros.evaluation.rendering.catalogue import make_shape, resized
from fixseg_ros.evaluation.rendering.depth_sensor import DepthSensor, sense_depth
from fixseg_ros.evaluation.rendering.filming import surface_sample
from fixseg_ros.evaluation.rendering.noise import hsv
from fixseg_ros.evaluation.rendering.optics import Optics, develop
from fixseg_ros.evaluation.rendering.staging import Staging
from fixseg_ros.evaluation.rendering.surfaces import surface_texture
from fixseg_ros.evaluation.rendering.view import View, render_view
from fixseg_ros.evaluation.rendering.world import (
    Body,
    Light,
    Material,
    Pose,
    World,
    look_at,
    place,
    plane,
)
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.result import Result
from fixseg_ros.segmenter import Segmenter

CAMERA = Camera(580, 580, 319.5, 239.5)
BASELINE = 0.06
OPTICS = Optics(drift=0.04, vignette=0.15, blur=0.6, noise=2.0, chroma_noise=1.0, quality=90)
SURFACES = ('wood', 'plain', 'cloth', 'tiled', 'checked', 'speckled')
SPOTS = ((-0.2, 0.05), (0.0, -0.12), (0.2, 0.05), (0.0, 0.2))  # metres; clear of each other


def thing(rng: Generator, shape: str, at: tuple[float, float], hue: float) -> Body:
    """An opaque object about 11 cm long, mainly of this hue."""
    colours = prints.palette(rng, hsv(hue % 360, rng.uniform(0.6, 0.9), rng.uniform(0.55, 0.9)))
    body = make_shape(rng, shape, colours)
    body = resized(body, 0.11 / np.ptp(body.bounds, axis=0).max())
    parts = [(piece, replace(look, clear=0.0)) for piece, look in body.parts]
    return place(parts, at, rng.uniform(-35, 35))


def table(rng: Generator, objects: int = 3, surface: str | None = None) -> World:
    """A wide surface under one lamp, with up to four things on SPOTS."""
    texture = surface_texture(rng, surface or str(rng.choice(SURFACES)))
    hue, shapes = rng.uniform(0, 360), ('carton', 'can', 'fruit', 'carton')
    things = [thing(rng, shapes[n], SPOTS[n], hue + 90 * n) for n in range(objects)]
    lamp = Light((*rng.uniform(-1.2, 1.2, 2), 2.0), softness=rng.uniform(0.03, 0.25))
    return World(plane(Material(texture), tile=0.6), things, [lamp])


def viewpoint(rng: Generator) -> Pose:
    """Looking down on the table's middle."""
    return look_at(distance=rng.uniform(0.72, 0.85), pitch=rng.uniform(42, 60))


def sample_of(world: World, pose: Pose, seed: int) -> np.ndarray:
    """A picture of part of the bare surface."""
    return surface_sample(Staging(world, lambda _: pose, CAMERA, optics=OPTICS, seed=seed))


@dataclass(frozen=True, eq=False)
class Outcome:
    """A result, and the true labels of its frame."""

    result: Result
    truth: np.ndarray

    @property
    def right(self) -> bool:
        """Whether every object is found at F over 0.75, and nothing else is."""
        score = compare(self.result.labels, self.truth)
        return score.found_75 == score.precision_75 == 1

    @property
    def ids(self) -> dict[int, int]:
        """The id on each true object that has one."""
        return leading_ids(self.result.labels, self.truth)


class Rig:
    """A noisy camera of one source, feeding a segmenter at its defaults."""

    def __init__(
        self, seed: int, sample: np.ndarray | None, source: str = 'motion', lens: Camera = CAMERA
    ) -> None:
        self.segmenter = Segmenter()
        self.segmenter.set_surface(sample)
        self._rng, self._source, self._lens = np.random.default_rng(seed), source, lens
        self._frames = 0
        self._rendered: tuple[World, Pose, list[View]] | None = None

    def show(self, world: World, pose: Pose) -> Outcome:
        """Process one frame. The same world and pose are rendered once, with fresh noise."""
        lens, stereo = self._lens, self._source == 'stereo'
        if self._rendered is None or self._rendered[:2] != (world, pose):
            poses = [pose, pose.shifted(BASELINE)] if stereo else [pose]
            self._rendered = world, pose, [render_view(world, each, lens) for each in poses]
        views = self._rendered[2]
        images = [develop(self._rng, view.radiance, lens, OPTICS, self._frames) for view in views]
        frame = Frame(images[0], self._frames / 30, camera=lens if lens.distortion else None)
        if stereo:
            frame = replace(frame, right=images[1], camera=replace(lens, baseline=BASELINE))
        elif self._source == 'depth':
            depth = sense_depth(self._rng, views[0], lens.fx, DepthSensor())
            frame = replace(frame, depth=depth, camera=lens)
        self._frames += 1
        return Outcome(self.segmenter.process(frame), views[0].label)

    def blink(self) -> None:
        """Deliver a black frame, with no depth in it."""
        black = np.zeros((480, 640, 3), np.uint8)
        depth = np.zeros((480, 640), np.float32) if self._source == 'depth' else None
        right = black if self._source == 'stereo' else None
        self.segmenter.process(Frame(black, self._frames / 30, depth, right))

    def play(self, world: World, poses: list[Pose]) -> list[Outcome]:
        """Show a world from each pose in turn."""
        return [self.show(world, pose) for pose in poses]


def slide(pose: Pose, frames: int, right: float = 0.012, forward: float = 0.0) -> list[Pose]:
    """Poses that move by these metres a frame, and end at `pose`."""
    return [pose.shifted(right * ago, 0, forward * ago) for ago in range(1 - frames, 1)]
