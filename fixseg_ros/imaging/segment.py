"""A region grown from a fixation."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

BORDER = 1  # px by which a mask may stop short of the image's border that cuts it


@dataclass(frozen=True, eq=False)
class Segment:
    """A mask, stored cropped to its bounding box.

    Attributes:
        mask: 2D bool.
        corner: (x, y) of the mask's top left pixel in the image.
        fixation: (x, y) of the point that it grew from.
        goodness: From 0 to 1, once selection has judged it.
        requested: Whether the fixation was the caller's.
    """

    mask: np.ndarray
    corner: tuple[int, int]
    fixation: tuple[float, float]
    goodness: float = 0.0
    requested: bool = False

    @classmethod
    def from_mask(
        cls,
        mask: np.ndarray,
        fixation: Sequence[float] | np.ndarray,
        goodness: float = 0.0,
        requested: bool = False,
    ) -> Segment:
        """Crop a bool mask of the whole image."""
        x, y, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
        point = (float(fixation[0]), float(fixation[1]))
        return cls(mask[y : y + height, x : x + width].copy(), (x, y), point, goodness, requested)

    @property
    def window(self) -> tuple[slice, slice]:
        """The rows and columns of the image that `mask` covers."""
        (x, y), (height, width) = self.corner, self.mask.shape
        return slice(y, y + height), slice(x, x + width)

    @cached_property
    def area(self) -> int:
        """How many pixels it has."""
        return int(np.count_nonzero(self.mask))

    @property
    def centre(self) -> tuple[float, float]:
        """(x, y) of the middle of its bounding box."""
        (x, y), (height, width) = self.corner, self.mask.shape
        return x + (width - 1) / 2, y + (height - 1) / 2

    @property
    def innermost(self) -> tuple[int, int]:
        """(x, y) of the pixel that lies farthest from its outline."""
        depth = cv2.distanceTransform(np.pad(self.mask, 1).view(np.uint8), cv2.DIST_L2, 3)
        y, x = divmod(int(depth.argmax()), depth.shape[1])
        return self.corner[0] + x - 1, self.corner[1] + y - 1

    def truncated(self, shape: tuple[int, ...]) -> bool:
        """Whether it reaches the border of an image of this shape."""
        x, y, width, height = self._bounds
        x, y = x + self.corner[0], y + self.corner[1]
        return min(x, y, shape[1] - x - width, shape[0] - y - height) <= BORDER

    @cached_property
    def _bounds(self) -> Sequence[int]:
        return cv2.boundingRect(np.ascontiguousarray(self.mask).view(np.uint8))

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Whether each of (n, 2) points (x, y) lies on it."""
        x, y = (np.rint(points).astype(int) - self.corner).T
        inside = (x >= 0) & (y >= 0) & (x < self.mask.shape[1]) & (y < self.mask.shape[0])
        inside[inside] = self.mask[y[inside], x[inside]]
        return inside

    def shared_area(self, other: Segment) -> int:
        """How many pixels the two have in common."""
        (x, y), (height, width) = self.corner, self.mask.shape
        (u, v), (rows, columns) = other.corner, other.mask.shape
        left, right = max(x, u), min(x + width, u + columns)
        top, bottom = max(y, v), min(y + height, v + rows)
        if left >= right or top >= bottom:
            return 0
        ours = self.mask[top - y : bottom - y, left - x : right - x]
        return int(np.count_nonzero(ours & other.mask[top - v : bottom - v, left - u : right - u]))

    def iou(self, other: Segment) -> float:
        """Intersection over union."""
        shared = self.shared_area(other)
        return shared / (self.area + other.area - shared)

    def warped(self, homography: np.ndarray, shape: tuple[int, ...]) -> Segment | None:
        """What a 3x3 homography takes into an image of this shape, if anything."""
        height, width = self.mask.shape
        local = homography @ translation(self.corner)
        us, vs, ws = (local @ ((0, width, 0, width), (0, 0, height, height), (1,) * 4)).tolist()
        if min(ws) <= 0:
            return None
        xs, ys = ([each / w for each, w in zip(axis, ws, strict=True)] for axis in (us, vs))
        left, top = max(math.floor(min(xs)), 0), max(math.floor(min(ys)), 0)
        size = min(math.ceil(max(xs)), shape[1]) - left, min(math.ceil(max(ys)), shape[0]) - top
        if min(size) < 1:
            return None
        pixels = self.mask.view(np.uint8) * np.uint8(255)
        mask = cv2.warpPerspective(pixels, translation((-left, -top)) @ local, size) > 127
        return replace(self, mask=mask, corner=(left, top)) if mask.any() else None

    def full(self, shape: tuple[int, ...]) -> np.ndarray:
        """The mask in an image of this shape."""
        mask = np.zeros(shape[:2], bool)
        mask[self.window] = self.mask
        return mask


def translation(shift: Sequence[float] | np.ndarray) -> np.ndarray:
    """The homography that shifts by (x, y)."""
    return np.array([[1.0, 0, shift[0]], [0, 1, shift[1]], [0, 0, 1]])


def paint(segments: Mapping[int, Segment], shape: tuple[int, ...]) -> np.ndarray:
    """A uint16 image of each segment's number. Where they overlap, the earlier one wins."""
    labels = np.zeros(shape[:2], np.uint16)
    for number, segment in reversed(list(segments.items())):
        labels[segment.window][segment.mask] = number
    return labels
