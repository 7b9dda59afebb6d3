"""The bytes of a recorded image or calibration, as a `Message`."""

from __future__ import annotations

from functools import cache
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
from rosbags.image import image_to_cvimage
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from fixseg_ros.io.bags.storage import expand
from fixseg_ros.io.messages.images import Packed
from fixseg_ros.io.messages.message import Message


def parse(topic: str, type: str, time: int, data: bytes, ros1: bool) -> Message:
    """Deserialise by the standard definitions, which older bags do not carry."""
    store = typestore(ros1)
    body: Any
    try:
        data = data if ros1 else expand(data)
        body = (store.deserialize_ros1 if ros1 else store.deserialize_cdr)(data, type)
    except Exception:  # rosbags raises whatever it happens to meet
        return Message(type, time, None, _to_bgr, topic)
    if ros1:  # its CameraInfo has K, D, R and P in capitals
        body = SimpleNamespace(**{name.lower(): value for name, value in vars(body).items()})
    return Message(type, time, body, _to_bgr, topic, len(data))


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
