"""Bags as drivers and recorders write them."""

import struct
from typing import NamedTuple

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2

from fixseg_ros import Camera
from fixseg_ros.io.bags.deserialization import TF_TYPES, typestore
from fixseg_ros.io.bags.options import BagOptions
from fixseg_ros.io.messages.calibration import camera_fields
from fixseg_ros.io.messages.message import CAMERA_INFO, COMPRESSED, IMAGE
from fixseg_ros.io.reader import open_recording

SIZE = (64, 48)
CAMERA = Camera(60, 61, 31.5, 23.5)
START, PERIOD = 100.0, 1 / 30  # seconds


class Entry(NamedTuple):
    """A message. `fields` may be bytes, to be stored as they are."""

    topic: str
    type: str
    fields: dict | bytes
    time: float = START
    stamp: float | None = None  # the time, by default
    frame: str = 'optical'


def at(index):
    return START + index * PERIOD


def grey(level, size=SIZE):
    return np.full((size[1], size[0], 3), level, np.uint8)


def raw(pixels, encoding='bgr8', padding=0, big_endian=False):
    stored = pixels.astype(pixels.dtype.newbyteorder('>' if big_endian else '<'))
    rows = np.frombuffer(stored.tobytes(), np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    return IMAGE, {
        'height': pixels.shape[0],
        'width': pixels.shape[1],
        'encoding': encoding,
        'is_bigendian': int(big_endian),
        'step': rows.shape[1],
        'data': rows.ravel(),
    }


def colour(level=0, size=SIZE):
    return raw(grey(level, size))


def mono(size=SIZE):
    return raw(grey(0, size)[..., 0], 'mono8')


def depth(millimetres=1000, size=SIZE):
    return raw(np.full(size[::-1], millimetres, np.uint16), '16UC1')


def packed(data, format):
    return COMPRESSED, {'format': format, 'data': np.frombuffer(data, np.uint8)}


def jpeg(pixels=None, format='rgb8; jpeg compressed bgr8'):
    return packed(cv2.imencode('.jpg', grey(0) if pixels is None else pixels)[1].tobytes(), format)


def png_depth(millimetres=None):
    pixels = np.full(SIZE[::-1], 1000, np.uint16) if millimetres is None else millimetres
    data = struct.pack('<iff', 0, 0, 0) + cv2.imencode('.png', pixels)[1].tobytes()
    return packed(data, '16UC1; compressedDepth png')


def info(camera=CAMERA, size=SIZE, **changes):
    fields = {**camera_fields(camera, size, right=camera.baseline > 0), **changes}
    fields.update({name: np.array(fields[name], float) for name in 'dkrp'})
    return CAMERA_INFO, {**fields, 'binning_x': 0, 'binning_y': 0}


def make(type, *fields, ros1=False):
    return typestore(ros1).types[type.replace('/', '/msg/')](*fields)


def transform(pose, ros1=False):
    shift = make('geometry_msgs/Vector3', *pose[:3], ros1=ros1)
    turn = make('geometry_msgs/Quaternion', *pose[3:], ros1=ros1)
    return make('geometry_msgs/Transform', shift, turn, ros1=ros1)


def tf(parent, child, pose, time=START, stamp=None, topic='/tf', ros1=False):
    """The child's (x, y, z, qx, qy, qz, qw) in the parent."""
    store, nanoseconds = typestore(ros1), round((time if stamp is None else stamp) * 1e9)
    when = make('builtin_interfaces/Time', *divmod(nanoseconds, 10**9), ros1=ros1)
    header = make('std_msgs/Header', *[0] * ros1, when, parent, ros1=ros1)
    link = make('geometry_msgs/TransformStamped', header, child, transform(pose, ros1), ros1=ros1)
    message = make('tf2_msgs/TFMessage', [link], ros1=ros1)
    data = (store.serialize_ros1 if ros1 else store.serialize_cdr)(message, TF_TYPES[0])
    return Entry(topic, TF_TYPES[0], bytes(data), time)


def serialise(entry, ros1=False):
    if isinstance(entry.fields, bytes):
        return entry.fields
    store, fields = typestore(ros1), dict(entry.fields)
    stamp = round((entry.time if entry.stamp is None else entry.stamp) * 1e9)
    time = store.types['builtin_interfaces/msg/Time'](*divmod(stamp, 10**9))
    fields['header'] = store.types['std_msgs/msg/Header'](*[0] * ros1, time, entry.frame)
    if entry.type == CAMERA_INFO:
        fields['roi'] = store.types['sensor_msgs/msg/RegionOfInterest'](0, 0, 0, 0, False)
        fields.update({name.upper(): fields.pop(name) for name in 'dkrp' if ros1})
    message = store.types[entry.type](**fields)
    return bytes((store.serialize_ros1 if ros1 else store.serialize_cdr)(message, entry.type))


def record(path, entries, storage='MCAP', compression='NONE'):
    """Write a bag folder, or a ROS 1 file if the path ends in .bag."""
    ros1 = path.suffix == '.bag'
    if ros1:
        writer = rosbag1.Writer(path)
        if compression != 'NONE':
            writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for entry in sorted(entries, key=lambda entry: entry.time):
            if entry.topic not in connections:
                connections[entry.topic] = writer.add_connection(
                    entry.topic, entry.type, typestore=typestore(ros1)
                )
            writer.write(connections[entry.topic], round(entry.time * 1e9), serialise(entry, ros1))
    return path


def play(path, topics=None, rectified=False, sensors=None, **request):
    """The recording, its events, and the warnings."""
    warnings = []
    recording = open_recording(
        path, rectified, BagOptions(topics or {}, **request), warnings.append, sensors
    )
    return recording, list(recording.events()), warnings


def levels(frames):
    return [int(frame.image[0, 0, 0]) for frame in frames]
