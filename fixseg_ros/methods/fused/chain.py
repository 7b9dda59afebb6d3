"""The default method: both papers' chain, with small learned models in place of constants."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fixseg_ros.imaging.segment import Segment
from fixseg_ros.methods.fused.boundary.cascade import classify, load_cascade
from fixseg_ros.methods.fused.boundary.painting import boundary_map
from fixseg_ros.methods.fused.boundary.temporal_filter import Memory
from fixseg_ros.methods.fused.features.extraction import survey
from fixseg_ros.methods.fused.fixation import owner_fixations
from fixseg_ros.methods.fused.segmentation.contour_refinement import REFINER_LAYERS, refine_contours
from fixseg_ros.methods.fused.segmentation.growth import grow
from fixseg_ros.methods.fused.segmentation.masks import to_mask
from fixseg_ros.methods.fused.selection.goodness import GOODNESS_SIZES, Candidate, select_candidates
from fixseg_ros.methods.fused.selection.requests import add_requested
from fixseg_ros.methods.method import Findings, Observation
from fixseg_ros.models.ensemble import Ensemble
from fixseg_ros.models.network import Network
from fixseg_ros.models.weights import Weights
from fixseg_ros.runtime.stopwatch import Stopwatch

REJECTS_SHOWN = 20


class Fused:
    """Works alike on every source. It remembers earlier frames for as long as steps link them.

    Args:
        rough: Leave outlines on the superpixels' borders, as the fit of the `rim` model needs.
    """

    def __init__(self, weights: Weights, rough: bool = False) -> None:
        self._cascade = load_cascade(weights)
        self._goodness = Ensemble(
            [Network.load(fit, 'goodness', GOODNESS_SIZES) for fit in weights.fits()]
        )
        self._rim = None if rough else Network.load(weights, 'rim', REFINER_LAYERS)
        self._memory = Memory()

    def __call__(self, seen: Observation, clock: Stopwatch) -> Findings:
        """Find the objects in one observation."""
        parts, evidence = survey(seen.picture, seen.geometry, seen.sample)
        self._memory.look(parts.labels, seen.image, seen.step)
        verdict = classify(evidence, self._cascade, self._memory.keeps_apart)
        verdict = self._memory.blend(verdict, seen.geometry)
        clock.lap('boundary')

        fixations = np.vstack([seen.fixations, owner_fixations(parts, verdict)])
        fixated = parts.at(fixations)
        clock.lap('fixation')

        hypotheses = grow(verdict, verdict.groups[fixated])
        clock.lap('segmentation')

        selected, rejected = select_candidates(
            hypotheses, verdict, self._goodness, self._memory.loyalty
        )
        self._memory.choose([figure.members for figure in selected], verdict.groups)
        figures = add_requested(selected, rejected, fixated[: len(seen.fixations)], evidence.graph)
        clock.lap('selection')

        def drawn(figure: Candidate) -> Segment:
            mask = to_mask(parts, figure.members, fixations[figure.origin], figure.goodness)
            return replace(mask, requested=figure.requested)

        segments = tuple(map(drawn, figures))
        if self._rim is not None:
            segments = refine_contours(segments, seen.image, self._rim)
        clock.lap('segmentation')
        return Findings(
            segments,
            lambda: tuple(map(drawn, rejected[:REJECTS_SHOWN])),
            fixations,
            lambda: boundary_map(parts, verdict),
        )
