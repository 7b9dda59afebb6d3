"""A small rendered room, and a Segmenter whose method is told the true masks.

So these tests fail for the room's geometry and its map, and never for the networks.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from fixseg_ros import Camera, Config, Frame, Segmenter
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import Material, World, box, cylinder, look_at, plane
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.imaging.working_image import resize_nearest
from fixseg_ros.methods.method import Findings
from fixseg_ros.tracking.tracker import Persistence

SIZE, CAMERA = (320, 240), Camera(270, 270, 159.5, 119.5)
TOP = 0.6
RED, GREEN, BLUE, YELLOW = (40, 40, 210), (50, 190, 50), (210, 70, 40), (30, 210, 220)


def mottled(seed, colour):
    cells = np.random.default_rng(seed).uniform(0.55, 1.1, (32, 32, 1)).repeat(4, 0).repeat(4, 1)
    return Material((cells * colour).astype(np.uint8))


FLOOR = plane(mottled(0, (150, 160, 170)), tile=1.3)
TABLE = box((0.9, 0.6, 0.03), (0, 0, TOP - 0.03), mottled(1, (90, 140, 200)))
WALL = box((8, 0.1, 2.5), (0, 1.2), mottled(2, (200, 200, 190)))
CARTON = box((0.14, 0.07, 0.12), (-0.2, 0, TOP), RED, 30)
CAN = cylinder(0.04, 0.13, (0.15, -0.05, TOP), GREEN)
PARCEL = box((0.2, 0.15, 0.12), (0.98, 0.7), BLUE, 70)
START = look_at((0.1, 0, TOP - 0.1), 1.25, 32)
AWAY = START.turned(150)


def room(*objects, furniture=()):
    return World(FLOOR, objects, (), (1, 1, 1), [TABLE, WALL, *furniture])


def centre(body):
    return body.rotation @ body.bounds.mean(axis=0) + body.position


def sliding(frames, step=0.02, start=START):
    return [start.shifted(step * (index - frames / 2)) for index in range(frames)]


class Oracle:
    """Each label is a mask. `goodness` is that of all, or a dict by label; 0 leaves one out."""

    needs_consecutive_frames, persistence, fewest_pixels = False, Persistence(), 640 * 480

    def __init__(self, goodness=0.95, may_carry=False):
        self.goodness, self.may_carry = goodness, may_carry

    def describe(self, image):
        return None

    def find(self, observation, features, clock):
        label, self.observation = self.label, observation
        label, given = resize_nearest(label, observation.image.shape[1::-1]), self.goodness
        goodness = {
            n: given.get(n, 0.95) if isinstance(given, dict) else given
            for n in np.unique(label)[1:]
        }
        masks = [Segment.from_mask(label == n, (0, 0), g) for n, g in goodness.items() if g]
        return Findings(tuple(masks), tuple, np.zeros((0, 2)), None)


@lru_cache(maxsize=256)
def rendered(world, pose):
    return render_view(world, pose, CAMERA, SIZE)


class Robot:
    def __init__(
        self, depth=True, posed=True, noise=0.001, oracle=None, looker=None, wait=True, **settings
    ):
        self.depth, self.posed, self.noise, self.stamp = depth, posed, noise, 0.0
        self.oracle, self.rng, self.light = oracle or Oracle(), np.random.default_rng(0), 1
        self.segmenter = Segmenter(
            Config(detector=bool(looker), **settings), self.oracle, looker, wait
        )

    def see(self, world, pose=START, told=None, relabel=None, **fields):
        """Process one view. `told` is the pose that odometry gives, if that is not the true one."""
        view = rendered(world, pose)
        self.oracle.label = relabel(view.label) if relabel else view.label
        self.oracle.truth = view.label
        self.label, self.stamp = view.label, self.stamp + 0.1
        depth = view.depth * (1 + self.noise * self.rng.standard_normal(view.depth.shape))
        given = (pose.matrix if told is None else told) if self.posed else None
        image = (view.image * self.light).astype(np.uint8)
        frame = Frame(image, self.stamp, depth if self.depth else None, None, CAMERA, pose=given)
        self.result = self.segmenter.process(replace(frame, **fields))
        return self.result

    def tour(self, world, poses):
        return [self.see(world, pose) for pose in poses][-1]

    def object(self, label):
        """The last result's object that has most of a true label."""
        number = np.bincount(
            self.result.labels[(self.label == label) & (self.result.labels > 0)], minlength=1
        ).argmax()
        return next((each for each in self.result.objects if each.id == number), None)

    def place(self, label, pose=START):
        """Its box in the world."""
        return self.object(label).box.transformed(pose.matrix)

    @property
    def known(self):
        return {each.id: each for each in self.result.known}
