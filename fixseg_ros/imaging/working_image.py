"""Between a frame's own pixels and the working size, at which every constant holds."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.runtime.fast_arrays import halve

WORKING_PIXELS = 640 * 480


@dataclass(frozen=True, eq=False)
class PreprocessedFrame:
    """A `Frame` at the working size, which shares no pixels with the caller's.

    Attributes:
        depth: float32 metres, 0 where unknown.
        camera: A nominal one unless `calibrated`.
        fixations: (n, 2) float (x, y).
        original_shape: Of the image as given.
        up: From the `pose`, if there is one.
    """

    source: str
    stamp: float
    image: np.ndarray
    depth: np.ndarray | None
    right: np.ndarray | None
    camera: Camera
    calibrated: bool
    fixations: np.ndarray
    original_shape: tuple[int, ...]
    pose: np.ndarray | None = None
    up: np.ndarray | None = None
    ignore: np.ndarray | None = None
    odometry: np.ndarray | None = None

    @cached_property
    def half(self) -> np.ndarray:
        """The image at half its size."""
        return halve(self.image)

    def placed(self, pose: np.ndarray | None, up: np.ndarray | None) -> PreprocessedFrame:
        """The same pixels, with another pose and up."""
        other = copy(self)  # which keeps `half`
        vars(other).update(pose=pose, up=up)
        return other


def working_size(shape: tuple[int, ...], fewest: int = WORKING_PIXELS) -> tuple[int, int]:
    """The even (width, height) of the same proportions, of `fewest` to WORKING_PIXELS or so."""
    pixels = shape[0] * shape[1]
    scale = (min(max(pixels, fewest), WORKING_PIXELS) / pixels) ** 0.5
    return 2 * round(shape[1] * scale / 2), 2 * round(shape[0] * scale / 2)


def resize_colour(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A contiguous copy of an image at this (width, height)."""
    # OpenCV averages 2x2 pixels many times faster than any other area.
    while image.shape[1] >= 3 * size[0] and not (image.shape[0] % 2 or image.shape[1] % 2):
        image = halve(image)
    shrinks = size[0] < image.shape[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def resize_nearest(values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resize depth or labels, which must not be blended, keeping pixel centres in line."""
    if values.shape[1::-1] == size:
        return values
    columns, rows = (
        ((np.arange(new) + 0.5) * old / new).astype(int)
        for new, old in zip(size, values.shape[1::-1], strict=True)
    )
    return values.take(rows, axis=0).take(columns, axis=1)


def known_depth(depth: np.ndarray) -> np.ndarray:
    """Depth as float32, with 0 for all that is unknown."""
    with np.errstate(over='ignore'):
        known = depth.astype(np.float32, order='C')
    cv2.patchNaNs(known, 0)
    cv2.threshold(known, 0, 0, cv2.THRESH_TOZERO, known)
    cv2.threshold(known, float(np.finfo(np.float32).max), 0, cv2.THRESH_TOZERO_INV, known)
    return known
