"""Which frames are keyframes, to be segmented. The others only carry the last masks along."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.geometry.motion.corners import match_exposure
from fixseg_ros.geometry.motion.image_motion import ImageMotion, displacement
from fixseg_ros.imaging.working_image import PreprocessedFrame
from fixseg_ros.runtime.fast_arrays import halve, percentiles, subsample

MOST_CARRIED = 2  # frames in a row
AFTER_A_START = 4  # keyframes in a row, while the evidence is still thin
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
    """Compares each frame with the last keyframe. Unless it `may_carry`, all are keyframes."""

    def __init__(self, may_carry: bool) -> None:
        self._may_carry = may_carry
        self._keyframe: PreprocessedFrame
        self._required, self._carried = AFTER_A_START, 0

    def require(self, keyframes: int = AFTER_A_CHANGE) -> None:
        """Make so many frames keyframes, whatever they show."""
        self._required = max(self._required, keyframes)

    def can_carry(self, view: PreprocessedFrame, since: ImageMotion | None, unsteady: bool) -> bool:
        """Whether a frame shows nothing new. If not, it is the keyframe from now on.

        Args:
            since: The motion since the last keyframe. None starts a scene.
            unsteady: Whether that keyframe cast doubt on an object.
        """
        if since is None:
            self.require(AFTER_A_START)
        elif len(view.fixations):
            self.require()
        elif self._may_carry and not (self._required or unsteady or _moved_far(since)):
            key = self._keyframe
            if _recoloured(key.image, view.image, since) or _reshaped(key.depth, view.depth, since):
                self.require()
            elif self._carried < MOST_CARRIED and not _knows_more(view, key):
                self._carried += 1
                return True
        self._keyframe, self._required, self._carried = view, max(self._required - 1, 0), 0
        return False


def _knows_more(view: PreprocessedFrame, key: PreprocessedFrame) -> bool:
    """Only keyframes give boxes and keep the map, so a new calibration or a pose makes one."""
    calibrated = (view.camera, view.calibrated) != (key.camera, key.calibrated)
    return calibrated or (view.pose is not None and key.pose is None)


def _moved_far(since: ImageMotion) -> bool:
    return not (since.slip <= MOST_SLIP and _travel(since) <= MOST_TRAVEL)


def _travel(since: ImageMotion) -> float:
    return displacement(since.after, since.homography)


def _recoloured(earlier: np.ndarray, image: np.ndarray, since: ImageMotion) -> bool:
    before, now = (cv2.blur(halve(halve(each)), (2, 2)) for each in (earlier, image))
    before = match_exposure(_moved(before, since, cv2.INTER_LINEAR), now)
    blue, green, red = cv2.split(_residual(before, now, 0.3))
    residual = np.maximum(np.maximum(blue, green), red)[_overlap(since)]
    limit = min(COLOUR_CHANGE[0] + 2.5 * percentiles(residual[::4, ::4], 90)[0], COLOUR_CHANGE[1])
    return bool(np.count_nonzero(residual > limit) >= CHANGED_COLOURS)


def _reshaped(earlier: np.ndarray | None, depth: np.ndarray | None, since: ImageMotion) -> bool:
    if earlier is None or depth is None:
        return False
    before, now = _moved(subsample(CELL, earlier), since, cv2.INTER_NEAREST), subsample(CELL, depth)
    root = np.sqrt(np.maximum(_residual(before, now, 1.0), 0) / DEPTH_CHANGE)
    changed = cv2.erode(((root > now) & (now > 0)).view(np.uint8), _NEARBY)
    return bool(np.count_nonzero(changed[_overlap(since)]) >= CHANGED_DEPTHS)


def _moved(cells: np.ndarray, since: ImageMotion, interpolation: int) -> np.ndarray:
    motion, size = since.at_cells_of(CELL), cells.shape[1::-1]
    return cv2.warpPerspective(cells, motion, size, None, interpolation, cv2.BORDER_REPLICATE)


def _overlap(since: ImageMotion) -> tuple[slice, slice]:
    margin = int(_travel(since) / CELL) + 2
    return slice(margin, -margin), slice(margin, -margin)


def _residual(before: np.ndarray, now: np.ndarray, slip: float) -> np.ndarray:
    """How much more each cell has changed than a slip by this share of a cell could cause."""
    spread = cv2.morphologyEx(before, cv2.MORPH_GRADIENT, _NEARBY)
    return cv2.addWeighted(cv2.absdiff(before, now), 1, spread, -slip, 0)
