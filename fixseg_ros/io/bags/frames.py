"""A bag as a recording: its captures, decoded and checked."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.io.bags.bag import Bag
from fixseg_ros.io.bags.captures import CALIBRATIONS, MAX_LAG, Capture, gather
from fixseg_ros.io.bags.choice import choose_topics
from fixseg_ros.io.bags.message import Message
from fixseg_ros.io.bags.naming import is_rectified
from fixseg_ros.io.bags.request import BagRequest
from fixseg_ros.io.bags.topic import Topic, why_unregistered
from fixseg_ros.io.messages.calibration import read_camera, read_stereo_camera
from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.recording import Event, NewSurface, Recording, Skipped, Warn


def open_bag(path: Path, request: BagRequest, rectified: bool, warn: Warn) -> Recording:
    """Find the topics. The frames are read when they are asked for."""
    once = lru_cache(warn)
    bag = Bag(path, once)
    if not bag.topics:
        raise InputError(
            f'{path} holds no images, only {", ".join(bag.others) or "an empty list of topics"}; '
            'record an Image or CompressedImage topic'
        )
    try:
        topics = choose_topics(bag.topics, request, rectified, once)
    except InputError as error:
        raise InputError(f'{path}: {error}') from None
    image, surface = topics['image'], topics.get('surface')
    if {'depth', 'right'} & topics.keys() and not _calibrated(topics):
        once('no camera_info goes with the images, so there are no 3D boxes; record it too')
    frames = _Frames(bag, topics, request, rectified or is_rectified(image), once)
    # A recorder hears a latched sample only once it has found the topic, often after some images.
    latched = surface is not None and surface.sample.time <= image.sample.time + MAX_LAG
    first = frames.surface(surface.sample) if surface and latched else None
    names = {role: topic.name for role, topic in topics.items()}
    return Recording(frames.events, image.count, first, topics=names)


@dataclass(frozen=True)
class _Frames:
    bag: Bag
    topics: Mapping[str, Topic]
    request: BagRequest
    rectified: bool
    warn: Warn

    def events(self) -> Iterator[Event]:
        """A `Frame` or a `Skipped` for each image, and each surface sample in its place."""
        messages = self.bag.messages({topic.name for topic in self.topics.values()})
        size, stamp = self.topics['image'].size, None
        for capture in gather(messages, self.topics):
            if capture.surface and (sample := self.surface(capture.surface)) is not None:
                yield NewSurface(sample)
            if stamp is None or capture.message.body is not None:
                stamp = (capture.message.stamp or capture.message.time) / NANOSECONDS
            try:
                image = capture.message.colour('the image')
                size = _size(image)
                yield Frame(
                    image, stamp, camera=self._camera(capture, size), **self._partner(capture, size)
                )
            except InputError as error:
                yield Skipped(stamp, size, str(error))

    def surface(self, message: Message) -> np.ndarray | None:
        """A sample's pixels, if it is sound."""
        try:
            return message.colour(f'a sample in {message.topic}')
        except InputError as error:
            self.warn(f'{error}. Going on without it')
            return None

    def _partner(self, capture: Capture, size: tuple[int, int]) -> dict[str, np.ndarray]:
        """The frame's `depth` or `right`, if it is to have one."""
        role = next((role for role in ('depth', 'right') if role in self.topics), None)
        if role is None:
            return {}
        name, partner = self.topics[role].name, capture.partner
        if partner is None:
            raise InputError(f'no {role} image was recorded on {name} near this one')
        offset, tolerance = abs(capture.offset) / NANOSECONDS, self.request.sync_tolerance
        tolerance = capture.half_frame / NANOSECONDS if tolerance is None else tolerance
        if offset > tolerance:
            raise InputError(
                f'the nearest {role} image on {name} is stamped {offset:.3f} s away, '
                f'beyond the --sync-tolerance of {tolerance:.3f} s'
            )
        if role == 'right':
            return {role: partner.colour('the right image')}
        depth, check = partner.depth(), self.request.check_depth_frame
        if cause := why_unregistered(partner, _size(depth), capture.message, size, check):
            raise InputError(f'the depth is not registered: {cause}')
        return {role: depth}

    def _camera(self, capture: Capture, size: tuple[int, int]) -> Camera | None:
        """The first calibration that fits. A bad one does not cost the frame."""
        if not _calibrated(self.topics):
            return None
        faults = []
        for infos in product(*capture.infos.values()):
            left, *right = (info.body for info in infos)
            try:
                if right:
                    camera = read_stereo_camera(left, right[0], size)
                else:
                    camera = read_camera(left, size, self.rectified)
                if camera is None and {'depth', 'right'} & self.topics.keys():
                    raise InputError('K is zero; calibrate the camera to get 3D boxes')
                return camera
            except InputError as error:
                faults.append(error)
        self.warn(f'{self.topics["camera-info"].name}: {faults[0]}. Going on without it')
        return None


def _calibrated(topics: Mapping[str, Topic]) -> bool:
    return all(role in topics for role in CALIBRATIONS[: 1 + ('right' in topics)])


def _size(pixels: np.ndarray) -> tuple[int, int]:
    return pixels.shape[1], pixels.shape[0]
