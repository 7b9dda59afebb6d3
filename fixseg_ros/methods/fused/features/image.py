"""What an image says before its geometry is known, so that the two can be worked out together."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.imaging.cells import Cells, find_cells
from fixseg_ros.imaging.scene_colours import SceneColours
from fixseg_ros.imaging.superpixels import smooth_lab
from fixseg_ros.runtime.fast_arrays import subsample

THUMBNAIL_CELL = 4  # px


@dataclass(frozen=True, eq=False)
class ImageFeatures:
    """An image's `smooth_lab`, its cells, its colours, and a small BGR copy."""

    lab: np.ndarray
    cells: Cells
    colours: SceneColours
    thumbnail: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray) -> ImageFeatures:
        """Read a BGR image."""
        lab, thumbnail = smooth_lab(image), subsample(THUMBNAIL_CELL, cv2.blur(image, (5, 5)))
        return cls(lab, find_cells(lab), SceneColours.of(image), thumbnail)
