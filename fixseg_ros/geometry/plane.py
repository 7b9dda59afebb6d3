"""The surface that things stand on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

MAX_REACH = 10.0  # what `reach` gives, with either sign, where no edge is in sight


@dataclass(frozen=True, eq=False)
class SupportPlane:
    """A plane in the camera's optical frame (x right, y down, z forward), and how far it reaches.

    Attributes:
        coefficients: (3,) float. Along the ray (X/Z, Y/Z, 1), the plane's nearness is their
            dot product.
        outline: (n, 3) float: the corners of a convex polygon on the plane that holds the
            visible surface and the parts of it that objects hide.
        cropped: (n,) bool: whether the side from each corner to the next is only where the view
            ends, so that the surface may go on. None if every side is a real edge.
    """

    coefficients: np.ndarray
    outline: np.ndarray
    cropped: np.ndarray | None = None

    @property
    def distance(self) -> float:
        """The camera's height above the plane."""
        return 1 / float(np.linalg.norm(self.coefficients))

    @property
    def normal(self) -> np.ndarray:
        """The unit vector that points up from the plane, to the camera's side."""
        return -self.coefficients * self.distance

    @property
    def axes(self) -> np.ndarray:
        """A right-handed level frame, as the (3, 3) rows right, forward and up."""
        x, y, z = self.normal
        # The camera's own x, levelled; a plane that faces sideways has none, so take its z.
        seed = np.array([1.0, 0, 0] if abs(x) < 0.9 else [0, 0, 1.0])
        right = seed - self.normal * (seed @ self.normal)
        a, b, c = right / np.linalg.norm(right)
        return np.array([[a, b, c], [y * c - z * b, z * a - x * c, x * b - y * a], [x, y, z]])

    def nearness(self, rays: np.ndarray) -> np.ndarray:
        """The plane's own nearness along (..., 3) rays. It is negative above the horizon."""
        return rays @ self.coefficients.astype(rays.dtype)

    def height(self, points: np.ndarray) -> np.ndarray:
        """How far (..., 3) points lie above the plane."""
        return points @ self.normal.astype(points.dtype) + self.distance

    def reach(self, rays: np.ndarray) -> np.ndarray:
        """`reach_of` the points where (..., 3) rays meet the plane; -MAX_REACH if they do not."""
        nearness = self.nearness(rays)
        meets = nearness > 1e-6
        reach = self.reach_of(rays / np.where(meets, nearness, 1)[..., None])
        return np.where(meets, reach, np.float32(-MAX_REACH))

    def reach_of(self, points: np.ndarray) -> np.ndarray:
        """How far inside the outline the feet of (..., 3) points lie, as float32.

        Outside it is negative: the distance beyond the side that is most overstepped. Cropped
        sides do not count. Values are held within MAX_REACH of zero.
        """
        axes = self.axes[:2]
        corners = self.outline @ axes.T
        sides = np.roll(corners, -1, axis=0) - corners
        lengths = np.hypot(*sides.T)
        real = lengths > 0 if self.cropped is None else (lengths > 0) & ~self.cropped
        winding = np.sign(np.sum(corners[:, 0] * sides[:, 1] - corners[:, 1] * sides[:, 0]))
        inward = sides[real, ::-1] * (-winding, winding) / lengths[real, None]
        offsets = np.sum(inward * corners[real], axis=1).astype(np.float32)
        flat = points.reshape(-1, 3).astype(np.float32, copy=False)
        distances = (inward @ axes).astype(np.float32) @ flat.T - offsets[:, None]
        reach = np.maximum(distances.min(axis=0, initial=MAX_REACH), np.float32(-MAX_REACH))
        return reach.reshape(points.shape[:-1])
