"""One object followed through time, and how well a segment continues it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from fixseg_ros.geometry.motion.corners import transform
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.runtime.kernel import kernel

COLOUR_BINS = 6  # for each of blue, green and red
HISTOGRAM_PIXELS = 400  # a large mask is thinned to no fewer
HISTOGRAM_KEPT = 0.8  # the share of its old colours that a track keeps at each sighting
_NO_SHIFT = np.zeros(2)


@dataclass(eq=False)
class Track:
    """An object's last mask and where it should be now.

    Attributes:
        segment: As last seen.
        motion: 3x3, from the frame of `segment` to the newest.
        look: Its colour histogram, from `colour_histogram`.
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

    def advance(self, step: ImageMotion) -> None:
        """Move with the view, and with the object's own corners if it was just seen."""
        shift = _NO_SHIFT if self.missed else _own_shift(self, step)
        self.motion = _translation(shift) @ step.homography @ self.motion

    def sight(self, segment: Segment, look: np.ndarray) -> None:
        """Take `segment` as the object in the newest frame."""
        self.look = HISTOGRAM_KEPT * self.look + (1 - HISTOGRAM_KEPT) * look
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


def colour_histogram(image: np.ndarray, segment: Segment, gain: float) -> np.ndarray:
    """The segment's colour histogram at this gain, each pixel shared between the nearest bins."""
    places = np.minimum(gain * (np.arange(256) + 0.5) / 256, 1) ** 0.7 * (COLOUR_BINS - 1.001)
    step = 2 * int((segment.area / HISTOGRAM_PIXELS) ** 0.5 / 2) + 1
    mask = np.ascontiguousarray(segment.mask)
    counts = _count_colours(np.ascontiguousarray(image), mask, *segment.corner, step, places)
    return counts.ravel() / counts.sum()


@kernel
def _count_colours(
    image: np.ndarray, mask: np.ndarray, left: int, top: int, step: int, places: np.ndarray
) -> np.ndarray:
    counts = np.full((COLOUR_BINS, COLOUR_BINS, COLOUR_BINS), 1e-9)
    for y in range(0, mask.shape[0], step):
        for x in range(y // step % step, mask.shape[1], step):
            if mask[y, x]:
                pixel = image[top + y, left + x]
                blue, green, red = places[pixel[0]], places[pixel[1]], places[pixel[2]]
                for corner in range(8):
                    i, j = int(blue) + corner // 4, int(green) + corner // 2 % 2
                    k = int(red) + corner % 2
                    counts[i, j, k] += (
                        (1 - abs(blue - i)) * (1 - abs(green - j)) * (1 - abs(red - k))
                    )
    return counts


def similarity(one: np.ndarray, other: np.ndarray) -> float:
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


def _own_shift(track: Track, step: ImageMotion) -> np.ndarray:
    """How the corners on an object moved beyond the view's motion: parallax, or a push."""
    own = track.segment.holds(transform(step.before, np.linalg.inv(track.motion)))
    if own.sum() < 3:
        return _NO_SHIFT
    return np.median(step.after[own] - transform(step.before[own], step.homography), axis=0)


def _translation(shift: np.ndarray) -> np.ndarray:
    return np.array([[1.0, 0, shift[0]], [0, 1, shift[1]], [0, 0, 1]])
