"""Figure and ground by an iterated graph cut on superpixels (Kootstra et al., section III-B).

The paper names the energy's cues but not its form. Here a foreground F costs

    - sum over i in F of area(i) * logit(i)
    + smoothness * sum over borders ij that F cuts of length(ij) * (1 - boundary(ij))^4

where logit(i) is a weighted sum of `region_terms`, measured against the last round's F.
Its weights come from logistic regression, and trial cuts set the smoothness.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.imaging.maxflow import Graph, min_cut
from fixseg_ros.methods.kootstra.boundary.patch_borders import (
    CHROMA_UNIT,
    HEIGHT_UNIT,
    LIGHTNESS_UNIT,
    border_probability,
)
from fixseg_ros.methods.kootstra.boundary.patches import Patches, smooth_histograms
from fixseg_ros.runtime.kernel import kernel

REGION_TERMS = (
    'constant',
    'colour likelihood',
    'colour distance',
    'image distance',
    'has a plane',
    '3D distance',
    'depth difference',
    'height',
    'tilt',
    'beyond the surface',
)

# Not published, and set by hand. The fitted weights adapt to them.
ROUNDS = 5  # at most; a segment that is still growing by then is leaking
SHARPNESS = 4  # the power in the energy: a likely boundary is nearly free to cut
RAREST = 1e-3  # added to each colour's share, so that an unseen colour is not ruled out
CLEAR_HEIGHT, CLEAR_TILT = 0.03, 0.8  # of the range, and radians: more is no further evidence


@dataclass(frozen=True, eq=False)
class Energy:
    """The fitted weights: one for each of `BORDER_TERMS` and `REGION_TERMS`, and their balance."""

    border: np.ndarray
    region: np.ndarray
    smoothness: float


@dataclass(frozen=True, eq=False)
class Field:
    """One frame's Markov random field, which all its fixations share.

    Attributes:
        boundary: (m,) the chance that each border is an object's boundary.
        capacity: (m,) the cost of cutting it.
    """

    patches: Patches
    energy: Energy
    graph: Graph
    boundary: np.ndarray
    capacity: np.ndarray


def build_field(patches: Patches, energy: Energy) -> Field:
    """Join neighbouring superpixels, the more firmly the more alike they are."""
    partition = patches.superpixels
    boundary = border_probability(patches, energy.border)
    capacity = energy.smoothness * partition.lengths * (1 - boundary) ** SHARPNESS
    graph = Graph.from_edges(partition.count, partition.pairs)
    return Field(patches, energy, graph, boundary, capacity)


def cut_from(field: Field, fixated: int, eagerness: float = 0.0) -> np.ndarray:
    """Grow a connected foreground, (n,) bool, from one superpixel until it stops changing.

    `eagerness` is added to every superpixel's log odds of being foreground.
    """
    members = np.arange(field.graph.nodes) == fixated
    for _ in range(ROUNDS):
        logit = region_terms(field.patches, members, fixated) @ field.energy.region + eagerness
        gain = logit * field.patches.area
        gain[fixated] = np.inf
        cut = min_cut(field.graph, np.maximum(gain, 0), np.maximum(-gain, 0), field.capacity)
        previous = members
        members = _reach(field.graph.first, field.graph.head, cut.inside, fixated)
        if np.array_equal(members, previous):
            break
    return members


def region_terms(patches: Patches, members: np.ndarray, fixated: int) -> np.ndarray:
    """Compare each superpixel with the current foreground: (n, len(REGION_TERMS))."""
    planes, share = patches.planes, patches.area * members
    lab = (patches.colour - patches.colour[fixated]) / (LIGHTNESS_UNIT, CHROMA_UNIT, CHROMA_UNIT)
    across = patches.centre - share @ patches.centre / share.sum()

    offset = np.zeros_like(planes.centroid)
    if (measured := share * planes.known).any():
        centroid = measured @ planes.centroid / measured.sum()
        offset = planes.known[:, None] * (planes.centroid - centroid) / np.linalg.norm(centroid)
    return np.column_stack(
        [
            np.ones(len(share)),
            _colour_likelihood(patches, share),
            np.log1p(_length(lab)),
            _length(across) / np.sqrt(patches.superpixels.labels.size),
            planes.known,
            np.minimum(_length(offset), 1),
            np.minimum(abs(offset[:, 2]), 1),
            np.log1p(np.clip(planes.height, 0, CLEAR_HEIGHT) / HEIGHT_UNIT),
            np.minimum(planes.tilt, CLEAR_TILT),
            planes.beyond,
        ]
    )


def _colour_likelihood(patches: Patches, share: np.ndarray) -> np.ndarray:
    """The mean log ratio of each superpixel's colours under the figure's and the ground's."""
    figure = patches.histograms.T @ share
    counts = smooth_histograms(np.stack([figure, patches.image_histogram - figure]))
    inside, outside = np.log(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1) + RAREST)
    return patches.histograms @ (inside - outside)


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum('ij,ij->i', vectors, vectors))


@kernel
def _reach(first: np.ndarray, head: np.ndarray, inside: np.ndarray, start: int) -> np.ndarray:
    """The nodes that are joined to `start` through nodes inside."""
    reached = np.zeros(len(inside), np.bool_)
    stack = np.empty(len(inside), np.int64)
    reached[start], stack[0], size = True, start, 1
    while size:
        size -= 1
        node = stack[size]
        for other in head[first[node] : first[node + 1]]:
            if inside[other] and not reached[other]:
                reached[other], stack[size] = True, other
                size += 1
    return reached
