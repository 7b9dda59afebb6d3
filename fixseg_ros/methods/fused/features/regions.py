"""What each superpixel shows: its colour, and its shape in space."""

from __future__ import annotations

import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.imaging.superpixels import Superpixels
from fixseg_ros.imaging.surface_model import ALIKE, SHAPE, SurfaceModel, SurfaceSample
from fixseg_ros.methods.fused.features.columns import named
from fixseg_ros.methods.fused.features.image import ImageFeatures
from fixseg_ros.methods.fused.features.shape_maps import ShapeMaps
from fixseg_ros.runtime.kernel import kernel

# The first columns of a region's evidence, which later steps read by name.
LAB = slice(0, 3)
SQUARES = slice(3, 5)  # of lightness and of chroma
TEXTURE = slice(5, 8)  # the logarithm of its fine contrast, and two terms of that grain's direction
PALETTE = slice(8, 20)  # its shares of twelve broad colours
WEIGHT = 20  # the trust in its geometry; the next five are multiplied by it
NEARNESS = 21
NORMAL = slice(22, 25)
HEIGHT = 25
# The networks read the columns from HEIGHT on as they are.
SHAPE_NAMES = (
    *named('regions', 'trusted_height trusted_lift trusted_bump known plain_height'),
    *named('regions', 'mismatch_best mismatch_flat mismatch_chance mismatch_gain'),
    *named('regions', 'height height_spread lift bump flatness'),
    *named('regions', 'upward ray_reach point_reach plane_nearness'),
)
COLOUR_NAMES = (
    *named('regions', 'lightness_variance chroma_variance grain chroma'),
    *named('regions', 'colour_frequency colour_spread sample_lit sample_shaded'),
    *named('regions', 'like_lit like_shaded'),
)

DARKEST = 40.0  # added to L, which then scales with a and b as the light changes
FINE = 5  # a step in L beyond this is an edge, and counts no more as texture


def _palette() -> np.ndarray:
    """Each colour bin's shares of four greys and eight hues."""
    level, red, blue = np.indices(SHAPE).reshape(3, -1) + 0.5
    red, blue = red - SHAPE[1] / 2, blue - SHAPE[2] / 2
    vivid = 1 - np.exp(-(red**2 + blue**2) / 16)[:, None]
    greys = np.maximum(1 - np.abs(level[:, None] / SHAPE[0] * 3 - np.arange(4)), 0)
    turn = np.arctan2(red, blue)[:, None] / (2 * np.pi) * 8 - np.arange(8)
    hues = np.maximum(1 - np.abs((turn + 4) % 8 - 4), 0)
    return np.hstack([(1 - vivid) * greys, vivid * hues]).astype(np.float32)


_PALETTE = _palette()


def colour_features(
    superpixels: Superpixels, labels: np.ndarray, image: ImageFeatures, sample: SurfaceSample | None
) -> tuple[np.ndarray, np.ndarray]:
    """The columns up to PALETTE; and those on texture, likeness to the sample, and rarity.

    Args:
        labels: The superpixel at every second pixel.
    """
    colours, scene = _colour_means(superpixels.runs, superpixels.count, image.lab), image.colours
    tables = np.zeros((len(_PALETTE), 6), np.float32)
    tables[:, 0], tables[:, 1] = SurfaceModel.from_histogram(scene.counts).lit, scene.spread
    if sample is not None:
        for k, table in enumerate((sample.model.lit, sample.model.shaded)):
            tables[:, 2 + k], tables[:, 4 + k] = table, table > ALIKE
    palette, usual = (
        table_means(labels, superpixels.count, scene.bins, t) for t in (_PALETTE, tables)
    )
    light, a, b, light2, chroma2, grain, across, down, slanted = colours.T
    fine = across + down + 0.5
    weave = [np.log(fine / (light + DARKEST)), (across - down) / fine, 2 * slanted / fine]
    texture = np.array([light2 - light**2, chroma2 - a * a - b * b, grain, chroma2]).T
    first = np.hstack([colours[:, :5], np.array(weave).T, palette])
    return first, np.hstack([np.log(1 + np.maximum(texture, 0)), usual])


def shape_features(
    labels: np.ndarray, centres: np.ndarray, maps: ShapeMaps, geometry: Geometry
) -> np.ndarray:
    """The columns from WEIGHT to HEIGHT, then further ones on height, slant and reach."""
    count = len(centres)
    height = soft(maps.rise, maps.pixels / 4)
    lift, bump = (soft(each, 1 / maps.noise) for each in (maps.rise, maps.bump))
    means = _shape_means(labels, count, maps.weight, maps.nearness, maps.normal, height, lift, bump)
    matches = np.zeros((count, 4), np.float32)
    if geometry.mismatch is not None:
        best, flat, _ = geometry.mismatch
        costs = np.concatenate([np.sqrt(geometry.mismatch), np.tanh(flat - best)[None]])
        matches = map_means(labels, count, costs)

    weight, *trusted, tall2, known, plain = means.T
    near, x, y, z, tall, lift, bump, tall2 = np.array([*trusted, tall2]) / (weight + 1e-3)
    flatness = np.sqrt(x * x + y * y + z * z)
    derived = [tall, np.sqrt(np.maximum(tall2 - tall**2, 0)), lift, bump, flatness]
    standing = np.zeros((4, count))
    if geometry.plane is not None:
        plane = geometry.plane
        rays = np.column_stack([geometry.camera.unproject(centres), np.ones(count)])
        on_plane = plane.nearness(rays)
        points = rays / np.where(near > 0, near, np.maximum(on_plane, 1e-3))[:, None]
        standing[0] = plane.normal @ (x, y, z)
        standing[1] = np.tanh(6 * plane.reach(rays) / plane.distance)
        standing[2] = np.tanh(10 * plane.reach_of(points) / plane.distance)
        standing[3] = np.tanh(on_plane * plane.distance * 2)
    further = np.array([*derived, *standing], np.float32).T
    return np.column_stack([weight, *trusted, known, plain, matches, further])


