"""Nearness as a disparity without holes, for the stages that read a shift between two views."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.runtime.kernel import kernel

WIDEST_SHADOW = 0.1  # of the image's width: a wider hole is something out of the sensor's range


def dense_shift(
    nearness: np.ndarray, parallax: float, camera: Camera, plane: SupportPlane | None
) -> np.ndarray:
    """The (height, width, 2) float32 shift to a camera on the right: (-parallax * nearness, 0).

    A hole takes the farther of the values at its two ends, since most are the shadow of something
    near on something far. A wide one is also no nearer than the plane or, where that runs off to
    the horizon, the farthest point seen.
    """
    shift = np.zeros((*nearness.shape, 2), np.float32)
    sample = nearness[::4, ::4]
    farthest = sample[sample > 0].min(initial=nearness.max())
    if farthest > 0:
        coefficients = np.zeros(3) if plane is None else plane.coefficients
        rays = camera.rays(nearness.shape)
        backdrop = cv2.transform(rays, coefficients[None])
        np.maximum(backdrop, farthest, out=backdrop)
        filled = np.array(nearness, np.float32, order='C')
        widest = int(WIDEST_SHADOW * nearness.shape[1])
        _fill_rows(filled, backdrop, widest)
        # A few empty rows are a dead band, and continue the nearest row that has depth.
        empty = ~nearness.any(axis=1)
        rows, seen = np.flatnonzero(empty), np.flatnonzero(~empty)
        nearest = seen[np.abs(rows[:, None] - seen).argmin(axis=1)]
        if len(rows) <= widest:
            filled[rows] = filled[nearest]
        np.multiply(filled, np.float32(-parallax), out=shift[..., 0])
    return shift


@kernel
def _fill_rows(nearness: np.ndarray, backdrop: np.ndarray, widest: int) -> None:
    height, width = nearness.shape
    for y in range(height):
        start = 0
        for end in range(width + 1):
            if end < width and nearness[y, end] == 0:
                continue
            if end > start:
                before = nearness[y, start - 1] if start > 0 else np.inf
                farther = min(before, nearness[y, end] if end < width else np.inf)
                for x in range(start, end):
                    wide = end - start > widest
                    nearness[y, x] = min(farther, backdrop[y, x]) if wide else farther
            start = end + 1
