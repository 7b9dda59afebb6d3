"""The bags of RealSense's own recorder, as librealsense's ros_writer.cpp lays them out."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from fixseg_ros.geometry.pose import inverse
from fixseg_ros.io.messages.transform import numbers_of
from fixseg_ros.io.trajectory import is_pose, to_matrix, to_numbers

if TYPE_CHECKING:
    from fixseg_ros.io.bags.bag import Bag

_STREAM = re.compile(
    r'/(?P<stream>(?P<sensor>(?P<device>device_[0-9]+)/sensor_[0-9]+)/\w+_[0-9]+)/'
    r'(?:(?P<image>image/data)|info/camera_info|tf/(?P<group>[0-9]+))'
)


def standard_bytes(topic: str, data: bytes) -> bytes:
    """A ROS 1 image without the depth unit that newer recorders put after its pixels."""
    if not ((match := _STREAM.fullmatch(topic)) and match['image']):
        return data
    end = 12  # the sequence number and the stamp
    for fixed in (8, 5, 0):  # what follows each of frame_id, encoding and data
        end += 4 + struct.unpack_from('<I', data, end)[0] + fixed
    return data[:end]


def standardise(topic: str, body: Any) -> None:
    """Name each stream's frame: the recorder leaves that empty, or puts a version there."""
    if (match := _STREAM.fullmatch(topic)) and hasattr(body, 'header'):
        body.header.frame_id = match['stream']
        if getattr(body, 'encoding', '') == 'YUYV':
            body.encoding = 'yuyv'


def info_namespace(topic: str) -> str | None:
    """Where a stream's camera_info is."""
    match = _STREAM.fullmatch(topic)
    return f'/{match["stream"]}/info' if match else None


def extrinsics(bag: Bag) -> Iterator[tuple[str, str, list[float]]]:
    """Static transforms as (parent, child, pose). Each stored one takes points to its stream."""
    matches = {
        topic: match
        for topic, type in bag.types.items()
        if (match := _STREAM.fullmatch(topic)) and type == 'geometry_msgs/msg/Transform'
    }
    for message in bag.messages(matches):
        if message.body and is_pose(pose := numbers_of(message.body)):
            match = matches[message.topic]
            group = f'{match["device"]}/{match["group"]}'
            yield group, match['stream'], to_numbers(inverse(to_matrix(pose)))


def depth_unit(bag: Bag, topic: str) -> float:
    """The metres in a unit of this depth stream, or 0 if the bag does not say."""
    if not (match := _STREAM.fullmatch(topic)):
        return 0.0
    options = [f'/{match["sensor"]}/option/Depth{gap}Units/value' for gap in ' _']
    stated = (
        m.body.data for m in bag.messages(options) if m.type == 'std_msgs/msg/Float32' and m.body
    )
    return next((round(unit, 9) for unit in stated if 0 < unit < 1), 0.0)
