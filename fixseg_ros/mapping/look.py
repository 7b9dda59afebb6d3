"""An object's colours, in a form that outlasts the light.

A change of exposure or of the lamp's colour multiplies each channel, and so adds the same three
numbers to every logarithmic colour: to the object's, to its surroundings' and to the whole view's.
A look is (7, 3): five quantiles of the object's colours, and the medians of those two. It is NaN
if it was too dark to tell.
"""

from __future__ import annotations

import math

import cv2
import numpy as np

from fixseg_ros.imaging.segment import Segment
from fixseg_ros.mapping.parameters import MODEL
from fixseg_ros.runtime.fast_arrays import halve

_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + 4)  # the offset quietens a dark pixel
_OPPONENTS = np.array([[1 / 3, -1, -0.5], [1 / 3, 0, 1], [1 / 3, 1, -0.5]], np.float32)
_QUANTILES = np.linspace(0.1, 0.9, 5)


def light_of(image: np.ndarray) -> np.ndarray:
    """The (3,) median colour of a view."""
    light = _quantiles(image[::12, ::12].reshape(-1, 3))[2]
    return light if light[0] > _LOGARITHMS[int(MODEL.darkest)] else np.full(3, np.nan)


def is_sharp(half: np.ndarray) -> bool:
    """Whether a half-size image has fine detail in both directions, which a blur takes away."""
    fine = cv2.extractChannel(half, 1)
    detail = [
        [cv2.norm(cv2.Sobel(each, cv2.CV_16S, *order, ksize=1)) for order in ((2, 0), (0, 2))]
        for each in (fine, halve(fine))
    ]
    return bool((np.array(detail[0]) >= 2 * MODEL.sharpest_blur * np.array(detail[1])).all())


def look_of(
    segment: Segment, image: np.ndarray, labels: np.ndarray, light: np.ndarray
) -> np.ndarray:
    """A segment's look. What `labels` mark is no part of its surroundings."""
    (x, y), (height, width) = segment.corner, segment.mask.shape
    step, margin = 1 + math.isqrt(segment.area // 300), 4 + max(height, width) // 4
    own = image[segment.window][segment.mask] if step == 1 else _thinned(image, segment, step)
    rows = slice(max(y - margin, 0), y + height + margin, 2 * step)
    columns = slice(max(x - margin, 0), x + width + margin, 2 * step)
    around = image[rows, columns][labels[rows, columns] == 0]
    surroundings = _quantiles(around)[2] if len(around) else light
    return np.vstack([_quantiles(own), surroundings, light]) + 0 * light


def unlikeness(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The cost of (..., 7, 3) looks being one object's, in the light that suits best. 0 if dark.

    The light may be unchanged, or have changed as their surroundings or their views did. The cost
    is Student's, since another side of a thing can differ by far more than the noise.
    """
    change = (one - other) / MODEL.colour_noise
    own, lights = change[..., None, :5, :], change[..., 4:, None, :] * [[[0]], [[1]], [[1]]]
    squares = np.square(own - lights).sum(axis=(-1, -2)).min(axis=-1) / len(_QUANTILES)
    return np.fmax(4 * np.log1p(squares / 8), 0)


def is_bright(look: np.ndarray) -> bool:
    """Whether nearly all of an object is brighter than its surroundings."""
    return bool(look[0, 0] > look[5, 0] + MODEL.colour_noise[0])


def bareness(place: np.ndarray, look: np.ndarray) -> float:
    """The cost of a place's middle colour being that which once lay around an object."""
    return float(unlikeness(place[[2, 2, 2, 2, 2, 6, 6]], look[[5, 5, 5, 5, 5, 6, 6]]))


def _thinned(image: np.ndarray, segment: Segment, step: int) -> np.ndarray:
    pixels = image[segment.window][::step, ::step][segment.mask[::step, ::step]]
    return pixels if len(pixels) else image[segment.window][segment.mask]


def _quantiles(pixels: np.ndarray) -> np.ndarray:
    colours = np.sort(_LOGARITHMS[pixels] @ _OPPONENTS, axis=0)
    return colours[(_QUANTILES * len(colours)).astype(int)]
