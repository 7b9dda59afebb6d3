"""What each object stands on: a surface, another object, or nothing."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from fixseg_ros.geometry.boxes.box import MIN_SIDE
from fixseg_ros.geometry.boxes.inferred_points import (
    MAX_SLENDERNESS,
    far_side,
    shape_from_outline,
)
from fixseg_ros.geometry.boxes.measured_points import RAISED, inner_points, surface_points
from fixseg_ros.geometry.boxes.silhouette import Silhouette, silhouettes
from fixseg_ros.geometry.boxes.solid import Solid
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.geometry.pose import apply, inverse, rigid, upright
from fixseg_ros.geometry.visibility import Visibility
from fixseg_ros.runtime.fast_arrays import median

OVERHANG = 0.02  # metres, beyond its own radius, by which an object may lie outside an outline
LOW_SHARE = 0.15  # of an object's points, that may seem to lie beneath its surface
STACK_GAP = 0.015  # metres that a stacked thing may seem to sink into its support
CLEARANCE = 0.02  # metres: a lesser gap under an object is its unseen underside
FAR_BELOW = 1.0  # metres under an object with no surface, at which its heights start

_BENEATH = np.linspace(0.3, 0.9, 5)  # of the gap under an object
SHOWN = 2  # of those places, at which something else is seen if it does not reach down


def measure_solids(
    labels: np.ndarray,
    geometry: Geometry,
    surfaces: Sequence[SupportPlane],
    pose: np.ndarray,
    noise: float,
) -> dict[int, Solid]:
    """Each id of (height, width) labels in the local frame, to which the camera's `pose` leads.

    An id is left out if it is too small, if its depth puts it under the surface that it is seen
    against, or if it has neither depth nor a foot on a surface. `noise` is that of the nearness.
    """
    solids, floors = {}, {}
    for number, silhouette in silhouettes(labels, geometry):
        if found := _measure(silhouette, surfaces, pose, noise):
            solids[number], floors[number] = found
    stood = {}
    for number, solid in solids.items():
        bottom = max([floors[number], *_tops_beneath(solid, solids.values())])
        stands = _stands(solid, bottom, labels, geometry, pose)
        stood[number] = replace(solid, bottom=bottom) if stands else solid
    return stood


def _measure(
    silhouette: Silhouette, surfaces: Sequence[SupportPlane], pose: np.ndarray, noise: float
) -> tuple[Solid, float] | None:
    """An object, and the height of the surface beneath it, which is -inf if there is none."""
    inner, up = inner_points(silhouette), pose[2, :3]
    if len(inner):
        middle = median(inner)
        radius = float(middle[2]) * silhouette.pitch * math.sqrt(len(silhouette.rays) / math.pi)
        if any(_covers(each, middle, radius) for each in surfaces):
            return None
        surface = _surface_beneath(surfaces, inner, middle, radius, up)
        plane = surface or SupportPlane(-up / (max(-middle @ up, 0) + FAR_BELOW), np.zeros((0, 3)))
    else:
        foot = silhouette.rays[np.argmin(silhouette.rays @ up)]
        met = [each for each in surfaces if each.reach(foot) >= 0]
        if not met:
            return None
        surface = plane = max(met, key=lambda each: float(each.nearness(foot)))

    level = silhouette.over(plane)
    if (seen := surface_points(level)) is not None:
        spacing = level.pitch * math.dist(seen[0], (0, 0, plane.distance))
        hidden, noise = far_side(seen, level), noise * (spacing / level.pitch) ** 2
    elif surface and (seen := shape_from_outline(level, plane)) is not None:
        spacing, hidden, noise = 0.0, seen[:0], 0.0
    else:
        return None
    # The surface's own normal is the best up for what stands on it.
    foot = np.array([*seen[0, :2], 0.0])
    to_local = upright(pose @ rigid(plane.axes.T, -plane.distance * plane.normal), foot)
    seen, hidden = (apply(to_local, each).astype(np.float32) for each in (seen, hidden))
    floor = float(to_local[2, 3]) if surface else -math.inf
    ray = seen[len(seen) // 2] - pose[:3, 3]
    return Solid.of(seen, hidden, spacing, ray * noise / np.linalg.norm(ray)), floor


def _covers(surface: SupportPlane, point: np.ndarray, radius: float) -> bool:
    """Whether a surface would hide a point, so that its depth cannot be right."""
    sunk = surface.height(point) < -2 * RAISED * point[2]
    return bool(sunk and replace(surface, cropped=None).reach(point / point[2]) > 2 * radius)


def _surface_beneath(
    surfaces: Sequence[SupportPlane],
    points: np.ndarray,
    middle: np.ndarray,
    radius: float,
    up: np.ndarray,
) -> SupportPlane | None:
    """The highest surface that nearly all of an object's points are over."""
    rank = int(LOW_SHARE * len(points))
    low = points[np.argpartition(points @ up, rank)[rank]]
    under = [
        each
        for each in surfaces
        if each.height(low) > -2 * RAISED * low[2] and each.reach_of(middle) > -radius - OVERHANG
    ]
    return min(under, key=lambda each: float(each.height(low)), default=None)


def _tops_beneath(solid: Solid, others: Iterable[Solid]) -> Iterable[float]:
    """The height at which it would rest on each other object that is beneath its centre."""
    lowest, top = solid.heights
    for other in others:
        lower = other.heights[0] < lowest - MIN_SIDE and other.heights[1] < top - MIN_SIDE
        if lower and other.heights[1] < lowest + STACK_GAP:
            leeway = solid.box.size[:2].min() / 4  # the support's far side is hidden by its load
            if other.box.outside(solid.box.centre)[:2].max() < leeway:
                yield other.heights[1]


def _stands(
    solid: Solid,
    bottom: float,
    labels: np.ndarray,
    geometry: Geometry,
    pose: np.ndarray,
) -> bool:
    """Whether an object reaches down to `bottom`: whether all of the gap under it is unseen.

    If furniture hides a gap that is taller than the object, that is likelier what it stands on.
    """
    gap, box = solid.heights[0] - bottom, solid.box
    if gap < CLEARANCE + 2 * np.linalg.norm(solid.noise):
        return True
    if gap > MAX_SLENDERNESS * box.size[:2].max():
        return False
    points = np.column_stack([np.tile(box.centre[:2], (len(_BENEATH), 1)), bottom + gap * _BENEATH])
    seen = Visibility.of(apply(inverse(pose), points), geometry)
    x, y = seen.pixels.T
    shown = seen.in_view & (geometry.nearness[y, x] > 0) & (labels[y, x] == 0)
    if gap < solid.heights[1] - solid.heights[0]:
        shown &= ~seen.hidden
    return int(shown.sum()) < SHOWN
