"""Which frames are keyframes, to be segmented. The others only carry the last masks along."""

from __future__ import annotations

import math
from dataclasses import dataclass

from fixseg_ros.geometry.motion.change import has_changed
from fixseg_ros.geometry.motion.image_motion import NO_MOTION, ImageMotion
from fixseg_ros.imaging.working_image import PreprocessedFrame


@dataclass(frozen=True)
class Reach:
    """The most pixels that the view may move, and that things may move against it, in this time."""

    travel: float
    slip: float
    seconds: float

    def holds(self, since: ImageMotion, times: float = 1.0) -> bool:
        """Whether a motion, made so many `times` as long, is within all three."""
        within = times * since.slip <= self.slip and times * since.seconds <= self.seconds
        return within and times * since.travel <= self.travel


MOST_CARRIED = 2  # frames in a row, so that whatever is new is looked at by its third
AFTER_A_START = {'motion': 4, 'stereo': 3, 'depth': 2}  # keyframes in a row, while evidence is thin
AFTER_A_CHANGE = 3  # ... and in which a new object is seen twice, or a missed one is given up
# How far the view may have gone from its keyframe. The nearer, the more of a change can be noticed.
QUIET = Reach(travel=16.0, slip=2.5, seconds=0.21)  # nothing has come in: more frames are carried
STEADY = Reach(travel=20.0, slip=2.5, seconds=math.inf)  # any change within the view shows
MOVING = Reach(travel=20.0, slip=12.0, seconds=0.3)  # only a change to an object does
DRIVING = Reach(travel=110.0, slip=25.0, seconds=0.3)  # with poses, which rule out a jump cut


class KeyframeSelector:
    """Compares each frame with the last keyframe.

    Attributes:
        due: How many of the next frames will be keyframes, whatever they show.
    """

    def __init__(self) -> None:
        self._may_carry = False
        self._since: ImageMotion | None = None  # the motion since the last keyframe
        self._keyframe: PreprocessedFrame
        self.due, self._carried = 1, 0

    def require(self, keyframes: int = AFTER_A_CHANGE) -> None:
        """Make so many frames keyframes, whatever they show."""
        self.due = max(self.due, keyframes)

    def allow_carrying(self, allowed: bool) -> None:
        """Unless it is allowed, all frames are keyframes. The next is one either way."""
        self._may_carry = allowed
        self.require(1)

    def advance(self, motion: ImageMotion | None) -> ImageMotion | None:
        """Take the motion to a new frame, and give that since the keyframe. None starts a scene."""
        self._since = motion.following(self._since) if motion and self._since else None
        return self._since

    def start_from_here(self) -> None:
        """Note that the new frame has been segmented."""
        self._since = NO_MOTION

    def can_carry(self, view: PreprocessedFrame, lost: bool) -> bool:
        """Whether the predicted masks will do for a frame. If not, it is the new keyframe.

        Args:
            lost: Whether one of its objects was not found again.
        """
        since = self._since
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
        if has_changed(key, view, since):
            self.require(AFTER_A_CHANGE if since.still else 1)
        return not self.due


def _knows_more(view: PreprocessedFrame, key: PreprocessedFrame) -> bool:
    """Only keyframes start boxes and keep the map, so a new calibration or a pose makes one."""
    calibrated = (view.camera, view.calibrated) != (key.camera, key.calibrated)
    return calibrated or (view.pose is not None and key.pose is None)
