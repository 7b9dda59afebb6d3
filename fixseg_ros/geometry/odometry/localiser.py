"""Where the camera is and which way is up, from the caller's word and from the pictures.

Boxes, surfaces and the map are kept in the map frame, which has z up. It is the caller's fixed
frame, less the error that the pictures and the landmarks have shown in the poses, and with its
origin near the camera: far from one, as in UTM, float32 would lose decimetres. With no pose to
believe, the camera is followed by the pictures' corners and their depth.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.image_motion import NO_MOTION, NOMINAL_PERIOD, ImageMotion
from fixseg_ros.geometry.motion.wide_baseline import match_features
from fixseg_ros.geometry.odometry.correspondences import Correspondences
from fixseg_ros.geometry.odometry.pose_check import PoseChecker, Verdict, followed
from fixseg_ros.geometry.odometry.trust import REFUSING, PoseFault, Tally, Trust
from fixseg_ros.geometry.odometry.up_check import UpChecker
from fixseg_ros.geometry.pose import inverse, length_of, levelled, rigid, upright
from fixseg_ros.geometry.surfaces.gravity import LEVEL, find_gravity
from fixseg_ros.geometry.surfaces.grid import Grid
from fixseg_ros.imaging.working_image import PreprocessedFrame

LEAST_JUMP = 0.001  # metres: less is the rounding of the two poses
IDLING = 0.5  # m/s that count as travel while the camera moves at all, since gyros drift with time
PAUSE = 0.2  # seconds between frames, beyond which it may have stood


@dataclass(frozen=True, eq=False)
class _Posed:
    """The last frame that had a pose, and the picture's `motion` since, while that is known."""

    view: PreprocessedFrame
    given: np.ndarray
    pose: np.ndarray
    motion: ImageMotion | None = NO_MOTION


