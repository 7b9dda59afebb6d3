"""Judge superpixels, pool what is certainly one surface, and judge again.

One weak stretch of a boundary would let a segment leak. After pooling, each verdict rests on a
whole border, and on regions large enough to have a shape.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from fixseg_ros.methods.fused.boundary.agglomeration import agglomerate
from fixseg_ros.methods.fused.features.colour_similarity import colour_similarity
from fixseg_ros.methods.fused.features.completion import BackgroundSums, completion
from fixseg_ros.methods.fused.features.extraction import RegionFeatures
from fixseg_ros.methods.fused.features.graph import RegionGraph
from fixseg_ros.methods.fused.features.heights import heights_over_surface
from fixseg_ros.methods.fused.features.network_input import graph_input
from fixseg_ros.models.ensemble import GraphEnsemble
from fixseg_ros.models.graph_network import GraphInput, GraphNetwork, Logits
from fixseg_ros.models.weights import Weights
from fixseg_ros.runtime.matmul import matmul
from fixseg_ros.runtime.threads import background

# Each level's numbers of region, even and odd features.
SIZES = ((69, 70, 20), (99, 84, 22), (102, 88, 23))
# After each level but the last: the boundary probability under which regions are pooled, and the
# area in pixels at which they stop growing, so that the background keeps some detail.
POOLING = ((0.13, 3500.0), (0.25, 20_000.0))
FOREIGN = 0.35  # the cost of pooling what looks like the surface with what does not
SUREST = 8.0  # log odds
BRIDGES = 40
LEAST_BRIDGED = 80  # px


@dataclass(frozen=True, eq=False)
class Level:
    """A graph to be judged, and what its network reads. The rest is as in a `RegionBoundaries`."""

    graph: RegionGraph
    labels: np.ndarray
    groups: np.ndarray
    features: GraphInput

    @classmethod
    def of(
        cls, survey: RegionFeatures, graph: RegionGraph, groups: np.ndarray, solid: np.ndarray
    ) -> Level:
        """Describe a graph, given each region's chance so far of being part of an object."""
        ends = background(
            survey.junctions.evidence, groups, graph.pairs, np.ascontiguousarray(solid)
        )
        return cls(graph, survey.colours.labels, groups, graph_input(graph, ends))

    @classmethod
    def pooled(
        cls, survey: RegionFeatures, graph: RegionGraph, groups: np.ndarray, solid: np.ndarray
    ) -> Level:
        """As `of`, with the cues that need regions larger than a superpixel."""
        kin = background(colour_similarity, survey.colours, groups, graph.pairs)
        level = cls.of(survey, graph, groups, solid)
        whole, joint = completion(graph, solid, BackgroundSums.of(level.labels, solid[groups]))
        variety, alike, leaning = kin.result()
        features = replace(
            level.features,
            regions=np.hstack([level.features.regions, whole, variety]),
            even=np.hstack([level.features.even, joint, alike]),
            odd=np.hstack([level.features.odd, leaning]),
        )
        return replace(level, features=features)


@dataclass(frozen=True, eq=False)
class RegionBoundaries:
    """The boundary map, on the regions of the last level.

    Attributes:
        labels: The superpixel at every second pixel.
        groups: Each superpixel's region.
        object: (n,) each region's chance of being part of an object.
        boundary: (m,) each border's chance of being an object's boundary.
        owner: (m,) the chance that the border's first region owns it.
    """

    graph: RegionGraph
    labels: np.ndarray
    groups: np.ndarray
    object: np.ndarray
    boundary: np.ndarray
    owner: np.ndarray

    @property
    def bridge(self) -> np.ndarray:
        """(m,) whether a border only links two regions that something between them keeps apart."""
        return self.graph.even[:, -1] > 0


def load_cascade(weights: Weights) -> list[GraphEnsemble]:
    """Each level's networks, one from each fit."""
    return [
        GraphEnsemble([GraphNetwork.load(fit, f'level{n}', sizes) for fit in weights.fits()])
        for n, sizes in enumerate(SIZES)
    ]


