"""Turn a graph of regions into the input of a graph network."""

from __future__ import annotations

import numpy as np

from fixseg_ros.boundary.learned.graph import RegionGraph, shape_of
from fixseg_ros.boundary.learned.region_evidence import (
    HEIGHT,
    LAB,
    NEARNESS,
    NORMAL,
    PALETTE,
    WEIGHT,
)
from fixseg_ros.models.graph_network import GraphInput


def graph_input(graph: RegionGraph) -> GraphInput:
    """Add what cannot be averaged: each region's shape, and how each two would fit together."""
    even, odd = _pair_features(graph)
    even, odd = np.hstack([graph.even[:, 5:], even]), np.hstack([graph.odd, odd])
    return GraphInput(region_features(graph), even, odd, graph.pairs, graph.area, graph.length)


def region_features(graph: RegionGraph) -> np.ndarray:
    """(n, ...) float32. Hue and range are left out: they say nothing about being an object."""
    perimeter, regions = graph.perimeter, graph.regions
    long, short, fill = shape_of(graph.area, graph.moments)
    columns = [
        np.log(graph.area),
        np.log(perimeter / np.sqrt(graph.area)),
        np.log(long / short),
        fill,
        np.sqrt(graph.frame / perimeter[:, None]),
        regions[:, LAB.start],
        regions[:, WEIGHT],
        regions[:, HEIGHT] / (regions[:, WEIGHT] + 1e-3),
        regions[:, HEIGHT:],
        np.broadcast_to(graph.scene[1:], (len(regions), len(graph.scene) - 1)),
    ]
    return np.column_stack(columns).astype(np.float32)


def _pair_features(graph: RegionGraph) -> tuple[np.ndarray, np.ndarray]:
    a, b = graph.pairs.T
    regions, area, focal = graph.regions, graph.area, graph.scene[0]
    colour = regions[a, LAB] - regions[b, LAB]
    palette = np.sqrt(regions[:, PALETTE])
    offset = graph.moments[b, :2] - graph.moments[a, :2]
    apart = np.hypot(*offset.T) + 1e-3

    fill = shape_of(area, graph.moments)[2]
    share = (area[a] / (area[a] + area[b]))[:, None]
    joined = share * graph.moments[a] + (1 - share) * graph.moments[b]
    joined_fill = shape_of(area[a] + area[b], joined)[2]
    long, short, _ = shape_of(graph.length, graph.even[:, :5])
    contact = np.sqrt(graph.length[:, None] / graph.perimeter[graph.pairs])

    weight = regions[:, WEIGHT]
    near, height = (regions[:, column] / (weight + 1e-3) for column in (NEARNESS, HEIGHT))
    normal = regions[:, NORMAL] / (weight[:, None] + 1e-3)
    points = np.column_stack([graph.moments[:, :2], np.full_like(near, focal)])
    points /= np.maximum(near, 1e-3)[:, None]
    known = np.minimum(4 * np.sqrt(weight[a] * weight[b]), 1)
    gap = (points[b] - points[a]) * ((near[a] + near[b]) / 2)[:, None]  # in pixels
    # How far each centre lies in front of the other's plane: both are positive at a concavity.
    ahead = (gap * normal[a]).sum(axis=1), -(gap * normal[b]).sum(axis=1)
    span = np.linalg.norm(gap, axis=1) + 1e-3

    even = [
        np.log1p(np.abs(colour[:, 0])),
        np.log1p(np.hypot(colour[:, 1], colour[:, 2])),
        np.linalg.norm(palette[a] - palette[b], axis=1),
        np.log(graph.length),
        np.log(long),
        np.log(short),
        np.log(apart),
        contact.sum(axis=1),
        joined_fill,
        joined_fill - share[:, 0] * fill[a] - (1 - share[:, 0]) * fill[b],
        known * np.linalg.norm(normal[a] - normal[b], axis=1),
        known * (ahead[0] + ahead[1]) / span,
        known * np.log1p(np.abs(ahead[0]) + np.abs(ahead[1])),
        known * np.abs(height[a] - height[b]),
    ]
    odd = [
        np.arcsinh(colour[:, 0] / 8),
        offset[:, 1] / apart,
        contact[:, 0] - contact[:, 1],
        known * (ahead[0] - ahead[1]) / span,
        known * np.arcsinh(gap[:, 2] / 8),
        known * (height[a] - height[b]),
    ]
    return np.column_stack(even).astype(np.float32), np.column_stack(odd).astype(np.float32)
