"""Find a keyframe's object again in a later image, by the colours on it and along its outline."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.geometry.motion.warps import solve
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.runtime.kernel import kernel

POINTS = 80  # on the outline, and about as many inside
REACH = 4  # half-size pixels that are searched around the guess
STEPS = 4
OUTLIER = 45.0  # grey levels, summed over the channels, from which a point shows something else
STIFFNESS = 1500.0  # holds the fit to its guess, as a point on an edge of 40 grey levels would
_OUTWARD = np.array(sorted(range(-REACH, REACH + 1), key=abs))  # so that most are given up early
_HALF = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])
_FULL = np.linalg.inv(_HALF)


@dataclass(frozen=True, eq=False)
class Template:
    """(n, 2) points (x, y) of an object at half the working size, and their (n, 3) colours."""

    points: np.ndarray
    colours: np.ndarray

    @classmethod
    def of(cls, segment: Segment, half: np.ndarray, gain: float) -> Template:
        """Sample a segment in its half-size BGR image, at this gain."""
        pixels = np.ascontiguousarray(segment.mask).view(np.uint8)
        outline = np.concatenate(cv2.findContours(pixels, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0])
        step = math.ceil((segment.area / POINTS) ** 0.5)
        inside = (
            np.argwhere(pixels[step // 2 :: step, step // 2 :: step])[:, ::-1] * step + step // 2
        )
        points = (
            np.vstack([outline[:: 1 + len(outline) // POINTS, 0], inside]) + segment.corner
        ) // 2
        colours = half[points[:, 1].astype(int), points[:, 0].astype(int)]
        return cls(points.astype(float), float(gain) * colours.astype(float))


def align(
    template: Template, half: np.ndarray, gain: float, guess: np.ndarray
) -> tuple[np.ndarray, float]:
    """The homography that takes an object to its place, and the share of it that looks unlike.

    Args:
        half, gain: The later image, and what brings it to the template's exposure.
        guess: 3x3, at the working size. An affine change is added to it.
    """
    places = cv2.perspectiveTransform(template.points[None], _HALF @ guess @ _FULL)[0]
    x, y = places.T
    seen = (x >= 0) & (y >= 0) & (x <= half.shape[1] - 1) & (y <= half.shape[0] - 1)
    places, colours = places[seen], np.minimum(template.colours[seen] / gain, 255)
    if not len(places):
        return guess, 0.0
    (x, y), radius = cv2.minEnclosingCircle(places.astype(np.float32))
    size = radius / 2 + 1
    change, unlike = _fit(half, colours, places, (places - (x, y)) / size)
    warp = np.eye(3)
    warp[:2] += change @ [[1, 0, -x], [0, 1, -y], [0, 0, size]] / size
    return _FULL @ warp @ _HALF @ guess, unlike


@kernel
def _fit(
    image: np.ndarray, colours: np.ndarray, places: np.ndarray, local: np.ndarray
) -> tuple[np.ndarray, float]:
    """The 2x3 matrix from (x, y, 1) in `local` to the shift at which each place has its colour."""
    right, bottom = image.shape[1] - 1.001, image.shape[0] - 1.001
    change, least = np.zeros((2, 3)), np.inf
    for dy in _OUTWARD:
        for dx in _OUTWARD:
            cost = 0.1 * (dx * dx + dy * dy) * len(places)
            for i in range(0, len(places), 2):
                x = int(min(max(places[i, 0] + dx + 0.5, 0), right))
                y = int(min(max(places[i, 1] + dy + 0.5, 0), bottom))
                miss = 0.0
                for channel in range(3):
                    miss += abs(image[y, x, channel] - colours[i, channel])
                cost += 2 * min(miss, 2 * OUTLIER)
                if cost >= least:
                    break
            if cost < least:
                least, change[0, 2], change[1, 2] = cost, dx, dy

    row, misses, unlike = np.empty(7), np.empty((3, 3)), 0
    for _ in range(STEPS):
        system, unlike = np.zeros((6, 7)), 0
        for i in range(len(places)):
            u, v = local[i, 0], local[i, 1]
            at_x = places[i, 0] + change[0, 0] * u + change[0, 1] * v + change[0, 2]
            at_y = places[i, 1] + change[1, 0] * u + change[1, 1] * v + change[1, 2]
            at_x, at_y = min(max(at_x, 0), right), min(max(at_y, 0), bottom)
            x, y, miss, slope = int(at_x), int(at_y), 0.0, 0.0
            for channel in range(3):
                a, b = float(image[y, x, channel]), float(image[y, x + 1, channel])
                c, d = float(image[y + 1, x, channel]), float(image[y + 1, x + 1, channel])
                upper, lower = a + (at_x - x) * (b - a), c + (at_x - x) * (d - c)
                misses[channel, 0] = b - a + (at_y - y) * (d - c - b + a)
                misses[channel, 1] = lower - upper
                misses[channel, 2] = colours[i, channel] - upper - (at_y - y) * (lower - upper)
                miss += abs(misses[channel, 2])
                slope += abs(misses[channel, 0]) + abs(misses[channel, 1])
            unlike += miss > OUTLIER + slope / 2
            weight = 1 / (1 + (miss / OUTLIER) ** 2)
            for channel in range(3):
                for axis in range(2):
                    slope = misses[channel, axis]
                    row[3 * axis], row[3 * axis + 1], row[3 * axis + 2] = (
                        slope * u,
                        slope * v,
                        slope,
                    )
                row[6] = misses[channel, 2]
                for j in range(6):
                    for k in range(7):
                        system[j, k] += weight * row[j] * row[k]
        for k in range(6):
            system[k, k] += STIFFNESS
            system[k, 6] -= STIFFNESS * change[k // 3, k % 3] * (k % 3 < 2)
        solve(system)
        for k in range(6):
            change[k // 3, k % 3] += system[k, 6]
    return change, unlike / len(places)