def classify(
    survey: RegionFeatures,
    networks: Sequence[GraphEnsemble],
    remembered: Callable[[Level], np.ndarray | float] = lambda level: 0.0,
) -> RegionBoundaries:
    """Run every level. `remembered` gives a least cost of pooling across each of its borders."""
    level = first_level(survey)
    for index, network in enumerate(networks[:-1]):
        least = background(remembered, level)
        logits = network(level.features)
        level = next_level(survey, level, logits, index, least=least.result())
    return verdict(level, networks[-1](level.features))


def first_level(survey: RegionFeatures) -> Level:
    """Each superpixel by itself."""
    groups = np.arange(len(survey.bare), dtype=np.int32)
    return Level.of(survey, survey.graph, groups, 1 - survey.bare)


def next_level(
    survey: RegionFeatures,
    level: Level,
    logits: Logits,
    index: int,
    eagerness: float = 1.0,
    least: np.ndarray | float = 0.0,
) -> Level:
    """Add the answers of level `index` to the evidence, and pool. Training varies `eagerness`."""
    graph, answer, surface = level.graph, verdict(level, logits), expit(logits.surface)
    # Now that the surface is roughly known, compare with it again.
    again = background(survey.against_surface, surface) if index == 0 else None
    limit, size = POOLING[index]
    cost = np.maximum(np.maximum(answer.boundary, least), _unlike(survey, level, surface))
    groups = agglomerate(
        graph.pairs, graph.length, cost.astype(np.float32), graph.area, eagerness * limit, size
    )
    objects = answer.object, logits.object.clip(-SUREST, SUREST), surface
    borders = answer.boundary, logits.boundary.clip(-SUREST, SUREST), answer.boundary > 0.5
    even = [graph.even, np.array(borders).T]
    odd = np.column_stack([graph.odd, answer.boundary * (2 * answer.owner - 1)])
    regions = [graph.regions, np.array(objects).T]
    if again is not None:
        heights, edges = heights_over_surface(graph, survey.edges, surface, answer.object)
        regions, even = [*regions, again.result(), heights], [*even, edges]
    pooled = replace(graph, regions=np.hstack(regions), even=np.hstack(even), odd=odd).pooled(
        groups
    )
    solid = pooled.regions[:, graph.regions.shape[1]]
    if index == len(POOLING) - 1:
        pooled = _bridged(pooled, solid > 0.5)
    return Level.pooled(survey, pooled, groups[level.groups], solid)


def _unlike(survey: RegionFeatures, level: Level, surface: np.ndarray) -> np.ndarray:
    """A cost of pooling across borders that are no object's boundary, but are worth keeping.

    One is the table's own edge. Another is around anything of a foreign colour, until it can be
    told from a print as a whole.
    """
    bare = np.bincount(level.groups, survey.bare * survey.graph.area) / level.graph.area
    a, b = level.graph.pairs.T
    return np.maximum(np.abs(surface[a] - surface[b]) / 2, FOREIGN * np.abs(bare[a] - bare[b]))


def verdict(level: Level, logits: Logits) -> RegionBoundaries:
    """Turn a level's log odds into probabilities."""
    chances = (expit(each) for each in (logits.object, logits.boundary, logits.owner))
    return RegionBoundaries(level.graph, level.labels, level.groups, *chances)


def _bridged(graph: RegionGraph, solid: np.ndarray) -> RegionGraph:
    """Link parts of objects that share a neighbour, which may be hiding what joins them."""
    solid = solid & (graph.area >= LEAST_BRIDGED)
    touch = np.zeros((len(solid),) * 2, np.float32)
    touch[tuple(graph.pairs[solid[graph.pairs].all(axis=1)].T)] = 1
    touch += touch.T
    pairs = np.argwhere(np.triu((matmul(touch, touch) > 0) & (touch == 0), 1)).astype(np.int32)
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
