"""The points of an object that its outline implies, in the plane's level frame."""

from __future__ import annotations

import math

import numpy as np

from fixseg_ros.geometry.boxes.quantiles import least, span
from fixseg_ros.geometry.boxes.silhouette import Silhouette
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.runtime.kernel import kernel

UPRIGHT = 0.7  # how much of its upright bounding rectangle a standing thing's mask fills
MAX_SLENDERNESS = 4.0  # height over width: anything more slender would have fallen over
MIN_OBLIQUITY = 0.1  # radians from straight down; nearer than that, no side is the far side
OVERSTEP = 0.07  # the share of turned points that noise may put above the top
MIN_SYMMETRY = 0.6  # the share of turned points that must be hidden for the turn to be believed

# In columns of bearing from the camera, how steeply an object's highest ray descends, with inf in
# a spare column at each end. Then the bearing at which the columns start, and their width.
Skyline = tuple[np.ndarray, float, float]

_CUBE = np.indices((2, 2, 2)).reshape(3, -1).T


def far_side(points: np.ndarray, silhouette: Silhouette) -> np.ndarray:
    """The (m, 3) points that the object hides, if it is the same when given a half turn.

    Boxes, cans, bottles, bowls and balls are. The axis of the turn lies as far back as it can
    without the turned points showing above the object's top.
    """
    frame = _facing(points[:, 0].sum(), points[:, 1].sum())
    skyline = _skyline(silhouette.rays, frame, silhouette.pitch)
    if not len(skyline[0]):
        return points[:0]
    return _half_turn(points, frame, skyline, silhouette.camera_height)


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
def _skyline(rays: np.ndarray, frame: np.ndarray, pitch: float) -> Skyline:
    """An object's skyline. It has no columns if the object is seen from straight above."""
    bearings, descents = np.empty(len(rays)), np.empty(len(rays))
    first, last, total = np.inf, -np.inf, 0.0
    for i in range(len(rays)):
        along = frame[1, 0] * rays[i, 0] + frame[1, 1] * rays[i, 1]
        if along < MIN_OBLIQUITY:
            return descents[:0], 0.0, 0.0
        bearings[i] = (frame[0, 0] * rays[i, 0] + frame[0, 1] * rays[i, 1]) / along
        descents[i] = -rays[i, 2] / along
        first, last, total = min(first, bearings[i]), max(last, bearings[i]), total + along
    width = pitch * len(rays) / total
    skyline = np.full(int((last - first) / width) + 3, np.inf)
    for i in range(len(rays)):
        column = int((bearings[i] - first) / width) + 1
        skyline[column] = min(skyline[column], descents[i])
    return skyline, first - width, width


@kernel
def _descent(skyline: Skyline, across: float, along: float) -> float:
    """The skyline at the bearing of a level position."""
    descents, start, width = skyline
    column = (across / max(along, 1e-6) - start) / width
    return float(descents[int(min(column, len(descents) - 1)) if column > 0 else 0])


@kernel
def _half_turn(
    points: np.ndarray, frame: np.ndarray, skyline: Skyline, camera_height: float
) -> np.ndarray:
    """The turned points that lie beyond the axis and beneath the skyline, if most do."""
    cos, sin = frame[1, 0], frame[1, 1]
    outliers = min(1, len(points) - 1)
    left, right = span(points, (sin, -cos, 0.0), outliers)
    front, back = span(points, (cos, sin, 0.0), outliers)
    mirror = front + max(back, front + right - left)  # twice the axis's distance
    across, along, limits = np.empty(len(points)), np.empty(len(points)), np.empty(len(points))
    for i in range(len(points)):
        across[i] = left + right - (sin * points[i, 0] - cos * points[i, 1])
        along[i] = cos * points[i, 0] + sin * points[i, 1]
        descent = _descent(skyline, across[i], mirror - along[i])
        drop = camera_height - points[i, 2]
        limits[i] = along[i] + drop / descent if MIN_OBLIQUITY / 2 < descent < np.inf else np.inf
    mirror = min(mirror, least(limits, int(OVERSTEP * len(points))))

    turned, beyond, hidden = np.empty((len(points), 3), np.float32), 0, 0
    for i in range(len(points)):
        distance, drop = mirror - along[i], camera_height - points[i, 2]
        if distance > max(mirror / 2, 0.0):
            beyond += 1
            if drop >= _descent(skyline, across[i], distance) * distance:
                turned[hidden, 0] = cos * distance + sin * across[i]
                turned[hidden, 1] = sin * distance - cos * across[i]
                turned[hidden, 2] = points[i, 2]
                hidden += 1
    return turned[: hidden if hidden >= MIN_SYMMETRY * beyond else 0]


def _facing(x: float, y: float) -> np.ndarray:
    """The (2, 2) rows across and along a level direction."""
    angle = math.atan2(y, x)
    return np.array([[math.sin(angle), -math.cos(angle)], [math.cos(angle), math.sin(angle)]])
