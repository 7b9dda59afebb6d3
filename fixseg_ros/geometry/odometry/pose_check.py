"""Whether the given poses move as the pictures do."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.motion.image_motion import NO_MOTION, ImageMotion
from fixseg_ros.geometry.odometry.calibration import Calibration
from fixseg_ros.geometry.odometry.correspondences import Correspondences
from fixseg_ros.geometry.odometry.trust import CONFIRMING, PoseFault, Tally, Trust
from fixseg_ros.geometry.pose import LEVER, length_of, rigid
from fixseg_ros.runtime.fast_arrays import median, percentiles

FEWEST_CORNERS = 15
SURVIVORS = 0.45  # with fewer, corners may have been matched by chance, as on a patterned floor
CELLS = 4, 3
FEWEST_CELLS = 5  # corners must be spread: one moving thing says nothing of the camera
AGREEING = 0.3  # the share of the cells that must bear a pose out
LEAST_FLOW = 10.0  # px that the picture or the pose must move before they are compared
LONGEST_WAIT = 3.0  # seconds for that
SLACK, SLACK_SHARE = 4.0, 0.4  # px, and of the flow: odometry is noisy, and may be a little late
JUMP = 12.0  # px
JUMP_FARTHEST = 4.0  # metres: if corners could be at any distance, no shift would be a jump
MUCH_LESS = 0.3  # the share of a flow or a miss that is clearly less than it
JUMPS_IN_A_ROW = 2  # a glitch jumps away and back. More in a row are a steady fault
FASTEST = 8.0  # m/s: poses that say more are in another unit
LEAST_TRAVEL = 0.08  # metres over which the poses' scale is compared with depth's
FEWEST_SCALES = 2  # such comparisons before the first vote: one alone may be off by a quarter
SAME_SCALE, SAME_HEADING = 1.15, 0.8  # the ratio of the two lengths, and the cosine between them
LATE = 0.02  # seconds: a shorter delay is allowed for without a word

_AXES = np.vstack([np.eye(3), -np.eye(3)])
_CONVENTIONS = [
    rigid(np.array([x, y, np.cross(x, y)]), np.zeros(3)) for x in _AXES for y in _AXES if not x @ y
]


@dataclass(frozen=True, eq=False)
class Span:
    """What the poses and the pictures say of the same frames."""

    step: np.ndarray
    motion: ImageMotion = NO_MOTION

    def then(self, step: np.ndarray, motion: ImageMotion) -> Span:
        """With one frame more."""
        return Span(self.step @ step, motion.following(self.motion))


@dataclass(frozen=True, eq=False)
class Verdict:
    """The camera's true step from the last posed frame, and why that is not the given one.

    Attributes:
        parked: Whether the pictures have stood still since the last step that was not parked.
    """

    step: np.ndarray
    fault: PoseFault | None = None
    parked: bool = False


class PoseChecker:
    """Compares the steps between poses with the corners that were followed through the pictures.

    Where corners cannot be followed, as across a cut, the poses are believed.
    """

    def __init__(self) -> None:
        self.axes, self.scale, self.calibration = Tally(), Tally(), Calibration()
        self.axes_fault = PoseFault.WRONG_AXES
        self._jumps, self._scales = 0, deque[float](maxlen=CONFIRMING)
        self.interrupt()

    def interrupt(self) -> None:
        """Note that the next step does not follow the last."""
        self._before: np.ndarray | None = None  # the last step that was no jump
        self._span = self._rest = Span(np.eye(4))  # since the last comparison, and the last move
        self._travel = np.zeros((2, 3))  # by the poses and by depth, since the last comparison
        self.calibration.interrupt()

    def check(
        self,
        step: np.ndarray,
        motion: ImageMotion,
        camera: Camera,
        nearness: np.ndarray | None,
    ) -> Verdict:
        """Judge a step by the picture's `motion` over it, whose corners must be `followed`."""
        corners = Correspondences.of(motion, camera, nearness)
        (miss,) = percentiles(corners.miss(step, JUMP_FARTHEST), 100 * AGREEING)
        if (before := self._jumped(corners, step, miss)) is not None:
            self._span = Span(np.eye(4))
            return Verdict(corners.fit_step(before), PoseFault.JUMP)
        self._before, self._jumps = step, 0
        self._rest = self._rest.then(step, motion) if motion.still else Span(np.eye(4))
        if motion.still:
            expected = median(corners.expected_flow(self._rest.step))
            if self._rest.motion.travel <= MUCH_LESS * expected:
                self.calibration.interrupt()
                self._compare(np.eye(4), motion, camera, nearness)
                return Verdict(np.eye(4), PoseFault.SLIP if expected > LEAST_FLOW else None, True)

        stretch, speed = 1.0, np.linalg.norm(step[:3, 3]) / motion.seconds
        if (seen := _measured_step(corners, step, miss)) is not None:
            if self._slipped(step, seen, miss):
                return Verdict(seen, PoseFault.SLIP)
            self._compare_scale(step, seen)
            stretch = float(np.linalg.norm(seen[:3, 3]) / (np.linalg.norm(step[:3, 3]) + 1e-4))
        if speed > FASTEST or (nearness is None and self.scale.failing and not motion.still):
            self.scale.vote(bool(speed < MUCH_LESS * FASTEST))
        self._compare(rigid(step[:3, :3], stretch * step[:3, 3]), motion, camera, nearness)
        usable = miss < SLACK and not (motion.still or self.axes.failing or self.scale.failing)
        self.calibration.add_step(corners if usable else None, step, motion.seconds)
        return Verdict(step, PoseFault.LATE if abs(self.calibration.delay) > LATE else None)

    def _jumped(self, corners: Correspondences, step: np.ndarray, miss: float) -> np.ndarray | None:
        """The step before, if it explains the picture and this one misses it by far."""
        if miss <= JUMP or self._before is None or self._jumps >= JUMPS_IN_A_ROW:
            return None
        stalled = median(corners.expected_flow(step)) < SLACK
        (before,) = percentiles(corners.miss(self._before, JUMP_FARTHEST), 100 * AGREEING)
        allowed = min(MUCH_LESS * miss, JUMP + SLACK_SHARE * median(corners.flow))
        if stalled or before >= allowed or self.axes.failing or self.scale.failing:
            return None
        self._jumps += 1
        return self._before

    def _slipped(self, step: np.ndarray, seen: np.ndarray, miss: float) -> bool:
        """Whether poses that had the right scale now say far more than depth does."""
        short = np.linalg.norm(seen[:3, 3]) < (1 - SLACK_SHARE) * np.linalg.norm(step[:3, 3])
        return bool(short and miss > SLACK and self.scale.trust is Trust.CONFIRMED)

    def _compare_scale(self, step: np.ndarray, seen: np.ndarray) -> None:
        self._travel = (self._travel + np.array([step[:3, 3], seen[:3, 3]])) @ seen[:3, :3]
        given, measured = np.linalg.norm(self._travel, axis=1).tolist()
        if measured > LEAST_TRAVEL:
            along = self._travel[0] @ self._travel[1] > SAME_HEADING * given * measured
            if along and not self.axes.failing and self.scale.trust is not Trust.CONFIRMED:
                self._scales.append(given / measured)
                if len(self._scales) > FEWEST_SCALES:
                    usual = median(np.array(self._scales))
                    self.scale.vote(bool(1 / SAME_SCALE < usual < SAME_SCALE))
            self._travel = np.zeros((2, 3))

    def _compare(
        self, step: np.ndarray, motion: ImageMotion, camera: Camera, nearness: np.ndarray | None
    ) -> None:
        """Weigh the poses' axes against the picture's motion, once either is large enough."""
        span = self._span = self._span.then(step, motion)
        corners = Correspondences.of(span.motion, camera, nearness)
        flow, expected = (
            percentiles(each, 50)[0] for each in (corners.flow, corners.expected_flow(span.step))
        )
        stalled = camera.fx * length_of(span.step) / LEVER < MUCH_LESS * flow
        waited = span.motion.seconds > LONGEST_WAIT
        if max(flow, expected) < LEAST_FLOW:
            if not waited:
                return
            # While all is still, any frame is a fixed one; and perhaps something large only passed.
            passed = True
        elif passed := self._axes_agree(corners, span, camera):
            self.axes.vote(True)
        else:
            if not (stalled and self.axes.failing):  # wrong axes may also make a step seem none
                self.axes_fault = PoseFault.NOT_FIXED if stalled else PoseFault.WRONG_AXES
            self.axes.vote(False)
            if stalled and not (waited or motion.still):  # the poses may yet catch up
                return
        if passed and self.axes_fault is PoseFault.NOT_FIXED:
            self.axes.pardon()
        self._span = Span(np.eye(4))

    def _axes_agree(self, corners: Correspondences, span: Span, camera: Camera) -> bool:
        cells = _cells(span.motion, camera)
        agrees = corners.miss(span.step, np.inf) < SLACK + SLACK_SHARE * corners.flow
        counts = np.bincount(cells)
        if (np.bincount(cells, agrees)[counts > 0] / counts[counts > 0]).mean() < AGREEING:
            return False
        return self.axes.trust is Trust.CONFIRMED or not _other_axes_fit(corners, span.step)


