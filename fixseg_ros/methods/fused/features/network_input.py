"""Turn a graph of regions into the input of a graph network."""

from __future__ import annotations

from itertools import chain

import numpy as np

from fixseg_ros.methods.fused.features.columns import named
from fixseg_ros.methods.fused.features.graph import MOMENTS, RegionGraph
from fixseg_ros.methods.fused.features.hulls import hull_area, shape_of
from fixseg_ros.methods.fused.features.regions import (
    DARKEST,
    HEIGHT,
    LAB,
    NEARNESS,
    NORMAL,
    PALETTE,
    SQUARES,
    TEXTURE,
    WEIGHT,
)
from fixseg_ros.models.graph_network import GraphInput

OUTLINE = named('shape', 'area compactness elongation ellipse_fill')
NAMES = (
    *OUTLINE,
    *named('shape', 'convexity frame_top frame_sides frame_bottom'),
    *named('regions', 'lightness lightness_spread chroma_spread texture trust mean_height'),
)
EVEN = (
    *named('pair', 'lightness chroma palette tint texture grain_direction'),
    *named('pair', 'length long short distance contact fill fill_gain convexity hull_growth'),
    *named('pair', 'bend concavity offset height_step'),
)
ODD = named('pair', 'lighter above more_contact in_front nearer higher')

Columns = tuple[list[np.ndarray], list[np.ndarray]]  # even, then odd


def graph_input(graph: RegionGraph) -> GraphInput:
    """Add what cannot be averaged: shapes, and how each two regions would fit together."""
    evens, odds = zip(_colour_fit(graph), _shape_fit(graph), _depth_fit(graph), strict=True)
    even, odd = (np.array([*chain(*each)], np.float32).T for each in (evens, odds))
    even, odd = np.hstack([graph.even[:, MOMENTS:], even]), np.hstack([graph.odd, odd])
    return GraphInput(region_features(graph), even, odd, graph.pairs, graph.area, graph.length)


def region_features(graph: RegionGraph) -> np.ndarray:
    """(n, ...) float32. Hue and range are left out: they say nothing about being an object."""
    perimeter, regions = graph.perimeter, graph.regions
    long, short, fill = shape_of(graph.area, graph.moments)
    (light, a, b), (light2, chroma2) = regions[:, LAB].T, regions[:, SQUARES].T
    columns = [
        np.log(graph.area),
        np.log(perimeter / np.sqrt(graph.area)),
        np.log(long / short),
        fill,
        graph.area / hull_area(graph.hull),
        *np.sqrt(graph.frame.T / perimeter),
        light,
        *np.log(1 + np.maximum([light2 - light * light, chroma2 - a * a - b * b], 0)),
        regions[:, TEXTURE.start],
        regions[:, WEIGHT],
        regions[:, HEIGHT] / (regions[:, WEIGHT] + 1e-3),
    ]
    scene = np.broadcast_to(graph.scene, (len(regions), len(graph.scene)))
    return np.hstack([np.array(columns, np.float32).T, regions[:, HEIGHT:], scene])


def _sides(graph: RegionGraph, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(..., n) values of the regions, as (..., m) of each border's first and its second."""
    return values.take(graph.pairs[:, 0], -1), values.take(graph.pairs[:, 1], -1)


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt((vectors * vectors).sum(axis=0))


def _colour_fit(graph: RegionGraph) -> Columns:
    colour = np.subtract(*_sides(graph, graph.regions[:, LAB].T))
    palette = np.subtract(*_sides(graph, np.sqrt(graph.regions[:, PALETTE].T)))
    light, *chroma = graph.regions[:, LAB].T
    tint = np.subtract(*_sides(graph, np.array(chroma) / (light + DARKEST)))
    texture = np.subtract(*_sides(graph, graph.regions[:, TEXTURE].T))
    even = [np.log(1 + np.abs(colour[0])), np.log(1 + _length(colour[1:])), _length(palette)]
    even += [np.log(_length(tint) + 0.004), np.abs(texture[0]), _length(texture[1:])]
    return even, [np.arcsinh(colour[0] / 8)]


def _shape_fit(graph: RegionGraph) -> Columns:
    """Whether the two would be more like an ellipse, and more convex, together than apart."""
    (area, other), (ours, theirs) = _sides(graph, graph.area), _sides(graph, graph.moments.T)
    offset, both = theirs[:2] - ours[:2], area + other
    apart = _length(offset) + 1e-3
    fill = shape_of(both, ((area * ours + other * theirs) / both).T)[2]
    fills = _sides(graph, graph.area * shape_of(graph.area, graph.moments)[2])
    hull = hull_area(np.maximum(*(graph.hull.take(side, 0) for side in graph.pairs.T)))
    hulls = _sides(graph, hull_area(graph.hull))
    long, short, _ = shape_of(graph.length, graph.even[:, :MOMENTS])
    contacts = np.sqrt(graph.length / _sides(graph, graph.perimeter))
    even = [
        *np.log([graph.length, long, short, apart]),
        contacts[0] + contacts[1],
        fill,
        fill - (fills[0] + fills[1]) / both,
        both / hull,
        np.arcsinh(4 * (hull - hulls[0] - hulls[1]) / np.minimum(area, other)),
    ]
    return even, [offset[1] / apart, contacts[0] - contacts[1]]


def _depth_fit(graph: RegionGraph) -> Columns:
    """Whether the two lie in one plane, or meet at a ridge, a valley or a step."""
    regions, weight = graph.regions.T, graph.regions[:, WEIGHT]
    near, height = (regions[column] / (weight + 1e-3) for column in (NEARNESS, HEIGHT))
    rays = np.array([*graph.moments.T[:2], np.full_like(near, graph.focal)])
    ours, theirs = _sides(graph, regions[NORMAL] / (weight + 1e-3))
    known = np.minimum(4 * np.sqrt(np.multiply(*_sides(graph, weight))), 1)
    gap = np.subtract(*_sides(graph, rays / np.maximum(near, 1e-3)))
    gap *= -np.add(*_sides(graph, near)) / 2  # in pixels
    # How far each centre lies in front of the other's plane: both are positive at a concavity.
    ahead = (gap * ours).sum(axis=0), -(gap * theirs).sum(axis=0)
    span, rise = _length(gap) + 1e-3, np.subtract(*_sides(graph, height))
    even = [
        _length(ours - theirs),
        (ahead[0] + ahead[1]) / span,
        np.log(1 + np.abs(ahead[0]) + np.abs(ahead[1])),
        np.abs(rise),
    ]
    odd = [(ahead[0] - ahead[1]) / span, np.arcsinh(gap[2] / 8), rise]
    return [known * each for each in even], [known * each for each in odd]
