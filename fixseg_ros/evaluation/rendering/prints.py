"""Textures of objects: packaging, patterns and skins."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering.noise import (
    any_colour,
    blend,
    clouds,
    ink,
    modulate,
    near_colour,
    pick,
    spread,
    waves,
)

Palette = Sequence[np.ndarray]  # BGR colours, the ground first

_FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_TRIPLEX)


def palette(rng: Generator, ground: np.ndarray) -> list[np.ndarray]:
    """The colours of one product: the ground, two more, and one that is legible on the ground."""
    legible = np.full(3, 30.0 if ground.mean() > 140 else 238.0)
    return [ground, any_colour(rng), any_colour(rng), legible]


def package(rng: Generator, colours: Palette, side: int = 256) -> np.ndarray:
    """A printed face: colour blocks, pictures, a logo, a name and small print."""
    image = blend(
        colours[0], near_colour(rng, colours[0]), waves(rng, (side, side), 2, 1) / 3 + 0.5
    )
    for _ in range(rng.integers(0, 4)):
        _block(rng, image, colours[int(rng.integers(1, 4))])
    for _ in range(pick(rng, {0: 4, 1: 5, 2: 1})):
        _photograph(rng, image, colours)
    for _ in range(rng.integers(0, 3)):
        _small_print(rng, image, colours)
    for _ in range(rng.integers(0, 3)):
        logo(rng, image, colours, side * rng.uniform(0.15, 0.85, 2), side * rng.uniform(0.06, 0.2))
    for _ in range(rng.integers(1, 4)):
        at = side * rng.uniform((0.05, 0.2), (0.3, 0.9))
        word(rng, image, colours[pick(rng, {3: 3, 1: 1, 2: 1})], at, side * spread(rng, 0.06, 0.2))
    return image


def artwork(rng: Generator, colours: Palette, side: int = 128) -> np.ndarray:
    """A detail of a busy print, enlarged and stretched: soft patches of unrelated colours."""
    image = package(rng, colours if rng.random() < 0.5 else palette(rng, any_colour(rng)), side)
    for _ in range(rng.integers(1, 4)):
        _photograph(rng, image, palette(rng, any_colour(rng)))
    width, height = (int(side * spread(rng, 0.15, 1)) for _ in range(2))
    x, y = rng.integers(side - width + 1), rng.integers(side - height + 1)
    detail = cv2.GaussianBlur(image[y : y + height, x : x + width], (0, 0), spread(rng, 0.4, 1.5))
    detail = cv2.addWeighted(detail, rng.uniform(0.5, 1), detail, 0, rng.uniform(0, 30))
    return modulate(cv2.resize(detail, (side, side)), rng.uniform(0, 0.12) * clouds(rng, side, 4))


def pattern(rng: Generator, colours: Palette, side: int = 128) -> np.ndarray:
    """Stripes, checks, dots, a grid of keys or blotches."""
    count = int(spread(rng, 2, 14))
    wave = np.cos(np.arange(side, dtype=np.float32) * (2 * np.pi * count / side))
    across, down = np.meshgrid(wave, wave)
    fields = across, down, across * down, across + down - 1, np.minimum(across, down) + 0.7
    choice = rng.integers(len(fields) + 1)
    field = fields[choice] if choice < len(fields) else clouds(rng, side, count)
    return blend(colours[0], colours[int(rng.integers(1, 4))], 0.5 + 4 * field)


def floral(rng: Generator, colours: Palette, side: int = 512) -> np.ndarray:
    """A tablecloth or a rug: flowers, leaves and badges, in a block that repeats."""
    repeats = int(rng.choice([1, 2, 4]))
    block = side // repeats
    image = np.full((3 * block, 3 * block, 3), colours[0], np.uint8)
    size = side * spread(rng, 0.012, 0.075)
    for _ in range(int(np.clip(rng.uniform(0.06, 0.4) * (block / size) ** 2, 1, 150))):
        at, radius = block * rng.uniform(1, 2, 2), size * spread(rng, 0.5, 1.3)
        colour = near_colour(rng, colours[int(rng.integers(1, 4))])
        if petals := pick(rng, {0: 1, 1: 3, 2: 1, 5: 3, 8: 1}):
            for angle in rng.uniform(0, 7) + np.linspace(0, 2 * np.pi, petals, endpoint=False):
                centre = at + 0.6 * radius * np.array([np.cos(angle), np.sin(angle)])
                oval = tuple(centre), (1.1 * radius, 0.55 * radius), np.degrees(angle)
                cv2.ellipse(image, oval, ink(colour), -1, cv2.LINE_AA)
            cv2.circle(image, _point(at), int(0.25 * radius), ink(colours[2]), -1, cv2.LINE_AA)
        else:
            logo(rng, image, colours, at, radius)
    # What spilled over a side of the block comes back in at the other.
    nine = image.reshape(3, block, 3, block, 3).swapaxes(1, 2).reshape(9, block, block, 3)
    inked = (nine != image[0, 0]).any(axis=3, keepdims=True).argmax(axis=0)
    return np.tile(np.take_along_axis(nine, inked[None], 0)[0], (repeats, repeats, 1))


def skin(rng: Generator, colour: np.ndarray, side: int = 64) -> np.ndarray:
    """One mottled colour, like fruit, card or worn plastic."""
    other = near_colour(rng, colour, rng.uniform(1, 5))
    image = blend(colour, other, 0.3 + 0.3 * clouds(rng, side, int(rng.integers(2, 5))))
    return modulate(
        image, rng.uniform(0, 0.07) * waves(rng, (side, side), int(spread(rng, 12, 64)), 48)
    )


def word(
    rng: Generator, image: np.ndarray, colour: np.ndarray, at: np.ndarray, size: float
) -> None:
    """Write a made-up word `size` pixels high, from its lower left corner."""
    syllables = (
        'bdfgklmnprstvz'[rng.integers(14)] + 'aeiou'[rng.integers(5)]
        for _ in range(rng.integers(2, 5))
    )
    text = ''.join(syllables)
    text = text.upper() if rng.random() < 0.5 else text.title()
    font, weight = _FONTS[rng.integers(3)], max(1, int(size * rng.uniform(0.08, 0.2)))
    cv2.putText(image, text, _point(at), font, size / 24, ink(colour), weight, cv2.LINE_AA)


def logo(rng: Generator, image: np.ndarray, colours: Palette, at: np.ndarray, size: float) -> None:
    """Draw a badge of this radius in pixels: an oval, a polygon or a star, with an inner mark."""
    corners = pick(rng, {32: 5, 4: 2, 3: 1, 10: 2})
    angle = np.arange(corners) * 2 * np.pi / corners + np.pi / 4
    radius = 1 - 0.45 * (np.arange(corners) % 2) * (corners == 10)
    outline = (radius * [np.cos(angle), np.sin(angle)]).T * (size, size * rng.uniform(0.5, 1))
    for shrink in (1, rng.uniform(0.3, 0.85)):
        _polygon(image, at + shrink * outline, colours[int(rng.integers(len(colours)))])


def _block(rng: Generator, image: np.ndarray, colour: np.ndarray) -> None:
    """A band or a corner that runs off the edge, and so looks like the border of another thing."""
    x = np.linspace(0, 1, 17)
    edge = rng.uniform(0.1, 0.85) + 0 * x
    if rng.random() < 0.4:
        edge += rng.normal(0, 0.3) * (x - 0.5) + rng.normal(0, 0.07) * np.sin(rng.uniform(3, 7) * x)
    other = edge + pick(rng, {-2.0: 1, 2.0: 1, rng.uniform(0.03, 0.3): 2})
    outline = np.column_stack([np.r_[x, x[::-1]], np.r_[edge, other[::-1]]])
    _polygon(image, len(image) * (outline[:, ::-1] if rng.random() < 0.25 else outline), colour)


def _photograph(rng: Generator, image: np.ndarray, colours: Palette) -> None:
    side = len(image) // 2
    cells = int(spread(rng, 3, 14))
    picture = blend(any_colour(rng), colours[1], 0.5 + 0.6 * clouds(rng, side, cells))
    picture = modulate(picture, 0.2 * clouds(rng, side, cells + 2))
    width, height = _point(len(image) * rng.uniform(0.3, 0.9, 2))
    x, y = rng.integers(len(image) - width), rng.integers(len(image) - height)
    mask = np.full((height, width), rng.random() < 0.4, np.uint8)
    cv2.ellipse(mask, ((width / 2, height / 2), (width, height), 0), (1,), -1)
    window = image[y : y + height, x : x + width]
    window[:] = cv2.copyTo(cv2.resize(picture, (width, height)), mask, window.copy())


def _small_print(rng: Generator, image: np.ndarray, colours: Palette) -> None:
    """Lines of text too small to read, or a bar code, sometimes on a white panel."""
    width, height = _point(len(image) * rng.uniform(0.2, 0.7, 2))
    x, y = rng.integers(len(image) - width), rng.integers(len(image) - height)
    panel, colour = image[y : y + height, x : x + width], colours[3]
    if rng.random() < 0.4:
        panel[:], colour = 235, np.full(3, 40.0)
    marks = rng.random((int(spread(rng, 10, 40)), 40)) < 0.7
    marks[::2] = False
    if rng.random() < 0.15:
        marks[1:-1] = rng.random(40) < 0.5
    mask = cv2.resize(marks.astype(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST)
    panel[mask > 0] = colour


def _polygon(image: np.ndarray, outline: np.ndarray, colour: np.ndarray) -> None:
    cv2.fillPoly(image, [np.rint(outline).astype(np.int32)], ink(colour), cv2.LINE_AA)


def _point(at: np.ndarray) -> tuple[int, int]:
    return int(at[0]), int(at[1])
