"""Things that look like objects and are not: prints and sheets on the surface, and glare."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import mesh, prints
from fixseg_ros.evaluation.rendering.noise import any_colour, ink, near_colour, spread
from fixseg_ros.evaluation.rendering.world import Material, Part, World
from fixseg_ros.imaging.working_image import resize_nearest
from fixseg_ros.io.scene import Shot

SHEETS = 0.4  # the share of printed worlds
CLEARANCE = 13  # px around a real object, whose label may be a few pixels off


def printed_world(world: World, rng: Generator) -> World:
    """The world with marks scattered over its surface, or with sheets lying on it."""
    if rng.random() < SHEETS:
        under = [body.position[:2] for body in world.objects[: int(rng.integers(1, 4))]] or [(0, 0)]
        sheets = [_sheet(rng, world, at, layer) for layer, at in enumerate(under)]
        return replace(world, surface=replace(world.surface, parts=[*world.surface.parts, *sheets]))
    ((top, look),) = world.surface.parts
    texture = look.texture.copy()
    _scatter(texture, rng, int(rng.integers(6, 25)), len(texture) * 0.04)
    return replace(
        world, surface=replace(world.surface, parts=[(top, replace(look, texture=texture))])
    )


def _sheet(rng: Generator, world: World, at: mesh.Vector, layer: int) -> Part:
    """Paper, a mat or a strip, too thin to grasp, that lies under or beside the place `at`."""
    colour = near_colour(rng, np.full(3, 225.0)) if rng.random() < 0.55 else any_colour(rng)
    colours, texture = prints.palette(rng, colour), prints.skin(rng, colour, 128)
    if (chance := rng.random()) < 0.3:
        cells = np.pad(rng.random((rng.integers(3, 7),) * 2) < 0.35, 1)[..., None]
        side, (x, y) = int(rng.integers(40, 80)), rng.integers(8, 40, 2)
        marker = np.where(cells, colour, 25).astype(np.uint8)
        texture[y : y + side, x : x + side] = resize_nearest(marker, (side, side))
    elif chance < 0.6:
        for row in range(20, 120, int(rng.integers(10, 50))):
            prints.word(rng, texture, colours[3], np.array([10, row]), rng.uniform(5, 12))
    width, length = spread(rng, 0.12, 0.3), spread(rng, 0.2, 0.6)
    sheet = mesh.quad((-width / 2, length / 2, 0), (width, 0, 0), (0, -length, 0))
    centre = np.add(at, rng.normal(0, 0.1, 2)) - world.surface.position[:2]
    sheet = mesh.moved(sheet, (*centre, 2e-4 * (layer + 1)), mesh.turn('z', rng.uniform(0, 180)))
    sheet[..., :2] = sheet[..., :2].clip(*world.surface.bounds[:, :2])
    return sheet, Material(texture)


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
