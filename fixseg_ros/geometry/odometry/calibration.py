"""Two steady errors of a robot's poses: the tilt of its camera's mount, and their delay.

Half a degree of pitch costs one camera 2% of every range, and 50 ms can cost it 20%. Both show in
the pictures. With a tilt, turns and steps have slightly other axes there than the poses give them.
With a delay, the poses speed up and slow down later than the pictures do.
"""

from __future__ import annotations

import math

import numpy as np

from fixseg_ros.geometry.odometry.correspondences import Correspondences
from fixseg_ros.geometry.pose import angle_of, from_twist, to_twist

USUAL_TILT, USUAL_DELAY = 0.015, 0.06  # radians and seconds: the spreads of the two
CORNER_NOISE = 0.5  # px
# Of odometry's step from frame to frame: radians or metres, and as a share of the step.
TURN_NOISE, SHIFT_NOISE = (0.0003, 0.01), (0.0005, 0.02)
SURPRISE = 12.0  # squared spreads of error, at which a step counts half
KEPT = 0.999  # of the evidence at each step, since a mount may be knocked
SIGNIFICANT = 3.0  # spreads by which a delay must differ from none. Most robots have none


class Calibration:
    """Least-squares estimates from the corners' distances to where the poses put them.

    Attributes:
        tilt: (3,) the rotation vector from the real optical frame to the assumed one.
        delay: The seconds by which the poses are older than their pictures.
    """

    def __init__(self) -> None:
        self.tilt, self.delay = np.zeros(3), 0.0
        self._of_tilt, self._of_delay = np.zeros((3, 4)), np.zeros(2)  # normal equations
        self._steps: list[tuple[np.ndarray, float]] = []  # the last twists, with their seconds
        self._waiting: np.ndarray | None = None

    @property
    def catch_up(self) -> np.ndarray:
        """4x4: the step that the camera has made during the delay."""
        velocities = [twist / seconds for twist, seconds in self._steps] or [np.zeros(6)]
        velocity = velocities[-1]
        if len(velocities) == 3:  # the last step's is that of half a step ago
            first, second, third = (seconds for _, seconds in self._steps)
            acceleration = (velocity - velocities[0]) / (second + (first + third) / 2)
            velocity = velocity + acceleration * (third + self.delay) / 2
        return from_twist(velocity * self.delay)

    @property
    def mount(self) -> np.ndarray:
        """4x4: the tilt."""
        return from_twist(np.append(self.tilt, np.zeros(3)))

    def interrupt(self) -> None:
        """Note that the next step does not follow the last."""
        self._steps, self._waiting = [], None

    def add_step(self, corners: Correspondences | None, step: np.ndarray, seconds: float) -> None:
        """Take in the step between two consecutive poses, and their frames' corners if any.

        A step is judged one frame later. Only then is the change of velocity over it known by
        central differences, whose noise is independent of the step's own, and so adds no bias.
        """
        self._steps = [*self._steps[-2:], (to_twist(step), seconds)]
        if self._waiting is not None and len(self._steps) == 3:
            (a, first), (b, second), (c, third) = self._steps
            change = (b + c) / (second + third) - (a + b) / (first + second)
            told = change @ self._waiting
            self._of_delay = KEPT * self._of_delay + (told[:6] @ change, told[6])
            weight, pull = self._of_delay + np.array([USUAL_DELAY**-2, 0])
            significant = abs(pull) > SIGNIFICANT * math.sqrt(weight) / (2 if self.delay else 1)
            self.delay = float(pull / weight) if significant else 0.0
        mount = self.mount
        self._waiting = _information(corners, mount.T @ step @ mount) if corners else None

    def add_baseline(self, corners: Correspondences, step: np.ndarray, up: np.ndarray) -> None:
        """Take in one camera's matches over a longer step, and up in its newest frame.

        Corners that are only followed from frame to frame would be off by a third of a degree.
        """
        information = _information(corners, self.mount.T @ step @ self.mount)
        effect = np.vstack([step[:3, :3] - np.eye(3), np.cross(np.eye(3), step[:3, 3])])
        evidence = effect.T @ np.column_stack([information[:, :6] @ effect, information[:, 6]])
        evidence[:, 3] += evidence[:, :3] @ self.tilt
        self._of_tilt = KEPT * self._of_tilt + evidence
        # A turn about up shows only in the steps' direction, which corners tell too poorly.
        system = USUAL_TILT**2 * (np.eye(3) - np.outer(up, up)) @ self._of_tilt
        self.tilt = np.linalg.solve(system[:, :3] + np.eye(3), system[:, 3])

    def forget_tilt(self) -> None:
        """A range sensor measures its own ranges, and may be another camera."""
        self.tilt, self._of_tilt = np.zeros(3), np.zeros((3, 4))


def _information(corners: Correspondences, step: np.ndarray) -> np.ndarray:
    """(6, 7) normal equations for a step's error, less what odometry's own noise explains."""
    rows = corners.linearised(step) / CORNER_NOISE
    sizes = angle_of(step), float(np.linalg.norm(step[:3, 3]))
    spreads = [a + b * size for (a, b), size in zip((TURN_NOISE, SHIFT_NOISE), sizes, strict=True)]
    variances, weights = np.repeat(np.square(spreads), 3), np.ones(rows.shape[1])
    for _ in range(3):
        normal = rows[:6] * weights @ rows.T
        seen = np.linalg.solve(np.eye(6) + normal[:, :6] * variances, normal)
        error = variances * seen[:, 6]
        weights = 1 / (1 + np.square(error @ rows[:6] - rows[6]))
    return seen / (1 + np.square(error @ seen[:, 6] / SURPRISE))
