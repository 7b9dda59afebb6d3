"""Choose among grown hypotheses by coverage and learned goodness."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fixseg_ros.methods.fused.boundary.history import History
from fixseg_ros.methods.fused.boundary.region_boundaries import RegionBoundaries
from fixseg_ros.methods.fused.features.appearance import MEASURES, appearance_measures
from fixseg_ros.methods.fused.features.columns import named
from fixseg_ros.methods.fused.features.completion import BackgroundSums, simplicity
from fixseg_ros.methods.fused.features.hulls import hull_area, joint_hulls, shape_of
from fixseg_ros.methods.fused.features.names import region_names
from fixseg_ros.methods.fused.features.network_input import OUTLINE, region_features
from fixseg_ros.methods.fused.segmentation.growth import Hypotheses
from fixseg_ros.models.ensemble import Ensemble
from fixseg_ros.models.network import Network
from fixseg_ros.models.weights import Weights
from fixseg_ros.runtime.matmul import matmul

GOODNESS = (
    *named('goodness', 'coverage object doubtful closed open inner inner_mean neighbours'),
    *named('goodness', 'gain log_gain loss bridge frame area compactness elongation'),
    *named('goodness', 'ellipse_fill convexity regions'),
    *region_names(2)[len(OUTLINE) :],
    *named('goodness', 'gap circle rectangle'),
    *MEASURES,
)
GOODNESS_SIZES = (len(GOODNESS), 48, 24, 1)
LEAST_GOODNESS = 0.55  # the predicted F below which a hypothesis is no object
LEAST_AREA = 60  # px at the working size
PASSES = 2
HYSTERESIS = 0.2  # the goodness added for repeating a choice that long evidence stands behind


@dataclass(frozen=True, eq=False)
class Candidate:
    """A scored hypothesis: its bool superpixels, and the index of its fixation."""

    members: np.ndarray
    origin: int
    goodness: float
    requested: bool = False


@dataclass(frozen=True, eq=False)
class Selection:
    """The candidates, each list best first, and the (regions, selected) float32 membership."""

    selected: list[Candidate]
    rejected: list[Candidate]
    regions: np.ndarray


def coverage(members: np.ndarray, boundaries: RegionBoundaries) -> np.ndarray:
    """The first paper's equation 2, for (h, n) sets of regions: 1 for an object, -1 for a hole.

    Boundaries that an object in front owns are left out, as its occlusion update does.
    """
    a, b = boundaries.graph.pairs.T
    outline = (members[:, a] ^ members[:, b]) * (boundaries.graph.length * ~boundaries.bridge)
    ours = np.where(members[:, a], boundaries.owner, 1 - boundaries.owner)
    neighbour = np.where(members[:, a], boundaries.object[b], boundaries.object[a])
    hidden = boundaries.boundary * (1 - ours) * neighbour
    votes = boundaries.boundary * (2 * ours - 1) + hidden
    return (outline * votes).sum(axis=1) / ((outline * (1 - hidden)).sum(axis=1) + 1e-3)


def measures(members: np.ndarray, boundaries: RegionBoundaries) -> np.ndarray:
    """What goodness is predicted from: closure, unity, shape, and the regions' mean evidence.

    That evidence includes the second paper's colour uniqueness and out-of-planeness.
    """
    graph = boundaries.graph
    a, b = graph.pairs.T
    length, chance = graph.length * ~boundaries.bridge, boundaries.boundary
    outline, inner = members[:, a] ^ members[:, b], members[:, a] & members[:, b]
    area = members @ graph.area
    shares = members * graph.area / area[:, None]
    frame = members @ graph.frame.sum(axis=1)
    perimeter = outline @ length + frame
    long, short, fill = shape_of(area, shares @ graph.moments)
    outside = np.where(members[:, a], b, a)
    # How much of its size it would gain across its open borders, or lose at its closed ones.
    gain = (outline * (1 - chance) * boundaries.object[outside] * graph.area[outside]).max(
        1, initial=0
    )
    loss = (inner * chance * graph.area[graph.pairs].min(axis=1)).max(1, initial=0)
    hulls = joint_hulls(np.ascontiguousarray(members), graph.hull)
    background = BackgroundSums.of(boundaries.labels, boundaries.object[boundaries.groups])
    gap = np.maximum(background.within(hulls) / area - shares @ (1 - boundaries.object), 0)
    columns = [
        coverage(members, boundaries),
        shares @ boundaries.object,
        shares @ (boundaries.object < 0.7),
        outline @ (length * chance) / perimeter,
        np.sqrt(outline @ (length * (1 - chance)) / perimeter),
        np.sqrt(inner @ (length * chance) / perimeter),
        inner @ (length * chance) / (inner @ length + 1),
        (outline * boundaries.object[outside]) @ length / perimeter,
        np.sqrt(gain / (gain + area)),
        np.log(gain / area + 1e-3),
        np.sqrt(loss / area),
        (inner * boundaries.bridge * chance).max(axis=1, initial=0),
        np.sqrt(frame / perimeter),
        np.log(area),
        np.log(perimeter / np.sqrt(area)),
        np.log(long / short),
        fill,
        area / hull_area(hulls),
        np.log(members.sum(axis=1)),
        matmul(shares, region_features(graph)[:, len(OUTLINE) :]),
        np.arcsinh(20 * gap),
        *simplicity(hulls),
        appearance_measures(members, graph, length),
    ]
    return np.column_stack(columns).astype(np.float32)


def load_goodness(weights: Weights) -> Ensemble:
    """The perceptrons that predict a hypothesis's F from its `measures`, one from each fit."""
    return Ensemble(
        [Network.load(fit, 'goodness', GOODNESS_SIZES, GOODNESS) for fit in weights.fits()]
    )


