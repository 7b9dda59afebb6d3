"""What an image says before its geometry is known, so that the two can be worked out together."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.imaging.cells import Cells, find_cells
from fixseg_ros.imaging.scene_colours import SceneColours
from fixseg_ros.imaging.superpixels import smooth_lab


@dataclass(frozen=True, eq=False)
class ImageFeatures:
    """An image's `smooth_lab`, its cells and its colours."""

    lab: np.ndarray
    cells: Cells
    colours: SceneColours

    @classmethod
    def of(cls, image: np.ndarray) -> ImageFeatures:
        """Read a BGR image."""
        lab = smooth_lab(image)
        return cls(lab, find_cells(lab), SceneColours.of(image))
