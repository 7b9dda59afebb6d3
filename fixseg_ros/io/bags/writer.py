"""A scene, written as the bag that its camera's driver would give."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

import numpy as np
from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from fixseg_ros.frame import Frame
from fixseg_ros.io.bags.deserialization import TF_TYPES, typestore
from fixseg_ros.io.bags.files import METADATA
from fixseg_ros.io.images import to_millimetres
from fixseg_ros.io.messages.calibration import camera_fields
from fixseg_ros.io.messages.header import CAMERA_FRAME, NANOSECONDS
from fixseg_ros.io.messages.images import size_of
from fixseg_ros.io.messages.message import CAMERA_INFO, IMAGE
from fixseg_ros.io.results.output_folder import OutputFolder
from fixseg_ros.io.scene import Scene
from fixseg_ros.io.trajectory import to_numbers
from fixseg_ros.io.transforms import FIXED_FRAME

# Version 9 has a list of QoS profiles where Humble reads text. Later distros read both versions.
VERSION: Final = 8
SURFACE_TOPIC = '/camera/surface_sample'
_START = 1_700_000_000 * NANOSECONDS  # any fixed time but zero, which ROS takes for none
_NAME = 'scene'
_UNLIMITED = QosTime(0, 0)  # rmw's default for each duration
_LIVE = Qos(
    QosHistory.KEEP_LAST,
    10,
    QosReliability.RELIABLE,
    QosDurability.VOLATILE,
    _UNLIMITED,
    _UNLIMITED,
    QosLiveliness.AUTOMATIC,
    _UNLIMITED,
    False,
)
_LATCHED = _LIVE._replace(depth=1, durability=QosDurability.TRANSIENT_LOCAL)


def write_bag(
    folder: Path, scene: Scene, overwrite: bool = False, on_shot: Callable[[], object] = bool
) -> None:
    """Write a ROS 2 bag folder with one MCAP file. A failure leaves an earlier bag as it was."""
    storage = f'{_NAME}.mcap'
    # Another bag's parts count as in the way: ours would take over their folder.
    out = OutputFolder(
        folder, 'render', r'[^/]*\.(mcap|db3|zstd)|metadata\.yaml', overwrite=overwrite
    )
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f'.{METADATA}.', suffix='.part', dir=folder) as scratch:
        writer = Writer(Path(scratch, _NAME), version=VERSION, storage_plugin=StoragePlugin.MCAP)
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        with writer:
            _write_scene(writer, scene, on_shot)
        for name in (storage, METADATA):
            out.adopt(name, writer.path / name)


def _write_scene(writer: Writer, scene: Scene, on_shot: Callable[[], object]) -> None:
    store, connections = typestore(), {}

    def write(topic: str, time: int, type: str, fields: dict[str, Any]) -> None:
        if topic not in connections:
            qos = _LATCHED if topic == SURFACE_TOPIC else _LIVE
            connections[topic] = writer.add_connection(
                topic, type, typestore=store, offered_qos_profiles=[qos]
            )
        stamp = _make('builtin_interfaces/msg/Time', *divmod(time, NANOSECONDS))
        if type == TF_TYPES[0]:
            header = _make('std_msgs/msg/Header', stamp, FIXED_FRAME)
            message = _make(type, [_make('geometry_msgs/msg/TransformStamped', header, **fields)])
        else:
            message = _make(type, _make('std_msgs/msg/Header', stamp, CAMERA_FRAME), **fields)
        writer.write(connections[topic], time, store.serialize_cdr(message, type))

    if scene.surface is not None:
        write(SURFACE_TOPIC, _START, IMAGE, _image(scene.surface, 'bgr8'))
    for shot in scene.shots:
        for topic, type, fields in _messages(shot.frame):
            write(topic, _START + round(shot.frame.stamp * NANOSECONDS), type, fields)
        on_shot()


def _messages(frame: Frame) -> Iterator[tuple[str, str, dict[str, Any]]]:
    if frame.pose is not None:
        yield (
            '/tf',
            TF_TYPES[0],
            {'child_frame_id': CAMERA_FRAME, 'transform': _transform(frame.pose)},
        )
    if frame.camera is not None:
        yield '/camera/camera_info', CAMERA_INFO, _info(frame, right=False)
    if frame.camera is not None and frame.right is not None:
        yield '/camera/right/camera_info', CAMERA_INFO, _info(frame, right=True)
    if frame.depth is not None:
        yield '/camera/depth', IMAGE, _image(to_millimetres(frame.depth).astype('<u2'), '16UC1')
    if frame.right is not None:
        yield '/camera/right/image_raw', IMAGE, _image(frame.right, 'bgr8')
    yield '/camera/image_raw', IMAGE, _image(frame.image, 'bgr8')


def _image(pixels: np.ndarray, encoding: str) -> dict[str, Any]:
    return {
        'height': pixels.shape[0],
        'width': pixels.shape[1],
        'encoding': encoding,
        'is_bigendian': 0,
        'step': pixels[0].nbytes,
        'data': np.frombuffer(pixels.tobytes(), np.uint8),
    }


def _info(frame: Frame, right: bool) -> dict[str, Any]:
    assert frame.camera is not None
    fields = camera_fields(frame.camera, size_of(frame.image), right)
    whole = _make('sensor_msgs/msg/RegionOfInterest', 0, 0, 0, 0, False)
    arrays = {name: np.array(fields[name], np.float64) for name in 'dkrp'}
    return {**fields, **arrays, 'binning_x': 0, 'binning_y': 0, 'roi': whole}


def _transform(pose: np.ndarray) -> object:
    numbers = to_numbers(pose)
    shift = _make('geometry_msgs/msg/Vector3', *numbers[:3])
    turn = _make('geometry_msgs/msg/Quaternion', *numbers[3:])
    return _make('geometry_msgs/msg/Transform', shift, turn)


def _make(type: str, *values: Any, **fields: Any) -> object:
    return typestore().types[type](*values, **fields)