def _measured_step(corners: Correspondences, step: np.ndarray, miss: float) -> np.ndarray | None:
    """The step by the corners and their depth, if one explains them."""
    if corners.ranged:
        for guess in [step] * (miss < JUMP) + [rigid(step[:3, :3], np.zeros(3))]:
            seen = corners.fit_step(guess)
            if median(corners.miss(seen, np.inf)[corners.nearness > 0]) < SLACK:
                return seen
    return None


def _other_axes_fit(corners: Correspondences, step: np.ndarray) -> bool:
    """Whether another convention for a camera's axes explains the corners far better.

    One camera needs this: it can take a turn the wrong way for a shift past something near.
    """
    own = median(corners.miss(step, np.inf))
    others = (median(corners.miss(each @ step @ each.T, np.inf)) for each in _CONVENTIONS)
    return bool(own > SLACK / 2 and any(miss < MUCH_LESS**2 * own for miss in others))


def followed(motion: ImageMotion, camera: Camera) -> bool:
    """Whether a motion's corners are enough, and spread enough, to judge poses by."""
    if len(motion.after) < FEWEST_CORNERS or motion.survivors < SURVIVORS:
        return False
    return len(np.unique(_cells(motion, camera))) >= FEWEST_CELLS


def _cells(motion: ImageMotion, camera: Camera) -> np.ndarray:
    """The part of the view that each corner is in. The principal point stands for its middle."""
    shares = motion.after / (2 * max(camera.cx, 1), 2 * max(camera.cy, 1))
    column, row = (shares.clip(0, 0.999) * CELLS).astype(int).T
    return row * CELLS[0] + column
