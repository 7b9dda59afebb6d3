"""Corners in two views, and how well a motion of the camera explains them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.geometry.pose import from_twist

NEAREST = 0.2  # metres: a corner of unknown depth may be this near
USUAL_NEARNESS = 0.7  # 1/m, of a room's corners
TOLERANCES = (8.0, 2.0, 0.7, 0.7)  # px at which a corner counts half, in each round of a fit
STIFFNESS = 1e-3  # holds a fit to its guess where the corners say nothing
FEWEST_RANGED = 6  # corners with depth, from which a step is fitted


@dataclass(frozen=True, eq=False)
class Correspondences:
    """A step is a 4x4 transform from the newest camera to the earlier one.

    Attributes:
        rays: (n, 3) in the newest view.
        earlier: (n, 2) the same corners' rays (X/Z, Y/Z) in the earlier view.
        nearness: (n,) in 1/m; 0 where unknown.
        focal: Pixels.
    """

    rays: np.ndarray
    earlier: np.ndarray
    nearness: np.ndarray
    focal: float

    @classmethod
    def of(
        cls, motion: ImageMotion, camera: Camera, nearness: np.ndarray | None
    ) -> Correspondences:
        """The corners of a `motion`, with a range sensor's `nearness` in the frame it leads to."""
        x, y = motion.after.astype(int).T
        rays = np.column_stack([camera.unproject(motion.after), np.ones(len(x))])
        near = np.zeros(len(x)) if nearness is None else nearness[y, x]
        return cls(rays, camera.unproject(motion.before), near, camera.fx)

    @property
    def ranged(self) -> bool:
        """Whether enough have depth to give a step in metres."""
        return int(np.count_nonzero(self.nearness)) >= FEWEST_RANGED

    @property
    def flow(self) -> np.ndarray:
        """(n,) how many pixels each has moved."""
        return self.focal * np.hypot(*(self.earlier - self.rays[:, :2]).T)

    def expected_flow(self, step: np.ndarray) -> np.ndarray:
        """(n,) how many pixels a step would move each."""
        return self.focal * np.hypot(*(self._moved(step, USUAL_NEARNESS) - self.rays[:, :2]).T)

    def miss(self, step: np.ndarray, farthest: float) -> np.ndarray:
        """(n,) pixels from where a step puts each, at any depth up to `farthest` if it has none."""
        start = self._moved(step, 1 / farthest)
        along, to = self._moved(step, 1 / NEAREST) - start, self.earlier - start
        share = (along * to).sum(axis=1) / (np.square(along).sum(axis=1) + 1e-12)
        return self.focal * np.hypot(*(to - share.clip(0, 1)[:, None] * along).T)

    def fit_step(self, guess: np.ndarray) -> np.ndarray:
        """The step near a guess that explains most corners, by reweighted Gauss-Newton."""
        step, known = guess, self.nearness > 0
        n, trust = np.where(known, self.nearness, USUAL_NEARNESS), np.where(known, 1, 0.01)
        for tolerance in TOLERANCES:
            moved = self._moved(step, USUAL_NEARNESS)
            miss = self.earlier - moved
            weights = trust / (1 + np.square(miss * (self.focal / tolerance)).sum(axis=1))
            rows = np.hstack(_jacobians(moved, n))
            pulled = rows * np.tile(weights, 2)
            change = np.linalg.solve(
                pulled @ rows.T + STIFFNESS * np.eye(6), pulled @ miss.T.ravel()
            )
            step = from_twist(change) @ step
        return step

    def linearised(self, step: np.ndarray) -> np.ndarray:
        """(7, m) in pixels: how a further turn and shift move each corner, and how far off it is.

        A corner without depth tells only its distance from its epipolar line. If it would lie
        behind the camera, it has slid along an edge, and is left out.
        """
        moved = self._moved(step, 0.0)
        off, shift = (self.earlier - moved).T, step[:3, 3]
        if self.ranged:
            across, down = _jacobians(moved, self.nearness)
            rows = np.vstack([np.hstack([across, down]), off.ravel()])
            return self.focal * rows[:, np.tile(self.nearness > 0, 2)]
        dx, dy = shift[0] - moved[:, 0] * shift[2] + 1e-9, shift[1] - moved[:, 1] * shift[2]
        length = np.hypot(dx, dy)
        nearness = ((off[0] * dx + off[1] * dy) / length**2).clip(0, 1 / NEAREST)
        across, down = _jacobians(moved, nearness)
        rows = np.vstack([down, off[1]]) * dx - np.vstack([across, off[0]]) * dy
        return (self.focal * rows / length)[:, nearness > 0]

    def _moved(self, step: np.ndarray, otherwise: float) -> np.ndarray:
        nearness = np.where(self.nearness > 0, self.nearness, otherwise)
        points = self.rays @ step[:3, :3].T + nearness[:, None] * step[:3, 3]
        return points[:, :2] / np.maximum(points[:, 2:], 1e-2)


def _jacobians(rays: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How (n, 2) rays at nearness `n` move across and down with a turn and a shift: (6, n) each."""
    x, y = rays.T
    across = np.array([-x * y, 1 + x * x, -y, n, 0 * n, -n * x])
    return across, np.array([-1 - y * y, x * y, x, 0 * n, n, -n * y])
