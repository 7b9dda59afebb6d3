"""The default method: both papers' chain, with small learned models in place of constants."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fixseg_ros.boundary.learned.cascade import judge, load_cascade
from fixseg_ros.boundary.learned.painting import boundary_map
from fixseg_ros.boundary.learned.survey import survey
from fixseg_ros.fixation.owned_regions import owner_fixations
from fixseg_ros.methods.method import Findings, Observation
from fixseg_ros.models.committee import Committee
from fixseg_ros.models.network import Network
from fixseg_ros.models.weights import Weights
from fixseg_ros.segmentation.growth import grow
from fixseg_ros.segmentation.outline import outline
from fixseg_ros.segmentation.rim import RIM_SIZES, settle_rims
from fixseg_ros.segmentation.segment import Segment
from fixseg_ros.selection.figures import GOODNESS_SIZES, Figure, select_figures
from fixseg_ros.selection.requests import grant
from fixseg_ros.speed.stopwatch import Stopwatch
from fixseg_ros.tracking.memory import Memory

REJECTS_SHOWN = 20


class Fused:
    """Works alike on every source. It remembers earlier frames for as long as steps link them.

    Args:
        rough: Leave outlines on the superpixels' borders, as the fit of the `rim` model needs.
    """

    def __init__(self, weights: Weights, rough: bool = False) -> None:
        self._cascade = load_cascade(weights)
        self._goodness = Committee(
            [Network.load(fit, 'goodness', GOODNESS_SIZES) for fit in weights.fits()]
        )
        self._rim = None if rough else Network.load(weights, 'rim', RIM_SIZES)
        self._memory = Memory()

    def __call__(self, seen: Observation, clock: Stopwatch) -> Findings:
        """Find the objects in one observation."""
        parts, evidence = survey(seen.picture, seen.geometry, seen.sample)
        self._memory.look(parts.labels, seen.image, seen.step)
        verdict = judge(evidence, self._cascade, self._memory.keeps_apart)
        verdict = self._memory.blend(verdict, seen.geometry)
        clock.lap('boundary')

        fixations = np.vstack([seen.fixations, owner_fixations(parts, verdict)])
        fixated = parts.at(fixations)
        clock.lap('fixation')

        hypotheses = grow(verdict, verdict.groups[fixated])
        clock.lap('segmentation')

        selected, rejected = select_figures(
            hypotheses, verdict, self._goodness, self._memory.loyalty
        )
        self._memory.choose([figure.members for figure in selected], verdict.groups)
        figures = grant(selected, rejected, fixated[: len(seen.fixations)], evidence.graph)
        clock.lap('selection')

        def drawn(figure: Figure) -> Segment:
            mask = outline(parts, figure.members, fixations[figure.origin], figure.goodness)
            return replace(mask, requested=figure.requested)

        segments = tuple(map(drawn, figures))
        if self._rim is not None:
            segments = settle_rims(segments, seen.image, self._rim)
        clock.lap('segmentation')
        return Findings(
            segments,
            lambda: tuple(map(drawn, rejected[:REJECTS_SHOWN])),
            fixations,
            lambda: boundary_map(parts, verdict),
        )
