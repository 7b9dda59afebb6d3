"""The image network's answers, as features of regions, of borders and of whole hypotheses.

Weights with no such network leave them all at zero.
"""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np
from scipy.special import expit

from fixseg_ros.methods.fused.features.columns import named
from fixseg_ros.methods.fused.features.extraction import RegionFeatures
from fixseg_ros.methods.fused.features.graph import RegionGraph
from fixseg_ros.methods.fused.features.regions import table_means
from fixseg_ros.models.image_network import EMBEDDING, NetworkMaps
from fixseg_ros.runtime.matmul import matmul

# The columns of `RegionGraph.appearance`. Background has no embedding, so the last three are
# multiplied by the chance of being on an object.
OBJECT, LOGIT, BOUNDARY, WEIGHT, SQUARE = range(5)
VECTOR = slice(5, 5 + EMBEDDING)
PREFIX = 'appearance'
NAMES = named(PREFIX, 'object object_logit boundary spread')
EVEN = named(PREFIX, 'boundary boundary_nearby same distance same_object')
MEASURES = NAMES + named(PREFIX, 'precision recall f outer_boundary inner_boundary')
MAX_LOGIT = 8.0
SAME_OBJECT = 0.5  # the chance from which two regions that do not touch may be parts of one


def add_appearance(features: RegionFeatures, maps: NetworkMaps | None) -> RegionFeatures:
    """Average the maps over each superpixel, and along each border."""
    graph, labels = features.graph, features.colours.labels
    regions = np.zeros((len(graph.area), VECTOR.stop), np.float32)
    borders = np.zeros((len(graph.pairs), 2), np.float32)
    if maps is not None:
        on_object, on_boundary = expit(maps.logits)
        weight, vectors = cv2.resize(on_object, maps.embedding.shape[:0:-1]), maps.embedding
        fine = [on_object, maps.logits[0].clip(-MAX_LOGIT, MAX_LOGIT), on_boundary]
        coarse = [weight, weight * (vectors * vectors).sum(axis=0), *(weight * vectors)]
        regions = np.hstack([_means(labels, len(graph.area), each) for each in (fine, coarse)])
        border, x, y = features.probes.T
        at = _nearest(labels.shape, on_boundary.shape)[y // 2, x // 2]
        counts = np.bincount(border, minlength=len(borders))
        for column, each in enumerate((on_boundary, cv2.dilate(on_boundary, np.ones((3, 3))))):
            borders[:, column] = np.bincount(border, each.take(at), len(borders)) / counts
    return replace(features, graph=replace(graph, appearance=regions, border_appearance=borders))


def appearance_features(graph: RegionGraph) -> tuple[np.ndarray, np.ndarray]:
    """Those of each region, and the even ones of each border."""
    (a, b), vectors = graph.pairs.T, _vectors(graph.appearance)
    square = np.square(vectors[a] - vectors[b]).sum(axis=1)
    same, both = np.exp(-np.minimum(square, 20)), graph.appearance[graph.pairs, OBJECT].min(axis=1)
    even = [*graph.border_appearance.T, same, np.log(square + 0.02), same * both]
    return _summary(graph.appearance), np.column_stack(even)


def appearance_measures(members: np.ndarray, graph: RegionGraph, length: np.ndarray) -> np.ndarray:
    """For (h, n) sets of regions: how well each agrees with the object that the network sees there.

    Args:
        length: (m,) of each border; 0 for a bridge.
    """
    (a, b), area = graph.pairs.T, members @ graph.area
    pooled = matmul(members * graph.area / area[:, None], graph.appearance)
    belongs = _same(_vectors(pooled), _vectors(graph.appearance)) * graph.appearance[:, OBJECT]
    shared, whole = (members * belongs) @ graph.area, belongs @ graph.area
    agreement = shared / area, shared / (whole + 1), 2 * shared / (area + whole)
    boundary = length * graph.border_appearance[:, 1]
    borders = members[:, a] ^ members[:, b], members[:, a] & members[:, b]
    along = (each @ boundary / (each @ length + 1) for each in borders)
    return np.column_stack([_summary(pooled), *agreement, *along])


def same_object(graph: RegionGraph) -> np.ndarray:
    """(n, n) bool: the regions that the network takes for parts of one object."""
    vectors, solid = _vectors(graph.appearance), graph.appearance[:, OBJECT] > 0.5
    return (_same(vectors, vectors) > SAME_OBJECT) & solid & solid[:, None]


def _vectors(appearance: np.ndarray) -> np.ndarray:
    return appearance[:, VECTOR] / (appearance[:, WEIGHT, None] + np.float32(1e-12))


def _same(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    square = np.square(these).sum(axis=1)[:, None] + np.square(those).sum(axis=1)
    return np.exp(-(square - 2 * matmul(these, those.T)).clip(0, 20))


def _summary(appearance: np.ndarray) -> np.ndarray:
    """The means, and how far the embeddings lie apart: far, if there is more than one object."""
    square = appearance[:, SQUARE] / (appearance[:, WEIGHT] + np.float32(1e-12))
    spread = np.maximum(square - np.square(_vectors(appearance)).sum(axis=1), 0)
    return np.column_stack([appearance[:, :WEIGHT], np.log(spread + 0.01)])


def _means(labels: np.ndarray, count: int, maps: list[np.ndarray]) -> np.ndarray:
    table = np.stack(maps, axis=2).reshape(-1, len(maps))
    return table_means(labels, count, _nearest(labels.shape, maps[0].shape), table)


@lru_cache(maxsize=4)
def _nearest(shape: tuple[int, int], smaller: tuple[int, int]) -> np.ndarray:
    """For each pixel of a map, the flat index of the same place in a smaller one."""
    rows, columns = (
        ((np.arange(ours) + 0.25) * theirs / ours).astype(np.int32)
        for ours, theirs in zip(shape, smaller, strict=True)
    )
    return rows[:, None] * np.int32(smaller[1]) + columns
