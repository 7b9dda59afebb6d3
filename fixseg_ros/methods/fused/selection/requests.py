"""An object at each of the caller's fixations, whatever selection thought of it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from fixseg_ros.imaging.segment import Segment
from fixseg_ros.methods.fused.features.graph import RegionGraph
from fixseg_ros.methods.fused.features.regions import LAB
from fixseg_ros.methods.fused.selection.goodness import Candidate

SAME_COLOUR = 16.0  # Lab distance, on OpenCV's scale
WIDESPREAD = 0.06  # of the image: a colour that covers more is the surface's
LARGEST_PATCH = 0.25  # of the image: anything larger that selection doubts is the surface itself
DOUBTED = 0.5  # goodness


def add_requested(
    selected: list[Candidate], rejected: list[Candidate], fixated: np.ndarray, graph: RegionGraph
) -> list[Candidate]:
    """Mark or add the figure that holds each fixated superpixel.

    That is a selected one if there is any, else the best rejected one. Where the networks saw only
    background, it is the patch of one colour under the fixation, such as a sticker, unless
    that colour is widespread.
    """
    figures = list(selected)
    taken = np.any([np.zeros(len(graph.area), bool)] + [f.members for f in figures], axis=0)
    for origin, part in enumerate(fixated):
        if taken[part]:
            figures = [replace(f, requested=True) if f.members[part] else f for f in figures]
            continue
        figure = next((f for f in rejected if f.members[part]), None)
        figure = figure or Candidate(_patch(graph, part), origin, 0.0)
        if not figure.members.any():
            continue
        figures.append(Candidate(figure.members & ~taken, origin, figure.goodness, requested=True))
        taken |= figure.members
    return figures


def is_reportable(segment: Segment, least_goodness: float, pixels: int) -> bool:
    """Whether any method's segment may be reported, in an image of so many pixels."""
    if segment.requested and segment.goodness < DOUBTED:
        return 0 < segment.area <= LARGEST_PATCH * pixels
    return segment.area > 0 and (segment.requested or segment.goodness >= least_goodness)


def _patch(graph: RegionGraph, part: int) -> np.ndarray:
    colours = graph.regions[:, LAB]
    alike = np.linalg.norm(colours - colours[part], axis=1) < SAME_COLOUR
    if graph.area[alike].sum() > WIDESPREAD * graph.area.sum():
        return np.zeros_like(alike)
    links = graph.pairs[alike[graph.pairs].all(axis=1)]
    adjacency = coo_matrix((np.ones(len(links)), tuple(links.T)), (len(alike),) * 2)
    pieces = connected_components(adjacency, directed=False)[1]
    return pieces == pieces[part]
