"""Which pieces of a plane are one surface: those that only objects or holes part."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.geometry.surfaces.ransac import MIN_CELLS
from fixseg_ros.runtime.kernel import kernel

MIN_PIECE = 6  # cells
MAX_PIECES = 8
MAX_GAP = 0.15  # the share of what a piece adds to the outline that may be seen to be no surface

_SQUARE = np.ones((3, 3), np.uint8)


def join_pieces(core: np.ndarray, on: np.ndarray, below: np.ndarray) -> np.ndarray | None:
    """The piece with most cells on the plane, and those with no view below the plane on the way.

    Args:
        core: (rows, columns) bool: the cells that the pieces are made of.
        on, below: Likewise: the cells on the plane, and those surely below it.

    Returns:
        A bool mask, or None if even the largest piece is too small.
    """
    solid = cv2.morphologyEx(core.view(np.uint8), cv2.MORPH_CLOSE, _SQUARE) & ~below
    count, pieces = cv2.connectedComponents(solid, connectivity=4)
    areas, ends = _measure(pieces, count, core, on)
    order = np.argsort(-areas, kind='stable')[:MAX_PIECES]
    if areas[order[0]] < MIN_CELLS / 2:
        return None
    return _join(order, areas, ends, below).take(pieces) & core


@kernel
def _measure(
    pieces: np.ndarray, count: int, core: np.ndarray, on: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each piece's number of cells on the plane, and its (2, rows) ends.

    A row's ends are its first column and minus its last, so that less is farther out for both.
    They are inf in a row without the piece.
    """
    rows, columns = pieces.shape
    areas, ends = np.zeros(count, np.int64), np.full((count, 2, rows), np.inf)
    for y in range(rows):
        for x in range(columns):
            piece = pieces[y, x]
            if piece > 0 and core[y, x]:
                areas[piece] += on[y, x]
                ends[piece, 0, y], ends[piece, 1, y] = min(ends[piece, 0, y], x), -x
    return areas, ends


@kernel
def _join(order: np.ndarray, areas: np.ndarray, ends: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Whether each piece joins the first, when they are tried in this order."""
    joins = np.zeros(len(areas), np.bool_)
    hull, covered, gaps = ends[order[0]], 0, 0
    for piece in order:
        if areas[piece] < MIN_PIECE:
            break
        trial = _hull(hull, ends[piece])
        cover, gap = 0, 0
        for y in range(len(below)):
            if trial[0, y] < np.inf:
                cells = below[y, int(trial[0, y] + 0.5) : int(0.5 - trial[1, y]) + 1]
                cover += len(cells)
                for x in range(len(cells)):
                    gap += cells[x]
        if piece == order[0] or gap - gaps <= MAX_GAP * min(cover - covered, 2 * areas[piece]):
            joins[piece], hull, covered, gaps = True, trial, cover, gap
    return joins


@kernel
def _hull(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The (2, rows) ends of the convex hull around two shapes, by Andrew's monotone chain."""
    rows = one.shape[1]
    hull, corners = np.empty((2, rows)), np.empty(rows, np.int64)
    for side in range(2):
        end, count = hull[side], 0
        for y in range(rows):
            end[y] = min(one[side, y], other[side, y])
            if end[y] == np.inf:
                continue
            while count > 1:
                a, b = corners[count - 2], corners[count - 1]
                if (end[b] - end[a]) * (y - a) < (end[y] - end[a]) * (b - a):
                    break
                count -= 1
            corners[count] = y
            count += 1
        for i in range(1, count):
            a, b = corners[i - 1], corners[i]
            for y in range(a + 1, b):
                end[y] = end[a] + (end[b] - end[a]) * (y - a) / (b - a)
    return hull
