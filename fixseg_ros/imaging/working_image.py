"""Between a frame's own pixels and the working size, at which every constant holds."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from fixseg_ros.frame import Frame
from fixseg_ros.geometry.camera import Camera

WORKING_PIXELS = 640 * 480


def working_size(shape: tuple[int, ...]) -> tuple[int, int]:
    """The even (width, height) of the same proportions that has about WORKING_PIXELS."""
    scale = (WORKING_PIXELS / (shape[0] * shape[1])) ** 0.5
    return 2 * round(shape[1] * scale / 2), 2 * round(shape[0] * scale / 2)


def resize_colour(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A contiguous copy of an image at this (width, height)."""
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
    known[~((known > 0) & (known < np.inf))] = 0
    return known


def to_working(frame: Frame) -> Frame:
    """The frame at the working size, with a camera (nominal if need be) and fixations."""
    height, width = frame.image.shape[:2]
    size = working_size((height, width))
    scale = np.array(size) / (width, height)
    points = np.zeros((0, 2)) if frame.fixations is None else np.asarray(frame.fixations)
    return replace(
        frame,
        image=resize_colour(frame.image, size),
        depth=None if frame.depth is None else known_depth(resize_nearest(frame.depth, size)),
        right=None if frame.right is None else resize_colour(frame.right, size),
        camera=(frame.camera or Camera.nominal(width, height)).scaled(*scale),
        fixations=np.rint((points + 0.5) * scale - 0.5).clip(0, np.array(size) - 1),
    )
