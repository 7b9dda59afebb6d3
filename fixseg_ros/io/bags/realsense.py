"""The bags of RealSense's own recorder, as librealsense's ros_writer and ros2_writer lay them out.

Up to 2.57 it writes a ROS 1 bag. From 2.58 on it writes a .db3 file, in which calibrations,
extrinsics and options are strings such as `width=640;height=480;fx=615.2`.
"""

from __future__ import annotations

import contextlib
import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from fixseg_ros.geometry.pose import inverse, rigid
from fixseg_ros.io.messages.message import CAMERA_INFO, Message
from fixseg_ros.io.messages.transform import numbers_of
from fixseg_ros.io.trajectory import is_pose, to_matrix, to_numbers

_STRING = 'std_msgs/msg/String'
_STREAM = re.compile(
    r'/(?P<stream>(?P<sensor>(?P<device>device_[0-9]+)/sensor_[0-9]+)/\w+_[0-9]+)/'
    r'(?:(?P<image>image/data(/compressed\w*)?)|(?P<info>(info/|image/)?camera_info)'
    r'|tf/(ref_)?(?P<group>[0-9]+))'
)


def standard_type(topic: str, type: str) -> str:
    """The type of the messages that `standardised` makes of this topic's."""
    match = _STREAM.fullmatch(topic)
    return CAMERA_INFO if match and match['info'] and type == _STRING else type


def standard_bytes(topic: str, data: bytes) -> bytes:
    """A ROS 1 image without the depth unit that newer recorders put after its pixels."""
    if not ((match := _STREAM.fullmatch(topic)) and match['image']):
        return data
    end = 12  # the sequence number and the stamp
    for fixed in (8, 5, 0):  # what follows each of frame_id, encoding and data
        end += 4 + struct.unpack_from('<I', data, end)[0] + fixed
    return data[:end]


def standardised(message: Message) -> Message:
    """As a driver would publish it, in a frame named after its stream. It raises at damage."""
    if not (match := _STREAM.fullmatch(message.topic)):
        return message
    if standard_type(message.topic, message.type) != message.type:
        message = replace(message, type=CAMERA_INFO, body=_camera_info(_entries(message)))
    if hasattr(message.body, 'header'):
        message.body.header.frame_id = match['stream']
    if getattr(message.body, 'encoding', '') == 'YUYV':
        message.body.encoding = 'yuyv'
    return message


def info_namespaces(topic: str) -> list[str]:
    """Where a stream's camera_info may be."""
    match = _STREAM.fullmatch(topic)
    return [f'/{match["stream"]}/info', f'/{match["stream"]}'] if match else []


def holds_extrinsics(topic: str) -> bool:
    """Whether `extrinsics` reads this topic."""
    return bool((match := _STREAM.fullmatch(topic)) and match['group'])


def extrinsics(messages: Iterable[Message]) -> Iterator[tuple[str, str, list[float]]]:
    """Static transforms as (parent, child, pose). Each stored one takes points to its stream."""
    for message in messages:
        match = _STREAM.fullmatch(message.topic)
        with contextlib.suppress(AttributeError, KeyError, ValueError):  # it is damaged
            if message.type == _STRING:
                turn, shift = (_numbers(_entries(message)[n]) for n in ('rotation', 'translation'))
                pose = to_numbers(rigid(turn.reshape(3, 3).T, shift))  # stored by columns
            else:
                pose = list(numbers_of(message.body))
            if match and is_pose(pose):
                group = f'{match["device"]}/{match["group"]}'
                yield group, match['stream'], to_numbers(inverse(to_matrix(pose)))


def unit_topics(depth: str) -> list[str]:
    """Where this depth stream's unit may be. Not every camera has the option."""
    if not (match := _STREAM.fullmatch(depth)):
        return []
    options = [f'/{match["sensor"]}/option/Depth{gap}Units/value' for gap in ' _']
    return [*options, f'/{match["stream"]}/image/metadata']


def depth_unit(messages: Iterable[Message]) -> float:
    """The metres in a unit of depth, or 0 if the messages of `unit_topics` do not say."""
    for message in messages:
        with contextlib.suppress(AttributeError, KeyError, ValueError):  # it holds something else
            option = message.topic.endswith('/value')
            unit = float(message.body.data if option else _entries(message)['depth_units'])
            if 0 < unit < 1:
                return round(unit, 9)
    return 0.0


def _entries(message: Message) -> dict[str, str]:
    return dict(re.findall('([^;=]+)=([^;]*)', message.body.data))


def _numbers(text: str) -> np.ndarray:
    return np.array(text.split(','), float)


def _camera_info(entries: dict[str, str]) -> Any:
    fx, fy, cx, cy = (float(entries[name]) for name in ('fx', 'fy', 'ppx', 'ppy'))
    return SimpleNamespace(
        header=SimpleNamespace(stamp=SimpleNamespace(sec=0, nanosec=0)),
        width=int(entries['width']),
        height=int(entries['height']),
        distortion_model=entries['model'],
        d=_numbers(entries['coeffs']),
        k=np.array([fx, 0, cx, 0, fy, cy, 0, 0, 1]),
        r=np.zeros(9),
        p=np.zeros(12),
        binning_x=0,
        binning_y=0,
        roi=SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
    )
