"""Random materials for the parts of objects."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import prints
from fixseg_ros.evaluation.rendering.noise import hsv, pick, spread
from fixseg_ros.evaluation.rendering.prints import Palette
from fixseg_ros.evaluation.rendering.world import Material, paint


def plain(rng: Generator, colour: np.ndarray) -> Material:
    """One colour, even or mottled, from matt to glazed."""
    texture = prints.skin(rng, colour) if rng.random() < 0.3 else paint(colour).texture
    return _coated(rng, texture)


def mottled(rng: Generator, colour: np.ndarray) -> Material:
    """The skin of fruit."""
    return _coated(rng, prints.skin(rng, colour))


def printed(rng: Generator, colours: Palette, side: int = 256) -> Material:
    """Packaging, or now and then a pattern or artwork."""
    if (chance := rng.random()) < 0.3:
        return _coated(rng, (prints.pattern if chance < 0.1 else prints.artwork)(rng, colours))
    return _coated(rng, prints.package(rng, colours, side))


def banded(rng: Generator, look: Material, colours: Palette, share: float) -> Material:
    """The look with this share of its top printed on the palette's last colour."""
    # OpenCV 4.5.4 refuses an image of one pixel, which is what plain paint is.
    ground = look.texture if len(look.texture) > 1 else np.tile(look.texture, (2, 2, 1))
    texture = cv2.resize(ground, (128, 128), interpolation=cv2.INTER_AREA)
    rows = round(share * len(texture))
    texture[:rows] = colours[-1]
    if rng.random() < 0.7:
        prints.word(rng, texture, colours[1], np.array([10, 0.75 * rows]), min(0.5 * rows, 22))
    return replace(look, texture=texture)


def either(rng: Generator, colours: Palette, chance: float) -> Material:
    """Printed with this chance, else plain."""
    return printed(rng, colours, 128) if rng.random() < chance else plain(rng, colours[0])


def all_over(rng: Generator, colours: Palette) -> Material:
    """For a thing that is the same on every side: plain, or artwork."""
    return (
        plain(rng, colours[0]) if rng.random() < 0.5 else _coated(rng, prints.artwork(rng, colours))
    )


def trim(rng: Generator, colours: Palette) -> Material:
    """A cap, lid or handle: of the body's colour, of another, or of metal."""
    choice = pick(rng, {0: 3, 1: 3, 3: 2, -1: 2})
    return steel(rng) if choice < 0 else plain(rng, colours[choice])


def steel(rng: Generator) -> Material:
    """Bare metal, bright or tarnished."""
    colour = hsv(rng.uniform(25, 50), pick(rng, {0.03: 5, 0.35: 1}), rng.uniform(0.4, 0.9))
    return replace(paint(colour, rng.uniform(0.6, 2.5), spread(rng, 15, 90)), metal=0.8)


def glass(rng: Generator) -> Material:
    """Clear glass or plastic."""
    return replace(paint(np.full(3, rng.uniform(130, 230)), 4, 80), clear=rng.uniform(0.6, 0.9))


def _coated(rng: Generator, texture: np.ndarray) -> Material:
    gloss, sharpness = pick(rng, {(0.03, 8): 4, (0.15, 25): 4, (0.9, 130): 3})
    return Material(texture, gloss * spread(rng, 0.5, 2), sharpness * spread(rng, 0.6, 1.6))
