"""Edges with the surface's colour on one side only (Mishra and Aloimonos, IV-C)."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.methods.mishra.boundary.cues import Cue, Logistic
from fixseg_ros.methods.mishra.boundary.half_discs import Edges, disc_size, place_discs
from fixseg_ros.runtime.kernel import kernel

BINS = 10  # along each of c1, c2 and c3
CONTACT_LOGISTIC = Logistic(slope=8.0, midpoint=0.3)
BIN_SHIFT = 0.25  # bins. Unshifted, every grey lies on an edge between bins, and noise scatters it
TILE = 14  # pixels: a square with the area of a half disc
PATTERN = 3.0  # a half disc may hold this many times the surface's share of a colour
# Of the sample's darkest and brightest levels: what no shadow or lamp makes of the surface.
DARKEST, BRIGHTEST = 0.3, 1.35
UNLIT = BINS**3  # a further cell for such pixels, of which the surface has no share

# One level more on both sides makes black a grey, not 0 / 0.
_ANGLES = np.arctan2(*np.mgrid[1:257, 1:257])
_BIN_OF = np.minimum(_ANGLES * BINS / (np.pi / 2) + BIN_SHIFT, BINS - 1).astype(np.int16)


def colour_bins(image: np.ndarray) -> np.ndarray:
    """Each BGR pixel's cell in the 10x10x10 histogram of c1 = atan(R / max(G, B)), c2 and c3."""
    blue, green, red = np.moveaxis(image, -1, 0).astype(np.uint16, order='C')
    cells = np.zeros(image.shape[:-1], np.int16)
    for own, a, b in ((red, green, blue), (green, red, blue), (blue, red, green)):
        cells = cells * BINS + _BIN_OF.take(own << 8 | np.maximum(a, b))
    return cells


def surface_shares(surface: np.ndarray) -> np.ndarray:
    """(1000,) how much of a half disc each colour may fill on the bare surface, given in BGR.

    That is `PATTERN` times its share of the whole, or its share of any one tile, so that a small
    motif on a cloth belongs to the surface too.
    """
    cells = colour_bins(surface)
    shares = PATTERN * np.bincount(cells.ravel(), minlength=BINS**3) / max(cells.size, 1)
    rows, columns = (side // TILE for side in cells.shape)
    tiles = cells[: rows * TILE, : columns * TILE].reshape(rows, TILE, columns, TILE)
    numbered = tiles + BINS**3 * np.arange(rows * columns).reshape(rows, 1, columns, 1)
    found, counts = np.unique(numbered, return_counts=True)
    np.maximum.at(shares, found % BINS**3, counts / TILE**2)
    return shares


def surface_distances(image: np.ndarray, surface: np.ndarray, edges: Edges) -> np.ndarray:
    """(n, 2) d+ and d-: the χ² distance, 0 to 1, from each half disc's colours to the surface's.

    A half disc sees only part of a patterned surface, such as one stripe. So it is compared with
    the mix of the surface's colours that suits it best, within `surface_shares`.
    """
    cells, level = colour_bins(image), cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    low, high = np.percentile(cv2.cvtColor(surface, cv2.COLOR_BGR2GRAY), (1, 99))
    cells[(level < DARKEST * low) | (level > BRIGHTEST * high + 10)] = UNLIT
    discs = place_discs(cells[..., None], edges, *disc_size(edges.shape))
    return _chi_squared(*discs, edges.orientation, np.append(surface_shares(surface), 0))


def contact_boundaries(image: np.ndarray, surface: np.ndarray, edges: Edges) -> Cue:
    """|g(d+) - g(d-)| for each edge. The side that is less like the surface owns it."""
    distances = surface_distances(image, surface, edges)
    positive, negative = CONTACT_LOGISTIC(distances).T
    return Cue(np.abs(positive - negative), np.where(positive > negative, 1, -1))


@kernel
def _chi_squared(
    cells: np.ndarray,
    centres: np.ndarray,
    offsets: np.ndarray,
    counts: np.ndarray,
    orientation: np.ndarray,
    surface: np.ndarray,
) -> np.ndarray:
    """½ Σ (h - s)² / (h + s) equals 1 - 2 Σ h s / (h + s), to which empty cells add nothing."""
    distances = np.empty((len(centres), 2), np.float32)
    histogram = np.zeros(len(surface), np.int32)
    filled = np.empty(len(surface), np.int32)
    for edge in range(len(centres)):
        turn = orientation[edge]
        for half in range(2):
            used = 0
            for k in range(counts[turn]):
                cell = cells[centres[edge] + (1 - 2 * half) * offsets[turn, k], 0]
                if histogram[cell] == 0:
                    filled[used] = cell
                    used += 1
                histogram[cell] += 1
            shared = 0.0
            for k in range(used):
                own = histogram[filled[k]] / counts[turn]
                wanted = min(own, surface[filled[k]])
                shared += own * wanted / (own + wanted)
                histogram[filled[k]] = 0
            distances[edge, half] = 1 - 2 * shared
    return distances
