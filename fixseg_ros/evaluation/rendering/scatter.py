"""A table strewn with up to hundreds of small things, as in sorting and kitting."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import mesh, rooms
from fixseg_ros.evaluation.rendering.catalogue import resized
from fixseg_ros.evaluation.rendering.kinds import VGA_WIDTH, Kind
from fixseg_ros.evaluation.rendering.noise import any_colour, pick, spread
from fixseg_ros.evaluation.rendering.stocking import any_object
from fixseg_ros.evaluation.rendering.world import (
    Body,
    Setting,
    World,
    ball,
    box,
    cylinder,
    look_at,
    paint,
    plane,
)

_MOST_TRIANGLES = 1500  # of one thing


def scatter(rng: Generator, kind: Kind, focal: float) -> Setting:
    """Copies of a few shapes, in rows or strewn, and of one colour or of many."""
    span = rng.uniform(*kind.span)
    pose = look_at((0, 0, 0), span * focal / VGA_WIDTH, rng.uniform(*kind.pitch), rng.normal(0, 15))
    length = spread(rng, *kind.extent) * span / VGA_WIDTH
    pitch = length * rng.uniform(1.3, 2.4)
    count = int(rng.integers(*kind.count))
    columns = min(round((count * 4 / 3) ** 0.5), int(span / pitch))
    rows = min(count // columns, int(0.85 * span / pitch))
    places = (
        np.indices((columns, rows)).reshape(2, -1).T - ((columns - 1) / 2, (rows - 1) / 2)
    ) * pitch
    if rng.random() < 0.6:
        places += rng.uniform(-0.5, 0.5, places.shape) * (pitch - length)
        places = places[rng.random(len(places)) < rng.uniform(0.6, 1)]
    shapes = [_small(rng, kind, length) for _ in range(pick(rng, {1: 3, 2: 1, 6: 2}))]
    colours = [paint(any_colour(rng)) for _ in range(pick(rng, {0: 2, 1: 1, 5: 1, 60: 2}))]
    objects = []
    for x, y in places:
        body = shapes[int(rng.integers(len(shapes)))]
        look = colours[int(rng.integers(len(colours)))] if colours else None
        parts = [(triangles, look or own) for triangles, own in body.parts]
        turn = mesh.turn('z', rng.uniform(0, 360))
        objects.append(Body(parts, (x, y, body.position[2]), turn @ body.rotation))
    surface = plane(rooms.surface_material(rng, kind, False), tile=rng.uniform(0.9, 1.8))
    return World(surface, objects), pose


def _small(rng: Generator, kind: Kind, length: float) -> Body:
    """A puck, a block, a bead or a miniature, which fits in a circle of this diameter."""
    height, colour = length * spread(rng, 0.25, 1.2), any_colour(rng)
    body = pick(
        rng,
        {
            cylinder(length / 2, height, (0, 0), colour): 3,
            box((0.75 * length, length * rng.uniform(0.4, 0.7), height), (0, 0), colour): 2,
            ball(length / 2, (0, 0), colour): 1,
            any_object(rng, kind, 1.0): 3,
        },
    )
    if len(body.triangles) > _MOST_TRIANGLES:
        return _small(rng, kind, length)
    body = resized(body, min(length / np.ptp(body.bounds, axis=0).max(), 1))
    return replace(body, position=(0, 0, body.position[2] - mesh.bounds(body.triangles)[0, 2]))
