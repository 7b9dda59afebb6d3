"""Kootstra et al.: fixate on symmetry, cut figure from ground, and keep the best Gestalts."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fixseg_ros.imaging.working_image import WORKING_PIXELS
from fixseg_ros.methods.kootstra.boundary.patch_borders import border_map
from fixseg_ros.methods.kootstra.boundary.patches import find_patches
from fixseg_ros.methods.kootstra.fixation import symmetry_fixations, symmetry_saliency
from fixseg_ros.methods.kootstra.model import CONDITIONS, KootstraModel, condition_of
from fixseg_ros.methods.kootstra.segmentation.hypotheses import hypotheses_at, requested_at
from fixseg_ros.methods.kootstra.segmentation.superpixel_cut import build_field
from fixseg_ros.methods.kootstra.selection.best_segments import select_best
from fixseg_ros.methods.kootstra.selection.gestalt import Gestalt
from fixseg_ros.methods.method import Findings, Observation
from fixseg_ros.models.weights import Weights
from fixseg_ros.runtime.stopwatch import Stopwatch
from fixseg_ros.tracking.tracker import Persistence

FIXATIONS = 40  # the paper's scenes hold one object; a cluttered table needs this many


class Kootstra:
    """The paper's three modules: object detection, segmentation and segment evaluation."""

    needs_consecutive_frames = False
    may_carry = False
    fewest_pixels = WORKING_PIXELS
    persistence = Persistence(consecutive=True)  # the paper has none, so this is the first paper's

    def __init__(self, weights: Weights) -> None:
        self._models = {name: KootstraModel.load(weights, name) for name in CONDITIONS}

    def describe(self, image: np.ndarray) -> np.ndarray:
        """Object detection, section III-A: (n, 2) fixations."""
        return symmetry_fixations(symmetry_saliency(image), FIXATIONS)

    def find(self, observation: Observation, fixations: np.ndarray, clock: Stopwatch) -> Findings:
        """Cut a segment at each fixation, and keep the best."""
        clock.lap('fixation')

        model = self._models[condition_of(observation.geometry)]
        patches = find_patches(observation.image, observation.geometry)
        field = build_field(patches, model.energy)
        clock.lap('boundary')

        hypotheses = requested_at(field, observation.fixations)
        hypotheses += hypotheses_at(field, fixations)  # III-B
        clock.lap('segmentation')

        measures = Gestalt.of(observation.image, patches).table(hypotheses)  # III-C
        goodness = model.network(measures)  # III-D
        scored = zip(hypotheses, goodness.tolist(), strict=True)
        segments = [replace(one.segment, goodness=value) for one, value in scored]
        selected, rejected = select_best(segments, observation.image.shape)  # IV
        clock.lap('selection')
        used = np.vstack([observation.fixations, fixations])
        return Findings(
            selected, lambda: rejected, used, lambda: border_map(patches, field.boundary)
        )
