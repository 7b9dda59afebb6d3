"""How the evidence at each edge becomes the boundary map (Mishra and Aloimonos, IV and V)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from fixseg_ros.imaging.boundary_map import BoundaryMap
from fixseg_ros.methods.mishra.boundary.half_discs import Edges

MIN_PROBABILITY = 0.5  # above it, an edge pixel is one of the paper's boundary pixels, I_B


@dataclass(frozen=True)
class Logistic:
    """Equation 1: g(x) = 1 / (1 + exp(-β1 (x - β2))), with β1 the slope and β2 the midpoint."""

    slope: float
    midpoint: float

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """Map measurements to probabilities."""
        return expit(self.slope * (x - self.midpoint))


@dataclass(frozen=True, eq=False)
class Cue:
    """What one kind of evidence says of each edge pixel.

    Attributes:
        probability: (n,) that it lies on a boundary.
        side: (n,) +1 if the object is on the disc's positive side, -1 if on the other.
    """

    probability: np.ndarray
    side: np.ndarray


def boundary_map(edges: Edges, depth: Cue, contact: Cue) -> BoundaryMap:
    """P_B, the greater of the two probabilities, and O_B, the side which that cue names."""
    probability = np.maximum(depth.probability, contact.probability).astype(np.float32)
    side = np.where(depth.probability > contact.probability, depth.side, contact.side)
    side = np.where(probability > MIN_PROBABILITY, side, 0).astype(np.float32)
    return BoundaryMap(edges.paint(probability), edges.paint(side[:, None] * edges.normals))
