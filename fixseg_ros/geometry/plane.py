"""The surface that things stand on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class SupportPlane:
    """A plane in the camera's optical frame (x right, y down, z forward), and how far it reaches.

    Attributes:
        coefficients: (3,) float. Along the ray (X/Z, Y/Z, 1), the plane's nearness is their
            dot product.
        outline: (n, 3) float: the corners of a convex polygon on the plane that holds the
            visible surface and the parts of it that objects hide.
    """

    coefficients: np.ndarray
    outline: np.ndarray

    @property
    def distance(self) -> float:
        """The camera's height above the plane."""
        return 1 / float(np.linalg.norm(self.coefficients))

    @property
    def normal(self) -> np.ndarray:
        """The unit vector that points up from the plane, to the camera's side."""
        return -self.coefficients * self.distance

    def nearness(self, rays: np.ndarray) -> np.ndarray:
        """The plane's own nearness along (..., 3) rays. It is negative above the horizon."""
        return rays @ self.coefficients.astype(rays.dtype)

    def height(self, points: np.ndarray) -> np.ndarray:
        """How far (..., 3) points lie above the plane."""
        return points @ self.normal.astype(points.dtype) + self.distance
