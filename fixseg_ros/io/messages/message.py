"""An image or calibration message, from a subscription or from a bag."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.io.messages import compressed, images
from fixseg_ros.io.messages.header import nanoseconds
from fixseg_ros.io.pictures import BitDepth

IMAGE = 'sensor_msgs/msg/Image'
COMPRESSED = 'sensor_msgs/msg/CompressedImage'
CAMERA_INFO = 'sensor_msgs/msg/CameraInfo'


@dataclass(frozen=True, eq=False)
class Message:
    """One message. Times are in nanoseconds.

    Attributes:
        time: When it was received: by the recorder's clock, or live by the monotonic one.
        body: Its fields, named as in ROS 2, or None if it could not be deserialised.
        to_bgr: Converts raw pixels, through cv_bridge or rosbags-image.
        length: Its bytes in the bag, or those of its pixels if they were decoded from video.
        fault: Why the body has no more than a header, or ''.
    """

    type: str
    time: int
    body: Any
    to_bgr: Callable[[images.Packed], np.ndarray]
    topic: str = ''
    length: int = 0
    fault: str = ''

    @property
    def header(self) -> Any:
        """The body's, so that it can go through message_filters."""
        return self.body.header

    @property
    def stamp(self) -> int:
        """Its header's stamp, or 0."""
        return 0 if self.body is None else nanoseconds(self.body)

    @property
    def frame_id(self) -> str:
        """Its header's frame, without ROS 1's leading slash, or ''."""
        return '' if self.body is None else self.body.header.frame_id.lstrip('/')

    def fields(self, name: str) -> Any:
        """The body. `name` is for errors."""
        if self.body is None:
            raise InputError(f'{name} is damaged: its bytes are not a {self.type}')
        if self.fault:
            raise InputError(f'{name} cannot be decoded: {self.fault}')
        return self.body

    def colour(self, name: str, bits: BitDepth | None = None) -> np.ndarray:
        """(height, width, 3) uint8 BGR pixels. `name` is for errors; `bits` is the camera's."""
        body, bits = self.fields(name), bits or BitDepth()
        if self.type == COMPRESSED:
            return compressed.decode_colour(body.data, body.format, name, bits)
        return images.decode_colour(body, name, self.to_bgr, bits)

    @property
    def depth_unit(self) -> float:
        """The metres that `depth` takes a stored unit for."""
        stated = self.body.format if self.type == COMPRESSED else self.body.encoding
        return images.METRES_PER_UNIT[stated.partition(';')[0].strip()]

    def depth(self) -> np.ndarray:
        """The (height, width) float32 metres by its encoding, with 0 for unknown."""
        body = self.fields('depth')
        if self.type == COMPRESSED:
            return compressed.decode_depth(body.data, body.format)
        return images.decode_depth(body)