def select_candidates(
    hypotheses: Hypotheses,
    boundaries: RegionBoundaries,
    goodness: Callable[[np.ndarray], np.ndarray],
    history: History | None = None,
) -> Selection:
    """Take the best hypotheses that share no region, then the best of what is left of the rest."""
    regions: list[np.ndarray] = []
    selected: list[Candidate] = []
    rejected: list[Candidate] = []
    taken = np.zeros(len(boundaries.object), bool)
    for _ in range(PASSES):
        table = measures(hypotheses.members, boundaries)
        scores = goodness(table)
        area = hypotheses.members @ boundaries.graph.area
        solid = (table[:, GOODNESS.index('goodness/coverage')] > 0) & (area >= LEAST_AREA)
        rank = scores + hysteresis(hypotheses.members, boundaries.graph.area, history)
        for index in np.argsort(-rank, kind='stable'):
            members = hypotheses.members[index]
            candidate = Candidate(
                members[boundaries.groups], int(hypotheses.origin[index]), float(scores[index])
            )
            if solid[index] and candidate.goodness >= LEAST_GOODNESS and not taken[members].any():
                selected.append(candidate)
                regions.append(members)
                taken |= members
            else:
                rejected.append(candidate)
        hypotheses = hypotheses.without(taken)
    rejected.sort(key=lambda candidate: -candidate.goodness)
    return Selection(selected, rejected, np.array(regions, np.float32).reshape(-1, len(taken)).T)


def hysteresis(members: np.ndarray, area: np.ndarray, history: History | None) -> np.ndarray:
    """A bonus in rank for each of (h, n) sets of regions that repeats the last selection.

    It keeps a close call from flickering, and fades whenever the newest keyframe knows more.
    """
    if history is None:
        return np.zeros(len(members))
    sizes, last = members * area, history.selected
    f = 2 * sizes @ last / (sizes.sum(axis=1, keepdims=True) + area @ last)
    return HYSTERESIS * history.prior_share * f.max(axis=1, initial=0) ** 4
