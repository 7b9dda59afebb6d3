"""Things that look like objects and are not: prints on the surface, and glare."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import prints
from fixseg_ros.evaluation.rendering.pigments import any_colour, ink, spread
from fixseg_ros.evaluation.rendering.world import World
from fixseg_ros.recordings.scene import Shot

CLEARANCE = 13  # px around a real object, whose label may be a few pixels off


def printed_world(world: World, rng: Generator) -> World:
    """The world with marks scattered over its surface."""
    ((top, look),) = world.surface.parts
    texture = look.texture.copy()
    _scatter(texture, rng, int(rng.integers(6, 25)), len(texture) * 0.04)
    return replace(
        world, surface=replace(world.surface, parts=[(top, replace(look, texture=texture))])
    )


def printed_still(shot: Shot, rng: Generator) -> Shot:
    """A real still with marks on its background, in the light that falls there."""
    image = shot.frame.image
    assert shot.label is not None
    height, width = image.shape[:2]
    canvas = np.zeros((round(height * rng.uniform(1.1, 1.8)), width, 3), np.uint8)
    _scatter(canvas, rng, int(rng.integers(1, 6)), width * 0.06)
    inked = (canvas.max(axis=2) > 0).astype(np.float32)
    marks, cover = (
        cv2.GaussianBlur(
            cv2.resize(each, (width, height), interpolation=cv2.INTER_AREA), (0, 0), 0.8
        )
        for each in (canvas, inked)
    )
    free = cv2.erode(np.equal(shot.label, 0).view(np.uint8), np.ones((CLEARANCE, CLEARANCE)))[
        ..., None
    ]
    grey = cv2.blur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (5, 5))[..., None]
    light = np.minimum(grey / (np.percentile(grey, 75) + 1), 1.2)
    mixed = image + free * (marks * light - image * cover[..., None])
    return replace(shot, frame=replace(shot.frame, image=mixed.clip(0, 255).astype(np.uint8)))


def glaring(shots: list[Shot], rng: Generator) -> list[Shot]:
    """Add a far lamp's reflection to the background. It stays put in the picture."""
    height, width = shots[0].frame.image.shape[:2]
    y, x = np.ogrid[:height, :width]
    (across, down), (left, top) = (
        width * spread(rng, 0.03, 0.15) * rng.uniform(0.7, 1.5, 2),
        rng.random(2),
    )
    distance = ((x - left * width) / across) ** 2 + ((y - top * height) / down) ** 2
    glow = (np.exp(-(distance ** rng.uniform(0.8, 2))) * rng.uniform(0.4, 1.3)).astype(np.float32)

    def lit(shot: Shot) -> Shot:
        added = (glow * (shot.label == 0))[..., None] * 255**2
        image = np.sqrt(np.square(shot.frame.image, dtype=np.float32) + added).clip(0, 255)
        return replace(shot, frame=replace(shot.frame, image=image.astype(np.uint8)))

    return [lit(shot) for shot in shots]


def _scatter(image: np.ndarray, rng: Generator, count: int, size: float) -> None:
    """Draw logos, words and a few large wedges of about this size in pixels."""
    for _ in range(count):
        colours = prints.palette(rng, any_colour(rng))
        at, scale, kind = (
            rng.random(2) * image.shape[1::-1],
            size * spread(rng, 0.4, 1.8),
            rng.random(),
        )
        if kind < 0.65:
            prints.logo(rng, image, colours, at, scale)
        elif kind < 0.9:
            prints.word(rng, image, colours[0], at, 0.6 * scale)
        else:
            corners = (at + rng.normal(0, 2.5 * scale, (3, 2))).astype(np.int32)
            cv2.fillPoly(image, [corners], ink(colours[0]))
