"""A lasting id for each support surface."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.geometry.plane import SupportPlane


@dataclass(frozen=True, eq=False)
class Surface:
    """A support surface in view, in the camera's optical frame."""

    id: int
    plane: SupportPlane

    @property
    def outline(self) -> np.ndarray:
        """The (n, 3) corners of a convex polygon, in metres."""
        return self.plane.outline


@dataclass(frozen=True, eq=False)
class KnownSurface:
    """A surface of the map, with the (n, 3) outline of all its views, in the fixed frame."""

    id: int
    outline: np.ndarray
    visible: bool
