"""A metric result as point clouds, for programs."""

from __future__ import annotations

from array import array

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
    rows, columns = np.nonzero((result.labels > 0) & (result.depth > 0))
    points = np.empty(len(rows), POINT_LAYOUT)
    points['z'] = result.depth[rows, columns]
    points['x'], points['y'] = camera.unproject(np.column_stack([columns, rows])).T * points['z']
    colours = np.zeros((len(rows), 4), np.uint8)
    colours[:, :3] = image[rows, columns]
    points['rgb'] = colours.view('<f4')[:, 0]
    points['label'] = result.labels[rows, columns]
    return _cloud(header, points)


def to_plain_cloud(header: Header, points: np.ndarray) -> PointCloud2:
    """Of (n, 3) points."""
    return _cloud(header, np.ascontiguousarray(points, '<f4').reshape(-1).view(PLAIN_LAYOUT))


def _cloud(header: Header, points: np.ndarray) -> PointCloud2:
    return PointCloud2(
        header=header,
        height=1,
        width=len(points),
        fields=[
            PointField(name=name, offset=offset, datatype=_DATATYPES[kind.kind], count=1)
            for name, (kind, offset, *_) in (points.dtype.fields or {}).items()
        ],
        point_step=points.itemsize,
        row_step=points.nbytes,
        data=array('B', points.tobytes()),  # `bytes` would be checked element by element
        is_dense=True,
    )
