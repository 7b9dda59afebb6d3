"""One object followed through time, and how well a segment continues it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from fixseg_ros.geometry.corners import transform
from fixseg_ros.geometry.step import Step
from fixseg_ros.segmentation.segment import Segment

COLOUR_BINS = 6  # for each of blue, green and red
LOOK_MEMORY = 0.8  # the share of its old colours that a track keeps at each sighting
_NO_SHIFT = np.zeros(2)


@dataclass(eq=False)
class Track:
    """An object's last mask and where it should be now.

    Attributes:
        segment: As last seen.
        motion: 3x3, from the frame of `segment` to the newest.
        look: Its colour histogram, from `look_of`.
        area: The most that it has shown lately.
        id: 0 until it is first reported.
        streak: In how many frames it has been seen, up to the last sighting.
        missed: For how many frames it has not been seen.
        pinned: Whether the caller asked for it.
    """

    segment: Segment
    motion: np.ndarray
    look: np.ndarray
    area: float
    id: int = 0
    streak: int = 1
    missed: int = 0
    pinned: bool = False

    @classmethod
    def start(cls, segment: Segment, look: np.ndarray) -> Track:
        """A track for something not seen before."""
        return cls(segment, np.eye(3), look, segment.area)

    def advance(self, step: Step) -> None:
        """Move with the view, and with the object's own corners if it was just seen."""
        shift = _NO_SHIFT if self.missed else _own_shift(self.segment, step)
        self.motion = _translation(shift) @ step.homography @ self.motion

    def sight(self, segment: Segment, look: np.ndarray) -> None:
        """Take `segment` as the object in the newest frame."""
        self.look = LOOK_MEMORY * self.look + (1 - LOOK_MEMORY) * look
        self.area = max(segment.area, 0.97 * self.area)
        self.segment, self.motion = segment, np.eye(3)
        self.streak, self.missed = self.streak + 1, 0

    def predict(self, shape: tuple[int, ...]) -> Segment | None:
        """The mask in the newest frame, or None if it has left the view."""
        (x, y), (height, width) = self.segment.corner, self.segment.mask.shape
        box = np.array([[x, y], [x + width, y], [x, y + height], [x + width, y + height]])
        if (box @ self.motion[2, :2] + self.motion[2, 2] <= 0).any():
            return None
        moved = transform(box, self.motion)
        low = np.floor(moved.min(axis=0).clip(0, shape[1::-1])).astype(int)
        size = np.ceil(moved.max(axis=0).clip(0, shape[1::-1])).astype(int) - low
        if size.min() < 1:
            return None
        local = _translation(-low) @ self.motion @ _translation(np.array([x, y]))
        pixels = self.segment.mask.astype(np.uint8) * np.uint8(255)
        mask = cv2.warpPerspective(pixels, local, (int(size[0]), int(size[1]))) > 127
        corner = (int(low[0]), int(low[1]))
        return replace(self.segment, mask=mask, corner=corner) if mask.any() else None


def look_of(image: np.ndarray, segment: Segment, gain: float) -> np.ndarray:
    """The segment's colour histogram at this gain, each pixel shared between the nearest bins."""
    fine = 4 * COLOUR_BINS
    mask = np.ascontiguousarray(segment.mask).view(np.uint8)
    counts = cv2.calcHist([image[segment.window]], [0, 1, 2], mask, [fine] * 3, [0, 256] * 3)
    centres = np.minimum(gain * (np.arange(fine) + 0.5) / fine, 1) ** 0.7 * (COLOUR_BINS - 1)
    share = np.maximum(1 - np.abs(centres[:, None] - np.arange(COLOUR_BINS)), 0).astype(np.float32)
    counts = np.asarray(counts).reshape(fine, fine, fine)
    for _ in range(3):
        counts = np.tensordot(counts, share, (0, 0))
    return counts.ravel() / counts.sum()


def resemblance(one: np.ndarray, other: np.ndarray) -> float:
    """The Bhattacharyya coefficient of two looks: 1 if they are the same."""
    return float(np.sqrt(one * other).sum())


def shared_area(one: Segment, other: Segment) -> int:
    """How many pixels two segments have in common."""
    crops = []
    for a, b in ((one, other), (other, one)):
        rows, columns = (
            slice(max(theirs.start - ours.start, 0), max(theirs.stop - ours.start, 0))
            for ours, theirs in zip(a.window, b.window, strict=True)
        )
        crops.append(a.mask[rows, columns])
    return int(np.count_nonzero(crops[0] & crops[1])) if crops[0].size and crops[1].size else 0


def _own_shift(segment: Segment, step: Step) -> np.ndarray:
    """How the corners on a segment moved beyond the view's motion: parallax, or a push."""
    own = segment.holds(step.before)
    if own.sum() < 3:
        return _NO_SHIFT
    return np.median(step.after[own] - transform(step.before[own], step.homography), axis=0)


def _translation(shift: np.ndarray) -> np.ndarray:
    return np.array([[1.0, 0, shift[0]], [0, 1, shift[1]], [0, 0, 1]])
