"""Textures of tables and floors. Each repeats without a visible join."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.rendering import prints
from fixseg_ros.evaluation.rendering.noise import (
    any_colour,
    blend,
    clouds,
    hsv,
    ink,
    modulate,
    near_colour,
    pick,
    spread,
    waves,
)

_BLACK, _WHITE = np.zeros(3), np.full(3, 245.0)


def surface_texture(rng: Generator, name: str, side: int = 512) -> np.ndarray:
    """A (side, side, 3) uint8 BGR tile of one of `SURFACES`, to cover about 0.6 m."""
    if name not in SURFACES:
        raise InputError(f'unknown surface {name!r}; choose from {", ".join(SURFACES)}')
    return SURFACES[name](rng, side)


def worn(rng: Generator, tile: np.ndarray, printed: bool) -> np.ndarray:
    """Two by two tiles, with stains, scratches and seams, and with a print if asked."""
    image = np.tile(tile, (2, 2, 1))
    side, mean = len(image), tile[::8, ::8].mean(axis=(0, 1))
    if printed:
        colours = prints.palette(rng, mean)
        for _ in range(rng.integers(3, 14)):
            at, size = side * rng.uniform(0.05, 0.9, 2), side * spread(rng, 0.012, 0.05)
            if rng.random() < 0.3:
                prints.logo(rng, image, colours, at, size)
            else:
                prints.word(rng, image, colours[pick(rng, {3: 3, 1: 1})], at, size)
    for _ in range(pick(rng, {0: 5, 4: 3, 25: 2})):
        start = side * rng.random(2)
        ends = np.array([start, start + rng.normal(0, spread(rng, 1, 30), 2)], np.int32)
        cv2.polylines(image, [ends], False, ink(mean * rng.uniform(0.55, 1.2)), 1, cv2.LINE_AA)
    for _ in range(pick(rng, {0: 7, 1: 2, 2: 1})):
        seam = (image if rng.random() < 0.5 else image.swapaxes(0, 1))[rng.integers(side - 3) :]
        width = rng.integers(1, 4)
        seam[:width] = seam[:width] * rng.uniform(0.35, 0.85)
    field = clouds(rng, 128, 4)
    stains = np.clip(clouds(rng, 128, 9) - 2, 0, 0.5) * pick(rng, {0.0: 6, 0.15: 3, 0.45: 1})
    return modulate(image, cv2.resize(field * rng.uniform(0, 0.025) - stains, (side, side)))


def _muted(rng: Generator) -> np.ndarray:
    colour = any_colour(rng)
    return colour + rng.uniform(0, 0.8) * (colour.mean() - colour)


def _grain(rng: Generator, image: np.ndarray, low: float, high: float) -> np.ndarray:
    side = len(image)
    cells = int(side / rng.uniform(1.2, 4))
    return modulate(image, spread(rng, low, high) * waves(rng, (side, side), cells, cells))


def _wood(rng: Generator, side: int) -> np.ndarray:
    value = rng.uniform(0.3, 0.95) ** 0.7
    colour = hsv(rng.uniform(17, 37), np.clip(rng.normal(0.95 - 0.7 * value, 0.1), 0.1, 0.8), value)
    shape = side, side
    rings = np.sin(rng.uniform(4, 14) * waves(rng, shape, int(rng.integers(5, 14)), 2))
    grain = 0.5 * rings + 0.5 * waves(rng, shape, side // 2, 12) + 0.4 * waves(rng, shape, 30, 3)
    if rng.random() < 0.4:
        planks = int(2 ** rng.integers(2, 4))
        boards = grain.reshape(planks, -1, side)
        for board in boards:
            board[:] = np.roll(board, rng.integers(side), axis=1) + rng.normal(0, 0.7)
        boards[:, 0] += rng.uniform(0, 4)
    dark = colour * (1 - spread(rng, 0.05, 0.55) * np.array([1.2, 1.05, 0.85]))
    return blend(colour, dark, 0.35 + 0.2 * grain)


def _plain(rng: Generator, side: int) -> np.ndarray:
    grey = hsv(rng.uniform(0, 360), rng.uniform(0, 0.07), pick(rng, {0.92: 4, 0.6: 3, 0.2: 2}))
    colour = near_colour(rng, grey) if rng.random() < 0.65 else _muted(rng)
    return _grain(rng, np.tile(colour.astype(np.uint8), (side, side, 1)), 0.002, 0.025)


def _cloth(rng: Generator, side: int) -> np.ndarray:
    colour, shape = _muted(rng), (side, side)
    weave = waves(rng, shape, side // 2, 24) + waves(rng, shape, 24, side // 2)
    folds = waves(rng, shape, int(rng.integers(2, 9)), int(rng.integers(2, 9)))
    dark = colour * rng.uniform(0.6, 0.9)
    return blend(colour, dark, 0.5 + 0.12 * weave + rng.uniform(0, 0.15) * folds)


def _bars(rng: Generator, side: int) -> np.ndarray:
    wave = np.cos(np.arange(side, dtype=np.float32) * (2 * np.pi * int(spread(rng, 3, 24)) / side))
    return np.tile(np.clip(0.5 + 8 * (wave - rng.choice([0, 0, 0.7])), 0, 1), (side, 1))


def _two_tone(rng: Generator, share: np.ndarray) -> np.ndarray:
    colour = _muted(rng)
    other = [_WHITE, _muted(rng), near_colour(rng, colour, 3)][rng.integers(3)]
    return _grain(rng, blend(other, colour, share), 0.005, 0.04)


def _checked(rng: Generator, side: int) -> np.ndarray:
    bars = _bars(rng, side)
    return _two_tone(rng, (bars + bars.T) / 2 if rng.random() < 0.7 else np.abs(bars - bars.T))


def _striped(rng: Generator, side: int) -> np.ndarray:
    return _two_tone(rng, _bars(rng, side))


def _laid(rng: Generator, colour: np.ndarray, side: int, rows: int, brick: bool) -> np.ndarray:
    columns, joint = rows // 2 if brick else rows, int(rng.integers(1, 4)) + brick
    tones = rng.normal(0, 0.1 if brick else 0.03, (rows, columns)).astype(np.float32)
    field = cv2.resize(tones, (side, side), interpolation=cv2.INTER_NEAREST)
    image = blend(
        0.5 * colour, 1.5 * colour, 0.5 + field + rng.uniform(0, 0.04) * clouds(rng, side, 9)
    )
    grout = np.full(3, rng.uniform(50, 210)) * 0.7 + 0.3 * colour
    image.reshape(side, columns, -1, 3)[:, :, :joint] = grout
    courses = image.reshape(rows, -1, side, 3)
    courses[:, :joint] = grout
    if brick:
        courses[::2] = np.roll(courses[::2], side // rows, axis=2)
    return _grain(rng, image, 0.02 if brick else 0.004, 0.08 if brick else 0.03)


def _tiled(rng: Generator, side: int) -> np.ndarray:
    return _laid(rng, _muted(rng), side, int(2 ** rng.integers(0, 4)), brick=False)


def _brick(rng: Generator, side: int) -> np.ndarray:
    colour = hsv(rng.uniform(5, 30), rng.uniform(0.2, 0.6), rng.uniform(0.45, 0.75))
    return _laid(rng, colour, side, 8, brick=True)


def _grass(rng: Generator, side: int) -> np.ndarray:
    dark, light = hsv(rng.uniform(85, 125), 0.7, 0.2), hsv(rng.uniform(60, 100), 0.6, 0.65)
    image = blend(dark, light, 0.3 + 0.12 * clouds(rng, side, 12))
    for share in (0.1, 0.5, 0.9):
        roots = rng.uniform(0, side, (side * side // 150, 1, 2))
        blades = np.hstack([roots, roots + rng.normal(0, 6, roots.shape)]).astype(np.int32)
        cv2.polylines(image, list(blades), False, ink(dark + share * (light - dark)))
    return _grain(rng, image, 0.05, 0.1)


def _carpet(rng: Generator, side: int) -> np.ndarray:
    colour = _muted(rng) * 0.8
    image = blend(colour, near_colour(rng, colour, 2), 0.5 + 0.3 * clouds(rng, side, 14, 0.9))
    return _grain(rng, image, 0.05, 0.22)


def _speckled(rng: Generator, side: int) -> np.ndarray:
    colour, cells = _muted(rng), int(spread(rng, 50, 250))
    flecks = waves(rng, (side, side), cells, cells) - rng.uniform(0.4, 1.8)
    other = colour + rng.uniform(0.2, 0.8) * ((_BLACK if colour.mean() > 100 else _WHITE) - colour)
    return _grain(rng, blend(colour, other, 2 * flecks), 0.01, 0.06)


def _marble(rng: Generator, side: int) -> np.ndarray:
    colour = hsv(rng.uniform(10, 220), rng.uniform(0, 0.15), pick(rng, {0.9: 3, 0.7: 2, 0.25: 1}))
    veins = np.exp(-np.abs(clouds(rng, side, 4, 0.35)) * rng.uniform(3, 12))
    other = colour + rng.uniform(0.2, 0.7) * (np.full(3, 110) - colour)
    return blend(colour, other, 0.7 * veins + 0.2 + 0.1 * clouds(rng, side, 7))


SURFACES: dict[str, Callable[[Generator, int], np.ndarray]] = {
    'wood': _wood,
    'plain': _plain,
    'cloth': _cloth,
    'checked': _checked,
    'striped': _striped,
    'tiled': _tiled,
    'brick': _brick,
    'grass': _grass,
    'carpet': _carpet,
    'speckled': _speckled,
    'marble': _marble,
}
