"""A bag as a recording."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.io.ambiguity import AmbiguousInput
from fixseg_ros.io.bags import realsense
from fixseg_ros.io.bags.bag import Bag
from fixseg_ros.io.bags.depth_fit import DepthFit
from fixseg_ros.io.bags.options import BagOptions
from fixseg_ros.io.bags.recorded_transforms import RecordedTransforms
from fixseg_ros.io.bags.topic import Topic
from fixseg_ros.io.bags.topic_names import is_rectified
from fixseg_ros.io.bags.topic_selection import select_topics
from fixseg_ros.io.config_files.calibration import read_calibration
from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.messages.images import size_of
from fixseg_ros.io.messages.message import Message
from fixseg_ros.io.recording import Clock, Event, NewSurface, Recording, Sensors, Skipped, Warn
from fixseg_ros.io.streams.frames import FrameBuilder
from fixseg_ros.io.streams.message_set import CALIBRATIONS, MessageSet
from fixseg_ros.io.streams.pairing import MAX_LAG, Pairing
from fixseg_ros.io.transforms import FIXED_FRAME, UnlinkedFrames


def open_bag(
    path: Path, options: BagOptions, rectified: bool, warn: Warn, sensors: Sensors
) -> Recording:
    """Find the topics. The frames are read when they are asked for."""
    bag = Bag(path, warn)
    if not bag.topics:
        raise InputError(
            f'{path} holds no images, only {", ".join(bag.others) or "an empty list of topics"}; '
            'record an Image, CompressedImage or H.264 topic'
        )
    check = sensors.check_calibration
    file = sensors.camera and read_calibration(sensors.camera, rectified, check, required=True)
    builder = FrameBuilder(rectified, options.check_depth_frame, sensors.depth_scale, check)
    builder.calibration = file.camera_for if file else None
    try:
        topics = select_topics(bag.topics, options, rectified, DepthFit(bag, builder), warn)
        image, depth, surface = topics['image'], topics.get('depth'), topics.get('surface')
        transforms = RecordedTransforms(bag, image.name)
        about_poses = ''
        if not sensors.poses:
            named = options.topics.get('odometry')
            transforms.add_odometry(image.sample, options.target_frame, named)
            about_poses = transforms.describe(image.sample, options.target_frame)
    except InputError as error:
        raise InputError(f'{path}: {error}') from None
    source = 'depth' if depth else 'stereo' if 'right' in topics else 'motion'
    needed = set(CALIBRATIONS[: 1 + (source == 'stereo')])
    if source != 'motion' and not file and needed - topics.keys():
        warn('no camera_info goes with the images, so there are no 3D boxes; record it too')
    builder.rectified = rectified or is_rectified(image) or source == 'stereo'
    if file:
        builder.calibration = replace(file, rectified=builder.rectified).camera_for
    if depth:
        builder.depth_rectified = is_rectified(depth)
        stated = bag.messages(realsense.unit_topics(depth.name))
        builder.depth_scale = sensors.depth_scale or realsense.depth_unit(stated)
    image.sample.colour('image', builder.bits)  # it shows the bit depth better than a dark sample
    reader = _Reader(bag, topics, source, options, builder, transforms, bool(sensors.poses), warn)
    # A recorder gets a latched sample only once it has found the topic, often after some images.
    latched = surface is not None and surface.sample.time <= image.sample.time + MAX_LAG
    names = {role: topic.name for role, topic in topics.items()}
    if transforms.odometry_topic:
        names['odometry'] = transforms.odometry_topic
    return Recording(
        reader.events,
        image.count,
        reader.surface(surface.sample) if surface and latched else None,
        topics=names,
        clock=Clock.ABSOLUTE,
        stamps=lambda: map(_seconds, bag.messages([image.name])),
        fixed_frame=None if sensors.poses else options.target_frame.lstrip('/') or FIXED_FRAME,
        about_poses=about_poses,
        unit_assumed=bool(depth) and not builder.depth_scale,
    )


def _seconds(image: Message) -> float:
    return (image.stamp or image.time) / NANOSECONDS


@dataclass(frozen=True)
class _Reader:
    bag: Bag
    topics: Mapping[str, Topic]
    source: str
    options: BagOptions
    builder: FrameBuilder
    transforms: RecordedTransforms
    has_pose_file: bool
    warn: Warn

    def events(self) -> Iterator[Event]:
        """A `Frame` or a `Skipped` for each image, and each surface sample in its place."""
        size, stamp, started = self.topics['image'].size, None, False
        builder, transforms = replace(self.builder), self.transforms.rewound()
        for messages in self._synchronized():
            if messages.surface and (sample := self.surface(messages.surface)) is not None:
                yield NewSurface(sample)
            if stamp is None or messages.image.body is not None:
                stamp = _seconds(messages.image)
            try:
                frame, why = builder.build(messages, transforms.lookup_near(messages.image))
            except InputError as error:
                if isinstance(error, AmbiguousInput) and not started:
                    raise
                with contextlib.suppress(InputError):  # the fault may be its partner's
                    size = size_of(messages.image.colour('image'))
                yield Skipped(stamp, size, str(error))
                continue
            frame = self._placed(replace(frame, stamp=stamp), messages.image, transforms)
            if why:
                metric = self.source != 'motion' or frame.pose is not None or self.has_pose_file
                if isinstance(why, AmbiguousInput) and metric and not started:
                    raise InputError(f'{self.topics["camera-info"].name}: {why}, or give --camera')
                self.warn(f'{self.topics["camera-info"].name}: {why}. Going on without it')
            size, started = size_of(frame.image), True
            yield frame

    def _placed(self, frame: Frame, image: Message, transforms: RecordedTransforms) -> Frame:
        if self.has_pose_file:
            return frame
        place = transforms.locate(image, self.options.target_frame)
        if place.missing and not isinstance(place.missing, UnlinkedFrames):
            self.warn('TF ends early, starts late or has a gap, so some frames have no pose')
        return replace(frame, pose=place.pose, up=place.up, odometry=place.odometry)

    def surface(self, message: Message) -> np.ndarray | None:
        """A sample's pixels, if it can be decoded."""
        try:
            return message.colour(f'a sample in {message.topic}', self.builder.bits)
        except InputError as error:
            self.warn(f'{error}. Going on without it')
            return None

    def _synchronized(self) -> Iterator[MessageSet]:
        pairing = Pairing(self.source, self.options.sync_tolerance)
        for role in self.topics.keys() & CALIBRATIONS:  # the first also serves earlier images
            pairing.add(role, self.topics[role].sample)
        for message in self.bag.messages({topic.name for topic in self.topics.values()}):
            for role, topic in self.topics.items():
                if topic.name == message.topic:
                    yield from pairing.add(role, message)
        yield from pairing.remaining()
