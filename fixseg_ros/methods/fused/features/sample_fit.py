"""Whether the surface sample shows a surface, or mostly objects."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.special import expit

from fixseg_ros.imaging.scene_colours import SceneColours
from fixseg_ros.imaging.surface_model import SurfaceSample, histogram
from fixseg_ros.models.image_network import NetworkMaps

# The share of the sample that may have the colours of objects: if it has fitted so far, and if not.
MOST_ON_OBJECTS = {True: 0.38, False: 0.3}
FEW = 0.05  # cells: a colour of which the view has fewer is not in it


def sample_fits(
    sample: SurfaceSample, colours: SceneColours, answers: NetworkMaps, fitted: bool
) -> bool:
    """False if much of the sample has colours that, in this view, belong to objects.

    The image network tells which those are, since it never sees the sample.
    """
    objectness = cv2.resize(expit(answers.logits[0]), colours.coarse.shape[::-1])
    on_objects = histogram(colours.coarse, objectness) / (colours.counts + np.float32(FEW))
    return bool(sample.shares @ on_objects < MOST_ON_OBJECTS[fitted])
