"""Whether the given poses agree with the pictures."""

from __future__ import annotations

from enum import Enum

import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.image_motion import NO_MOTION, ImageMotion
from fixseg_ros.geometry.odometry.correspondences import Correspondences
from fixseg_ros.geometry.odometry.mount import Mount
from fixseg_ros.geometry.pose import inverse
from fixseg_ros.runtime.fast_arrays import percentiles

FEWEST_CORNERS = 15
SURVIVORS = 0.45  # with fewer, corners may have been matched by chance, as on a patterned floor
CELLS, FEWEST_CELLS = (
    (4, 3),
    5,
)  # corners must be spread: one moving thing says nothing of the camera
AGREEING = 0.3  # the share of the cells that must bear a pose out
TELLING = 10.0  # px that the picture or the pose must move before they are compared
LONGEST_WAIT = 3.0  # seconds for that
SLACK, SLACK_SHARE = 4.0, 0.4  # px, and of the flow: odometry is noisy, and may be a little late
JUMP = 12.0  # px
JUMP_FARTHEST = 4.0  # metres: if corners could be at any distance, no shift would be a jump
CLEARLY_BETTER = 0.3  # the share of its miss that is left with the step before
FASTEST = 20.0  # m/s: poses that say more are in another unit
JUMPS_IN_A_ROW = 2  # there and back. More are no jumps
FAULTY, MOST_DOUBT = 2, 4  # failed comparisons, less passed ones


class PoseFault(str, Enum):
    """How a frame's `pose` or `up` contradicts the pictures."""

    JUMP = 'the pose jumped, but the picture did not; the map was moved with it'
    NOT_FIXED = 'the picture moves, but the pose does not; use a fixed frame, such as odom'
    WRONG_AXES = (
        'the pose moves another way than the picture; it must be that of the optical frame '
        '(x right, y down, z forward), in metres'
    )
    WRONG_UP = (
        'no surface is level by the given gravity; the camera must be given as its optical frame '
        '(x right, y down, z forward), in a frame with z up'
    )

    def __str__(self) -> str:
        return self.value


class PoseChecker:
    """Compares the steps between poses with the corners that were followed through the pictures.

    Where corners cannot be followed, as across a cut, the poses are believed.

    Attributes:
        confirmed: Whether the pictures have ever borne the poses out.
        step: The last step from one frame to the next that was no jump.
        mount: What such steps say of the camera's mount.
    """

    def __init__(self) -> None:
        self.confirmed, self.step, self.mount = False, np.eye(4), Mount()
        self._last: tuple[np.ndarray, ImageMotion] | None = None  # a pose, and the motion since
        self._anchor: tuple[np.ndarray, ImageMotion] | None = None  # likewise, from longer ago
        self._fault: PoseFault | None = None
        self._doubt = self._jumps = 0

    def check(
        self,
        pose: np.ndarray | None,
        motion: ImageMotion | None,
        geometry: Geometry,
    ) -> PoseFault | None:
        """What is wrong with a frame's pose, given the picture's `motion` since the last frame."""
        followed = motion if motion and _spread(motion, geometry) else None
        last, anchor = self._last, self._anchor = tuple(
            (each[0], followed.following(each[1])) if followed and each else None
            for each in (self._last, self._anchor)
        )
        if geometry.ranged:  # it measures its own ranges, and may be another camera
            self.mount = Mount()
        if pose is None:
            return None
        # After a blank picture, the next motion is measured from the one before it.
        self._last = None if motion and not len(motion.after) else (pose, NO_MOTION)
        if last is None or anchor is None:
            self._anchor = self._last
        elif not self._fault and self._jumped(last[0], pose, last[1], geometry):
            self._anchor = self._last
            return PoseFault.JUMP
        elif self._compared(inverse(anchor[0]) @ pose, anchor[1], geometry):
            self._anchor = self._last
        return self._fault

    def _jumped(
        self, last: np.ndarray, pose: np.ndarray, motion: ImageMotion, geometry: Geometry
    ) -> bool:
        """Whether the step misses the picture by far, and the step before it does not."""
        step, corners = inverse(last) @ pose, Correspondences.of(motion, geometry)
        (miss,) = percentiles(corners.miss(step, JUMP_FARTHEST), 100 * AGREEING)
        stalled = np.median(corners.expected_flow(step)) < SLACK
        if miss > JUMP and not stalled and self._jumps < JUMPS_IN_A_ROW:
            (before,) = percentiles(corners.miss(self.step, JUMP_FARTHEST), 100 * AGREEING)
            if before < min(CLEARLY_BETTER * miss, JUMP + SLACK_SHARE * np.median(corners.flow)):
                self._jumps += 1
                return True
        self.step, self._jumps = step, 0
        if miss < SLACK and not (motion.still or geometry.ranged):
            self.mount.add(corners, step, pose[2, :3])
        return False

    def _compared(self, step: np.ndarray, motion: ImageMotion, geometry: Geometry) -> bool:
        """Weigh the poses' step against the picture's motion, unless both are still too small."""
        corners = Correspondences.of(motion, geometry)
        flow, expected = (
            percentiles(e, 50)[0] for e in (corners.flow, corners.expected_flow(step))
        )
        if max(flow, expected) < TELLING:
            # While all is still, any frame is a fixed one; and perhaps something large only passed.
            if motion.seconds > LONGEST_WAIT and self._fault is not PoseFault.WRONG_AXES:
                self._fault, self._doubt = None, 0
            return motion.seconds > LONGEST_WAIT
        cells = _cells(motion, geometry)
        agrees = corners.miss(step, np.inf) < SLACK + SLACK_SHARE * corners.flow
        agrees &= np.linalg.norm(step[:3, 3]) < FASTEST * motion.seconds
        counts = np.bincount(cells)
        if (np.bincount(cells, agrees)[counts > 0] / counts[counts > 0]).mean() >= AGREEING:
            self._doubt = max(self._doubt - 1, 0)
            self._fault = self._fault if self._doubt else None
            self.confirmed |= not self._doubt
        else:
            self._doubt = min(self._doubt + 1, MOST_DOUBT)
            if self._doubt >= FAULTY:
                still = expected < CLEARLY_BETTER * flow
                self._fault = PoseFault.NOT_FIXED if still else PoseFault.WRONG_AXES
        return True


def _cells(motion: ImageMotion, geometry: Geometry) -> np.ndarray:
    column, row = (motion.after * CELLS / geometry.nearness.shape[::-1]).astype(int).T
    return row * CELLS[0] + column


def _spread(motion: ImageMotion, geometry: Geometry) -> bool:
    if len(motion.after) < FEWEST_CORNERS or motion.survivors < SURVIVORS:
        return False
    return len(np.unique(_cells(motion, geometry))) >= FEWEST_CELLS
