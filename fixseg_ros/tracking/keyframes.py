"""Which frames are keyframes, to be segmented. The others only carry the last masks along."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.geometry.motion.corners import match_exposure
from fixseg_ros.geometry.motion.image_motion import ImageMotion, displacement
from fixseg_ros.imaging.working_image import PreprocessedFrame
from fixseg_ros.runtime.fast_arrays import halve, percentiles, subsample


@dataclass(frozen=True)
class Reach:
    """The most pixels that the view may move, and that things may move against it, in this time."""

    travel: float
    slip: float
    seconds: float

    def holds(self, since: ImageMotion, times: float = 1.0) -> bool:
        """Whether a motion, made so many `times` as long, is within all three."""
        within = times * since.slip <= self.slip and times * since.seconds <= self.seconds
        return within and times * _travel(since) <= self.travel


MOST_CARRIED = 2  # frames in a row, so that whatever is new is looked at by its third
AFTER_A_START = {'motion': 4, 'stereo': 3, 'depth': 2}  # keyframes in a row, while evidence is thin
AFTER_A_CHANGE = 3  # ... and in which a new object is seen twice, or a missed one is given up
# How far the view may have gone from its keyframe. The nearer, the more of a change can be noticed.
QUIET = Reach(travel=16.0, slip=2.5, seconds=0.21)  # nothing has come in: more frames are carried
STEADY = Reach(travel=20.0, slip=2.5, seconds=math.inf)  # any change within the view shows
MOVING = Reach(travel=20.0, slip=12.0, seconds=0.3)  # only a change to an object does
DRIVING = Reach(travel=110.0, slip=25.0, seconds=0.3)  # with poses, which rule out a jump cut
CELL = 4  # px
COLOUR_CHANGE = (14, 45)  # grey levels that count: for a perfect camera, and for the noisiest
CHANGED_COLOURS = 4  # cells: the smallest object
DEPTH_CHANGE = 0.025  # metres at 1 m; a sensor's noise grows with the square of the range
CHANGED_DEPTHS = 10  # cells amid changed ones, since depth flickers
_NEARBY = np.ones((3, 3), np.uint8)


class KeyframeSelector:
    """Compares each frame with the last keyframe. Unless it `may_carry`, all are keyframes.

    Attributes:
        due: How many of the next frames will be keyframes, whatever they show.
    """

    def __init__(self, may_carry: bool) -> None:
        self._may_carry = may_carry
        self._keyframe: PreprocessedFrame
        self.due, self._carried = 1, 0

    def require(self, keyframes: int = AFTER_A_CHANGE) -> None:
        """Make so many frames keyframes, whatever they show."""
        self.due = max(self.due, keyframes)

    def can_carry(self, view: PreprocessedFrame, since: ImageMotion | None, lost: bool) -> bool:
        """Whether the predicted masks will do for a frame. If not, it is the new keyframe.

        Args:
            since: The motion since the last keyframe. None starts a scene.
            lost: Whether one of its objects was not found again.
        """
        if since is None:
            self.due = AFTER_A_START[view.source]
        if len(view.fixations):
            self.require()
        if since and not self.due and self._will_do(view, since) and not lost:
            self._carried += 1
            if self._carried >= MOST_CARRIED and not QUIET.holds(since, 1 + 1 / self._carried):
                self.require(1)
            return True
        self._keyframe, self.due, self._carried = (
            view,
            max(self.due - 1, int(not self._may_carry)),
            0,
        )
        return False

    def _will_do(self, view: PreprocessedFrame, since: ImageMotion) -> bool:
        key = self._keyframe
        if _knows_more(view, key):
            return False
        if not STEADY.holds(since):
            reach = MOVING if view.pose is None else DRIVING
            return self._carried < MOST_CARRIED and reach.holds(since)
        if _recoloured(key.half, view.half, since) or _reshaped(key.depth, view.depth, since):
            self.require(AFTER_A_CHANGE if since.still else 1)
        return not self.due


def _knows_more(view: PreprocessedFrame, key: PreprocessedFrame) -> bool:
    """Only keyframes start boxes and keep the map, so a new calibration or a pose makes one."""
    calibrated = (view.camera, view.calibrated) != (key.camera, key.calibrated)
    return calibrated or (view.pose is not None and key.pose is None)


def _travel(since: ImageMotion) -> float:
    return displacement(since.after, since.homography)


def _recoloured(earlier: np.ndarray, half: np.ndarray, since: ImageMotion) -> bool:
    before, now = (cv2.blur(halve(each), (2, 2)) for each in (earlier, half))
    before = match_exposure(_moved(before, since, cv2.INTER_LINEAR), now)
    blue, green, red = cv2.split(_residual(before, now, 0.3 + since.slip / CELL / 2))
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
