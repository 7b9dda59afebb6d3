"""A bag's /tf, /tf_static and odometry, read as far as each image needs."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from copy import copy, deepcopy

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.io.bags import realsense
from fixseg_ros.io.bags.bag import Bag
from fixseg_ros.io.bags.deserialization import TF_TYPES
from fixseg_ros.io.bags.odometry_topics import choose_odometry, odometry_samples
from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.messages.message import Message
from fixseg_ros.io.streams.frames import Lookup
from fixseg_ros.io.trajectory import SLACK, MissingPose
from fixseg_ros.io.transforms import FIXED_FRAME, HISTORY, Placement, TransformTree, UnlinkedFrames

_STEP = NANOSECONDS // 20  # reading no further ahead than needed keeps clear of a bag's loop
_AHEAD = round(HISTORY / 2 * NANOSECONDS)  # at most, for a link that is late or seldom published


class RecordedTransforms:
    """The transforms of the robot that publishes the topic `camera`. Ask in the order of time."""

    def __init__(self, bag: Bag, camera: str) -> None:
        self._bag, self._topics = bag, _robots_topics(bag, camera)
        self._static = TransformTree()  # read first, since a recorder may get them late
        self.odometry_topic: str | None = None
        self._unused = ''
        extrinsics = list(filter(realsense.holds_extrinsics, bag.types))
        for link in realsense.extrinsics(bag.messages(extrinsics)):
            self._static.add(*link)
        for message in bag.messages([name for name in self._topics if _is_static(name)]):
            if message.body:
                self._static.add_message(message.body, static=True)
        self._rewind()

    def add_odometry(self, image: Message, target: str, named: str | None) -> None:
        """Also read an Odometry topic, if TF never links this camera to the fixed frame."""
        fixed, probe = target.lstrip('/') or FIXED_FRAME, self.rewound()
        if not (samples := odometry_samples(self._bag, named)):
            return
        if probe._read_until_linked(fixed, image.frame_id):
            why = f'TF links the camera to {fixed!r} already'
        elif topic := choose_odometry(samples, probe._tree, image, fixed):
            self.odometry_topic = topic
            return self._rewind()
        else:
            child = samples[0].body.child_frame_id
            why = f'it moves {child!r}, and TF must link that, but not its parent, to the camera'
            self._unused = f'. {samples[0].topic} is not used: {why}'
        if named is not None:
            raise InputError(f'--odometry-topic {named} cannot be used: {why}')

    def rewound(self) -> RecordedTransforms:
        """A copy that starts from the beginning."""
        other = copy(self)
        other._rewind()
        return other

    def lookup_near(self, image: Message) -> Lookup:
        """Looks transforms up among those recorded by this image's time, or soon after."""

        def lookup(target: str, source: str, stamp: int) -> np.ndarray:
            seconds = stamp / NANOSECONDS
            for _ in self._reading_on(image.time):
                with contextlib.suppress(MissingPose):
                    return self._tree.lookup(target, source, seconds)
            return self._tree.lookup(target, source, seconds, SLACK)

        return lookup

    def locate(self, image: Message, target: str) -> Placement:
        """Where this image's camera is."""
        stamp = image.stamp / NANOSECONDS
        for _ in self._reading_on(image.time):
            if (place := self._tree.locate(image.frame_id, stamp, target)).pose is not None:
                return place
        return self._tree.locate(image.frame_id, stamp, target, SLACK)

    def describe(self, image: Message, target: str) -> str:
        """A line on what the camera gets. A `target` that it is never linked to is refused."""
        probe = self.rewound()
        place = probe.locate(image, target)
        if not isinstance(place.missing, UnlinkedFrames) or (
            target and probe._read_until_linked(target, image.frame_id)
        ):
            return 'poses: from TF' + ' and odometry' * bool(self.odometry_topic)
        if target:
            missing = probe._tree.locate(image.frame_id, 0, target).missing
            cause = missing if self._topics else 'it has no /tf or /tf_static'
            raise InputError(
                f'{cause}; choose another --target-frame, or leave it out{self._unused}'
            )
        moves = self.odometry_topic or self._unused or not all(map(_is_static, self._topics))
        if place.up is None and not moves:
            return ''
        given = 'none' if place.up is None else f'only gravity, from {place.frame}'
        cure = f'--target-frame names another frame{self._unused}'
        return f'poses at the start: {given}. {place.missing}; {cure}'

    def _rewind(self) -> None:
        self._tree = deepcopy(self._static)
        self._messages = self._bag.messages([*self._topics, *filter(None, [self.odometry_topic])])
        self._next: Message | None = None

    def _reading_on(self, time: int) -> Iterator[None]:
        """Stop at this time of recording, and then at each step of the lag that TF may have."""
        self._read_until(time)
        yield
        while self._next is not None and self._next.time <= time + _AHEAD:
            self._read_until(self._next.time + _STEP)
            yield

    def _read_until_linked(self, one: str, other: str) -> bool:
        """Whether that comes about before the bag ends."""
        self._read_until(0)
        while self._next is not None and not self._tree.is_linked(one, other):
            self._read_until(self._next.time + _AHEAD)
        return self._tree.is_linked(one, other)

    def _read_until(self, time: int) -> None:
        self._next = self._next or next(self._messages, None)
        while self._next is not None and self._next.time <= time:
            if self._next.body and self._next.topic == self.odometry_topic:
                self._tree.add_odometry(self._next.body)
            elif self._next.body:
                self._tree.add_message(self._next.body, _is_static(self._next.topic))
            self._next = next(self._messages, None)


def _is_static(topic: str) -> bool:
    return topic.endswith('tf_static')


def _robots_topics(bag: Bag, camera: str) -> list[str]:
    """Robots that share a bag have their own TF topics, with the same frames in them."""
    places = {
        topic: topic.rpartition('/')[0]
        for topic, type in bag.types.items()
        if type in TF_TYPES and topic.rpartition('/')[2] in ('tf', 'tf_static')
    }
    alone = len(set(places.values()) - {''}) == 1 and '' not in places.values()
    return [
        t for t, place in places.items() if alone or not place or camera.startswith(f'{place}/')
    ]
