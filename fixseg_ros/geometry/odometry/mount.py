"""The small tilt by which a camera's real mount differs from the one that its poses assume.

Half a degree of pitch costs one camera 2% of every range. It shows in the pictures: the robot's
turns and steps have slightly other axes there than the poses give them.
"""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.geometry.odometry.correspondences import Correspondences
from fixseg_ros.geometry.pose import angle_of, rigid

USUAL = 0.015  # radians: the spread of a mount's error
CORNER_NOISE = 0.5  # px
# Of odometry's step from frame to frame: radians or metres, and as a share of the step.
TURN_NOISE, SHIFT_NOISE = (0.0003, 0.01), (0.0005, 0.02)
SURPRISE = 12.0  # squared spreads of error, at which a step counts half
KEPT = 0.999  # of the evidence at each step, since a mount may be knocked


class Mount:
    """A least-squares estimate from the corners' distances to their epipolar lines.

    Attributes:
        correction: 4x4, from the real optical frame to the assumed one.
    """

    def __init__(self) -> None:
        self.correction = np.eye(4)
        self._evidence = np.zeros((3, 4))  # normal equations

    def add(self, corners: Correspondences, step: np.ndarray, up: np.ndarray) -> None:
        """Take in the corners of two frames, the step between their poses, and up in the newest."""
        turn, shift = step[:3, :3], step[:3, 3]
        turned = corners.rays @ turn.T
        x, y = turned.T[:2] / turned[:, 2]
        dx, dy = shift[0] - x * shift[2] + 1e-9, shift[1] - y * shift[2]
        length, (off_x, off_y) = np.hypot(dx, dy), corners.earlier.T - (x, y)
        nx, ny, near = -dy / length, dx / length, ((off_x * dx + off_y * dy) / length**2).clip(0, 5)
        # How a further turn and shift move each corner across its line, and how far off it is.
        turning = -nx * x * y - ny * (1 + y * y), nx * (1 + x * x) + ny * x * y, ny * x - nx * y
        shifting = near * nx, near * ny, -near * (nx * x + ny * y)
        rows = (
            np.array([*turning, *shifting, nx * off_x + ny * off_y]) * corners.focal / CORNER_NOISE
        )

        sizes = angle_of(step), float(np.linalg.norm(shift))
        spreads = [
            a + b * size for (a, b), size in zip((TURN_NOISE, SHIFT_NOISE), sizes, strict=True)
        ]
        variances, weights = np.repeat(np.square(spreads), 3), np.ones(len(x))
        for _ in range(3):
            normal = rows[:6] * weights @ rows.T
            seen = np.linalg.solve(np.eye(6) + normal[:, :6] * variances, normal)
            error = variances * seen[:, 6]  # odometry's own, which explains what it can
            weights = 1 / (1 + np.square(error @ rows[:6] - rows[6]))
        effect = np.vstack([turn - np.eye(3), np.cross(np.eye(3), shift)])
        evidence = effect.T @ np.column_stack([seen[:, :6] @ effect, seen[:, 6]])
        trust = 1 / (1 + np.square(error @ seen[:, 6] / SURPRISE))
        self._evidence = KEPT * self._evidence + trust * evidence
        # A turn about up shows only in the steps' direction, which corners tell too poorly.
        allowed = USUAL**2 * (np.eye(3) - np.outer(up, up))
        system = allowed @ self._evidence
        tilt = np.linalg.solve(system[:, :3] + np.eye(3), system[:, 3])
        self.correction = rigid(cv2.Rodrigues(tilt)[0], np.zeros(3))
