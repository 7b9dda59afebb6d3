"""Heights over a plane fitted to what the first network calls the surface.

On a plain table, one camera measures little but the objects and the floor, and so the geometry
stage often chooses another plane.
"""

from __future__ import annotations

import numpy as np

from fixseg_ros.methods.fused.features.columns import named
from fixseg_ros.methods.fused.features.graph import RegionGraph
from fixseg_ros.methods.fused.features.regions import NEARNESS, WEIGHT, soft

NAMES = named('heights', 'height trusted_height lift trusted_lift accord spread')
EVEN = named('heights', 'edge abs_edge')

ROUNDS = 4
LEAST_SPREAD = 5e-4  # of the plane's nearness
CLEARLY = 30.0  # spreads: further off than this says no more


def heights_over_surface(
    graph: RegionGraph, edges: np.ndarray, surface: np.ndarray, solid: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Evidence for regions, starting with their heights, and even evidence for borders.

    Args:
        edges: (2, m) each border's trust and nearness.
        surface, solid: (n,) each region's chance of being bare surface, and part of an object.
    """
    weight, focal = graph.regions[:, WEIGHT], graph.focal
    nearness = graph.regions[:, NEARNESS] / (weight + 1e-6)
    rays, trust = _rays(graph.moments, focal), weight * weight * graph.area
    votes = pull = surface * surface * trust
    for _ in range(ROUNDS):
        pulled = rays * pull
        plane = np.linalg.solve(pulled @ rays.T + 1e-3 * np.eye(3), pulled @ nearness)
        rise = (nearness - plane @ rays) * (weight > 0)
        steepness = max(float(np.linalg.norm(plane)), 0.05)
        spread = max(pull @ np.abs(rise) / (pull.sum() + 1e-9), LEAST_SPREAD * steepness)
        pull = votes / (1 + np.square(rise / spread))

    height = soft(rise, focal / 4 / steepness)
    lift, edge = (
        soft(np.clip(each / spread, -CLEARLY, CLEARLY), 0.5)
        for each in (rise, edges[1] - plane @ _rays(graph.even, focal))
    )
    # How well the geometry as a whole bears out that objects stand above the surface.
    accord = (solid * trust) @ np.tanh(lift) / (solid @ trust + 1)
    overall = np.broadcast_to([[accord], [np.log(spread / steepness)]], (2, len(rise)))
    regions = np.array([height, weight * height, lift, weight * lift, *overall], np.float32)
    return regions.T, (edges[0] * np.array([edge, np.abs(edge)], np.float32)).T


def _rays(moments: np.ndarray, focal: float) -> np.ndarray:
    return np.array([*moments.T[:2] / focal, np.ones(len(moments))])
