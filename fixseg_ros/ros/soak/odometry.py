"""A robot's TF at 200 Hz, which now and then falls silent or jumps."""

from __future__ import annotations

import math
from collections import Counter

import numpy as np
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Header

from fixseg_ros.io.messages.header import CAMERA_FRAME, NANOSECONDS
from fixseg_ros.io.trajectory import to_numbers
from fixseg_ros.io.transforms import FIXED_FRAME
from fixseg_ros.ros.transforms import TFMessage, to_transform

RATE = 200  # Hz
# In frames. They share no factor with the camera's.
GAP_EVERY, GAP_FRAMES = 331, 40
JUMP_EVERY = 173
JUMP_METRES = 0.8
QUEUE_SIZE = 100


class FaultyOdometry:
    """Publishes the camera's pose. `period` is that of the frames, in nanoseconds."""

    def __init__(self, node: Node, period: int, faults: Counter[str]) -> None:
        self._publisher = node.create_publisher(TFMessage, '/tf', QUEUE_SIZE)
        self._faults = faults
        count = math.ceil(RATE * period / NANOSECONDS)
        self._leads = [period * step // count for step in reversed(range(count))]

    def send(self, index: int, stamp: int, pose: np.ndarray, faulty: bool) -> None:
        """Publish the transforms since the last frame, up to this one's stamp."""
        if faulty and index % JUMP_EVERY == JUMP_EVERY - 1:
            self._faults['pose jumps'] += 1
        if faulty and index % GAP_EVERY >= GAP_EVERY - GAP_FRAMES:
            self._faults['gaps in TF'] += index % GAP_EVERY == GAP_EVERY - 1
            return
        numbers = to_numbers(pose)
        numbers[0] += JUMP_METRES * (self._faults['pose jumps'] % 2)
        for lead in self._leads:
            header = Header(stamp=Time(nanoseconds=stamp - lead).to_msg(), frame_id=FIXED_FRAME)
            self._publisher.publish(
                TFMessage(transforms=[to_transform(header, CAMERA_FRAME, numbers)])
            )
