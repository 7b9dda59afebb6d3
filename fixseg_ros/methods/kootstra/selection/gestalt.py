"""The seven Gestalt measures of a segment (Kootstra et al., section III-C).

The three that rest on superpixels are here. The other four are in `gestalt_contour`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fixseg_ros.methods.kootstra.boundary.patches import Patches, smooth_histograms
from fixseg_ros.methods.kootstra.segmentation.hypotheses import Hypothesis
from fixseg_ros.methods.kootstra.selection.gestalt_contour import contour_measures

# How angle and distance combine is not published. Each counts half at these values. On training
# scenes, the correlations barely move if either is halved or doubled.
HALF_ANGLE = 0.6  # radians
HALF_DISTANCE = 0.015  # of the range: 15 mm at one metre


class Measures(NamedTuple):
    """In the paper's order. Higher is more like an object."""

    good_continuation: float
    colour_contrast: float
    plane_contrast: float
    symmetry: float
    parallelism: float
    colour_uniqueness: float
    out_of_planeness: float


@dataclass(frozen=True, eq=False)
class Gestalt:
    """What the measures need of one frame, worked out once for all its segments."""

    image: np.ndarray
    patches: Patches
    contrast: np.ndarray
    uniqueness: np.ndarray
    elevation: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray, patches: Patches) -> Gestalt:
        """Prepare a BGR image and its superpixels."""
        terms = plane_contrast(patches), colour_uniqueness(patches), out_of_planeness(patches)
        return cls(image, patches, *terms)

    def table(self, hypotheses: Sequence[Hypothesis]) -> np.ndarray:
        """The (k, 7) measures of k segments."""
        return np.reshape([self.measure(one) for one in hypotheses], (-1, len(Measures._fields)))

    def measure(self, hypothesis: Hypothesis) -> Measures:
        """Judge one segment.

        Superpixels with no plane are left out of the 3D measures, which are 0 if none is left.
        Unlike the paper's, the means are weighted by area or by border length, because our
        superpixels vary widely in size.
        """
        members, segment = hypothesis.members, hypothesis.segment
        partition, known = self.patches.superpixels, self.patches.planes.known
        one, other = partition.pairs.T
        outline = (members[one] != members[other]) & known[one] & known[other]
        area = self.patches.area * members
        contour = contour_measures(segment.mask, self.image, segment.corner)
        return Measures(
            plane_contrast=_mean(self.contrast, partition.lengths * outline),
            colour_uniqueness=_mean(self.uniqueness, area),
            out_of_planeness=_mean(self.elevation, area * known),
            **contour._asdict(),
        )


def plane_distance(angle: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """From 0 for one plane towards 1 for planes far apart in both angle and distance.

    Each term saturates, so that one far background cannot rule a segment's mean.
    """
    turned, apart = (angle / HALF_ANGLE) ** 2, (distance / HALF_DISTANCE) ** 2
    return (turned / (1 + turned) + apart / (1 + apart)) / 2


def plane_contrast(patches: Patches) -> np.ndarray:
    """For each of the m borders, the distance between the planes on its two sides (equation 7)."""
    _, angle, gaps = patches.planes.between(patches.superpixels.pairs)
    return plane_distance(angle, abs(gaps).mean(axis=1))


def colour_uniqueness(patches: Patches) -> np.ndarray:
    """For each superpixel, 1 less its smoothed histogram's correlation with the image's (16)."""
    smooth = smooth_histograms(np.vstack([patches.histograms.toarray(), patches.image_histogram]))
    smooth -= smooth.mean(axis=1, keepdims=True)
    smooth /= np.maximum(np.linalg.norm(smooth, axis=1, keepdims=True), 1e-12)
    return 1 - smooth[:-1] @ smooth[-1]


def out_of_planeness(patches: Patches) -> np.ndarray:
    """For each superpixel, the distance between its plane and the dominant one (equation 17).

    It is 0 beyond the supporting surface: a wall or the floor is out of plane, but no object.
    """
    planes = patches.planes
    return plane_distance(planes.tilt, planes.height) * ~planes.beyond


def _mean(values: np.ndarray, weights: np.ndarray) -> float:
    return float(values @ weights / max(weights.sum(), 1))
