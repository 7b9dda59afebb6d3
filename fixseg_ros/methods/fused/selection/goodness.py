"""Choose among grown hypotheses by coverage and learned goodness."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fixseg_ros.methods.fused.boundary.cascade import RegionBoundaries
from fixseg_ros.methods.fused.features.completion import BackgroundSums, simplicity
from fixseg_ros.methods.fused.features.hulls import hull_area, joint_hulls, shape_of
from fixseg_ros.methods.fused.features.network_input import region_features
from fixseg_ros.methods.fused.segmentation.growth import Hypotheses
from fixseg_ros.runtime.matmul import matmul

GOODNESS_SIZES = (116, 48, 24, 1)
LEAST_GOODNESS = 0.55  # the predicted F below which a hypothesis is no object
LEAST_AREA = 60  # px at the working size
PASSES = 2


@dataclass(frozen=True, eq=False)
class Candidate:
    """A judged hypothesis: its bool superpixels, and the index of its fixation."""

    members: np.ndarray
    origin: int
    goodness: float
    requested: bool = False


def coverage(members: np.ndarray, verdict: RegionBoundaries) -> np.ndarray:
    """The first paper's equation 2, for (h, n) sets of regions: 1 for an object, -1 for a hole.

    Boundaries that an object in front owns are left out, as its occlusion update does.
    """
    a, b = verdict.graph.pairs.T
    outline = (members[:, a] ^ members[:, b]) * (verdict.graph.length * ~verdict.bridge)
    ours = np.where(members[:, a], verdict.owner, 1 - verdict.owner)
    neighbour = np.where(members[:, a], verdict.object[b], verdict.object[a])
    hidden = verdict.boundary * (1 - ours) * neighbour
    votes = verdict.boundary * (2 * ours - 1) + hidden
    return (outline * votes).sum(axis=1) / ((outline * (1 - hidden)).sum(axis=1) + 1e-3)


def measures(members: np.ndarray, verdict: RegionBoundaries) -> np.ndarray:
    """What goodness is predicted from: closure, unity, shape, and the regions' mean evidence.

    That evidence includes the second paper's colour uniqueness and out-of-planeness.
    """
    graph = verdict.graph
    a, b = graph.pairs.T
    length, chance = graph.length * ~verdict.bridge, verdict.boundary
    outline, inner = members[:, a] ^ members[:, b], members[:, a] & members[:, b]
    area = members @ graph.area
    shares = members * graph.area / area[:, None]
    frame = members @ graph.frame.sum(axis=1)
    perimeter = outline @ length + frame
    long, short, fill = shape_of(area, shares @ graph.moments)
    outside = np.where(members[:, a], b, a)
    # How much of its size it would gain across its open borders, or lose at its closed ones.
    gain = (outline * (1 - chance) * verdict.object[outside] * graph.area[outside]).max(
        1, initial=0
    )
    loss = (inner * chance * graph.area[graph.pairs].min(axis=1)).max(1, initial=0)
    hulls = joint_hulls(np.ascontiguousarray(members), graph.hull)
    backdrop = BackgroundSums.of(verdict.labels, verdict.object[verdict.groups])
    gap = np.maximum(backdrop.within(hulls) / area - shares @ (1 - verdict.object), 0)
    columns = [
        coverage(members, verdict),
        shares @ verdict.object,
        shares @ (verdict.object < 0.7),
        outline @ (length * chance) / perimeter,
        np.sqrt(outline @ (length * (1 - chance)) / perimeter),
        np.sqrt(inner @ (length * chance) / perimeter),
        inner @ (length * chance) / (inner @ length + 1),
        (outline * verdict.object[outside]) @ length / perimeter,
        np.sqrt(gain / (gain + area)),
        np.log(gain / area + 1e-3),
        np.sqrt(loss / area),
        (inner * verdict.bridge * chance).max(axis=1, initial=0),
        np.sqrt(frame / perimeter),
        np.log(area),
        np.log(perimeter / np.sqrt(area)),
        np.log(long / short),
        fill,
        area / hull_area(hulls),
        np.log(members.sum(axis=1)),
        matmul(shares, region_features(graph)[:, 4:]),
        np.arcsinh(20 * gap),
        *simplicity(hulls),
    ]
    return np.column_stack(columns).astype(np.float32)


def select_candidates(
    hypotheses: Hypotheses,
    verdict: RegionBoundaries,
    goodness: Callable[[np.ndarray], np.ndarray],
    favour: Callable[[np.ndarray, np.ndarray], np.ndarray | float] = lambda members, area: 0.0,
) -> tuple[list[Candidate], list[Candidate]]:
    """Take the best hypotheses that share no region, then the best of what they left of the rest.

    Args:
        favour: What to add to the goodness of sets of regions, for their ranking only.

    Returns:
        The selected and the rejected, each best first.
    """
    selected: list[Candidate] = []
    rejected: list[Candidate] = []
    taken = np.zeros(len(verdict.object), bool)
    for _ in range(PASSES):
        evidence = measures(hypotheses.members, verdict)
        scores = goodness(evidence)
        area = hypotheses.members @ verdict.graph.area
        solid = (evidence[:, 0] > 0) & (area >= LEAST_AREA)
        rank = scores + favour(hypotheses.members, verdict.graph.area)
        for index in np.argsort(-rank, kind='stable'):
            members = hypotheses.members[index]
            figure = Candidate(
                members[verdict.groups], int(hypotheses.origin[index]), float(scores[index])
            )
            if solid[index] and figure.goodness >= LEAST_GOODNESS and not taken[members].any():
                selected.append(figure)
                taken |= members
            else:
                rejected.append(figure)
        hypotheses = hypotheses.without(taken)
    return selected, sorted(rejected, key=lambda figure: -figure.goodness)
