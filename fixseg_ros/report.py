"""Tracked segments as a `Result`, in the pixels of the frame as given."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.frame import Frame
from fixseg_ros.geometry.boxes.box import fit_boxes
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.imaging.resampling import resample
from fixseg_ros.imaging.segment import Segment, paint
from fixseg_ros.imaging.working_image import known_depth, resize_nearest
from fixseg_ros.result import Object, Result, Status


def report(
    frame: Frame,
    working: np.ndarray,
    geometry: Geometry,
    tracked: dict[int, Segment],
    status: Status,
) -> Result:
    """Bring the segments of the `working` image back to the frame, and give them boxes."""
    boxes = fit_boxes(paint(tracked, working.shape), geometry) if geometry.metric else {}
    segments = {n: resample(segment, working, frame.image) for n, segment in tracked.items()}
    labels = paint(segments, frame.image.shape)
    objects = []
    for number, segment in sorted(segments.items()):
        shown = (labels[segment.window] == number).view(np.uint8)
        if area := int(np.count_nonzero(shown)):
            outlines, _ = cv2.findContours(
                shown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=segment.corner
            )
            contour = max(outlines, key=cv2.contourArea).reshape(-1, 2)
            x, y, width, height = cv2.boundingRect(shown)
            bbox = (segment.corner[0] + x, segment.corner[1] + y, width, height)
            goodness = float(segment.goodness)
            objects.append(Object(number, contour, bbox, area, goodness, boxes.get(number)))
    if not geometry.metric:
        return Result(labels, tuple(objects), status)
    return Result(labels, tuple(objects), status, geometry.plane, _metres(frame, geometry))


def _metres(frame: Frame, geometry: Geometry) -> np.ndarray:
    if frame.depth is not None:
        return known_depth(frame.depth)
    with np.errstate(divide='ignore'):
        return resize_nearest(known_depth(1 / geometry.nearness), frame.image.shape[1::-1])
