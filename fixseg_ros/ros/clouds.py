"""A metric result as point clouds, for programs."""

from __future__ import annotations

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.result import Result
from fixseg_ros.runtime.kernel import kernel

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
    points = _points(
        result.labels, result.depth, camera.rays(image.shape), np.ascontiguousarray(image)
    )
    return _cloud(header, points.reshape(-1).view(POINT_LAYOUT))


def to_plain_cloud(header: Header, points: np.ndarray) -> PointCloud2:
    """Of (n, 3) points."""
    return _cloud(header, np.ascontiguousarray(points, '<f4').reshape(-1).view(PLAIN_LAYOUT))


@kernel
def _points(labels: np.ndarray, depth: np.ndarray, rays: np.ndarray, bgr: np.ndarray) -> np.ndarray:
    """(n, 5) float32 with the bytes of `POINT_LAYOUT`."""
    points = np.empty((int((labels != 0).sum()), 5), np.float32)
    words = points.view(np.uint32)
    count = 0
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            z = depth[y, x]
            if labels[y, x] and z > 0:
                points[count, 0], points[count, 1] = rays[y, x, 0] * z, rays[y, x, 1] * z
                points[count, 2] = z
                words[count, 3] = bgr[y, x, 0] + 256 * bgr[y, x, 1] + 65536 * bgr[y, x, 2]
                words[count, 4] = labels[y, x]
                count += 1
    return points[:count]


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