def soft(values: np.ndarray, scale: float) -> np.ndarray:
    """Scaled values, made linear near zero and nearly logarithmic beyond."""
    flat = np.ascontiguousarray(values, np.float32).ravel()
    return _soft(flat, np.float32(scale)).reshape(values.shape)


@kernel
def _soft(values: np.ndarray, scale: np.float32) -> np.ndarray:
    result = np.empty_like(values)
    for i in range(len(values)):
        root = np.sqrt(np.float32(1) + abs(scale * values[i]))
        result[i] = scale * values[i] / (root * np.sqrt(root))
    return result


@kernel
def table_means(labels: np.ndarray, count: int, bins: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Each region's mean of the rows of `table` that `bins` choose, read on a chequerboard."""
    sums, area = np.zeros((count, table.shape[1]), np.float32), np.zeros(count, np.float32)
    for y in range(labels.shape[0]):
        for x in range(y % 2, labels.shape[1], 2):
            here, row = np.uint32(labels[y, x]), np.uint32(bins[y, x])
            area[here] += 1
            for k in range(table.shape[1]):
                sums[here, k] += table[row, k]
    return _averaged(sums, area)


@kernel
def map_means(labels: np.ndarray, count: int, maps: np.ndarray) -> np.ndarray:
    """Each region's means of (k, rows, columns) maps the size of `labels`."""
    sums, area = np.zeros((count, len(maps)), np.float32), np.zeros(count, np.float32)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            here = np.uint32(labels[y, x])
            area[here] += 1
            for k in range(len(maps)):
                sums[here, k] += maps[k, y, x]
    return _averaged(sums, area)


@kernel
def _colour_means(runs: np.ndarray, count: int, lab: np.ndarray) -> np.ndarray:
    """Each superpixel's means of L, a, b, L², chroma², grain, and fine steps three ways."""
    height, width, _ = lab.shape
    sums, area = np.zeros((count, 9), np.float32), np.zeros(count, np.float32)
    for run in range(len(runs)):
        here, y, start, stop = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
        below = min(y + 1, height - 1)
        lights = reds = yellows = light2 = chroma2 = grain = seen = np.int64(0)
        across = down = slanted = np.int64(0)
        for x in range(start + (stop - start + 1) % 2 * (y % 2), stop, 2):
            light, a, b = np.int64(lab[y, x, 0]), lab[y, x, 1] - 128, lab[y, x, 2] - 128
            lights, reds, yellows, seen = lights + light, reds + a, yellows + b, seen + 1
            light2, chroma2 = light2 + light * light, chroma2 + a * a + b * b
            dx, dy = lab[y, min(x + 1, width - 1), 0] - light, lab[below, x, 0] - light
            grain += abs(dx) + abs(dy)
            across, down = across + min(abs(dx), FINE), down + min(abs(dy), FINE)
            slanted += np.sign(dx * dy) * min(abs(dx), abs(dy), FINE)
        totals = lights, reds, yellows, light2, chroma2, grain, across, down, slanted
        for k, total in enumerate(totals):
            sums[here, k] += total
        area[here] += seen
    return _averaged(sums, area)


@kernel
def _shape_means(
    labels: np.ndarray,
    count: int,
    weight: np.ndarray,
    nearness: np.ndarray,
    normal: np.ndarray,
    height: np.ndarray,
    lift: np.ndarray,
    bump: np.ndarray,
) -> np.ndarray:
    """Means of the weight, of eight values times it, of being known, and of the plain height."""
    sums, area = np.zeros((count, 11), np.float32), np.zeros(count, np.float32)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            here, trust, tall = np.uint32(labels[y, x]), weight[y, x], height[y, x]
            area[here] += np.float32(1)
            values = (
                trust,
                trust * nearness[y, x],
                trust * normal[0, y, x],
                trust * normal[1, y, x],
                trust * normal[2, y, x],
                trust * tall,
                trust * lift[y, x],
                trust * bump[y, x],
                trust * tall * tall,
                np.float32(trust > 0),
                tall,
            )
            for k, value in enumerate(values):
                sums[here, k] += value
    return _averaged(sums, area)


@kernel
def _averaged(sums: np.ndarray, area: np.ndarray) -> np.ndarray:
    for row in range(len(sums)):
        for k in range(sums.shape[1]):
            sums[row, k] /= max(area[row], np.float32(1))
    return sums
