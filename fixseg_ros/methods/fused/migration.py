"""Weights files of earlier versions, as this release reads them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fixseg_ros.methods.fused.features import appearance, names
from fixseg_ros.methods.fused.segmentation.contour_refinement import CONTOUR
from fixseg_ros.methods.fused.selection.goodness import GOODNESS
from fixseg_ros.models.graph_network import FEATURES
from fixseg_ros.models.weights import VERSION, Weights


def migrate(weights: Weights) -> Weights:
    """Version 1 has no image network and lists no names: it read every other column, in order."""
    if weights.version == VERSION:
        return weights
    listed = {'goodness/names': GOODNESS, 'rim/names': CONTOUR}
    for index, level in enumerate(names.LEVELS):
        listed |= {
            f'level{index}/{kind}_names': each for kind, each in zip(FEATURES, level, strict=True)
        }
    added = {
        key: np.array([name for name in columns if not name.startswith(appearance.PREFIX)])
        for key, columns in listed.items()
    }
    fits = Weights.of_fits([{**fit.arrays, **added} for fit in weights.fits()])
    return replace(fits, origin=weights.origin)
