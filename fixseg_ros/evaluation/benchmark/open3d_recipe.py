"""The usual way to find objects in a depth image: remove the plane, and cluster what is left.

It runs on Open3D, which the package does not depend on. Only the benchmark uses it.
"""

from __future__ import annotations

from importlib import import_module

import numpy as np
from scipy.spatial import cKDTree

from fixseg_ros.frame import Frame
from fixseg_ros.geometry.camera import Camera

STRIDE = 2  # pixels: a voxel is several wide, so using them all would only slow the recipe
# Metres, as is usual for a table seen by a consumer depth camera.
FARTHEST = 3.0
VOXEL = 0.01
PLANE_TOLERANCE = 0.01
CLUSTER_GAP = 0.02
RANSAC_ROUNDS = 200  # at most; enough for a plane that holds a third of the points
CORE_NEIGHBOURS = 5  # a flat surface has about 12 voxels within CLUSTER_GAP
LEAST_VOXELS = 20  # a smaller cluster is noise


class Open3DRecipe:
    """Depth to cloud, voxel grid, RANSAC plane, DBSCAN, and back to pixels.

    Making one raises ImportError or OSError if Open3D is missing or cannot load.
    """

    def __init__(self) -> None:
        self._open3d = import_module('open3d')

    def __call__(self, frame: Frame) -> np.ndarray:
        """The (height, width) uint16 labels of a frame with depth. 0 is background."""
        assert frame.depth is not None
        height, width = frame.depth.shape
        camera = frame.camera or Camera.nominal(width, height)
        labels = self._segment(frame.depth[::STRIDE, ::STRIDE], camera)
        return labels.repeat(STRIDE, axis=1).repeat(STRIDE, axis=0)[:height, :width]

    def _segment(self, depth: np.ndarray, camera: Camera) -> np.ndarray:
        geometry, (height, width) = self._open3d.geometry, depth.shape
        intrinsics = np.divide((camera.fx, camera.fy, camera.cx, camera.cy), STRIDE)
        lens = self._open3d.camera.PinholeCameraIntrinsic(width, height, *intrinsics)
        known = (depth > 0) & (depth < FARTHEST)
        depth = np.ascontiguousarray(np.where(known, depth, 0), np.float32)
        cloud = geometry.PointCloud.create_from_depth_image(
            geometry.Image(depth), lens, depth_scale=1.0
        )
        voxels = cloud.voxel_down_sample(VOXEL)
        labels = np.zeros((height, width), np.uint16)
        if len(voxels.points) < LEAST_VOXELS:
            return labels

        plane, _ = voxels.segment_plane(PLANE_TOLERANCE, 3, RANSAC_ROUNDS)
        plane = np.copysign(1, plane[3]) * plane  # so that the camera is above it
        raised = voxels.select_by_index(_above(np.asarray(voxels.points), plane).tolist())
        if len(raised.points) < LEAST_VOXELS:
            return labels
        clusters = np.asarray(raised.cluster_dbscan(CLUSTER_GAP, CORE_NEIGHBOURS)) + 1
        clusters[np.bincount(clusters)[clusters] < LEAST_VOXELS] = 0

        points = np.asarray(cloud.points)  # one for each known pixel, row by row
        above = _above(points, plane)
        _, nearest = cKDTree(np.asarray(raised.points)).query(
            points[above], distance_upper_bound=CLUSTER_GAP, workers=-1
        )
        # A point with no voxel near it gets the index past the last.
        labels.flat[np.flatnonzero(known)[above]] = np.append(clusters, 0)[nearest]
        return labels


def _above(points: np.ndarray, plane: np.ndarray) -> np.ndarray:
    return np.flatnonzero(points @ plane[:3] + plane[3] > PLANE_TOLERANCE)
