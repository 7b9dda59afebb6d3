"""An object's box from its outlines alone, in views from known poses.

Each tangent to an outline gives a plane through the camera that touches the object. The object is
taken to be an upright elliptic cylinder with rounded edges, whose reach along a plane's normal is
linear in its sizes. With all lengths as shares of its range, one least-squares fit then gives its
direction, its inverse range and its shape, and does not shrink it towards the camera.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fixseg_ros.geometry.boxes.box import MIN_SIDE, UprightBox
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.pose import apply
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.runtime.fast_arrays import median

TANGENTS = 12
GUARD = 3  # px beyond a tangent's point, at which the border or an occluder rules it out
PIXEL_NOISE, SHAPE_NOISE = 1.2, 0.04  # of a tangent: px, and as a share of the object's radius
PARALLAX_NOISE, RANGE_NOISE = 1.1, 0.05  # of a range by parallax: px, and as a share of it
MATCHED, FEWEST_MATCHED = 0.4, 30  # the confidence of a pixel that gives that range, and how many
FRONT = 0.4  # of its radius: how far the side that is seen lies before the centre
# How much an object is expected to differ from a can that is as high as it is wide, in its radii.
OVAL, SLENDER = 0.3, 0.4
ROUNDED = (0.25, 0.5)  # the usual radius of its edges, and that one's spread
ANYWHERE = (
    0.6,
    2.0,
)  # 1/m: the inverse range of an object of which nothing is known, and its spread
ROUNDS = 3
SIZE_KEPT = 0.2  # the spread of a side against that of an earlier box, as a share
RESTING = 0.035  # metres: the spread between a box's base and the surface that it stands on
RESTING_GATE, RESTING_SPREAD = 1.5, 0.25  # spreads of that; and the most that its range may have

_ANGLES = np.arange(TANGENTS) * 2 * math.pi / TANGENTS
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])


@dataclass(frozen=True, eq=False)
class Outline:
    """An object in one view, in the local frame.

    Attributes:
        origin: (3,) the camera's position.
        normals: (n, 3) outward, of the planes that touch it, in the optical frame.
        turn: 3x3, which turns those into the local frame.
        mount: (3,) the tilt of the mount that `turn` allows for. A later view may know it better.
        travelled: The odometer.
        direction: (3,) the unit vector to its middle.
        radius: Its angular radius.
        noise: Of a tangent, in radians.
        ranged: Its inverse range by parallax, and that one's spread, which is inf if unknown.
    """

    origin: np.ndarray
    normals: np.ndarray
    turn: np.ndarray
    mount: np.ndarray
    travelled: float
    direction: np.ndarray
    radius: float
    noise: float
    ranged: tuple[float, float]

    @classmethod
    def of(
        cls,
        segment: Segment,
        direction: np.ndarray,
        radius: float,
        occluded: Callable[[np.ndarray, np.ndarray], np.ndarray],
        geometry: Geometry,
        pose: np.ndarray,
        mount: np.ndarray,
        travelled: float,
    ) -> Outline:
        """`occluded` tells whether pixels (x, y) may hide a part of the object."""
        camera, mask = geometry.camera, np.ascontiguousarray(segment.mask).view(np.uint8)
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        pixels = cv2.convexHull(np.concatenate(contours))[:, 0] + segment.corner
        reaches = camera.unproject(pixels) @ _DIRECTIONS
        normals = np.vstack([_DIRECTIONS, -reaches.max(axis=0) - 0.5 / camera.fx]).T
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        # A cut's ends are often a tangent's point too, so look along the outline as well as out.
        beyond = pixels[reaches.argmax(axis=0), None] + GUARD * _DIRECTIONS.T[::3]
        clipped = np.rint(beyond).astype(int).clip(0, np.array(geometry.nearness.shape[::-1]) - 1)
        cut = (np.abs(clipped - beyond) > 1).any(axis=2) | occluded(
            clipped[..., 0], clipped[..., 1]
        )

        matched = segment.mask & (geometry.confidence[segment.window] > MATCHED)
        ranged = 0.0, math.inf
        if geometry.metric and np.count_nonzero(matched) >= FEWEST_MATCHED:
            nearness = float(median(geometry.nearness[segment.window][matched]))
            nearness *= float(direction @ pose[:3, 2]) / (1 + FRONT * radius)
            ranged = nearness, PARALLAX_NOISE / geometry.parallax + RANGE_NOISE * nearness
        noise = math.hypot(PIXEL_NOISE / camera.fx, SHAPE_NOISE * radius)
        normals, origin, turn = normals[~cut.any(axis=1)], pose[:3, 3], pose[:3, :3]
        return cls(origin, normals, turn, mount, travelled, direction, radius, noise, ranged)

    def moved(self, move: np.ndarray) -> Outline:
        """After a 4x4 transform."""
        turn, origin = move[:3, :3], apply(move, self.origin)
        return replace(self, origin=origin, turn=turn @ self.turn, direction=turn @ self.direction)


@dataclass(frozen=True, eq=False)
class Triangulation:
    """A box, the spread of its range as a share, and how many noises the newest outline is off."""

    box: UprightBox
    spread: float
    misfit: float


def triangulate(
    outlines: Sequence[Outline],
    earlier: tuple[UprightBox, np.ndarray] | None = None,
    heights: Sequence[float] = (),
) -> Triangulation:
    """Fit to the outlines, the newest last.

    Args:
        earlier: Its box before those, and the 3x3 covariance of where that is now.
        heights: Those of the surfaces that it may stand on.
    """
    newest = outlines[-1]
    ahead, radius = newest.direction, max(each.radius for each in outlines)
    aside = np.linalg.svd(ahead[None])[2][1:]
    counts = [len(each.normals) for each in outlines]
    turns = (each.turn @ cv2.Rodrigues(newest.mount - each.mount)[0] for each in outlines)
    normals = np.concatenate([e.normals @ turn.T for e, turn in zip(outlines, turns, strict=True)])
    back = newest.origin - np.array([each.origin for each in outlines])
    noise = np.repeat([each.noise for each in outlines], counts)
    x, y, z = normals.T
    level = np.hypot(x, y) + 1e-9
    # The unknowns: two shifts aside, the inverse range, the radius, two terms of the ellipse, half
    # the height, and the radius of the edges.
    shift = (normals * np.repeat(back, counts, axis=0)).sum(axis=1)
    shape = level, (x * x - y * y) / level, 2 * x * y / level, np.abs(z), np.ones(len(z))
    rows = np.array([*(aside @ normals.T), shift, *shape]) / noise
    targets = -(normals @ ahead) / noise

    ranged = min(outlines[-3:], key=lambda each: each.ranged[1])
    moved = float((newest.origin - ranged.origin) @ ahead)
    by_parallax = ranged.ranged[0] / max(1 - moved * ranged.ranged[0], 0.2), ranged.ranged[1]
    unit = np.eye(8)
    priors = [
        *((unit[index], 0.0, 3 * radius) for index in (0, 1)),
        *((unit[2], *each) for each in (ANYWHERE, by_parallax)),
        (unit[3] + unit[7], radius, 2 * radius),
        *((unit[index], 0.0, OVAL * radius) for index in (4, 5)),
        (unit[6] - unit[3], 0.0, SLENDER * radius),
        (unit[7], ROUNDED[0] * radius, ROUNDED[1] * radius),
    ]
    if earlier is not None:
        box, offset = earlier[0], earlier[0].centre - newest.origin
        whiten, distance = np.linalg.inv(np.linalg.cholesky(earlier[1])), math.hypot(*offset)
        place = whiten @ np.column_stack([aside.T, -offset, np.zeros((3, 5))])
        priors += zip(place, -whiten @ ahead, [1 / distance] * 3, strict=True)
        for index, half in ((3, box.size[:2].mean() / 2), (6, box.size[2] / 2)):
            priors.append(
                (unit[index] + unit[7] - half * unit[2], 0.0, SIZE_KEPT * half / distance)
            )
    terms, means, spreads = map(np.array, zip(*priors, strict=True))
    held = terms.T / spreads**2
    weights = np.ones(len(targets))
    for _ in range(ROUNDS):
        # Views share their errors, so many say little more than a few.
        pulled = rows * weights / len(outlines) ** 0.4
        covariance = np.linalg.inv(pulled @ rows.T + held @ terms)
        solution = covariance @ (pulled @ targets + held @ means)
        misses = np.abs(solution @ rows - targets)
        weights = 1 / (1 + np.square(misses / 2))

    if len(heights) and covariance[2, 2] < (RESTING_SPREAD * solution[2]) ** 2:
        bases = np.array([[*aside[:, 2], newest.origin[2] - e, 0, 0, 0, -1, -1] for e in heights])
        gaps, pulls = bases @ solution + ahead[2], bases @ covariance
        variances = (pulls * bases).sum(axis=1) + (RESTING * solution[2]) ** 2
        best = int((gaps**2 / variances).argmin())
        if gaps[best] ** 2 < RESTING_GATE**2 * variances[best]:
            solution = solution - pulls[best] * gaps[best] / variances[best]
            covariance = covariance - np.outer(pulls[best], pulls[best]) / variances[best]

    u, v, nearness, wide, cos, sin, high, rounded = solution.tolist()
    nearness, oval = max(nearness, 1e-3), math.hypot(cos, sin)
    halves = np.array([wide + oval, wide - oval, high]) + rounded
    box = UprightBox(
        newest.origin + (ahead + (u, v) @ aside) / nearness,
        np.maximum(2 * halves / nearness, MIN_SIDE),
        math.atan2(sin, cos) / 2,
    )
    own = np.sort(misses[len(misses) - counts[-1] :])
    # A mask's error is on one side. A move shows on both.
    misfit = float(own[len(own) // 3]) if len(own) else 0.0
    return Triangulation(box, math.sqrt(covariance[2, 2]) / nearness, misfit)
