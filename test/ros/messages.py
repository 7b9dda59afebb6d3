"""Messages built and read by hand, so that no test checks the package against itself."""

import struct
from array import array

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointField
from std_msgs.msg import Header


def header(seconds=0.0, frame='eye'):
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame)


def seconds_of(message):
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def image(pixels, encoding='bgr8', seconds=0.0, frame='eye', padding=0, big_endian=False):
    ordered = pixels.astype(pixels.dtype.newbyteorder('>' if big_endian else '<'), order='C')
    rows = np.pad(ordered.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)))
    return Image(
        header=header(seconds, frame),
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=int(big_endian),
        step=rows.shape[1],
        data=array('B', rows.tobytes()),
    )


def compressed(pixels, seconds=0.0, frame='eye', suffix='.jpg'):
    """As compressed_image_transport sends an rgb8 camera's picture: the payload is BGR."""
    data = array('B', cv2.imencode(suffix, pixels)[1].tobytes())
    described = f'rgb8; {"jpeg" if suffix == ".jpg" else "png"} compressed bgr8'
    return CompressedImage(header=header(seconds, frame), format=described, data=data)


def compressed_depth(millimetres, seconds=0.0, frame='eye'):
    data = struct.pack('<iff', 0, 1e30, -7) + cv2.imencode('.png', millimetres)[1].tobytes()
    described = '16UC1; compressedDepth png'
    return CompressedImage(header=header(seconds, frame), format=described, data=array('B', data))


def blank(seconds=0.0):
    return image(np.full((32, 32, 3), 128, np.uint8), seconds=seconds)


def pixels_of(message):
    kind = {'mono16': '<u2', 'bgr8': 'u1', '32FC1': '<f4'}[message.encoding]
    return np.frombuffer(message.data, kind).reshape(message.height, message.width, -1).squeeze()


def camera_info(camera, size=(640, 480), baseline=0.0):
    fx, fy, cx, cy = camera.fx, camera.fy, camera.cx, camera.cy
    return CameraInfo(
        width=size[0],
        height=size[1],
        distortion_model='plumb_bob',
        d=list(camera.distortion),
        k=[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0],
        p=[fx, 0.0, cx, -fx * baseline, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0],
    )


def points_of(cloud):
    kinds = {PointField.FLOAT32: '<f4', PointField.UINT32: '<u4'}
    layout = {
        'names': [field.name for field in cloud.fields],
        'formats': [kinds[field.datatype] for field in cloud.fields],
        'offsets': [field.offset for field in cloud.fields],
        'itemsize': cloud.point_step,
    }
    assert len(cloud.data) == cloud.row_step == cloud.width * cloud.point_step
    return np.frombuffer(bytes(cloud.data), np.dtype(layout))
