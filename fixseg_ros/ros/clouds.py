"""A metric result as point clouds, for programs."""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.result import Result

OBJECT_VERSION = 1  # raised when a field changes its meaning
OBJECT_LAYOUT = np.dtype(
    [(name, '<f4') for name in ('x', 'y', 'z')]
    + [('id', '<u4'), ('goodness', '<f4')]
    + [(name, '<f4') for name in ('qx', 'qy', 'qz', 'qw', 'size_x', 'size_y', 'size_z')]
    + [('version', '<u4')]
)
# The fields of PCL's PointXYZRGBL, whose `rgb` is a float that holds the bytes B, G, R, 0.
POINT_LAYOUT = np.dtype([(name, '<f4') for name in ('x', 'y', 'z', 'rgb')] + [('label', '<u4')])
PLAIN_LAYOUT = np.dtype([(name, '<f4') for name in ('x', 'y', 'z')])

_DATATYPES = {'f': PointField.FLOAT32, 'u': PointField.UINT32}


def to_object_cloud(header: Header, result: Result) -> PointCloud2:
    """One point for each object that has a box."""
    rows = [
        (*box.centre, found.id, found.goodness, *box.orientation, *box.size, OBJECT_VERSION)
        for found in result.objects
        if (box := found.box) is not None
    ]
    return _cloud(header, np.array(rows, OBJECT_LAYOUT))


def to_point_cloud(
    header: Header, image: np.ndarray, camera: Camera, result: Result
) -> PointCloud2:
    """One point for each pixel of an object whose depth is known."""
    if result.depth is None:
        return _cloud(header, np.empty(0, POINT_LAYOUT))
    pixels = np.flatnonzero((result.labels > 0) & (result.depth > 0))
    points, rays = np.empty(len(pixels), POINT_LAYOUT), _rays(camera, image.shape[:2], pixels)
    points['z'] = depth = result.depth.take(pixels)
    points['x'], points['y'] = rays.real * depth, rays.imag * depth
    colours = cv2.cvtColor(image, cv2.COLOR_BGR2BGRA).view('<u4').take(pixels) & 0xFFFFFF
    points['rgb'], points['label'] = colours.view('<f4'), result.labels.take(pixels)
    return _cloud(header, points)


def to_plain_cloud(header: Header, points: np.ndarray) -> PointCloud2:
    """Of (n, 3) points."""
    return _cloud(header, np.ascontiguousarray(points, '<f4').reshape(-1).view(PLAIN_LAYOUT))


def _rays(camera: Camera, shape: tuple[int, ...], pixels: np.ndarray) -> np.ndarray:
    """X/Z + iY/Z at these flat indices. Each is worked out once, since undistorting is slow."""
    table = _ray_table(camera, shape)
    rays = table.take(pixels)
    if len(new := pixels[np.isnan(rays.real)]):
        x, y = camera.unproject(np.column_stack(np.divmod(new, shape[1])[::-1])).T
        table[new] = x + 1j * y
        return table.take(pixels)
    return rays


@lru_cache(maxsize=1)
def _ray_table(camera: Camera, shape: tuple[int, ...]) -> np.ndarray:
    return np.full(shape[0] * shape[1], np.nan, np.complex64)


def _cloud(header: Header, points: np.ndarray) -> PointCloud2:
    cloud = PointCloud2(
        header=header,
        height=1,
        width=len(points),
        fields=[
            PointField(name=name, offset=offset, datatype=_DATATYPES[kind.kind], count=1)
            for name, (kind, offset, *_) in (points.dtype.fields or {}).items()
        ],
        point_step=points.itemsize,
        row_step=points.nbytes,
        is_dense=True,
    )
    cloud.data.frombytes(points.view(np.uint8).data)  # assigned, each byte would be checked
    return cloud
