"""A bag as a recording."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.io.bags.bag import Bag
from fixseg_ros.io.bags.options import BagOptions
from fixseg_ros.io.bags.topic import Topic
from fixseg_ros.io.bags.topic_names import is_rectified
from fixseg_ros.io.bags.topic_selection import select_topics
from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.messages.images import size_of
from fixseg_ros.io.messages.message import Message
from fixseg_ros.io.recording import Event, NewSurface, Recording, Skipped, Warn
from fixseg_ros.io.streams.frames import build_frame
from fixseg_ros.io.streams.synchronizer import CALIBRATIONS, MAX_LAG, MessageSet, Synchronizer


def open_bag(path: Path, options: BagOptions, rectified: bool, warn: Warn) -> Recording:
    """Find the topics. The frames are read when they are asked for."""
    once = lru_cache(warn)
    bag = Bag(path, once)
    if not bag.topics:
        raise InputError(
            f'{path} holds no images, only {", ".join(bag.others) or "an empty list of topics"}; '
            'record an Image or CompressedImage topic'
        )
    try:
        topics = select_topics(bag.topics, options, rectified, once)
    except InputError as error:
        raise InputError(f'{path}: {error}') from None
    image, surface = topics['image'], topics.get('surface')
    source = 'depth' if 'depth' in topics else 'stereo' if 'right' in topics else 'motion'
    if source != 'motion' and set(CALIBRATIONS[: 1 + (source == 'stereo')]) - topics.keys():
        once('no camera_info goes with the images, so there are no 3D boxes; record it too')
    reader = _Reader(bag, topics, source, options, rectified or is_rectified(image), once)
    # A recorder gets a latched sample only once it has found the topic, often after some images.
    latched = surface is not None and surface.sample.time <= image.sample.time + MAX_LAG
    first = reader.surface(surface.sample) if surface and latched else None
    names = {role: topic.name for role, topic in topics.items()}
    return Recording(reader.events, image.count, first, topics=names)


@dataclass(frozen=True)
class _Reader:
    bag: Bag
    topics: Mapping[str, Topic]
    source: str
    options: BagOptions
    rectified: bool
    warn: Warn

    def events(self) -> Iterator[Event]:
        """A `Frame` or a `Skipped` for each image, and each surface sample in its place."""
        size, stamp = self.topics['image'].size, None
        for messages in self._synchronized():
            if messages.surface and (sample := self.surface(messages.surface)) is not None:
                yield NewSurface(sample)
            if stamp is None or messages.image.body is not None:
                stamp = (messages.image.stamp or messages.image.time) / NANOSECONDS
            try:
                frame, why = build_frame(messages, self.rectified, self.options.check_depth_frame)
            except InputError as error:
                with contextlib.suppress(InputError):  # the fault may be its partner's
                    size = size_of(messages.image.colour('image'))
                yield Skipped(stamp, size, str(error))
                continue
            if why:
                self.warn(f'{self.topics["camera-info"].name}: {why}. Going on without it')
            size = size_of(frame.image)
            yield replace(frame, stamp=stamp)

    def surface(self, message: Message) -> np.ndarray | None:
        """A sample's pixels, if it can be decoded."""
        try:
            return message.colour(f'a sample in {message.topic}')
        except InputError as error:
            self.warn(f'{error}. Going on without it')
            return None

    def _synchronized(self) -> Iterator[MessageSet]:
        synchronizer = Synchronizer(self.source, self.options.sync_tolerance, live=False)
        for role in self.topics.keys() & CALIBRATIONS:  # the first also serves earlier images
            synchronizer.add(role, self.topics[role].sample)
        for message in self.bag.messages({topic.name for topic in self.topics.values()}):
            for role, topic in self.topics.items():
                if topic.name == message.topic:
                    yield from synchronizer.add(role, message)
        yield from synchronizer.flush()
