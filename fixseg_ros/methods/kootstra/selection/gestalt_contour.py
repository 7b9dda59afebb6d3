"""The four Gestalt measures of a segment's contour (Kootstra et al., III-C.1, 2, 4 and 5)."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from fixseg_ros.runtime.kernel import kernel

# The paper's constants.
NEIGHBOUR = 2  # n: orientation and curvature come from the contour points n before and n after
SUBSAMPLING = 4  # of the contour, for symmetry and parallelism
SHORTEST, LONGEST = 10, 250  # r1 and r2: pixels between two points that are compared
BGR_WEIGHTS = np.array([0.11, 0.59, 0.3])  # equation 5

# Pixels to each side of the contour. Adjacent pixels would both lie on a real edge's blur.
CONTRAST_REACH = 2


class ContourMeasures(NamedTuple):
    """Higher is more like an object.

    Attributes:
        good_continuation: Pi less the mean unsigned curvature, in radians (equation 4).
        colour_contrast: The mean colour distance across the contour, from 0 to 255 (equation 6).
        symmetry: The mean mirror symmetry of pairs of contour points (equations 9 to 12).
        parallelism: The mean parallelism of the same pairs (equations 13 to 15).
    """

    good_continuation: float
    colour_contrast: float
    symmetry: float
    parallelism: float


def contour_measures(
    mask: np.ndarray, image: np.ndarray, corner: tuple[int, int] = (0, 0)
) -> ContourMeasures:
    """Measure all the contours of a mask, those of its holes too. An empty mask scores zeros.

    Args:
        mask: 2D bool: the whole image's, or a crop of it.
        image: (height, width, 3) uint8 BGR.
        corner: (x, y) of the mask's top left pixel in the image.
    """
    figure = np.ascontiguousarray(mask, np.uint8)
    if not figure.any():
        return ContourMeasures(0.0, 0.0, 0.0, 0.0)
    traced = cv2.findContours(figure, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    contours = [contour[:, 0].astype(np.int64) for contour in traced]
    contrasts = [colour_contrast(contour + corner, image) for contour in contours]
    sparse = [contour[::SUBSAMPLING] for contour in contours]
    symmetry, parallelism = _compare_pairs(
        np.concatenate(sparse),
        np.concatenate([tangents(contour) for contour in sparse]),
        np.log1p(np.concatenate([contrast[::SUBSAMPLING] for contrast in contrasts])),
        np.require(figure, requirements='W'),
    )
    return ContourMeasures(
        float(np.pi - np.concatenate([curvature(contour) for contour in contours]).mean()),
        float(np.concatenate(contrasts).mean()),
        symmetry,
        parallelism,
    )


def curvature(contour: np.ndarray) -> np.ndarray:
    """The (n,) unsigned change of direction, in radians, along a closed (n, 2) contour.

    The equation is rebuilt from the paper's prose. Signed angles would sum to the same turn on
    every closed contour.
    """
    before, after = _neighbours(contour)
    (ax, ay), (bx, by) = (contour - before).T, (after - contour).T
    return np.abs(np.arctan2(ax * by - ay * bx, ax * bx + ay * by))


def tangents(contour: np.ndarray) -> np.ndarray:
    """The (n, 2) unit vectors along a closed contour (equation 8); zero where it doubles back."""
    before, after = _neighbours(contour)
    chord = after - before
    return chord / np.maximum(np.hypot(*chord.T), 1)[:, None]


def colour_contrast(contour: np.ndarray, image: np.ndarray) -> np.ndarray:
    """The (n,) weighted RGB distance across a closed (n, 2) integer contour (equation 5)."""
    across = np.rint(tangents(contour)[:, ::-1] * (CONTRAST_REACH, -CONTRAST_REACH)).astype(int)
    last = (image.shape[1] - 1, image.shape[0] - 1)
    sides = np.minimum(np.maximum([contour + across, contour - across], 0), last)
    one, other = image[sides[..., 1], sides[..., 0]].astype(float)
    return np.sqrt((one - other) ** 2 @ BGR_WEIGHTS)


def _neighbours(contour: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ring = contour.take(np.arange(-NEIGHBOUR, len(contour) + NEIGHBOUR), axis=0, mode='wrap')
    return ring[: len(contour)], ring[2 * NEIGHBOUR :]


@kernel
def _compare_pairs(
    points: np.ndarray, tangent: np.ndarray, strength: np.ndarray, figure: np.ndarray
) -> tuple[float, float]:
    """Mean symmetry and parallelism of the pairs, in range, whose midpoint is on the figure."""
    symmetry, parallelism, pairs = 0.0, 0.0, 0
    for i in range(len(points)):
        for j in range(i):
            dx, dy = points[j, 0] - points[i, 0], points[j, 1] - points[i, 1]
            squared = dx * dx + dy * dy
            if squared <= SHORTEST**2 or squared >= LONGEST**2:
                continue
            if not figure[points[i, 1] + dy // 2, points[i, 0] + dx // 2]:
                continue
            # Of gamma, each tangent's angle to the joining line, times that line's length.
            cos_i = tangent[i, 0] * dx + tangent[i, 1] * dy
            sin_i = tangent[i, 1] * dx - tangent[i, 0] * dy
            cos_j = tangent[j, 0] * dx + tangent[j, 1] * dy
            sin_j = tangent[j, 1] * dx - tangent[j, 0] * dy
            weight = (sin_i * sin_j / squared / squared) ** 2 * strength[i] * strength[j]
            symmetry += (cos_i * cos_j - sin_i * sin_j) ** 2 * weight
            parallelism += (cos_i * cos_j + sin_i * sin_j) ** 2 * weight
            pairs += 1
    return symmetry / max(pairs, 1), parallelism / max(pairs, 1)
