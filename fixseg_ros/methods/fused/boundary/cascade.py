"""Classify superpixels, pool what is certainly one surface, and classify again.

One weak stretch of a boundary would let a segment leak. After pooling, each answer rests on a
whole border, and on regions large enough to have a shape.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from fixseg_ros.methods.fused.boundary.agglomeration import agglomerate
from fixseg_ros.methods.fused.boundary.history import UNCHANGED, Prior
from fixseg_ros.methods.fused.boundary.region_boundaries import RegionBoundaries
from fixseg_ros.methods.fused.features.appearance import appearance_features, same_object
from fixseg_ros.methods.fused.features.colour_similarity import colour_similarity
from fixseg_ros.methods.fused.features.completion import BackgroundSums, completion
from fixseg_ros.methods.fused.features.extraction import RegionFeatures
from fixseg_ros.methods.fused.features.graph import RegionGraph
from fixseg_ros.methods.fused.features.heights import heights_over_surface
from fixseg_ros.methods.fused.features.names import LEVELS
from fixseg_ros.methods.fused.features.network_input import graph_input
from fixseg_ros.methods.fused.features.surface_contrast import surface_contrast
from fixseg_ros.models.ensemble import GraphEnsemble
from fixseg_ros.models.graph_network import GraphInput, GraphNetwork, Logits
from fixseg_ros.models.weights import Weights
from fixseg_ros.runtime.matmul import matmul
from fixseg_ros.runtime.threads import background

# After each level but the last: the boundary probability under which regions are pooled, and the
# area in pixels at which they stop growing, so that the background keeps some detail.
POOLING = ((0.13, 3500.0), (0.25, 20_000.0))
UNLIKE_COST = 0.35  # the cost of pooling what looks like the surface with what does not
REMEMBERED_COST = 0.35  # ... and of pooling across a sure boundary of the past
MAX_LOGIT = 8.0
BRIDGES = 40
LEAST_BRIDGED = 80  # px


@dataclass(frozen=True, eq=False)
class Level:
    """A graph, and its network's `cues` but for the image network's. See `RegionBoundaries`."""

    graph: RegionGraph
    labels: np.ndarray
    groups: np.ndarray
    cues: GraphInput

    @classmethod
    def of(
        cls,
        features: RegionFeatures,
        graph: RegionGraph,
        groups: np.ndarray,
        solid: np.ndarray,
        pooled: bool,
    ) -> Level:
        """Describe a graph, given each region's chance so far of being part of an object.

        Some cues need regions larger than a superpixel, which only a `pooled` graph has.
        """
        solid, labels = np.ascontiguousarray(solid), features.colours.labels
        ends = background(features.junctions.features, groups, graph.pairs, solid)
        colours = pooled and background(colour_similarity, features.colours, groups, graph.pairs)
        inputs = graph_input(graph).extended(None, *ends.result())
        if colours:
            shapes = completion(graph, solid, BackgroundSums.of(labels, solid[groups]))
            inputs = inputs.extended(*shapes).extended(*colours.result())
        return cls(graph, labels, groups, inputs)

    @property
    def inputs(self) -> GraphInput:
        """All that its network reads."""
        return self.cues.extended(*appearance_features(self.graph))


def load_cascade(weights: Weights) -> list[GraphEnsemble]:
    """Each level's networks, one from each fit."""
    return [
        GraphEnsemble([GraphNetwork.load(fit, f'level{n}', names) for fit in weights.fits()])
        for n, names in enumerate(LEVELS)
    ]


def classify(
    features: RegionFeatures, first: Level, networks: Sequence[GraphEnsemble], prior: Prior | None
) -> RegionBoundaries:
    """Run every level. The `first` may have been made before the features had their appearance."""
    level = replace(first, graph=features.graph)
    for index, network in enumerate(networks[:-1]):
        least = _remembered_cost(level, prior)
        level = next_level(features, level, network(level.inputs), index, least=least)
    return to_boundaries(level, networks[-1](level.inputs))


def first_level(features: RegionFeatures) -> Level:
    """Each superpixel by itself."""
    groups = np.arange(len(features.bare), dtype=np.int32)
    return Level.of(features, features.graph, groups, 1 - features.bare, pooled=False)


