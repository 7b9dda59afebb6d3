"""An object at each of the caller's fixations, whatever selection thought of it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from fixseg_ros.methods.fused.features.graph import RegionGraph
from fixseg_ros.methods.fused.features.regions import LAB
from fixseg_ros.methods.fused.selection.goodness import Candidate, Selection

SAME_COLOUR = 16.0  # Lab distance, on OpenCV's scale
WIDESPREAD = 0.06  # of the image: a colour that covers more is the surface's


def add_requested(selection: Selection, fixated: np.ndarray, graph: RegionGraph) -> list[Candidate]:
    """Mark or add the candidate that holds each fixated superpixel.

    That is a selected one if there is any, else the best rejected one. Where the networks saw only
    background, it is the patch of one colour under the fixation, such as a sticker, unless
    that colour is widespread.
    """
    chosen = list(selection.selected)
    taken = np.any([np.zeros(len(graph.area), bool)] + [one.members for one in chosen], axis=0)
    for origin, part in enumerate(fixated):
        if taken[part]:
            chosen = [replace(one, requested=True) if one.members[part] else one for one in chosen]
            continue
        candidate = next((one for one in selection.rejected if one.members[part]), None)
        candidate = candidate or Candidate(_patch(graph, part), origin, 0.0)
        if not candidate.members.any():
            continue
        chosen.append(
            Candidate(candidate.members & ~taken, origin, candidate.goodness, requested=True)
        )
        taken |= candidate.members
    return chosen


def _patch(graph: RegionGraph, part: int) -> np.ndarray:
    colours = graph.regions[:, LAB]
    alike = np.linalg.norm(colours - colours[part], axis=1) < SAME_COLOUR
    if graph.area[alike].sum() > WIDESPREAD * graph.area.sum():
        return np.zeros_like(alike)
    links = graph.pairs[alike[graph.pairs].all(axis=1)]
    adjacency = coo_matrix((np.ones(len(links)), tuple(links.T)), (len(alike),) * 2)
    pieces = connected_components(adjacency, directed=False)[1]
    return pieces == pieces[part]
