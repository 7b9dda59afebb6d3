"""The points of an object that were measured, in the plane's level frame."""

from __future__ import annotations

import math

import cv2
import numpy as np

from fixseg_ros.geometry.boxes.silhouette import MIN_POINTS, Silhouette
from fixseg_ros.runtime.kernel import kernel

EDGE_BAND = 3.5  # pixels: how far a depth edge may lie inside the colour edge
MIN_MEASURED = 0.1  # the share of an object's inner pixels that must have depth
MAX_GAP = 0.25  # of the object's apparent size: a wider gap in range ends the object
MIN_PART = 0.15  # the share of points that a part beyond such a gap needs to count
RAISED = 0.012  # of the range: a height that noise does not explain
MAX_SLOPE = 7.0  # the steepest that a surface recedes towards the outline
FLYING = 5.0  # a point that recedes from its neighbour more steeply is between two surfaces
MAX_BORROW = 0.015  # radians: the farthest that a pixel's depth is lent

_SQUARE = np.ones((3, 3), np.uint8)


def inner_points(silhouette: Silhouette) -> np.ndarray:
    """The (n, 3) points away from the outline, as measured. None of them, if too few have depth."""
    inner = silhouette.inset >= min(EDGE_BAND, 0.6 * silhouette.inset.max())
    known = inner & (silhouette.nearness > 0)
    known &= np.count_nonzero(known) >= max(MIN_MEASURED * np.count_nonzero(inner), MIN_POINTS)
    return silhouette.rays[known] / silhouette.nearness[known, None]


def surface_points(silhouette: Silhouette) -> np.ndarray | None:
    """The (n, 3) visible points, or None if too few have depth.

    Depth is trusted only away from the outline. A pixel nearer to it keeps its own if that agrees
    with the nearest trusted pixel's, and otherwise takes that one's.
    """
    mask, nearness, rays = silhouette.mask, silhouette.nearness, silhouette.rays
    pitch, camera_height = silhouette.pitch, silhouette.camera_height
    image = np.zeros(mask.shape, np.float32)
    image[mask] = nearness
    around = cv2.dilate(image, _SQUARE)[mask]
    trusted = _keep_consistent(silhouette.inset, rays, nearness, around, pitch, camera_height)
    if np.count_nonzero(trusted) < MIN_POINTS:
        return None
    depth = 1 / np.maximum(nearness, np.float32(1e-6))
    near, far = _depth_range(np.sort(depth[trusted]), math.hypot(*mask.shape) * pitch)
    trusted &= (depth >= near) & (depth <= far)

    doubted = np.ones(mask.shape, np.uint8)
    doubted[mask] = ~trusted
    away, nearest = cv2.distanceTransformWithLabels(
        doubted, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    borrowed = depth[trusted].take(nearest[mask] - 1)
    return _place(rays, depth, borrowed, away[mask], pitch, camera_height)


@kernel
def _keep_consistent(
    inset: np.ndarray,
    rays: np.ndarray,
    nearness: np.ndarray,
    around: np.ndarray,
    pitch: float,
    camera_height: float,
) -> np.ndarray:
    """Which samples' depth is the object's, given the greatest nearness `around` each."""
    band = 0.0
    for i in range(len(inset)):
        band = max(band, min(EDGE_BAND, 0.6 * inset[i]))
    trusted, raised = np.empty(len(inset), np.bool_), np.empty(len(inset), np.bool_)
    inner = measured = trusted_count = raised_count = 0
    for i in range(len(inset)):
        known = inset[i] >= band and nearness[i] > 0
        lift = camera_height * nearness[i] + rays[i, 2]  # height, as a share of depth
        flying = inset[i] <= 2 * EDGE_BAND and around[i] > nearness[i] * (1 + FLYING * pitch)
        trusted[i] = known and lift > -2 * RAISED and not flying
        raised[i] = trusted[i] and lift > RAISED
        inner, measured = inner + (inset[i] >= band), measured + known
        trusted_count, raised_count = trusted_count + trusted[i], raised_count + raised[i]
    if measured < MIN_MEASURED * inner:
        return np.zeros(len(inset), np.bool_)
    # If most are raised, the rest may be the table, seen past the object.
    return raised if raised_count > 0.6 * trusted_count else trusted


@kernel
def _depth_range(depths: np.ndarray, apparent_size: float) -> tuple[float, float]:
    """The object proper among sorted depths, without small parts that a gap cuts off."""
    size = apparent_size * depths[len(depths) // 2]
    starts, parts, largest = np.zeros(len(depths) + 1, np.int64), 0, 0
    for end in range(1, len(depths) + 1):
        if end == len(depths) or depths[end] - depths[end - 1] > MAX_GAP * size:
            starts[parts + 1] = end
            if end - starts[parts] > starts[largest + 1] - starts[largest]:
                largest = parts
            parts += 1
    fewest = min(MIN_PART * len(depths), starts[largest + 1] - starts[largest])
    near, far = depths[starts[largest]], depths[starts[largest + 1] - 1]
    for part in range(parts):
        start, end = starts[part], starts[part + 1]
        if end - start >= fewest and abs(depths[start] - depths[starts[largest]]) < 2 * size:
            near, far = min(near, depths[start]), max(far, depths[end - 1])
    return near, far


@kernel
def _place(
    rays: np.ndarray,
    depth: np.ndarray,
    borrowed: np.ndarray,
    away: np.ndarray,
    pitch: float,
    camera_height: float,
) -> np.ndarray:
    """Each ray's point at its own depth, or at one borrowed from `away` samples off, or none."""
    points, count = np.empty((len(rays), 3), np.float32), 0
    for i in range(len(rays)):
        agrees = abs(depth[i] - borrowed[i]) <= MAX_SLOPE * pitch * away[i] * borrowed[i]
        if agrees or away[i] * pitch < MAX_BORROW:
            for axis in range(3):
                points[count, axis] = rays[i, axis] * (depth[i] if agrees else borrowed[i])
            points[count, 2] += camera_height
            count += 1
    return points[:count]
