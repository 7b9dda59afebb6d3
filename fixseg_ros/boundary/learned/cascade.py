"""Judge superpixels, pool what is certainly one surface, and judge again.

One weak stretch of a boundary would let a segment leak. After pooling, each verdict rests on a
whole border, and on regions large enough to have a shape.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from fixseg_ros.boundary.learned.features import graph_input
from fixseg_ros.boundary.learned.graph import RegionGraph, agglomerate
from fixseg_ros.boundary.learned.survey import Survey
from fixseg_ros.models.graph_network import GraphNetwork, Logits
from fixseg_ros.models.products import times
from fixseg_ros.models.weights import Weights
from fixseg_ros.second_core import beside

# Each level's numbers of region, even and odd features.
SIZES = ((61, 49, 18), (80, 52, 19), (83, 56, 20))
# After each level but the last: the boundary probability under which regions are pooled, and the
# area in pixels at which they stop growing, so that the background keeps some detail.
POOLING = ((0.13, 3500.0), (0.25, 20_000.0))
SUREST = 8.0  # log odds
BRIDGES = 40
LEAST_BRIDGED = 80  # px


@dataclass(frozen=True, eq=False)
class Level:
    """A graph to be judged, and which of its regions each superpixel belongs to."""

    graph: RegionGraph
    groups: np.ndarray


@dataclass(frozen=True, eq=False)
class Verdict:
    """The boundary map, on the regions of the last level.

    Attributes:
        groups: Each superpixel's region.
        object: (n,) each region's chance of being part of an object.
        boundary: (m,) each border's chance of being an object's boundary.
        owner: (m,) the chance that the border's first region owns it.
    """

    graph: RegionGraph
    groups: np.ndarray
    object: np.ndarray
    boundary: np.ndarray
    owner: np.ndarray

    @property
    def bridge(self) -> np.ndarray:
        """(m,) whether a border only links two regions that something between them keeps apart."""
        return self.graph.even[:, -1] > 0


def load_cascade(weights: Weights) -> list[GraphNetwork]:
    """One network for each level."""
    return [GraphNetwork.load(weights, f'level{n}', sizes) for n, sizes in enumerate(SIZES)]


def judge(survey: Survey, networks: Sequence[GraphNetwork]) -> Verdict:
    """Run every level."""
    level = first_level(survey)
    for index, network in enumerate(networks[:-1]):
        level = next_level(survey, level, network(graph_input(level.graph)), index)
    return verdict(level, networks[-1](graph_input(level.graph)))


def first_level(survey: Survey) -> Level:
    """Each superpixel by itself."""
    return Level(survey.graph, np.arange(len(survey.graph.area)))


def next_level(
    survey: Survey, level: Level, logits: Logits, index: int, eagerness: float = 1.0
) -> Level:
    """Add the answers of level `index` to the evidence, and pool. Training varies `eagerness`."""
    graph, answer = level.graph, verdict(level, logits)
    surface = expit(logits.surface)
    # The table's own edge is no object's boundary, but the two sides are worth keeping apart.
    cost = np.maximum(answer.boundary, np.ptp(surface[graph.pairs], axis=1) / 2)
    limit, size = POOLING[index]
    grouping = beside(
        agglomerate, graph.pairs, graph.length, cost, graph.area, eagerness * limit, size
    )
    regions = [graph.regions, answer.object, logits.object.clip(-SUREST, SUREST), surface]
    if index == 0:  # now that the surface is roughly known, compare with it again
        regions.append(survey.against_surface(surface))
    boundary = answer.boundary, logits.boundary.clip(-SUREST, SUREST), answer.boundary > 0.5
    informed = replace(
        graph,
        regions=np.column_stack(regions),
        even=np.column_stack([graph.even, *boundary]),
        odd=np.column_stack([graph.odd, answer.boundary * (2 * answer.owner - 1)]),
    )
    groups = grouping.result()
    pooled = informed.pooled(groups)
    if index == len(POOLING) - 1:
        pooled = _bridged(pooled, pooled.regions[:, graph.regions.shape[1]] > 0.5)
    return Level(pooled, groups[level.groups])


def verdict(level: Level, logits: Logits) -> Verdict:
    """Turn a level's log odds into probabilities."""
    chances = (expit(each) for each in (logits.object, logits.boundary, logits.owner))
    return Verdict(level.graph, level.groups, *chances)


def _bridged(graph: RegionGraph, solid: np.ndarray) -> RegionGraph:
    """Link parts of objects that share a neighbour, which may be hiding what joins them."""
    solid = solid & (graph.area >= LEAST_BRIDGED)
    touch = np.zeros((len(solid),) * 2, np.float32)
    touch[tuple(graph.pairs[solid[graph.pairs].all(axis=1)].T)] = 1
    touch += touch.T
    pairs = np.argwhere(np.triu((times(touch, touch) > 0) & (touch == 0), 1)).astype(np.int32)
    pairs = pairs[np.argsort(-graph.area[pairs].min(axis=1), kind='stable')[:BRIDGES]]
    even = np.zeros((len(graph.pairs) + len(pairs), graph.even.shape[1] + 1), np.float32)
    even[: len(graph.pairs), :-1], even[len(graph.pairs) :, -1] = graph.even, 1
    return replace(
        graph,
        pairs=np.vstack([graph.pairs, pairs]),
        length=np.concatenate([graph.length, np.ones(len(pairs), np.float32)]),
        even=even,
        odd=np.pad(graph.odd, ((0, len(pairs)), (0, 0))),
    )
