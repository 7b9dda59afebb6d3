"""Kootstra et al.: fixate on symmetry, cut figure from ground, and keep the best Gestalts."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fixseg_ros.methods.kootstra.boundary.patch_borders import border_map
from fixseg_ros.methods.kootstra.boundary.patches import find_patches
from fixseg_ros.methods.kootstra.fixation import symmetry_fixations, symmetry_saliency
from fixseg_ros.methods.kootstra.model import CONDITIONS, KootstraModel, condition_of
from fixseg_ros.methods.kootstra.segmentation.hypotheses import hypotheses_at
from fixseg_ros.methods.kootstra.segmentation.superpixel_cut import build_field
from fixseg_ros.methods.kootstra.selection.best_segments import select_best
from fixseg_ros.methods.kootstra.selection.gestalt import Gestalt
from fixseg_ros.methods.method import Findings, Observation
from fixseg_ros.models.weights import Weights
from fixseg_ros.runtime.stopwatch import Stopwatch

FIXATIONS = 40  # the paper's scenes hold one object; a cluttered table needs this many


class Kootstra:
    """The paper's three modules: object detection, segmentation and segment evaluation."""

    def __init__(self, weights: Weights) -> None:
        self._models = {name: KootstraModel.load(weights, name) for name in CONDITIONS}

    def __call__(self, seen: Observation, clock: Stopwatch) -> Findings:
        """Find the objects in one observation."""
        model = self._models[condition_of(seen.geometry)]
        patches = find_patches(seen.image, seen.geometry)
        field = build_field(patches, model.energy)
        clock.lap('boundary')

        fixations = symmetry_fixations(symmetry_saliency(seen.image), FIXATIONS)  # III-A
        clock.lap('fixation')

        requested = [one for point in seen.fixations for one in hypotheses_at(field, point[None])]
        hypotheses = requested + hypotheses_at(field, fixations)  # III-B
        clock.lap('segmentation')

        measures = Gestalt.of(seen.image, patches).table(hypotheses)  # III-C
        goodness = model.network(measures)  # III-D
        segments = [
            replace(one.segment, goodness=float(value), requested=one in requested)
            for one, value in zip(hypotheses, goodness, strict=True)
        ]
        selected, rejected = select_best(segments, seen.image.shape)
        clock.lap('selection')

        used = np.vstack([seen.fixations, fixations])
        return Findings(
            selected, lambda: rejected, used, lambda: border_map(patches, field.boundary)
        )
