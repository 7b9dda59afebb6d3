"""Whether a depth topic can be put on an image topic's pixels, going by their first messages."""

from __future__ import annotations

import contextlib
import math
from dataclasses import replace

from fixseg_ros.errors import InputError
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.pose import angle_of
from fixseg_ros.io.bags.bag import Bag
from fixseg_ros.io.bags.recorded_transforms import RecordedTransforms
from fixseg_ros.io.bags.topic import Topic
from fixseg_ros.io.bags.topic_names import is_rectified
from fixseg_ros.io.messages.calibration import read_camera
from fixseg_ros.io.streams.frames import FrameBuilder, Lookup

# Between the lenses of one RGB-D camera. An Azure Kinect's are 6 degrees apart.
_BESIDE, _PARALLEL = 0.2, math.radians(20)


class DepthFit:
    """Answers for a bag whose frames this builder will build."""

    def __init__(self, bag: Bag, builder: FrameBuilder) -> None:
        self._bag, self._builder = bag, builder
        self._transforms: dict[str, RecordedTransforms] = {}

    def is_registered(self, depth: Topic, image: Topic) -> bool:
        """Whether it is on those pixels already."""
        return depth.size == image.size and not self._builder.is_apart(depth.sample, image.sample)

    def is_beside(self, depth: Topic, image: Topic) -> bool:
        """Whether TF shows the two as lenses of one camera."""
        frames = image.sample.frame_id, depth.sample.frame_id
        with contextlib.suppress(InputError):
            if self._builder.is_apart(depth.sample, image.sample):
                pose = self._lookup(image)(*frames, image.sample.stamp)
                return math.hypot(*pose[:3, 3]) < _BESIDE and angle_of(pose) < _PARALLEL
        return False

    def is_elsewhere(self, depth: Topic, image: Topic) -> bool:
        """Whether it is in another frame, and not known to be in the same housing."""
        return self._builder.is_apart(depth.sample, image.sample) and not self.is_beside(
            depth, image
        )

    def problem(
        self, depth: Topic, image: Topic, depth_info: Topic | None, info: Topic | None
    ) -> InputError | None:
        """Why it cannot be resized or registered, if so."""
        builder = replace(self._builder, depth_rectified=is_rectified(depth))
        camera: Camera | InputError | None = None
        try:
            if builder.calibration:
                camera = builder.calibration(image.size)
            elif info:
                rectified = builder.rectified or is_rectified(image)
                camera = read_camera(
                    info.sample.body, image.size, rectified, builder.check_calibration
                )
        except InputError as error:
            camera = error
        infos, lookup = [depth_info.sample] if depth_info else [], self._lookup(image)
        try:
            builder.registration(
                depth.sample,
                depth.size,
                infos,
                image.sample,
                image.size,
                camera,
                lambda target, source, _: lookup(target, source, image.sample.stamp),
            )
        except InputError as error:
            return error
        return None

    def _lookup(self, image: Topic) -> Lookup:
        if image.name not in self._transforms:
            self._transforms[image.name] = RecordedTransforms(self._bag, image.name)
        return self._transforms[image.name].lookup_near(image.sample)
