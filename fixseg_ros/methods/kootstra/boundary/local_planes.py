"""A plane for each superpixel, and how it lies to the dominant one (Kootstra et al., III-B).

The dominant plane is the geometry's support plane. Motion has no metric scale, so lengths are
relative where the paper's are absolute.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.runtime.kernel import kernel

# Not published, and set by hand.
STRIDE = 2  # every sensor's neighbouring readings are near copies of each other
MIN_COVER = 0.3  # the share of a superpixel that must have been measured
MIN_SAMPLES = 6  # twice a plane's unknowns
# A reading this far from the last fit, as a share of its nearness, counts half in the next.
# Depth edges lie a few pixels off colour edges, so most borders hold readings of the neighbour.
OUTLIER_SCALES = (0.02, 0.005)
MIN_SPREAD = 0.001  # radians: across a sliver narrower than this, the plane faces the camera
BELOW = 0.03  # of its range: a point this far under the dominant plane is not on the surface


@dataclass(frozen=True, eq=False)
class LocalPlanes:
    """For each of n superpixels. Every other array is zero where `known` is false.

    Lengths are shares of the distance from the camera, so that they need no metric scale.

    Attributes:
        known: (n,) bool: whether it has enough disparity for a plane.
        centroid: (n, 3) in the camera's frame, in the units of 1 / nearness.
        normal: (n, 3) unit vectors, on the camera's side.
        height: (n,) the centroid's distance above the dominant plane; 0 if there is none.
        tilt: (n,) radians between the normal and the dominant plane's; 0 if there is none.
        beyond: (n,) bool: whether it is under the dominant plane or outside its outline.
    """

    known: np.ndarray
    centroid: np.ndarray
    normal: np.ndarray
    height: np.ndarray
    tilt: np.ndarray
    beyond: np.ndarray

    def between(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Compare the planes of (m, 2) pairs of superpixels.

        Returns:
            Whether both are known; the (m,) angle between their normals; and the (m, 2) distance
            of each centroid in front of the opposite plane. Both distances are positive at a
            concave fold, both negative at a convex one, and of opposite signs at a step.
        """
        both = self.known[pairs].all(axis=1)
        centroid, normal = self.centroid[pairs], self.normal[pairs]
        offset = centroid - centroid[:, ::-1]
        distance = np.maximum(np.linalg.norm(centroid, axis=2).min(axis=1, keepdims=True), 1e-9)
        gaps = (offset * normal[:, ::-1]).sum(axis=2) / distance
        return both, both * _angle(normal[:, 0], normal[:, 1]), both[:, None] * gaps


def fit_local_planes(labels: np.ndarray, count: int, geometry: Geometry) -> LocalPlanes:
    """Fit nearness as a linear function of the ray in each region of a label image, robustly."""
    grid = np.s_[::STRIDE, ::STRIDE]
    measured = (geometry.nearness[grid] > 0) & (geometry.confidence[grid] > 0)
    region = labels[grid][measured].astype(np.int32)
    rays = geometry.camera.rays(labels.shape)[grid]
    samples = np.column_stack(
        [layer[measured] for layer in (rays[..., 0], rays[..., 1], geometry.nearness[grid])]
    ).astype(np.float64)
    trust = geometry.confidence[grid][measured].astype(np.float64)

    fit = np.zeros((count, 5))
    for scale in (np.inf, *OUTLIER_SCALES):
        fit = _refit(region, samples, trust, fit, scale)
    needed = MIN_COVER * np.bincount(labels[grid].ravel(), minlength=count)
    known = np.bincount(region, minlength=count) >= np.maximum(needed, MIN_SAMPLES)

    x, y, nearness, slope_x, slope_y = np.where(known[:, None], fit, 1.0).T
    centroid = known[:, None] * np.column_stack([x, y, np.ones(count)]) / nearness[:, None]
    normal = -np.column_stack([slope_x, slope_y, nearness - slope_x * x - slope_y * y])
    normal *= known[:, None] / np.linalg.norm(normal, axis=1, keepdims=True)
    if geometry.plane is None:
        flat = np.zeros(count)
        return LocalPlanes(known, centroid, normal, flat, flat, np.zeros(count, bool))
    distance = np.maximum(np.linalg.norm(centroid, axis=1), 1e-9)
    height = known * geometry.plane.height(centroid) / distance
    tilt = known * _angle(normal, geometry.plane.normal)
    beyond = known & ((height < -BELOW) | ~_over(geometry.plane, centroid))
    return LocalPlanes(known, centroid, normal, height, tilt, beyond)


def _angle(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.arccos(np.clip((one * other).sum(axis=-1), -1, 1))


def _over(plane: SupportPlane, points: np.ndarray) -> np.ndarray:
    """Whether each point is straight above or below the plane's convex outline."""
    across = np.cross(plane.normal, np.roll(plane.outline, -1, axis=0) - plane.outline)
    side = points @ across.T - (plane.outline * across).sum(axis=1)
    return (side >= 0).all(axis=1) | (side <= 0).all(axis=1)


@kernel
def _refit(
    region: np.ndarray, samples: np.ndarray, trust: np.ndarray, last: np.ndarray, scale: float
) -> np.ndarray:
    """One round of reweighted least squares. A fit is mean x, y and nearness, and two slopes."""
    sums = np.zeros((len(last), 9))
    for k in range(len(region)):
        r, x, y, z = region[k], samples[k, 0], samples[k, 1], samples[k, 2]
        miss = z - last[r, 2] - last[r, 3] * (x - last[r, 0]) - last[r, 4] * (y - last[r, 1])
        weight = trust[k] / (1 + (miss / (scale * z)) ** 2)
        for index, term in enumerate((1.0, x, y, z, x * x, x * y, y * y, x * z, y * z)):
            sums[r, index] += weight * term
    fit = np.zeros((len(last), 5))
    for r in range(len(last)):
        total = sums[r, 0]
        if total > 0:
            x, y, z = sums[r, 1] / total, sums[r, 2] / total, sums[r, 3] / total
            xx = sums[r, 4] / total - x * x + MIN_SPREAD**2
            yy = sums[r, 6] / total - y * y + MIN_SPREAD**2
            xy = sums[r, 5] / total - x * y
            xz, yz = sums[r, 7] / total - x * z, sums[r, 8] / total - y * z
            fit[r, 0], fit[r, 1], fit[r, 2] = x, y, z
            fit[r, 3] = (xz * yy - yz * xy) / (xx * yy - xy * xy)
            fit[r, 4] = (yz * xx - xz * xy) / (xx * yy - xy * xy)
    return fit
