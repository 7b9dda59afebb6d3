"""A recorded image or calibration, and its pixels."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
from rosbags.image import image_to_cvimage
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from fixseg_ros.errors import InputError
from fixseg_ros.io.bags.storage import expand
from fixseg_ros.io.messages import compressed, images
from fixseg_ros.io.messages.header import frame_of, nanoseconds
from fixseg_ros.io.messages.images import Packed

IMAGE = 'sensor_msgs/msg/Image'
COMPRESSED = 'sensor_msgs/msg/CompressedImage'
CAMERA_INFO = 'sensor_msgs/msg/CameraInfo'


@dataclass(frozen=True, eq=False)
class Message:
    """One message. Times are in nanoseconds.

    Attributes:
        time: When it was recorded.
        length: Its bytes.
        body: Its fields, named as in ROS 2, or None if it is damaged.
    """

    topic: str
    type: str
    time: int
    length: int
    body: Any

    @property
    def stamp(self) -> int:
        """Its header's stamp, or 0."""
        return 0 if self.body is None else nanoseconds(self.body)

    @property
    def frame_id(self) -> str:
        """Its header's frame, or ''."""
        return '' if self.body is None else frame_of(self.body)

    @property
    def encoding(self) -> str:
        """An image's encoding or format."""
        return getattr(self.body, 'format' if self.type == COMPRESSED else 'encoding', '')

    def fields(self, name: str) -> Any:
        """The body. `name` is for errors."""
        if self.body is None:
            raise InputError(f'{name} is damaged: its bytes are not a {self.type}')
        return self.body

    def colour(self, name: str) -> np.ndarray:
        """The (height, width, 3) uint8 BGR pixels. `name` is for errors."""
        body = self.fields(name)
        if self.type == COMPRESSED:
            return compressed.decode_colour(body.data, body.format, name)
        return images.decode_colour(body, name, _to_bgr)

    def depth(self) -> np.ndarray:
        """The (height, width) float32 metres."""
        body = self.fields('depth')
        if self.type == COMPRESSED:
            return compressed.decode_depth(body.data, body.format)
        return images.decode_depth(body)


def parse(topic: str, type: str, time: int, data: bytes, ros1: bool) -> Message:
    """Deserialise by the standard definitions, which older bags do not carry."""
    store = typestore(ros1)
    body: Any
    try:
        data = data if ros1 else expand(data)
        body = (store.deserialize_ros1 if ros1 else store.deserialize_cdr)(data, type)
    except Exception:  # rosbags raises whatever it happens to meet
        return Message(topic, type, time, 0, None)
    if ros1:  # its CameraInfo has K, D, R and P in capitals
        body = SimpleNamespace(**{name.lower(): value for name, value in vars(body).items()})
    return Message(topic, type, time, len(data), body)


@cache
def typestore(ros1: bool = False) -> Typestore:
    """The message definitions. The three that are read are the same in every ROS 2."""
    return get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)


def _to_bgr(packed: Packed) -> np.ndarray:
    message: Any = packed
    if packed.encoding.endswith('8'):
        return np.require(image_to_cvimage(message, 'bgr8'), requirements='W')
    # rosbags-image would round down, where cv_bridge rounds to the nearest.
    return cv2.convertScaleAbs(image_to_cvimage(message, 'bgr16'), alpha=255 / 65535)
