"""A region grown from a fixation."""

from __future__ import annotations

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
        x, y, width, height = cv2.boundingRect(np.ascontiguousarray(self.mask).view(np.uint8))
        x, y = x + self.corner[0], y + self.corner[1]
        return min(x, y, shape[1] - x - width, shape[0] - y - height) <= BORDER

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Whether each of (n, 2) points (x, y) lies on it."""
        x, y = (np.rint(points).astype(int) - self.corner).T
        inside = (x >= 0) & (y >= 0) & (x < self.mask.shape[1]) & (y < self.mask.shape[0])
        inside[inside] = self.mask[y[inside], x[inside]]
        return inside

    def shared_area(self, other: Segment) -> int:
        """How many pixels the two have in common."""
        crops = []
        for a, b in ((self, other), (other, self)):
            rows, columns = (
                slice(max(theirs.start - ours.start, 0), max(theirs.stop - ours.start, 0))
                for ours, theirs in zip(a.window, b.window, strict=True)
            )
            crops.append(a.mask[rows, columns])
        return int(np.count_nonzero(crops[0] & crops[1])) if crops[0].size and crops[1].size else 0

    def iou(self, other: Segment) -> float:
        """Intersection over union."""
        shared = self.shared_area(other)
        return shared / (self.area + other.area - shared)

    def warped(self, homography: np.ndarray, shape: tuple[int, ...]) -> Segment | None:
        """What a 3x3 homography takes into an image of this shape, if anything."""
        (x, y), (height, width) = self.corner, self.mask.shape
        box = np.array([[x, y], [x + width, y], [x, y + height], [x + width, y + height]])
        moved = box @ homography[:, :2].T + homography[:, 2]
        if (moved[:, 2] <= 0).any():
            return None
        moved = moved[:, :2] / moved[:, 2:]
        low = np.floor(moved.min(axis=0).clip(0, shape[1::-1])).astype(int)
        size = np.ceil(moved.max(axis=0).clip(0, shape[1::-1])).astype(int) - low
        if size.min() < 1:
            return None
        local = translation(-low) @ homography @ translation(np.array([x, y]))
        pixels = self.mask.astype(np.uint8) * np.uint8(255)
        mask = cv2.warpPerspective(pixels, local, (int(size[0]), int(size[1]))) > 127
        return replace(self, mask=mask, corner=(int(low[0]), int(low[1]))) if mask.any() else None

    def full(self, shape: tuple[int, ...]) -> np.ndarray:
        """The mask in an image of this shape."""
        mask = np.zeros(shape[:2], bool)
        mask[self.window] = self.mask
        return mask


def translation(shift: np.ndarray) -> np.ndarray:
    """The homography that shifts by (x, y)."""
    return np.array([[1.0, 0, shift[0]], [0, 1, shift[1]], [0, 0, 1]])


def paint(segments: Mapping[int, Segment], shape: tuple[int, ...]) -> np.ndarray:
    """A uint16 image of each segment's number. Where they overlap, the earlier one wins."""
    labels = np.zeros(shape[:2], np.uint16)
    for number, segment in reversed(list(segments.items())):
        labels[segment.window][segment.mask] = number
    return labels
