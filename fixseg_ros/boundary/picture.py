"""What an image says before its geometry is known, so that the two can be worked out together."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.boundary.superpixels import smooth_lab
from fixseg_ros.boundary.surface import colour_bins
from fixseg_ros.boundary.watershed import watershed


@dataclass(frozen=True, eq=False)
class Picture:
    """An image's `smooth_lab`, its `watershed`, and the colour bin of every second pixel."""

    lab: np.ndarray
    basins: tuple[np.ndarray, int]
    bins: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray) -> Picture:
        """Read a BGR image."""
        lab = smooth_lab(image)
        return cls(lab, watershed(lab), colour_bins(cv2.blur(image, (3, 3))[::2, ::2]))
