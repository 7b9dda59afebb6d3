"""A picture of each stage, at the working size."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.drawing.overlay import INK, WHITE, colour_of, outline_mask, tag_mask, tint_mask
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.result import Stages

OWNER = (255, 200, 60)
FIXATION = (110, 255, 90)
REJECTED = (30, 30, 255)
_TICK_SPACING = 14  # pixels between ownership ticks
_TICK_LENGTH = 7
_TICK_FLOOR = 0.3  # the least boundary probability that gets a tick
_STEP = 7  # pixels between those that set the range of the colours
_RANGE = 0.02, 0.995  # their quantiles that are bluest and reddest
_OPACITIES = (0.85 * np.sqrt(255 * np.arange(256))).astype(np.uint8)  # for each 8-bit confidence
_NEAREST = 1e-3  # of the plane's distance: where an outline that passes the camera is cut off


def draw_geometry(stages: Stages) -> np.ndarray:
    """Nearness from blue (far) to red (near), grey where unsure, and the plane's outline."""
    geometry = stages.geometry
    canvas = _backdrop(stages.image, 0.6)
    sample = geometry.nearness[::_STEP, ::_STEP]
    if len(values := np.sort(sample[sample > 0])):
        far, near = (float(values[int(share * len(values))]) for share in _RANGE)
        gain = 225 / max(near - far, 1e-6)
        level = cv2.convertScaleAbs(geometry.nearness.clip(far, near), None, gain, 20 - gain * far)
        sure = cv2.convertScaleAbs(geometry.confidence, alpha=255) * (geometry.nearness > 0)
        weight = cv2.cvtColor(cv2.LUT(sure, _OPACITIES), cv2.COLOR_GRAY2BGR)
        colours = cv2.multiply(cv2.applyColorMap(level, cv2.COLORMAP_TURBO), weight, scale=1 / 255)
        canvas = cv2.add(colours, cv2.multiply(canvas, 255 - weight, scale=1 / 255))
    outline = _plane_outline(geometry)
    if len(outline):
        for colour, thickness in ((INK, 4), (WHITE, 2)):
            cv2.polylines(canvas, [outline], True, colour, thickness, cv2.LINE_AA)
    return canvas


def draw_boundary(stages: Stages) -> np.ndarray:
    """Boundary probability in white, ticks on the side that owns it, and the fixations."""
    probability = stages.boundary.probability.clip(0, 1).astype(np.float32)
    grey = _grey(stages.image, 0.35)
    grey += cv2.convertScaleAbs(probability * ~grey)
    canvas = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    starts = _tick_places(probability, stages.boundary.ownership)
    ends = starts + _TICK_LENGTH * stages.boundary.ownership[starts[:, 1], starts[:, 0]]
    ticks = np.rint(np.stack([starts, ends], axis=1)).astype(np.int32)
    cv2.polylines(canvas, list(ticks), False, OWNER, 1, cv2.LINE_AA)
    _dot(canvas, stages.fixations, 3)
    return canvas


def draw_fixations(stages: Stages) -> np.ndarray:
    """The fixations, on the image in grey."""
    canvas = _backdrop(stages.image, 0.75)
    _dot(canvas, stages.fixations, 5)
    return canvas


def draw_segments(stages: Stages) -> np.ndarray:
    """Selected segments tinted and tagged with their goodness; rejected ones outlined in red."""
    canvas = _backdrop(stages.image, 0.75)
    selected = [(colour_of(n), s) for n, s in enumerate(stages.selected, start=1) if s.area]
    for colour, segment in reversed(selected):
        tint_mask(canvas, segment.mask, segment.corner, colour)
        outline_mask(canvas, segment.mask, segment.corner, colour, 2)
    # On top, since most are a part of a selected segment, or several of them merged.
    for segment in stages.rejected:
        if segment.area:
            outline_mask(canvas, segment.mask, segment.corner, REJECTED, 1)
    for colour, segment in selected:
        tag_mask(canvas, segment.mask, segment.corner, colour, f'{segment.goodness:.2f}')
    return canvas


def _backdrop(image: np.ndarray, brightness: float) -> np.ndarray:
    return cv2.cvtColor(_grey(image, brightness), cv2.COLOR_GRAY2BGR)


def _grey(image: np.ndarray, brightness: float) -> np.ndarray:
    return cv2.convertScaleAbs(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), alpha=brightness)


def _dot(canvas: np.ndarray, points: np.ndarray, radius: int) -> None:
    for x, y in np.rint(points).astype(int).tolist():
        cv2.circle(canvas, (x, y), radius + 1, INK, -1, cv2.LINE_AA)
        cv2.circle(canvas, (x, y), radius, FIXATION, -1, cv2.LINE_AA)


def _tick_places(strength: np.ndarray, ownership: np.ndarray) -> np.ndarray:
    """The (n, 2) pixels (x, y) of the strongest owned boundary in each cell of a grid."""
    rows, columns = np.divmod(np.flatnonzero(strength >= _TICK_FLOOR), strength.shape[1])
    owned = ownership[rows, columns].any(axis=1)
    rows, columns = rows[owned], columns[owned]
    order = np.argsort(-strength[rows, columns], kind='stable')
    places = np.column_stack([columns, rows])[order]
    cells = (places // _TICK_SPACING) @ (1, strength.shape[1])
    return places[np.unique(cells, return_index=True)[1]]


def _plane_outline(geometry: Geometry) -> np.ndarray:
    """The plane's outline as (n, 2) int32 pixels; empty if there is no plane."""
    if geometry.plane is None or len(geometry.plane.outline) < 3:
        return np.empty((0, 2), np.int32)
    corners, camera = np.array(geometry.plane.outline, np.float64), geometry.camera
    corners[:, 2] = np.maximum(corners[:, 2], _NEAREST * geometry.plane.distance)
    # OpenCV draws in 16.16 fixed point.
    return np.rint(camera.project(corners).clip(-30000, 30000)).astype(np.int32)
