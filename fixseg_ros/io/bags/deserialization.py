"""The bytes of a recorded message, as a `Message`."""

from __future__ import annotations

from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from rosbags.image import image_to_cvimage
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from fixseg_ros.io.bags import realsense
from fixseg_ros.io.bags.storage import expand
from fixseg_ros.io.bags.video_packets import FFMPEG, FOXGLOVE
from fixseg_ros.io.memory import raise_if_out_of_memory
from fixseg_ros.io.messages.images import Packed
from fixseg_ros.io.messages.message import Message

TF_TYPES = ('tf2_msgs/msg/TFMessage', 'tf/msg/tfMessage')  # the second is early ROS 1's
_DEFINITIONS = {
    **dict.fromkeys(TF_TYPES, 'geometry_msgs/TransformStamped[] transforms'),
    FFMPEG: 'std_msgs/Header header, int32 width, int32 height, string encoding, uint64 pts, '
    'uint8 flags, bool is_bigendian, uint8[] data',
    FOXGLOVE: 'builtin_interfaces/Time timestamp, string frame_id, uint8[] data, string format',
}


def parse(topic: str, type: str, time: int, data: bytes, ros1: bool) -> Message:
    """Deserialise by the standard definitions, which older bags do not carry."""
    store = typestore(ros1)
    try:
        data = realsense.standard_bytes(topic, data) if ros1 else expand(data)
        body: Any = (store.deserialize_ros1 if ros1 else store.deserialize_cdr)(data, type)
        if ros1:  # its CameraInfo has K, D, R and P in capitals
            body = SimpleNamespace(**{name.lower(): value for name, value in vars(body).items()})
        return realsense.standardised(Message(type, time, body, _to_bgr, topic, len(data)))
    except Exception as error:  # rosbags raises whatever it happens to meet
        raise_if_out_of_memory(error)
        return Message(realsense.standard_type(topic, type), time, None, _to_bgr, topic)


@cache
def typestore(ros1: bool = False) -> Typestore:
    """The message definitions. Those that are read are the same in every ROS 2."""
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    for name in _DEFINITIONS.keys() - store.types.keys():
        store.register(get_types_from_msg(_DEFINITIONS[name].replace(', ', '\n'), name))
    return store


def _to_bgr(packed: Packed) -> np.ndarray:
    message: Any = packed
    return np.require(image_to_cvimage(message, 'bgr8'), requirements='W')
