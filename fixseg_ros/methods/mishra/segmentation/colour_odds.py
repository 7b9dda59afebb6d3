"""Colour histograms of a region's inside and outside."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import convolve1d

LEVELS = 16  # of each of blue, green and red
MAX_ODDS = 4.0  # natural logarithm: no colour is taken as proof
_SPREAD = np.array([0.1, 0.8, 0.1])  # of each pixel over neighbouring cells
_FLOOR = 1e-5  # the share that a colour is given where it was never seen


def colour_cells(image: np.ndarray) -> np.ndarray:
    """Each pixel's histogram cell, as (height, width) int16, for a uint8 BGR image."""
    blue, green, red = np.moveaxis(image // (256 // LEVELS), -1, 0).astype(np.int16)
    return (blue * LEVELS + green) * LEVELS + red


def colour_odds(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """For every cell, log(P(cell | inside) / P(cell | outside)), from two lists of cells."""
    sides = inside, outside
    both = [np.bincount(cells, minlength=LEVELS**3) / max(len(cells), 1) for cells in sides]
    shares = np.reshape(both, (2, LEVELS, LEVELS, LEVELS))
    for axis in (1, 2, 3):
        shares = convolve1d(shares, _SPREAD, axis=axis)
    return np.log((shares[0] + _FLOOR) / (shares[1] + _FLOOR)).ravel().clip(-MAX_ODDS, MAX_ODDS)
