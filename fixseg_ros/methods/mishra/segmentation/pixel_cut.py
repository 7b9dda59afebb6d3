"""A contour moved onto the exact pixels, which a polar grid is too coarse to tell."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from fixseg_ros.imaging.maxflow import Graph, min_cut
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.methods.mishra.segmentation.colour_odds import colour_odds

BAND = 4  # pixels each way that the contour may move: half a polar cell at a radius of 230
SURROUND = 12  # pixels: the reach of the outside's histogram
SMOOTHNESS = 40.0  # the cost, in log odds, of parting two pixels of the same colour
CONTRAST = 10.0  # the difference in 8-bit BGR that halves that cost


def cut_pixels(segment: Segment, image: np.ndarray, colours: np.ndarray) -> Segment:
    """Cut the band of pixels along a segment's contour by their colours, and keep one piece.

    Args:
        image: (height, width, 3) uint8 BGR.
        colours: (height, width) from `colour_cells`.
    """
    rows, columns = (slice(max(s.start - SURROUND, 0), s.stop + SURROUND) for s in segment.window)
    mask, cells = segment.full(colours.shape)[rows, columns].copy(), colours[rows, columns]
    depth = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)
    gap = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)
    core = depth > min(BAND, depth.max() / 2)  # a thin region keeps a core too
    free = (gap <= BAND) & ~core
    odds = colour_odds(cells[mask], cells[~mask & (gap <= SURROUND)])

    nodes = cv2.dilate(free.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    links = _neighbours(nodes)
    ends = image[rows, columns][nodes].astype(np.float32)[links]
    capacity = SMOOTHNESS / (1 + ((ends[:, 0] - ends[:, 1]) ** 2).sum(axis=1) / CONTRAST**2)
    inward = np.where(free[nodes], odds[cells[nodes]], np.where(core[nodes], np.inf, -np.inf))
    graph = Graph.from_edges(len(inward), links)
    mask[nodes] = min_cut(graph, np.maximum(inward, 0), np.maximum(-inward, 0), capacity).inside

    _, pieces = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    largest = Segment.from_mask(pieces == np.bincount(pieces[mask]).argmax(), segment.fixation)
    corner = (columns.start + largest.corner[0], rows.start + largest.corner[1])
    return replace(segment, mask=largest.mask, corner=corner)


def _neighbours(nodes: np.ndarray) -> np.ndarray:
    """(n, 2) numbers, in reading order, of the pairs of set pixels that share a side."""
    number = np.zeros(nodes.shape, np.int32)
    number[nodes] = np.arange(np.count_nonzero(nodes))
    pairs = []
    for first, second in ((np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1, :], np.s_[1:, :])):
        both = nodes[first] & nodes[second]
        pairs.append(np.column_stack([number[first][both], number[second][both]]))
    return np.concatenate(pairs)
