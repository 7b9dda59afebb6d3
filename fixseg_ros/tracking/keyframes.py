"""When a frame shows nothing that the last segmented one did not, and its masks can be carried."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.geometry.motion.corners import match_exposure
from fixseg_ros.geometry.motion.image_motion import ImageMotion, displacement
from fixseg_ros.runtime.fast_arrays import halve, percentiles, subsample

MOST_CARRIED = 2  # frames in a row
AFTER_A_START = 4  # frames that are segmented while the evidence is still thin
AFTER_A_CHANGE = 3  # ... and in which a new object is seen twice, or a missed one is given up
MOST_SLIP = 2.0  # px by which things may have moved against the view
MOST_TRAVEL = 20.0  # px by which the view may have moved, bringing in what was not seen
CELL = 4  # px
COLOUR_CHANGE = (14, 45)  # grey levels that count: for a perfect camera, and for the noisiest
CHANGED_COLOURS = 4  # cells: the smallest object
DEPTH_CHANGE = 0.025  # metres at 1 m; a sensor's noise grows with the square of the range
CHANGED_DEPTHS = 10  # cells amid changed ones, since depth flickers
_NEARBY = np.ones((3, 3), np.uint8)


class KeyframeSelector:
    """Compares each frame with the last one that was segmented."""

    def __init__(self) -> None:
        self._image = np.zeros((0, 0, 3), np.uint8)
        self._depth: np.ndarray | None = None
        self._owed, self._carried = AFTER_A_START, 0

    @property
    def settled(self) -> bool:
        """Whether the next frame may be carried, if it shows nothing new."""
        return not self._owed and self._carried < MOST_CARRIED

    def unsettle(self, frames: int = AFTER_A_CHANGE) -> None:
        """Have so many frames segmented, whatever they show."""
        self._owed = max(self._owed, frames)

    def carries(
        self, image: np.ndarray, depth: np.ndarray | None, since: ImageMotion | None
    ) -> bool:
        """Whether to carry a working-size frame, given the motion since the last one segmented."""
        if since is None:
            self.unsettle(AFTER_A_START)
        elif not self._owed and since.slip <= MOST_SLIP and _travel(since) <= MOST_TRAVEL:
            if _recoloured(self._image, image, since) or _reshaped(self._depth, depth, since):
                self.unsettle()
            elif self.settled:
                self._carried += 1
                return True
        self._image, self._depth = image, depth
        self._owed, self._carried = max(self._owed - 1, 0), 0
        return False


def _travel(step: ImageMotion) -> float:
    return displacement(step.after, step.homography)


def _recoloured(earlier: np.ndarray, image: np.ndarray, since: ImageMotion) -> bool:
    before, now = (cv2.blur(halve(halve(each)), (2, 2)) for each in (earlier, image))
    before = match_exposure(_moved(before, since, cv2.INTER_LINEAR), now)
    blue, green, red = cv2.split(_surprise(before, now, 0.3))
    surprise = np.maximum(np.maximum(blue, green), red)[_seen_twice(since)]
    limit = min(COLOUR_CHANGE[0] + 2.5 * percentiles(surprise[::4, ::4], 90)[0], COLOUR_CHANGE[1])
    return bool(np.count_nonzero(surprise > limit) >= CHANGED_COLOURS)


def _reshaped(earlier: np.ndarray | None, depth: np.ndarray | None, since: ImageMotion) -> bool:
    if earlier is None or depth is None:
        return False
    before, now = _moved(subsample(CELL, earlier), since, cv2.INTER_NEAREST), subsample(CELL, depth)
    root = np.sqrt(np.maximum(_surprise(before, now, 1.0), 0) / DEPTH_CHANGE)
    changed = cv2.erode(((root > now) & (now > 0)).view(np.uint8), _NEARBY)
    return bool(np.count_nonzero(changed[_seen_twice(since)]) >= CHANGED_DEPTHS)


def _moved(cells: np.ndarray, step: ImageMotion, interpolation: int) -> np.ndarray:
    motion, size = step.at_cells_of(CELL), cells.shape[1::-1]
    return cv2.warpPerspective(cells, motion, size, None, interpolation, cv2.BORDER_REPLICATE)


def _seen_twice(step: ImageMotion) -> tuple[slice, slice]:
    margin = int(_travel(step) / CELL) + 2
    return slice(margin, -margin), slice(margin, -margin)


def _surprise(before: np.ndarray, now: np.ndarray, slip: float) -> np.ndarray:
    """How much more each cell has changed than a slip by this share of a cell could cause."""
    spread = cv2.morphologyEx(before, cv2.MORPH_GRADIENT, _NEARBY)
    return cv2.addWeighted(cv2.absdiff(before, now), 1, spread, -slip, 0)
