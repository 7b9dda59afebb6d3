"""A shot's labels, with what its depth adds to them."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.geometry.depth import measure_depth
from fixseg_ros.imaging.surface_model import SurfaceSample
from fixseg_ros.imaging.working_image import resize_nearest
from fixseg_ros.io.scene import UNJUDGED, Shot

ON_SURFACE = 0.02  # of the range: how near to the support plane the surface lies
OFF_SURFACE = 0.04  # ... and how far from it a point is surely something else
BEYOND = 0.4  # ... and how far past its visible edge nothing can be standing on it
MARGIN = 17  # half-size pixels: a narrower hole in the depth may be on the surface
LEAST_LIKENESS = 0.1  # to the sample, under which a wide hole is surely not the surface


@dataclass(frozen=True, eq=False)
class GroundTruth:
    """The right answers for one shot, at the working size.

    Attributes:
        depth: Metres, 0 where unknown. It tells who owns a boundary between two objects.
        surface: int8 at every second pixel: 1 on the bare surface, -1 off it, 0 if unknown.
    """

    label: np.ndarray
    depth: np.ndarray | None
    surface: np.ndarray


def ground_truth(shot: Shot, sample: np.ndarray | None) -> GroundTruth:
    """Find the bare surface."""
    assert shot.label is not None
    frame = shot.frame.preprocessed()
    label = resize_nearest(shot.label, frame.image.shape[1::-1])
    half = label[::2, ::2]
    objects = (half > 0) & (half != UNJUDGED)
    surface = -objects.astype(np.int8)
    if frame.depth is None:
        return GroundTruth(label, None, surface)
    likeness = None if sample is None else SurfaceSample.of(sample).model.likeness(frame.image)
    plane = measure_depth(frame.depth, frame.camera, likeness, metric=True).plane
    if plane is None:
        return GroundTruth(label, frame.depth, surface)

    depth = frame.depth[::2, ::2]
    points = frame.camera.rays(label.shape)[::2, ::2] * depth[..., None]
    height, reach = plane.height(points), plane.reach_of(points)
    window = np.ones((MARGIN, MARGIN), np.uint8)
    void = cv2.erode((depth == 0).view(np.uint8), window) > 0
    away = (depth > 0) & ((height < -OFF_SURFACE * depth) | (reach < -BEYOND * depth))
    surface[(half == 0) & (np.abs(height) < ON_SURFACE * depth) & ~away] = 1
    surface[away | ((depth > 0) & (height > OFF_SURFACE * depth))] = -1
    if likeness is not None:
        surface[void & (cv2.resize(likeness, void.shape[::-1]) < LEAST_LIKENESS)] = -1
    return GroundTruth(label, frame.depth, surface)
