"""A contour moved onto the exact pixels, which a polar grid is too coarse to tell."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.segmentation.colour_odds import colour_odds
from fixseg_ros.segmentation.maxflow import Graph, min_cut
from fixseg_ros.segmentation.segment import Segment

BAND = 5  # pixels each way that the contour may move
SURROUND = 12  # pixels: the reach of the outside's histogram
SMOOTH = 6.0
CONTRAST = 10.0
EDGE = 0.0


def settle(segment: Segment, image: np.ndarray, colours: np.ndarray, costs: np.ndarray) -> Segment:
    (x, y), (height, width) = segment.corner, segment.mask.shape
    window = np.s_[
        max(y - SURROUND, 0) : y + height + SURROUND, max(x - SURROUND, 0) : x + width + SURROUND
    ]
    whole = segment.full(colours.shape)
    mask, cells = whole[window], colours[window]
    depth = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3)
    gap = cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3)
    core = depth > min(BAND, depth.max() / 2)
    free = (gap <= BAND) & ~core
    odds = colour_odds(cells[mask], cells[(gap > 1) & (gap <= SURROUND)])

    near = cv2.dilate(free.view(np.uint8), np.ones((3, 3))) > 0
    node = np.full(mask.shape, -1, np.int32)
    node[near] = np.arange(np.count_nonzero(near))
    pairs = [(node[:, :-1], node[:, 1:]), (node[:-1], node[1:])]
    links = np.concatenate(
        [np.stack([a[m], b[m]], axis=1) for a, b in pairs for m in [(a >= 0) & (b >= 0)]]
    )
    pixel = image[window][near].astype(np.float32)
    step = ((pixel[links[:, 0]] - pixel[links[:, 1]]) ** 2).sum(axis=1)
    capacity = SMOOTH / (1 + step / CONTRAST**2) + EDGE * costs[window][near][links].min(axis=1)
    lean = np.where(free[near], odds[cells[near]], np.where(core[near], np.inf, -np.inf))
    cut = min_cut(Graph.from_edges(len(lean), links), lean.clip(0), (-lean).clip(0), capacity)
    mask[near] = cut.inside
    _, parts, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8), connectivity=4)
    whole[window] = parts == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    return Segment.from_mask(whole, segment.fixation, requested=segment.requested)
