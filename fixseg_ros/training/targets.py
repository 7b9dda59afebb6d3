"""What the networks of `fused` should answer, from an example's labels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.imaging.superpixels import Superpixels
from fixseg_ros.io.scene import UNJUDGED
from fixseg_ros.methods.fused.boundary.cascade import Level
from fixseg_ros.training.graph_fit import LabelledGraph
from fixseg_ros.training.ground_truth import GroundTruth

USUAL_OBJECT = 4000.0  # px: smaller objects weigh more for their size, and larger ones less
IN_FRONT = 0.01  # the share of its nearness by which an object must lead to own a shared border
BETWEEN_OBJECTS = 2.0  # the weight of borders with an object on both sides
OWNERSHIP = 0.3  # ... and of ownership, against the boundary itself
SURFACE = 0.15  # the weight of telling the surface from all else
LOSS_SCALE = 1 / 600


@dataclass(frozen=True, eq=False)
class Truth:
    """An example's labels, on its superpixels.

    Attributes:
        counts: (n, 1 + objects) each one's pixels of the background, and of each object.
        nearness: (n,) its true mean inverse depth; 0 if unknown.
        surface: (n, 2) its pixels that are known not to be bare surface, and known to be.
    """

    counts: np.ndarray
    nearness: np.ndarray
    surface: np.ndarray

    @classmethod
    def of(cls, parts: Superpixels, key: GroundTruth) -> Truth:
        """Count the answer key's pixels."""
        label, depth = key.label, key.depth
        counts = np.bincount((parts.labels * 256 + label).ravel(), minlength=parts.count * 256)
        counts = counts.reshape(-1, 256)[:, :UNJUDGED].astype(np.float32)
        present = counts.any(axis=0) | (np.arange(UNJUDGED) == 0)
        nearness = np.zeros(parts.count)
        if depth is not None:
            known = depth[::2, ::2] > 0
            owners = parts.labels[::2, ::2][known]
            total = np.bincount(owners, 1 / depth[::2, ::2][known], parts.count)
            nearness = total / np.maximum(np.bincount(owners, minlength=parts.count), 1)
        owners = parts.labels[::2, ::2]
        surface = [
            np.bincount(owners[key.surface == kind], minlength=parts.count) for kind in (-1, 1)
        ]
        return cls(counts[:, present], nearness, 4 * np.column_stack(surface))

    def pooled(self, groups: np.ndarray) -> np.ndarray:
        """`counts` for groups of superpixels."""
        return _pooled(self.counts, groups)


def label_graph(level: Level, truth: Truth, fine_pairs: np.ndarray) -> LabelledGraph:
    """Targets by majority, weighted by size and by how pure each region is."""
    graph, counts = level.graph, truth.pooled(level.groups)
    identity = counts.argmax(axis=1)
    judged = counts.sum(axis=1)
    purity = np.square(counts.max(axis=1) / np.maximum(judged, 1)) * np.minimum(
        2 * judged / graph.area, 1
    )
    emphasis = np.clip((USUAL_OBJECT / np.maximum(counts.sum(axis=0), 1)) ** 0.4, 0.8, 3)
    emphasis[0] = 1
    weight = purity * emphasis[identity]

    a, b = graph.pairs.T
    differ, solid = identity[a] != identity[b], identity[graph.pairs] > 0
    # A border matters by its length, and by how much a wrong answer would cut off or add.
    stake = np.sqrt(graph.length + 0.03 * graph.area[graph.pairs].min(axis=1) * solid.any(axis=1))
    trust = stake * purity[a] * purity[b] * emphasis[identity[graph.pairs]].max(axis=1)
    both = solid.all(axis=1)
    lead = _lead(level, truth.nearness, fine_pairs)
    owner = np.where(both, lead > 0, solid[:, 0])
    other, surface = _pooled(truth.surface, level.groups).T
    targets = identity > 0, surface / np.maximum(surface + other, 1), differ, owner
    weights = (
        weight * np.sqrt(graph.area) * 0.5,
        SURFACE * (surface + other) / np.sqrt(graph.area),
        trust * np.where(both, BETWEEN_OBJECTS, 1),
        trust * OWNERSHIP * (differ & (~both | (np.abs(lead) > IN_FRONT))),
    )
    return LabelledGraph(
        level.inputs,
        tuple(each.astype(np.float32) for each in targets),
        tuple((LOSS_SCALE * each).astype(np.float32) for each in weights),
    )


def true_f(members: np.ndarray, level: Level, truth: Truth) -> tuple[np.ndarray, np.ndarray]:
    """Each set of regions' F against the object that it fits best, and whether it is judged."""
    counts = truth.pooled(level.groups)
    shared = members @ counts
    judged = shared.sum(axis=1)
    f = 2 * shared[:, 1:] / (judged[:, None] + counts[:, 1:].sum(axis=0))
    return f.max(axis=1, initial=0), 2 * judged >= members @ level.graph.area


def _pooled(counts: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(groups, column) for column in counts.T])


def _lead(level: Level, nearness: np.ndarray, fine_pairs: np.ndarray) -> np.ndarray:
    """By what share each border's first region is nearer, among the superpixels along it."""
    fine_pairs = fine_pairs[(nearness[fine_pairs] > 0).all(axis=1)]
    ours, theirs = nearness[fine_pairs].T
    ends = tuple(level.groups[fine_pairs].T)
    total, count = np.zeros((2, *(len(level.graph.area),) * 2), np.float32)
    np.add.at(total, ends, 2 * (ours - theirs) / (ours + theirs))
    np.add.at(count, ends, 1)
    a, b = level.graph.pairs.T
    return (total[a, b] - total[b, a]) / np.maximum(count[a, b] + count[b, a], 1)
