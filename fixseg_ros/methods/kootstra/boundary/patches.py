"""Superpixels with their colour, disparity and local planes (Kootstra et al., section III-B).

The paper says only that superpixels cluster similar colours, so they are the package's own.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.imaging.superpixels import Superpixels, smooth_lab, superpixels
from fixseg_ros.methods.kootstra.boundary.local_planes import LocalPlanes, fit_local_planes
from fixseg_ros.runtime.kernel import kernel

BINS = 8  # along each of L, a and b, as in the paper
# Not published, and set by hand.
COUNT = 600  # superpixels at most: smaller ones have too little disparity for a plane
CHROMA_BIN = 12  # units of a or b; real colours seldom leave +-48, so the outer bins are open
BIN_SIGMA = 0.5  # bins: the Gaussian that makes neighbouring colours alike


@dataclass(frozen=True, eq=False)
class Patches:
    """What is known of each of n superpixels.

    Attributes:
        area: (n,) pixels.
        centre: (n, 2) (x, y).
        bounds: (n, 4) int: its least x and y, then one more than its greatest.
        colour: (n, 3) mean Lab, on OpenCV's uint8 scale.
        histograms: (n, 512) sparse: the share of its pixels in each Lab bin.
        image_histogram: (512,) how many of the image's pixels are in each bin.
    """

    superpixels: Superpixels
    area: np.ndarray
    centre: np.ndarray
    bounds: np.ndarray
    colour: np.ndarray
    histograms: sparse.csr_matrix
    image_histogram: np.ndarray
    planes: LocalPlanes

    def at(self, point: np.ndarray) -> int:
        """The superpixel at (x, y), or at the nearest pixel of the image."""
        return int(self.superpixels.at(point))

    def segment(self, members: np.ndarray, fixation: np.ndarray) -> Segment:
        """The pixels of (n,) bool members, of which there must be at least one."""
        left, top = self.bounds[members, :2].min(axis=0).tolist()
        right, bottom = self.bounds[members, 2:].max(axis=0).tolist()
        mask = members.take(self.superpixels.labels[top:bottom, left:right])
        return Segment(mask, (left, top), (float(fixation[0]), float(fixation[1])))


def find_patches(image: np.ndarray, geometry: Geometry) -> Patches:
    """Pre-segment a BGR image by colour, and describe each superpixel."""
    lab = smooth_lab(image)
    return describe_patches(superpixels(lab, max_count=COUNT), lab, geometry)


def describe_patches(partition: Superpixels, lab: np.ndarray, geometry: Geometry) -> Patches:
    """Gather the statistics of a partition of a uint8 Lab image."""
    sums, counts = _statistics(partition.labels, partition.count, lab)
    area = counts.sum(axis=1)
    means = sums / area[:, None]
    return Patches(
        partition,
        area,
        means[:, :2],
        partition.bounds,
        means[:, 2:],
        sparse.csr_matrix(counts / area[:, None]),
        counts.sum(axis=0),
        fit_local_planes(partition.labels, partition.count, geometry),
    )


def smooth_histograms(histograms: np.ndarray) -> np.ndarray:
    """Blur (..., 512) Lab histograms with a 3D Gaussian, keeping each one's sum."""
    cubes = histograms.reshape(-1, BINS, BINS * BINS)
    return (_ALONG_L @ cubes @ _ALONG_AB).reshape(histograms.shape)


def _spreading() -> np.ndarray:
    """Row i shares bin i out among the bins of one axis."""
    gaussian = np.exp(-0.5 * (np.subtract.outer(range(BINS), range(BINS)) / BIN_SIGMA) ** 2)
    return gaussian / gaussian.sum(axis=1, keepdims=True)


_ALONG_L, _ALONG_AB = _spreading().T, np.kron(_spreading(), _spreading())


@kernel
def _statistics(labels: np.ndarray, count: int, lab: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each superpixel's sums of x, y, L, a and b, and its histogram."""
    sums, counts = np.zeros((count, 5)), np.zeros((count, BINS**3))
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            here = labels[y, x]
            sums[here, 0] += x
            sums[here, 1] += y
            for channel in range(3):
                sums[here, 2 + channel] += lab[y, x, channel]
            cell = int(lab[y, x, 0]) * BINS // 256
            for channel in range(1, 3):
                # Grey lies in the middle of a bin, so that noise does not scatter it.
                chroma = lab[y, x, channel] - 128.0 + CHROMA_BIN // 2
                cell = cell * BINS + int(min(max(chroma / CHROMA_BIN + BINS // 2 - 1, 0), BINS - 1))
            counts[here, cell] += 1
    return sums, counts
