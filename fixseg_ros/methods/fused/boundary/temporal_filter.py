"""Evidence that builds up over time: each keyframe's boundaries are blended with earlier ones.

Weights count keyframes and not seconds: each is one measurement, however long ago it was made.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.methods.fused.boundary.agglomeration import agglomerate
from fixseg_ros.methods.fused.boundary.history import UNCHANGED, History, Prior, row_shares
from fixseg_ros.methods.fused.boundary.region_boundaries import RegionBoundaries
from fixseg_ros.methods.fused.features.image import THUMBNAIL_CELL, ImageFeatures
from fixseg_ros.runtime.matmul import matmul

FADING = 0.9  # the share of its weight that evidence keeps from one keyframe to the next
# A keyframe's weight grows with the square of its parallax, so the first ones of a move, which
# saw little, are soon outvoted. Depth weighs 1.
FULL_PARALLAX = 20.0  # px for a unit of nearness
COLOUR_ONLY = 0.01
MAX_PRIOR_WEIGHT = 4.0  # the most that the past may outweigh a keyframe, so that its errors heal
DOUBT = 0.03  # no keyframe is surer than this, so that none can veto the rest
THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.9)  # boundary probabilities at which regions are grouped


def filter_boundaries(
    boundaries: RegionBoundaries, prior: Prior | None, image: ImageFeatures, geometry: Geometry
) -> tuple[RegionBoundaries, History]:
    """Weigh in what was known of the same places. Returns the blend, and the new history."""
    weight = np.full(len(boundaries.object), _keyframe_weight(geometry), np.float32)
    share, selected = np.zeros_like(weight), np.zeros((len(weight), 0), np.float32)
    if prior is not None:
        past = prior.history
        overlap = prior.overlap(boundaries.labels, boundaries.groups, len(weight))
        overlap *= overlap.sum(axis=1, keepdims=True) > UNCHANGED  # the rest are something new
        held = np.minimum(FADING * overlap @ past.weight, MAX_PRIOR_WEIGHT * weight)
        weight += held
        share, selected = held / weight, row_shares(overlap) @ past.selected
        # Squaring mutes the slivers of neighbours that parallax brings in.
        overlap = row_shares(overlap * overlap)
        a, b = boundaries.graph.pairs.T
        apart = (matmul(overlap, past.apart)[a] * overlap[b]).sum(axis=1)
        boundaries = replace(
            boundaries,
            object=_mix(boundaries.object, overlap @ past.object, share),
            boundary=_mix(boundaries.boundary, apart, np.minimum(share[a], share[b])),
        )
    step = THUMBNAIL_CELL // 2
    regions, usual = boundaries.groups.take(boundaries.labels[::step, ::step]), np.median(share)
    return boundaries, History(
        image.thumbnail,
        regions,
        boundaries.object,
        _apart(boundaries),
        weight,
        float(usual),
        selected,
    )


def _mix(now: np.ndarray, past: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Blend probabilities as log odds. With no share for the past, `now` stays as it is."""
    ours, theirs = (logit(each.clip(DOUBT, 1 - DOUBT)) for each in (now, past))
    return np.where(share > 0, expit(ours + share * (theirs - ours)), now)


def _keyframe_weight(geometry: Geometry) -> float:
    if geometry.source != 'motion':
        return 1.0
    return float(np.clip((geometry.parallax / FULL_PARALLAX) ** 2, COLOUR_ONLY, 1))


def _apart(boundaries: RegionBoundaries) -> np.ndarray:
    """For two regions, their border's probability, or else the one at which they would join."""
    graph = boundaries.graph
    apart = np.zeros((len(graph.area),) * 2, np.float32)
    for limit in THRESHOLDS:
        groups = agglomerate(
            graph.pairs, graph.length, boundaries.boundary, graph.area, limit, np.inf
        )
        apart += groups[:, None] != groups
    apart /= len(THRESHOLDS)
    a, b = graph.pairs[~boundaries.bridge].T
    apart[a, b] = apart[b, a] = boundaries.boundary[~boundaries.bridge]
    return apart
