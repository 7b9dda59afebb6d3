"""Random colours and random fields, from which textures are made."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator

Option = TypeVar('Option')


def pick(rng: Generator, odds: Mapping[Option, float]) -> Option:
    """One key, with a chance in proportion to its value."""
    total = np.cumsum(list(odds.values()))
    return list(odds)[int(np.searchsorted(total, rng.random() * total[-1], side='right'))]


def spread(rng: Generator, low: float, high: float) -> float:
    """A number whose logarithm is uniform: for scales."""
    return float(low * (high / low) ** rng.random())


def hsv(hue: float, saturation: float, value: float) -> np.ndarray:
    """BGR 0 to 255, from a hue in degrees and two shares."""
    sector = (np.array([1, 3, 5]) + hue / 60) % 6
    return 255 * value * (1 - saturation * np.clip(np.minimum(sector, 4 - sector), 0, 1))


def any_colour(rng: Generator) -> np.ndarray:
    """The colour of a household thing: over a third are white, grey or black, and many warm."""
    hue = rng.uniform(*pick(rng, {(-12, 58): 5, (195, 230): 2, (70, 160): 1, (0, 360): 2}))
    saturation, value = pick(
        rng,
        {
            ((0.0, 0.08), (0.85, 0.98)): 16,
            ((0.0, 0.1), (0.35, 0.8)): 9,
            ((0.0, 0.25), (0.07, 0.22)): 12,
            ((0.55, 0.88), (0.5, 0.92)): 36,
            ((0.15, 0.5), (0.6, 0.95)): 15,
            ((0.35, 0.85), (0.22, 0.55)): 12,
        },
    )
    return hsv(hue, rng.uniform(*saturation), rng.uniform(*value))


def near_colour(rng: Generator, colour: np.ndarray, by: float = 1.0) -> np.ndarray:
    """A slightly different colour."""
    return np.clip(colour * np.exp(by * (rng.normal(0, 0.08) + rng.normal(0, 0.03, 3))), 5, 250)


def ink(colour: np.ndarray) -> tuple[float, ...]:
    """A colour as OpenCV's drawing functions take it."""
    return tuple(colour.tolist())


def waves(rng: Generator, shape: tuple[int, int], rows: int, columns: int) -> np.ndarray:
    """A smooth float32 field of about unit deviation, with this many random cells. It tiles."""
    rows, columns = min(max(rows, 1), shape[0]), min(max(columns, 1), shape[1])
    cells = rng.standard_normal((rows, columns), np.float32)
    if cells.shape == shape:
        return cells
    down, across = round(2 * shape[0] / rows), round(2 * shape[1] / columns)
    padded = cv2.copyMakeBorder(cells, 2, 2, 2, 2, cv2.BORDER_WRAP)
    size = shape[1] + 2 * across, shape[0] + 2 * down
    if min(down, across) > 12:  # wide cells would show linear facets; cubic all the way is slow
        padded = cv2.resize(padded, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
    return cv2.resize(padded, size)[down:-down, across:-across]


def clouds(rng: Generator, side: int, cells: int, fade: float = 0.55) -> np.ndarray:
    """Three octaves of `waves` on a square."""
    shape = side, side
    octaves = (fade**i * waves(rng, shape, cells * 3**i, cells * 3**i) for i in (1, 2))
    return sum(octaves, waves(rng, shape, cells, cells))


def blend(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The uint8 image that is `first` where `share` is 0 and `second` where it is 1."""
    ramp = np.linspace(first, second, 256).clip(0, 255).astype(np.uint8)
    steps = cv2.convertScaleAbs(np.maximum(share, 0), alpha=255)
    return cv2.LUT(cv2.cvtColor(steps, cv2.COLOR_GRAY2BGR), ramp[None])


def modulate(image: np.ndarray, change: np.ndarray) -> np.ndarray:
    """A uint8 image times 1 + `change`."""
    gain = cv2.cvtColor(
        cv2.convertScaleAbs(np.maximum(change + 1, 0), alpha=128), cv2.COLOR_GRAY2BGR
    )
    return cv2.multiply(image, gain, scale=1 / 128)