def next_level(
    features: RegionFeatures,
    level: Level,
    logits: Logits,
    index: int,
    eagerness: float = 1.0,
    least: np.ndarray | float = 0.0,
) -> Level:
    """Add the answers of level `index` to the evidence, and pool. Training varies `eagerness`."""
    graph, answer, surface = level.graph, to_boundaries(level, logits), expit(logits.surface)
    # Now that the surface is roughly known, compare with it again.
    arguments = features.colours, graph.regions, graph.moments[:, :2], surface
    contrast = background(surface_contrast, *arguments) if index == 0 else None
    limit, size = POOLING[index]
    cost = np.maximum(np.maximum(answer.boundary, least), _surface_cost(features, level, surface))
    groups = agglomerate(
        graph.pairs, graph.length, cost.astype(np.float32), graph.area, eagerness * limit, size
    )
    objects = answer.object, logits.object.clip(-MAX_LOGIT, MAX_LOGIT), surface
    borders = answer.boundary, logits.boundary.clip(-MAX_LOGIT, MAX_LOGIT), answer.boundary > 0.5
    even = [graph.even, np.array(borders).T]
    odd = np.column_stack([graph.odd, answer.boundary * (2 * answer.owner - 1)])
    regions = [graph.regions, np.array(objects).T]
    if contrast is not None:
        heights, edges = heights_over_surface(graph, features.edges, surface, answer.object)
        regions, even = [*regions, contrast.result(), heights], [*even, edges]
    pooled = replace(graph, regions=np.hstack(regions), even=np.hstack(even), odd=odd).pooled(
        groups
    )
    solid = pooled.regions[:, graph.regions.shape[1]]
    if index == len(POOLING) - 1:
        pooled = _bridged(pooled, solid > 0.5)
    return Level.of(features, pooled, groups[level.groups], solid, pooled=True)


def _remembered_cost(level: Level, prior: Prior | None) -> np.ndarray | float:
    """A cost of pooling across each border, so that one bad keyframe cannot erase a boundary."""
    if prior is None:
        return 0.0
    overlap = prior.overlap(level.labels, level.groups, len(level.graph.area))
    was, known = overlap.argmax(axis=1), overlap.max(axis=1) > UNCHANGED
    a, b = level.graph.pairs.T
    return REMEMBERED_COST * prior.history.apart[was[a], was[b]] * (known[a] & known[b])


def _surface_cost(features: RegionFeatures, level: Level, surface: np.ndarray) -> np.ndarray:
    """A cost of pooling across borders that are no object's boundary, but are worth keeping.

    One is the table's own edge. Another is around anything of a foreign colour, until it can be
    told from a print as a whole.
    """
    bare = np.bincount(level.groups, features.bare * features.graph.area) / level.graph.area
    a, b = level.graph.pairs.T
    return np.maximum(np.abs(surface[a] - surface[b]) / 2, UNLIKE_COST * np.abs(bare[a] - bare[b]))


def to_boundaries(level: Level, logits: Logits) -> RegionBoundaries:
    """Turn a level's log odds into probabilities."""
    chances = (expit(each) for each in (logits.object, logits.boundary, logits.owner))
    return RegionBoundaries(level.graph, level.labels, level.groups, *chances)


def _bridged(graph: RegionGraph, solid: np.ndarray) -> RegionGraph:
    """Link parts that share a neighbour, which may hide what joins them, or that look like one."""
    solid = solid & (graph.area >= LEAST_BRIDGED)
    touch = np.zeros((len(solid),) * 2, np.float32)
    touch[tuple(graph.pairs[solid[graph.pairs].all(axis=1)].T)] = 1
    touch += touch.T
    linked = (matmul(touch, touch) > 0) | (same_object(graph) & solid & solid[:, None])
    pairs = np.argwhere(np.triu(linked & (touch == 0), 1)).astype(np.int32)
    pairs = pairs[np.argsort(-graph.area[pairs].min(axis=1), kind='stable')[:BRIDGES]]
    even = np.zeros((len(graph.pairs) + len(pairs), graph.even.shape[1] + 1), np.float32)
    even[: len(graph.pairs), :-1], even[len(graph.pairs) :, -1] = graph.even, 1
    return replace(
        graph,
        pairs=np.vstack([graph.pairs, pairs]),
        length=np.concatenate([graph.length, np.ones(len(pairs), np.float32)]),
        even=even,
        odd=np.pad(graph.odd, ((0, len(pairs)), (0, 0))),
        border_appearance=np.pad(graph.border_appearance, ((0, len(pairs)), (0, 0))),
    )
