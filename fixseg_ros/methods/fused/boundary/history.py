"""The temporal filter's state, and its prediction for a new keyframe."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.geometry.motion.corners import colour_change
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.methods.fused.features.image import THUMBNAIL_CELL

CHANGE = 18.0  # grey levels: a place that changes by more shows something else now
UNCHANGED = 0.6  # the share of a region that must look as it did to have a past


@dataclass(frozen=True, eq=False)
class History:
    """The filtered boundaries of one keyframe, on its n regions. Its size never grows.

    Attributes:
        thumbnail: That of its `ImageFeatures`.
        regions: The region at each pixel of the thumbnail.
        object: (n,) each region's chance of being part of an object.
        apart: (n, n) the chance that two regions, touching or not, belong to different things.
        weight: (n,) how much evidence lies behind each region.
        prior_share: The share of that evidence which earlier keyframes gave.
        selected: (n, objects) the share of each region that the latest selection gave to each.
    """

    thumbnail: np.ndarray
    regions: np.ndarray
    object: np.ndarray
    apart: np.ndarray
    weight: np.ndarray
    prior_share: float
    selected: np.ndarray


@dataclass(frozen=True, eq=False)
class Prior:
    """A history, laid over the newest keyframe.

    Attributes:
        origins: For each pixel of the newest thumbnail, one more than its region in the history.
            It is 0 where the view has changed or is new.
    """

    history: History
    origins: np.ndarray

    def overlap(self, labels: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
        """(count, n): the share of each new region that was each old one, and looks the same.

        Args:
            labels: The superpixel at every second pixel.
            groups: Each superpixel's region.
        """
        columns, step = len(self.history.object) + 1, THUMBNAIL_CELL // 2
        places = (groups.take(labels[::step, ::step]) * columns + self.origins).ravel()
        shared = np.bincount(places, minlength=count * columns).reshape(count, columns)
        return row_shares(shared.astype(np.float32))[:, 1:]


def warp_history(
    history: History | None, thumbnail: np.ndarray, motion: ImageMotion | None
) -> Prior | None:
    """Find what each place of a new keyframe was in the last one, if `motion` links the two."""
    if history is None or motion is None:
        return None
    homography, size = motion.at_cells_of(THUMBNAIL_CELL), thumbnail.shape[1::-1]
    numbered = (history.regions + 1).astype(np.uint16)
    origins = cv2.warpPerspective(numbered, homography, size, flags=cv2.INTER_NEAREST)
    was = cv2.warpPerspective(history.thumbnail, homography, size, borderMode=cv2.BORDER_REPLICATE)
    return Prior(history, origins * (colour_change(was, thumbnail) < CHANGE))


def row_shares(counts: np.ndarray) -> np.ndarray:
    """Each row over its sum. A row of zeros stays so."""
    return counts / (counts.sum(axis=1, keepdims=True) + 1e-12)