class Localiser:
    """Believes a frame's `pose` and `up` unless its pictures contradict them.

    Attributes:
        pose: From the optical frame to the map frame.
        to_fixed: From the map frame to the caller's: a shift and a turn about z.
        posed: Whether the frame had a pose, and that is believed.
        anchored: Whether `pose` is in the map frame, which a cut with no pose leaves.
        smooth_pose: If so, that pose with its mount as given, in a frame that no correction moves.
        continuous: Whether `pose` is in the same frame as the last frame's.
        jump: How a jump of the fixed frame has just moved the camera in the map frame, if one has.
        travelled: Metres of travel and turning so far, with which odometry's drift grows.
        up: In the optical frame. None if nothing has told it, so that there can be no boxes.
    """

    def __init__(self) -> None:
        self.pose, self.to_fixed, self.travelled = np.eye(4), np.eye(4), 0.0
        self.posed = self.anchored = self.continuous = False
        self.jump: np.ndarray | None = None
        self.smooth_pose: np.ndarray | None = None
        self.up: np.ndarray | None = None
        self._checker, self._gravity = PoseChecker(), Tally()
        self.calibration = self._checker.calibration
        self._verdict = Verdict(np.eye(4))
        self._up_checker = UpChecker()
        self._home: np.ndarray | None = None  # `to_fixed` while the poses have no error
        self._corrections = np.eye(4)  # all by which `pose` has been made to jump
        self._last: _Posed | None = None
        self._view: PreprocessedFrame | None = None

    @property
    def fault(self) -> PoseFault | None:
        """That of the last frame. A wrong up is the cause only if the axes are right."""
        if (view := self._view) is None:
            return None
        posed, checker = view.calibrated and view.pose is not None, self._checker
        if posed and checker.scale.failing:
            return PoseFault.WRONG_SCALE
        if posed and checker.axes.failing:
            return checker.axes_fault
        if view.up is not None and self._gravity.failing:
            return PoseFault.WRONG_UP
        return self._verdict.fault if posed else None

    @property
    def refused(self) -> bool:
        """Whether the poses so far were never right."""
        return any(each.trust is Trust.REFUSED for each in self._tallies)

    @property
    def confirmed(self) -> bool:
        """Whether the pictures have borne out their axes, and nothing speaks against them now."""
        return self._checker.axes.trust is Trust.CONFIRMED and self.fault is None

    @property
    def up_is_untested(self) -> bool:
        """Whether `up` is the caller's, and no scene has yet confirmed or denied it."""
        given = self._view is not None and self._view.up is not None
        return given and self._gravity.trust is Trust.PROVISIONAL

    @property
    def doubts_up(self) -> bool:
        """Whether the scene has denied the given up."""
        return self._gravity.failing

    @property
    def _tallies(self) -> tuple[Tally, ...]:
        return self._checker.axes, self._checker.scale, self._gravity

    def start_at(self, origin: np.ndarray | None) -> None:
        """Begin another map frame at this point of the fixed frame, or at the next pose."""
        self._home = None if origin is None else rigid(np.eye(3), origin)
        self.to_fixed = np.eye(4) if self._home is None else self._home
        self._last, self.anchored = None, False

    def update(
        self, view: PreprocessedFrame, motion: ImageMotion | None, nearness: np.ndarray | None
    ) -> None:
        """Take a frame, with the picture's `motion` to it, and a range sensor's `nearness`."""
        given, was_anchored = view.pose if view.calibrated else None, self.anchored
        self._view, self.jump, self.smooth_pose = view, None, None
        if last := self._last:
            seen = motion and last.motion and followed(motion, view.camera) and motion
            last = replace(last, motion=seen.following(last.motion) if seen else None)  # type: ignore[arg-type]
            self._last = last
        step = None if given is None else self._check(view, given, last, nearness)
        self.posed = given is not None and not any(each.failing for each in self._tallies)
        if given is not None and self.posed:
            self._take(
                given,
                last if was_anchored else None,
                step,
                view.stamp - last.view.stamp if last else 0.0,
            )
            self.continuous, self.anchored = was_anchored, True
        else:
            self._follow(view, motion, nearness)
            self.anchored &= self.continuous and given is None
            self.continuous &= self.anchored == was_anchored
        if given is not None:
            # After a blank picture, the next motion is measured from the one before it.
            blank = motion is not None and not len(motion.after)
            self._last = _Posed(view, given, self.pose, None if blank else NO_MOTION)
        if self.posed:
            self.pose = self.pose @ self.calibration.catch_up
            self.smooth_pose = inverse(self._corrections) @ self.pose
            self.pose = self.pose @ self.calibration.mount
        level = self.continuous and self.up is not None
        wrong = self.fault in (PoseFault.WRONG_AXES, PoseFault.WRONG_UP)
        self.up = self.pose[2, :3] if level else None if wrong else view.up

    def calibrate(self, geometry: Geometry) -> None:
        """Learn the mount's tilt from a keyframe."""
        calibration, mount = self.calibration, self.calibration.mount
        if geometry.ranged:
            calibration.forget_tilt()
        elif geometry.baseline is not None:
            calibration.add_baseline(*geometry.baseline, self.pose[2, :3])
        if self.posed:
            self.pose = self.pose @ mount.T @ calibration.mount

    def find_up(self, grid: Grid, labels: np.ndarray, geometry: Geometry) -> None:
        """Check up against a keyframe's planes, and take theirs if the caller's will not do."""
        view, tally = self._view, self._gravity
        assert view is not None
        given = None if self.fault is PoseFault.WRONG_AXES else view.up
        trusted, before = tally.trust is Trust.CONFIRMED, self.up if self.continuous else None
        if geometry.ranged:
            gravity = find_gravity(grid, labels, geometry.plane, given, before, trusted)
            if gravity and (gravity.confirms or gravity.denies):
                tally.vote(gravity.confirms, REFUSING)
            elif tally.failing:
                gravity = find_gravity(grid, labels, geometry.plane, None, before)
            self.up = gravity.up if gravity else before
        elif not trusted and given is not None and view.pose is not None:
            right = self._up_checker.check(grid, labels, view.pose)
            if right is not None:
                tally.vote(right, REFUSING)
        if tally.failing and self.posed:
            self.posed = self.continuous = self.anchored = False
        if geometry.ranged and self.up is not None and not self.anchored:
            self.continuous &= before is not None and bool(self.up @ before > LEVEL)
            self.pose = levelled(self.pose, self.up)

    def correct(self, correction: np.ndarray) -> None:
        """Move the camera in the map frame, since the landmarks show its poses to be so far off."""
        self.pose, self._corrections = correction @ self.pose, correction @ self._corrections
        self.to_fixed = self.to_fixed @ inverse(correction)
        self._last = self._last and replace(self._last, pose=correction @ self._last.pose)

    def _check(
        self,
        view: PreprocessedFrame,
        given: np.ndarray,
        last: _Posed | None,
        nearness: np.ndarray | None,
    ) -> np.ndarray | None:
        """Judge the step from the last pose, and give it without any jump of the fixed frame."""
        if last is None:
            self._checker.interrupt()
            self._verdict = Verdict(np.eye(4))
            return None
        step, motion = inverse(last.given) @ given, last.motion
        seconds = view.stamp - last.view.stamp or NOMINAL_PERIOD
        # Across a cut with a backward stamp, odometry may have started again.
        if view.odometry is not None and last.view.odometry is not None and seconds > 0:
            step = inverse(last.view.odometry) @ view.odometry
        if motion is None:
            self._checker.interrupt()
            unproven = self._checker.axes.trust is not Trust.CONFIRMED
            if unproven and seconds > 0 and last.view.image.shape == view.image.shape:
                motion = match_features(last.view.half, view.half, seconds)
        if motion is None or not followed(motion, view.camera):
            self._verdict = Verdict(step)
        else:
            self._verdict = self._checker.check(step, motion, view.camera, nearness)
        return self._verdict.step if self._verdict.fault is PoseFault.JUMP else step

    def _take(
        self, given: np.ndarray, last: _Posed | None, step: np.ndarray | None, seconds: float
    ) -> None:
        """Move to a pose that is believed. It came from the `last` by a `step` and any jump."""
        if self._home is None:
            self._home = self.to_fixed = rigid(np.eye(3), given[:3, 3])
        if last is None or step is None:
            self.pose = inverse(self.to_fixed) @ given
            return
        verdict, unjumped = self._verdict, last.given @ step
        self.travelled += length_of(step) + (
            0 if verdict.parked else IDLING * min(abs(seconds), PAUSE)
        )
        if verdict.parked or verdict.fault in (PoseFault.JUMP, PoseFault.SLIP):
            self.pose = last.pose @ verdict.step
        else:
            self.pose = inverse(self.to_fixed) @ unjumped
        if verdict.fault is PoseFault.SLIP:
            self.to_fixed = upright(unjumped @ inverse(self.pose), self.pose[:3, 3])
        if length_of(inverse(unjumped) @ given) > LEAST_JUMP:
            # The jump may be the very error that is already allowed for, which then ends.
            here = inverse(self.to_fixed) @ unjumped
            self.to_fixed = min(
                (self.to_fixed, self._home),
                key=lambda each: length_of(inverse(each @ here) @ given),
            )
            self.jump = upright(inverse(self.to_fixed) @ given @ inverse(here), here[:3, 3])
            self.pose, self._corrections = self.jump @ self.pose, self.jump @ self._corrections

    def _follow(
        self, view: PreprocessedFrame, motion: ImageMotion | None, nearness: np.ndarray | None
    ) -> None:
        """Move by the pictures alone."""
        self.continuous = motion is not None
        if motion and not motion.still and nearness is not None:
            corners = Correspondences.of(motion, view.camera, nearness)
            if corners.ranged:
                self.pose = self.pose @ corners.fit_step(np.eye(4))
