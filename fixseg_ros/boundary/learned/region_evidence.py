"""What each superpixel shows: its colour, and its shape in space."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.boundary.learned.relief import Relief
from fixseg_ros.boundary.surface import ALIKE, SHAPE, SurfaceModel, colour_spread
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.kernel import kernel

# The first columns of a region's evidence, which later steps read by name.
LAB = slice(0, 3)
PALETTE = slice(3, 15)  # its shares of twelve broad colours
WEIGHT = 15  # the trust in its geometry; the next five are multiplied by it
NEARNESS = 16
NORMAL = slice(17, 20)
HEIGHT = 20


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


@kernel
def pixel_means(
    labels: np.ndarray, count: int, lab: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each superpixel's area, its five moments, and its means of L, a, b, L², chroma² and grain."""
    height, width = labels.shape
    sums = np.zeros((count, 12))
    for y in range(height):
        down, below = y - height / 2, min(y + 1, height - 1)
        for x in range(width):
            here, across = labels[y, x], x - width / 2
            light, a, b = float(lab[y, x, 0]), lab[y, x, 1] - 128.0, lab[y, x, 2] - 128.0
            grain = abs(lab[y, min(x + 1, width - 1), 0] - light) + abs(lab[below, x, 0] - light)
            values = (1.0, across, down, across * across, across * down, down * down)
            colours = (light, a, b, light * light, a * a + b * b, grain)
            for k in range(6):
                sums[here, k] += values[k]
                sums[here, 6 + k] += colours[k]
    for here in range(count):
        for k in range(1, 12):
            sums[here, k] /= sums[here, 0]
    means = sums.astype(np.float32)
    return means[:, 0].copy(), means[:, 1:6].copy(), means[:, 6:].copy()


@kernel
def table_means(labels: np.ndarray, count: int, bins: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Each region's mean of the rows of `table` that its pixels' `bins` choose."""
    sums, area = np.zeros((count, table.shape[1]), np.float32), np.zeros((count, 1), np.float32)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            here, row = labels[y, x], bins[y, x]
            area[here, 0] += 1
            for k in range(table.shape[1]):
                sums[here, k] += table[row, k]
    return sums / np.maximum(area, np.float32(1))


def map_mean(labels: np.ndarray, count: int, values: np.ndarray) -> np.ndarray:
    """Each region's mean of a map the size of `labels`."""
    flat = labels.ravel()
    total, area = np.bincount(flat, values.ravel(), count), np.bincount(flat, minlength=count)
    return (total / np.maximum(area, 1)).astype(np.float32)


def colour_table(bins: np.ndarray, sample: SurfaceModel | None) -> np.ndarray:
    """For each colour bin: the palette, its likeness to the sample, and its share and spread."""
    likeness = np.zeros((4, len(_PALETTE)), np.float32)
    if sample is not None:
        likeness[:] = sample.lit, sample.shaded, sample.lit > ALIKE, sample.shaded > ALIKE
    columns = [_PALETTE, likeness.T, SurfaceModel.from_bins(bins).lit, colour_spread(bins)]
    return np.column_stack(columns).astype(np.float32)


def colour_evidence(
    labels: np.ndarray, colours: np.ndarray, bins: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The LAB and PALETTE columns, and those on texture and the rest of the `colour_table`.

    Args:
        labels, bins: At every second pixel.
        colours: From `pixel_means`.
    """
    means = table_means(labels, len(colours), bins, table)
    light, a, b, light2, chroma2, grain = colours.T
    texture = np.column_stack([light2 - light**2, chroma2 - a * a - b * b, grain, chroma2])
    named = np.hstack([colours[:, :3], means[:, :12]])
    return named, np.hstack([np.log1p(np.maximum(texture, 0)), means[:, 12:]])


def shape_evidence(
    labels: np.ndarray, centres: np.ndarray, relief: Relief, geometry: Geometry
) -> np.ndarray:
    """The columns from WEIGHT to HEIGHT, then further ones on height, slant and reach."""
    count = len(centres)
    height = soft(relief.rise * np.float32(relief.pixels / 4))
    lift, bump = (soft(each / np.float32(relief.noise)) for each in (relief.rise, relief.bump))
    means = _shape_means(
        labels, count, relief.weight, relief.nearness, relief.normal, height, lift, bump
    )
    matches = np.zeros((count, 4), np.float32)
    if geometry.mismatch is not None:
        raised = np.tanh(geometry.mismatch[..., 1] - geometry.mismatch[..., 0])
        pixels = np.arange(labels.size, dtype=np.int32).reshape(labels.shape)
        table = cv2.merge([cv2.sqrt(geometry.mismatch), raised]).reshape(-1, 4)
        matches = table_means(labels, count, pixels, table)

    near, x, y, z, tall, tall2, lift, bump = (means[:, 1:9] / (means[:, :1] + 1e-3)).T
    flatness = np.sqrt(x * x + y * y + z * z)
    derived = [tall, np.sqrt(np.maximum(tall2 - tall**2, 0)), lift, bump, flatness]
    standing = np.zeros((4, count))
    if geometry.plane is not None:
        plane = geometry.plane
        rays = np.column_stack([geometry.camera.unproject(centres), np.ones(count)])
        on_plane = plane.nearness(rays)
        points = rays / np.where(near > 0, near, np.maximum(on_plane, 1e-3))[:, None]
        standing[0] = np.column_stack([x, y, z]) @ plane.normal
        standing[1] = np.tanh(6 * plane.reach(rays) / plane.distance)
        standing[2] = np.tanh(10 * plane.reach_of(points) / plane.distance)
        standing[3] = np.tanh(on_plane * plane.distance * 2)
    return np.column_stack([means[:, :6], means[:, 7:], matches, *derived, *standing]).astype(
        np.float32
    )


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
    sums, area = np.zeros((count, 11), np.float32), np.zeros((count, 1), np.float32)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            here, trust, tall = labels[y, x], weight[y, x], height[y, x]
            area[here, 0] += 1
            sums[here, 0] += trust
            sums[here, 1] += trust * nearness[y, x]
            for c in range(3):
                sums[here, 2 + c] += trust * normal[y, x, c]
            sums[here, 5] += trust * tall
            sums[here, 6] += trust * tall * tall
            sums[here, 7] += trust * lift[y, x]
            sums[here, 8] += trust * bump[y, x]
            sums[here, 9] += trust > 0
            sums[here, 10] += tall
    return sums / np.maximum(area, np.float32(1))


def soft(values: np.ndarray) -> np.ndarray:
    """Linear near zero and logarithmic beyond."""
    return np.copysign(np.log(1 + np.abs(values)), values)
