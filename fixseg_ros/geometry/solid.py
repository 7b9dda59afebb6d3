"""An object's points in 3D: those measured, and those that its outline implies.

Everything is in the plane's level frame: right, forward and up from the point beneath the camera.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.kernel import kernel

MIN_PIXELS = 24
SAMPLES = 600  # about how many of an object's pixels are read
RIM = 3.5  # pixels: how far a depth edge may lie inside the colour edge
MIN_POINTS = 6
MIN_MEASURED = 0.1  # the share of an object's inner pixels that must have depth
MAX_GAP = 0.25  # of the object's apparent size: a wider gap in range ends the object
MIN_PART = 0.15  # the share of points that a part beyond such a gap needs to count
RAISED = 0.012  # of the range: a height that noise does not explain
UPRIGHT = 0.7  # how much of its upright bounding rectangle a standing thing's mask fills
MAX_SLENDERNESS = 4.0  # height over width: anything more slender would have fallen over
MAX_SLOPE = 7.0  # the steepest that a surface recedes towards the rim
FLYING = 5.0  # a point that recedes from its neighbour more steeply is between two surfaces
MAX_BORROW = 0.015  # radians: the farthest that a pixel's depth is lent
MIN_OBLIQUITY = 0.1  # radians from straight down; nearer than that, no side is the far side
OVERSTEP = 0.07  # the share of turned points that noise may put above the top
MIN_SYMMETRY = 0.6  # the share of turned points that must be hidden for the turn to be believed

_SQUARE = np.ones((3, 3), np.uint8)
_CUBE = np.indices((2, 2, 2)).reshape(3, -1).T


@dataclass(frozen=True, eq=False)
class Silhouette:
    """A regular sample of one object's pixels.

    Attributes:
        mask: (rows, columns) bool, which holds the n samples.
        inset: (n,) each one's distance from the object's outline, in pixels.
        rays: (n, 3) in the level frame, each as long as one unit of depth.
        nearness: (n,), 0 where unknown.
        pitch: The angle between samples, in radians.
        camera_height: Above the plane.
    """

    mask: np.ndarray
    inset: np.ndarray
    rays: np.ndarray
    nearness: np.ndarray
    pitch: float
    camera_height: float


def silhouettes(
    labels: np.ndarray, geometry: Geometry, plane: SupportPlane
) -> Iterator[tuple[int, Silhouette]]:
    """Each id of at least MIN_PIXELS, with its silhouette."""
    rays, axes = geometry.camera.rays(labels.shape), plane.axes.astype(np.float32)
    coarse = labels[::2, ::2]
    row, column = np.divmod(np.flatnonzero(coarse > 0), coarse.shape[1])
    ids = coarse[row, column]
    order = np.argsort(ids, kind='stable')
    for group in np.split(order, np.flatnonzero(np.diff(ids[order])) + 1):
        if 4 * len(group) < MIN_PIXELS:
            continue
        number, y, x = int(ids[group[0]]), 2 * row[group], 2 * column[group]
        window = np.s_[max(y[0] - 2, 0) : y[-1] + 3, max(x.min() - 2, 0) : x.max() + 3]
        step = math.ceil(math.sqrt(4 * len(group) / SAMPLES))
        whole = labels[window] == number
        inset = cv2.distanceTransform(whole.view(np.uint8), cv2.DIST_L2, 3)[::step, ::step]
        mask = inset > 0
        if np.count_nonzero(mask) < MIN_POINTS:
            continue
        silhouette = Silhouette(
            mask,
            inset[mask],
            rays[window][::step, ::step].reshape(-1, 3).compress(mask.ravel(), axis=0) @ axes.T,
            geometry.nearness[window][::step, ::step][mask],
            step / geometry.camera.fx,
            plane.distance,
        )
        yield number, silhouette


def surface_points(silhouette: Silhouette) -> np.ndarray | None:
    """The (n, 3) visible points, or None if too few have depth.

    Depth is believed only away from the outline. A pixel on the rim keeps its own if that agrees
    with the nearest believed pixel's, and otherwise takes that one's.
    """
    mask, nearness, rays = silhouette.mask, silhouette.nearness, silhouette.rays
    inner = silhouette.inset >= min(RIM, 0.6 * silhouette.inset.max())
    believed = inner & (nearness > 0)
    if np.count_nonzero(believed) < max(MIN_POINTS, MIN_MEASURED * np.count_nonzero(inner)):
        return None
    depth = 1 / np.maximum(nearness, 1e-6)
    lift = silhouette.camera_height * nearness + rays[:, 2]  # height, as a share of depth
    believed &= lift > -2 * RAISED
    image = np.zeros(mask.shape, np.float32)
    image[mask] = nearness
    behind = cv2.dilate(image, _SQUARE)[mask] > nearness * (1 + FLYING * silhouette.pitch)
    believed &= ~behind | (silhouette.inset > 2 * RIM)
    raised = believed & (lift > RAISED)
    if np.count_nonzero(raised) > 0.6 * np.count_nonzero(believed):
        believed = raised  # the rest may be the table, seen past the object
    if np.count_nonzero(believed) < MIN_POINTS:
        return None
    near, far = _depth_range(depth[believed], math.hypot(*mask.shape) * silhouette.pitch)
    believed &= (depth >= near) & (depth <= far)

    doubted = np.ones(mask.shape, np.uint8)
    doubted[mask] = ~believed
    away, nearest = cv2.distanceTransformWithLabels(
        doubted, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    away, borrowed = away[mask], depth[believed][nearest[mask] - 1]
    agrees = np.abs(depth - borrowed) <= MAX_SLOPE * silhouette.pitch * away * borrowed
    points = rays * np.where(agrees, depth, borrowed)[:, None]
    points[:, 2] += silhouette.camera_height
    return points.compress(agrees | (away * silhouette.pitch < MAX_BORROW), axis=0)


def far_side(points: np.ndarray, silhouette: Silhouette) -> np.ndarray:
    """The (m, 3) points that the object hides, if it is the same when given a half turn.

    Boxes, cans, bottles, bowls and balls are. The axis of the turn lies as far back as it can
    without the turned points showing above the object's top.
    """
    frame = _facing(points[:, 0].sum(), points[:, 1].sum())
    across, along = frame @ points[:, :2].T
    ray_across, ray_along = frame @ silhouette.rays[:, :2].T
    if ray_along.min() < MIN_OBLIQUITY:
        return points[:0]
    # The skyline: at each bearing from the camera, how steeply the object's highest ray descends.
    bearing = ray_across / ray_along
    first, width = bearing.min(), silhouette.pitch / ray_along.mean()
    columns = ((bearing - first) / width).astype(np.intp) + 1
    skyline = _least_by_column(columns, -silhouette.rays[:, 2] / ray_along)

    def skyline_at(across: np.ndarray, along: np.ndarray) -> np.ndarray:
        column = (across / np.maximum(along, 1e-6) - first) / width + 1
        return skyline[np.minimum(np.maximum(column, 0), len(skyline) - 1).astype(np.intp)]

    (left, right), (front, back) = np.sort([across, along])[:, [1, -2]]
    across, drop = left + right - across, silhouette.camera_height - points[:, 2]
    mirror = front + max(back, front + right - left)  # twice the axis's distance
    descent = skyline_at(across, mirror - along)
    binding = (descent > MIN_OBLIQUITY / 2) & np.isfinite(descent)
    limits = np.where(binding, along + drop / np.where(binding, descent, 1), np.inf)
    strays = int(OVERSTEP * len(limits))
    mirror = min(mirror, np.partition(limits, strays)[strays])
    along = mirror - along
    beyond = along > max(mirror / 2, 0)
    hidden = beyond & (drop >= skyline_at(across, along) * np.maximum(along, 1e-6))
    if np.count_nonzero(hidden) < MIN_SYMMETRY * np.count_nonzero(beyond):
        return points[:0]
    x, y = frame.T @ (across[hidden], along[hidden])
    return np.array([x, y, silhouette.camera_height - drop[hidden]]).T


def shape_from_outline(silhouette: Silhouette, plane: SupportPlane) -> np.ndarray | None:
    """(n, 3) points of an object that has no depth, or None unless it meets the plane.

    A mask that stands upright is read as a thing as deep as it is wide, such as a glass. Any other
    is read as lying flat, such as a knife.
    """
    rays, height = silhouette.rays, silhouette.camera_height
    lowest = rays[np.argmin(rays[:, 2] / np.linalg.norm(rays, axis=1))]
    if (silhouette.nearness > 0).mean() > 0.5:
        return None  # it has depth, which puts it beneath the plane
    if lowest[2] > -MIN_OBLIQUITY / 2 or plane.reach(lowest @ plane.axes) < 0:
        return None
    frame = _facing(rays[:, 0].sum(), rays[:, 1].sum())
    across, along = frame @ rays[:, :2].T
    if along.min() > MIN_OBLIQUITY:
        bearing, descent = across / along, -rays[:, 2] / along
        front = height / descent.max()
        elevation = np.arctan(descent)
        solid_angle = np.sum(silhouette.pitch**2 / np.linalg.norm(rays, axis=1) ** 3)
        width = np.ptp(bearing) * front / max(1 - np.ptp(bearing) / 2, 0.5)
        top = height - descent.min() * (front + width * (descent.min() > 0))
        fill = solid_angle / (np.ptp(bearing) * np.ptp(np.sin(elevation)) + 1e-9)
        if fill > UPRIGHT and 0 < top < MAX_SLENDERNESS * width:
            left = bearing.min() * (front + width / 2)
            corners = _CUBE * (width, width, top) + (left, front, 0)
            return np.column_stack([corners[:, :2] @ frame, corners[:, 2]])
    if rays[:, 2].max() > -MIN_OBLIQUITY / 2:
        return None
    return rays * (height / -rays[:, 2:]) + (0, 0, height)


@kernel
def _least_by_column(columns: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The least value in each column, and inf in those with none, such as one beyond the last."""
    least = np.full(columns.max() + 2, np.inf)
    for i in range(len(columns)):
        least[columns[i]] = min(least[columns[i]], values[i])
    return least


def _facing(x: float, y: float) -> np.ndarray:
    """The (2, 2) rows across and along a level direction."""
    angle = math.atan2(y, x)
    return np.array([[math.sin(angle), -math.cos(angle)], [math.cos(angle), math.sin(angle)]])


def _depth_range(depths: np.ndarray, apparent_size: float) -> tuple[float, float]:
    """The depths of the object proper, without small parts that a gap cuts off."""
    depths = np.sort(depths)
    middle = len(depths) // 2
    gaps = np.flatnonzero(np.diff(depths) > MAX_GAP * apparent_size * depths[middle]) + 1
    if not len(gaps):
        return depths[0], depths[-1]
    ends = np.concatenate([[0], gaps, [len(depths)]])
    sizes = np.diff(ends)
    largest = np.argmax(sizes)
    near = np.abs(depths[ends[:-1]] - depths[ends[largest]]) < 2 * apparent_size * depths[middle]
    parts = np.flatnonzero(near & (sizes >= min(MIN_PART * len(depths), sizes[largest])))
    return depths[ends[parts[0]]], depths[ends[parts[-1] + 1] - 1]
