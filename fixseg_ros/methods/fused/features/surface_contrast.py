"""How each superpixel stands to the bare surface, given everyone's chance of being it."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.imaging.surface_model import BLACK, SurfaceModel, histogram
from fixseg_ros.methods.fused.features.columns import Names, named
from fixseg_ros.methods.fused.features.regions import TEXTURE, table_means
from fixseg_ros.runtime.fast_arrays import subsample

CELL = 8  # px
NEIGHBOURHOODS = (21, 7)  # cells across: where to look for the surface's local colour
STRAY = 0.15  # of the largest stretch of surface: a smaller one does not extend it


@dataclass(frozen=True, eq=False)
class ColourMap:
    """Each second pixel's int16 superpixel and colour bin, and the bins' `histogram`."""

    labels: np.ndarray
    bins: np.ndarray
    counts: np.ndarray


def contrast_names(prefix: str) -> Names:
    """Of the columns that `surface_contrast` gives."""
    return (
        *named(prefix, 'lit shaded share'),
        *named(prefix, 'lightness hue surface_nearby', 'wide', 'near'),
        *named(prefix, 'saturation grain grain_direction'),
        *named(prefix, 'hull_depth in_hull surface_above surface_below surface_beside'),
    )


def surface_contrast(
    colours: ColourMap, looks: np.ndarray, centres: np.ndarray, chance: np.ndarray
) -> np.ndarray:
    """How each superpixel differs from the surface, overall and nearby, and where it lies on it.

    Args:
        looks: (n, ...) the superpixels' evidence, as far as TEXTURE at least.
        centres: (n, 2) their (x, y), from the image's centre.
        chance: (n,) each one's float32 chance of being bare surface.
    """
    labels, bins = colours.labels, colours.bins
    counts = histogram(subsample(2, bins), chance.take(subsample(2, labels)))
    model, share = SurfaceModel.from_histogram(counts), (counts + 0.1) / (colours.counts + 0.2)
    overall = table_means(
        labels, len(looks), bins, np.column_stack([model.lit, model.shaded, share])
    )
    cells = subsample(CELL // 2, labels)
    places = (centres + labels.shape[::-1]) / CELL + 0.5
    x, y = np.minimum(places, np.array(cells.shape[::-1]) - 1).astype(int).T
    at = y * cells.shape[1] + x
    columns = *_contrast(cells, looks, chance, at), *_placement(chance.take(cells), at)
    return np.hstack([overall, np.array(columns, np.float32).T])


def _contrast(
    cells: np.ndarray, looks: np.ndarray, chance: np.ndarray, at: np.ndarray
) -> list[np.ndarray]:
    """In each neighbourhood: how light, hue and texture differ from the surface's, and its share.

    A shadow changes only the first.
    """
    light = looks[:, :1] + np.float32(2 * BLACK)
    tint = np.hstack([np.log(light), looks[:, 1:3] / light, looks[:, TEXTURE], np.ones_like(light)])
    weighted = (tint * chance[:, None]).take(cells, axis=0)
    around = weighted.reshape(-1, 7).mean(axis=0)[:, None]
    around /= around[-1] + 1e-6
    columns = []
    for side in NEIGHBOURHOODS:
        blurred = cv2.blur(cv2.blur(weighted, (side, side)), (side, side))
        nearby = blurred.reshape(-1, 7).take(at, axis=0).T.copy()
        around = (nearby + 0.02 * around) / (nearby[-1] + 0.02)
        light, a, b, grain, upright, slanted, _ = tint.T - around
        columns += [np.arcsinh(8 * light), np.log(np.sqrt(a * a + b * b) + 0.004), nearby[-1]]
    richer = (a * around[1] + b * around[2]) / (np.hypot(around[1], around[2]) + 0.02)
    return [*columns, np.arcsinh(50 * richer), grain, np.hypot(upright, slanted)]


def _placement(chance: np.ndarray, at: np.ndarray) -> list[np.ndarray]:
    """For some cells: how far within the surface's hull each is, and on which sides surface lies.

    An object has surface below and beside it in the picture. The floor beyond a table has not.
    """
    likely = (cv2.blur(chance, (3, 3)) > 0.4).view(np.uint8)
    count, pieces = cv2.connectedComponents(likely, connectivity=4)
    if count == 1:
        return [np.zeros(len(at), np.float32)] * 5
    areas = np.bincount(pieces.ravel()) * (np.arange(count) > 0)
    surface = (areas >= STRAY * areas.max()).take(pieces).view(np.uint8)
    outlines, _ = cv2.findContours(surface, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = cv2.fillConvexPoly(np.zeros_like(surface), cv2.convexHull(np.vstack(outlines)), (1,))
    within, beyond = (cv2.distanceTransform(each, cv2.DIST_L2, 3) for each in (hull, 1 - hull))
    above, left = (np.maximum.accumulate(surface, axis) for axis in (0, 1))
    below, right = (np.flip(np.maximum.accumulate(np.flip(surface), axis)) for axis in (0, 1))
    depth = np.tanh((np.minimum(within, 99) - beyond) / 6)
    return [each.take(at) for each in (depth, hull, above, below, left + right)]
