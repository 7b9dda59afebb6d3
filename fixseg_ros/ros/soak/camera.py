"""A depth camera that is too fast, and now and then misbehaves."""

from __future__ import annotations

import copy
import random
import time
from collections import Counter

from rclpy.node import Node
from rclpy.publisher import PublisherEventCallbacks
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from fixseg_ros.evaluation.rendering.demo import stage_demo
from fixseg_ros.evaluation.rendering.filming import shoot
from fixseg_ros.io.images import to_millimetres
from fixseg_ros.io.messages.calibration import camera_fields
from fixseg_ros.io.messages.header import CAMERA_FRAME, NANOSECONDS
from fixseg_ros.io.messages.images import size_of
from fixseg_ros.ros.images import encode
from fixseg_ros.ros.soak.odometry import FaultyOdometry
from fixseg_ros.ros.transforms import TFMessage

SHOTS = 12  # of the demo scene, played to and fro
# In frames. They share no factor, so that the faults meet in ever new ways.
BAD_FRAME_EVERY = 23
JUMP_EVERY = 97
RESTART_EVERY = 251
JUMP_SECONDS = 100
START_SECONDS = 10**6  # far enough from zero for every jump back
QUEUE_SIZE = 5


class FaultyCamera:
    """Publishes the demo scene at 640x480, and its TF. The same frame count gives the same faults.

    Attributes:
        sent: The monotonic time at which each stamp, in nanoseconds, was published.
        faults: How many of each kind it has committed.
        odometry: None where tf2_ros is missing.
    """

    def __init__(self, node: Node, rate: float) -> None:
        self.sent: dict[int, float] = {}
        self.faults: Counter[str] = Counter()
        self._node, self._period = node, round(1e9 / rate)
        self._stamp = START_SECONDS * NANOSECONDS
        self._random = random.Random(0)
        self.odometry = TFMessage and FaultyOdometry(node, self._period, self.faults)
        staging, self._views = stage_demo(), []
        for index in range(SHOTS):
            frame = shoot(staging, index).frame
            assert frame.depth is not None and frame.camera is not None
            info = CameraInfo(**camera_fields(frame.camera, size_of(frame.image)))
            depth = encode(to_millimetres(frame.depth), '16UC1', Header())
            image = encode(frame.image[..., ::-1], 'rgb8', Header())
            self._views.append((info, depth, image, staging.path(index).matrix))
        self._views += self._views[-2:0:-1]
        self._start(ReliabilityPolicy.RELIABLE)

    def has_subscribers(self) -> bool:
        """Whether every topic has a subscriber."""
        return all(publisher.get_subscription_count() for publisher in self._publishers)

    def recover(self) -> None:
        """End as a reliable camera. DDS may lose every image of a best-effort one."""
        if self.faults['camera restarts'] % 2:
            self._restart()

    def send(self, index: int, faulty: bool = True) -> None:
        """Publish a frame. If `faulty`, commit the faults that fall on it."""

        def due(every: int) -> bool:
            return faulty and index % every == every - 1

        if due(RESTART_EVERY):
            self._restart()
        if due(JUMP_EVERY):
            self.faults['stamp jumps'] += 1
            self._stamp += self._random.choice((-1, 1)) * JUMP_SECONDS * NANOSECONDS
        self._stamp += self._period
        info, depth, image, pose = self._views[index % len(self._views)]
        if due(BAD_FRAME_EVERY):
            self.faults['bad frames'] += 1
            depth, image = self._spoil(copy.deepcopy(depth), copy.deepcopy(image))
        header = Header(stamp=Time(nanoseconds=self._stamp).to_msg(), frame_id=CAMERA_FRAME)
        self.sent[self._stamp] = time.monotonic()
        for publisher, message in zip(self._publishers, (info, depth, image), strict=True):
            if message is not None:
                message.header = header
                publisher.publish(message)
        if self.odometry:  # after the image, as on a robot
            self.odometry.send(index, self._stamp, pose, faulty)

    def _spoil(self, depth: Image, image: Image) -> tuple[Image | None, Image]:
        fault = self._random.choice(('cut', 'encoding', 'huge', 'empty', 'unregistered', 'alone'))
        if fault == 'cut':
            image.data = image.data[: image.step]
        elif fault == 'encoding':
            image.encoding = 'h264'
        elif fault == 'huge':
            image.width = image.height = 10**6
        elif fault == 'empty':
            image = Image()
        elif fault == 'unregistered':
            depth.height //= 2
        return None if fault == 'alone' else depth, image

    def _restart(self) -> None:
        """Come back with the other reliability, so that the node must subscribe anew."""
        self.faults['camera restarts'] += 1
        for publisher in self._publishers:
            self._node.destroy_publisher(publisher)
        odd = self.faults['camera restarts'] % 2
        self._start(ReliabilityPolicy.BEST_EFFORT if odd else ReliabilityPolicy.RELIABLE)

    def _start(self, reliability: ReliabilityPolicy) -> None:
        qos = QoSProfile(depth=QUEUE_SIZE, reliability=reliability)
        quiet = PublisherEventCallbacks(use_default_callbacks=False)  # of the expected mismatch
        self._publishers = [
            self._node.create_publisher(kind, topic, qos, event_callbacks=quiet)
            for kind, topic in ((CameraInfo, 'camera_info'), (Image, 'depth'), (Image, 'image'))
        ]
