"""Between a frame's own pixels and the working size, at which every constant holds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np

from fixseg_ros.frame import Frame
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.segmentation.segment import Segment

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
    return values[rows][:, columns]


def known_depth(depth: np.ndarray) -> np.ndarray:
    """Depth as float32, with 0 for all that is unknown."""
    with np.errstate(over='ignore'):
        depth = depth.astype(np.float32)
    return np.where((depth > 0) & (depth < np.inf), depth, np.float32(0))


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


def label_image(
    segments: Mapping[int, Segment], working: tuple[int, ...], shape: tuple[int, ...]
) -> np.ndarray:
    """Paint working-size segments with their ids in a uint16 image. The earlier one is in front.

    At another size the masks are interpolated, so that outlines show no blocks.
    """
    labels = np.zeros(shape[:2], np.uint16)
    for number, segment in reversed(list(segments.items())):
        if working[:2] == shape[:2]:
            labels[segment.window][segment.mask] = number
            continue
        scale = np.array(shape[1::-1]) / working[1::-1]
        corner, size = np.array(segment.corner), np.array(segment.mask.shape[::-1])
        low = np.floor(corner * scale).astype(int)
        high = np.minimum(np.ceil((corner + size) * scale).astype(int), shape[1::-1])
        # Beyond the image's border a mask goes on; elsewhere it ends.
        soft = np.pad(segment.mask, 1, mode='edge').astype(np.uint8) * np.uint8(255)
        soft[:, 0] *= corner[0] == 0
        soft[0] *= corner[1] == 0
        soft[:, -1] *= corner[0] + size[0] == working[1]
        soft[-1] *= corner[1] + size[1] == working[0]
        back = np.column_stack([np.diag(1 / scale), (low + 0.5) / scale + 0.5 - corner])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        covered = cv2.warpAffine(soft, back, (high - low).tolist(), flags=flags) > 127
        labels[low[1] : high[1], low[0] : high[0]][covered] = number
    return labels
