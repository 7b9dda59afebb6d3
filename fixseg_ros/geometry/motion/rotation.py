"""Whether matched corners show anything that a camera which only turned would not."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from fixseg_ros.geometry.motion.warps import improve_warp

TOLERANCE = 0.25  # px: a match this far off counts half
NEIGHBOURS = 5
MIN_AGREEING = 3  # neighbourhoods that must show it
NOISES = 3.0  # how many times its noise a stray is discounted by
UNMODELLED = 0.006  # of the flow: what a turn may leave unexplained at a guessed focal length

# The three rotations; the two departures from them that a wrong focal length causes; and the
# three of a rolling shutter.
GENERATORS = np.zeros((8, 3, 3))
for _index, (_row, _column, _mirror) in enumerate(
    [(1, 2, -1), (0, 2, -1), (0, 1, -1), (1, 2, 1), (0, 2, 1), (0, 1, 1), (0, 0, 1), (1, 1, 1)]
):
    GENERATORS[_index, _row, _column], GENERATORS[_index, _column, _row] = 1, _mirror


def fit_rotation(newest: np.ndarray, earlier: np.ndarray, focal: float) -> np.ndarray:
    """The 3x3 rotation, at any focal length, that best takes (n, 2) rays to their matches."""
    turn, tolerance, free = np.eye(3), np.inf, np.full(5, 1e-6)
    newest, earlier = np.ascontiguousarray(newest), np.ascontiguousarray(earlier)
    for step in range(7):
        turn, miss = improve_warp(newest, earlier, turn, GENERATORS[:5], free, tolerance, 1)
        tolerance = miss / 2 + TOLERANCE / focal if step else np.inf
    return turn


def parallax_beyond(points: np.ndarray, stray: np.ndarray, noise: float, flow: float) -> float:
    """How far, beyond doubt, neighbouring corners stray from the turn together. All in pixels.

    Args:
        points, stray: (n, 2). A stray that the pictures do not confirm is given as 0.
        noise: A usual match's error.
        flow: How far the view has moved.
    """
    neighbours = KDTree(points).query(points, NEIGHBOURS)[1]
    shared = np.sort(stray[neighbours], axis=1)[:, NEIGHBOURS // 2]
    return float(np.sort(np.hypot(*shared.T))[-MIN_AGREEING] - NOISES * noise - UNMODELLED * flow)
