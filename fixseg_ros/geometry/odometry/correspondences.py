"""Corners in two views, and how well a motion of the camera explains them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.geometry.pose import from_twist
from fixseg_ros.runtime.kernel import kernel

NEAREST = 0.2  # metres: a corner of unknown depth may be this near
USUAL_NEARNESS = 0.7  # 1/m, of a room's corners
TOLERANCES = (8.0, 2.0, 0.7, 0.7)  # px at which a corner counts half, in each round of a fit
STIFFNESS = 1e-3  # holds a fit to its guess where the corners say nothing
FEWEST_RANGED = 6  # corners with depth, from which a step is fitted

Row = tuple[float, ...]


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
        near = np.zeros(len(x)) if nearness is None else nearness[y, x].astype(float)
        return cls(rays, np.ascontiguousarray(camera.unproject(motion.before)), near, camera.fx)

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
        ends = self._moved(step, 1 / farthest), self._moved(step, 1 / NEAREST)
        return self.focal * _to_segments(self.earlier, *ends)

    def fit_step(self, guess: np.ndarray) -> np.ndarray:
        """The step near a guess that explains most corners, by reweighted Gauss-Newton."""
        step = guess
        for tolerance in TOLERANCES:
            moved, scale = self._moved(step, USUAL_NEARNESS), self.focal / tolerance
            system = _normal_equations(moved, self.earlier, self.nearness, scale)
            step = from_twist(np.linalg.solve(system[:, :6], system[:, 6])) @ step
        return step

    def linearised(self, step: np.ndarray) -> np.ndarray:
        """(7, m) in pixels: how a further turn and shift move each corner, and how far off it is.

        A corner without depth tells only its distance from its epipolar line. If it would lie
        behind the camera, it has slid along an edge, and is left out.
        """
        moved, shift = self._moved(step, 0.0), step[:3, 3].copy()
        return self.focal * _linearised(moved, self.earlier, self.nearness, shift, self.ranged).T

    def _moved(self, step: np.ndarray, otherwise: float) -> np.ndarray:
        return _moved(self.rays, self.nearness, np.array(step, float, order='C'), otherwise)


@kernel
def _moved(
    rays: np.ndarray, nearness: np.ndarray, step: np.ndarray, otherwise: float
) -> np.ndarray:
    moved, point = np.empty((len(rays), 2)), np.empty(3)
    for i in range(len(rays)):
        n = nearness[i] if nearness[i] > 0 else otherwise
        for k in range(3):
            point[k] = (
                step[k, 0] * rays[i, 0] + step[k, 1] * rays[i, 1] + step[k, 2] + step[k, 3] * n
            )
        depth = max(point[2], 1e-2)
        moved[i, 0], moved[i, 1] = point[0] / depth, point[1] / depth
    return moved


@kernel
def _to_segments(points: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The distance of each of (n, 2) points from its own segment of a line."""
    distances = np.empty(len(points))
    for i in range(len(points)):
        x, y = points[i, 0] - starts[i, 0], points[i, 1] - starts[i, 1]
        u, v = ends[i, 0] - starts[i, 0], ends[i, 1] - starts[i, 1]
        share = min(max((u * x + v * y) / (u * u + v * v + 1e-12), 0.0), 1.0)
        distances[i] = math.hypot(x - share * u, y - share * v)
    return distances


@kernel
def _rows(moved: np.ndarray, earlier: np.ndarray, i: int, n: float) -> tuple[Row, Row]:
    """Across and down: how a turn and a shift move a corner at nearness `n`, and its miss."""
    x, y = moved[i, 0], moved[i, 1]
    across = -x * y, 1 + x * x, -y, n, 0.0, -n * x, earlier[i, 0] - x
    return across, (-1 - y * y, x * y, x, 0.0, n, -n * y, earlier[i, 1] - y)


@kernel
def _normal_equations(
    moved: np.ndarray, earlier: np.ndarray, nearness: np.ndarray, scale: float
) -> np.ndarray:
    """(6, 7). Corners without depth hardly count, and a miss of 1 / `scale` counts half."""
    system = np.zeros((6, 7))
    for i in range(len(moved)):
        known = nearness[i] > 0
        across, down = _rows(moved, earlier, i, nearness[i] if known else USUAL_NEARNESS)
        weight = (1.0 if known else 0.01) / (1 + (across[6] ** 2 + down[6] ** 2) * scale**2)
        for j in range(6):
            for k in range(7):
                system[j, k] += weight * (across[j] * across[k] + down[j] * down[k])
    for j in range(6):
        system[j, j] += STIFFNESS
    return system


@kernel
def _linearised(
    moved: np.ndarray, earlier: np.ndarray, nearness: np.ndarray, shift: np.ndarray, ranged: bool
) -> np.ndarray:
    rows, count = np.empty((2 * len(moved), 7)), 0
    for i in range(len(moved)):
        dx, dy = shift[0] - moved[i, 0] * shift[2] + 1e-9, shift[1] - moved[i, 1] * shift[2]
        along = (earlier[i, 0] - moved[i, 0]) * dx + (earlier[i, 1] - moved[i, 1]) * dy
        length = math.hypot(dx, dy)
        n = nearness[i] if ranged else min(along / length**2, 1 / NEAREST)
        if n > 0:
            across, down = _rows(moved, earlier, i, n)
            for k in range(7):
                rows[count, k] = across[k] if ranged else (down[k] * dx - across[k] * dy) / length
                rows[count + 1, k] = down[k]
            count += 2 if ranged else 1
    return rows[:count]
