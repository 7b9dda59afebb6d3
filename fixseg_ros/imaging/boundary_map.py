"""The probabilistic boundary map."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class BoundaryMap:
    """Each edge pixel's chance of lying on an object's boundary, and the side that owns it.

    Attributes:
        probability: (height, width) float32; 0 away from edges.
        ownership: (height, width, 2) float32 unit vectors (dx, dy) that point into the object;
            zero where there is no boundary.
    """

    probability: np.ndarray
    ownership: np.ndarray
