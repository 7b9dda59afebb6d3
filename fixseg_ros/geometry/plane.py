"""The surface that things stand on."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from fixseg_ros.geometry.pose import apply
from fixseg_ros.runtime.kernel import kernel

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

    @cached_property
    def distance(self) -> float:
        """The camera's height above the plane."""
        return 1 / math.hypot(*self.coefficients.tolist())

    @cached_property
    def normal(self) -> np.ndarray:
        """The unit vector that points up from the plane, to the camera's side."""
        return -self.coefficients * self.distance

    @cached_property
    def axes(self) -> np.ndarray:
        """A right-handed level frame, as the (3, 3) rows right, forward and up."""
        x, y, z = self.normal.tolist()
        # The camera's own x, levelled; a plane that faces sideways has none, so take its z.
        right = (1 - x * x, -x * y, -x * z) if abs(x) < 0.9 else (-z * x, -z * y, 1 - z * z)
        a, b, c = (part / math.hypot(*right) for part in right)
        return np.array([[a, b, c], [y * c - z * b, z * a - x * c, x * b - y * a], [x, y, z]])

    @cached_property
    def area(self) -> float:
        """Within its outline."""
        return cv2.contourArea((self.outline @ self.axes[:2].T).astype(np.float32))

    def transformed(self, pose: np.ndarray) -> SupportPlane:
        """The same plane for a camera nearby, given the 4x4 transform into that one's frame."""
        normal = pose[:3, :3] @ self.normal
        distance = max(self.distance - float(normal @ pose[:3, 3]), 1e-6)
        return SupportPlane(-normal / distance, apply(pose, self.outline), self.cropped)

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
        flat = np.require(points.reshape(-1, 3), np.float32, ('C', 'W'))
        return _reach(flat, *self._sides).reshape(points.shape[:-1])

    @cached_property
    def _sides(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        real = np.ones(len(self.outline), bool) if self.cropped is None else ~self.cropped
        return self.axes[:2], self.outline @ self.axes[:2].T, real


@kernel
def _reach(
    points: np.ndarray, axes: np.ndarray, corners: np.ndarray, real: np.ndarray
) -> np.ndarray:
    """Each point's least distance inside the real sides of (n, 2) corners, given along `axes`."""
    feet, reach = np.empty((2, len(points)), np.float32), np.empty(len(points), np.float32)
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        feet[0, i] = axes[0, 0] * x + axes[0, 1] * y + axes[0, 2] * z
        feet[1, i] = axes[1, 0] * x + axes[1, 1] * y + axes[1, 2] * z
        reach[i] = MAX_REACH
    area = 0.0
    for end in range(len(corners)):
        area += corners[end - 1, 0] * corners[end, 1] - corners[end - 1, 1] * corners[end, 0]
    for end in range(len(corners)):
        du, dv = corners[end, 0] - corners[end - 1, 0], corners[end, 1] - corners[end - 1, 1]
        length = math.hypot(du, dv)
        if length == 0 or not real[end - 1]:
            continue
        inward = np.sign(area) / length
        a, b = np.float32(-dv * inward), np.float32(du * inward)
        offset = np.float32(a * corners[end, 0] + b * corners[end, 1])
        for i in range(len(points)):
            inside = a * feet[0, i] + b * feet[1, i] - offset
            reach[i] = min(reach[i], max(inside, np.float32(-MAX_REACH)))
    return reach
