"""What surrounds the objects: the surface, the room beyond it, and the lamps."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import materials, mesh, prints
from fixseg_ros.evaluation.rendering.catalogue import make_shape, resized
from fixseg_ros.evaluation.rendering.kinds import RECIPES, Kind
from fixseg_ros.evaluation.rendering.layout import Field
from fixseg_ros.evaluation.rendering.noise import (
    any_colour,
    blend,
    clouds,
    hsv,
    near_colour,
    pick,
    spread,
)
from fixseg_ros.evaluation.rendering.surfaces import surface_texture, worn
from fixseg_ros.evaluation.rendering.world import Body, Light, Material, box, place, plane

_HARD = ('wood', 'plain', 'tiled', 'speckled', 'marble')  # the surfaces that can shine
_CLUTTER = {'carton': 5, 'can': 1, 'lump': 2, 'figure': 2, 'tool': 1, 'gadget': 1, 'cup': 1}
_BUSY = 0.4  # the share of rooms with small clutter close around the table
_WALL_HEIGHT = 5.0
_LOW_LAMP = 0.35  # the share of scenes with long, hard shadows


def surface_material(rng: Generator, kind: Kind, glare: bool) -> Material:
    """The look of the surface."""
    name = pick(rng, kind.surfaces)
    texture = worn(rng, surface_texture(rng, name), rng.random() < 0.13 * kind.harshness)
    if name not in _HARD:
        return Material(texture)
    if glare:
        return Material(texture, spread(rng, 0.4, 2.5), spread(rng, 50, 500))
    return Material(texture, spread(rng, 0.02, 0.3) * kind.harshness, spread(rng, 8, 60))


def table_limits(rng: Generator, field: Field) -> np.ndarray:
    """The least and greatest (x, y) of a table, of which some edges cross the view."""
    corners = np.array([field.ground(np.array([x, y])) for x in (-1, 1) for y in (-0.8, 1)])
    seen = np.clip(np.array([-corners.min(axis=0), corners.max(axis=0)]), 0.3, 1.3)
    share = np.where(rng.random((2, 2)) < 0.55, rng.uniform(0.4, 0.85, (2, 2)), 1.25)
    return np.maximum(seen * share, 0.24) * [[-1], [1]]


def room_around_table(rng: Generator, limits: np.ndarray, eye: np.ndarray) -> list[Body]:
    """The table's sides and legs, a floor, walls, and furniture and clutter clear of the table."""
    drop, thick = rng.uniform((0.22, 0.015), (0.85, 0.05))
    centre, size = limits.mean(axis=0), limits[1] - limits[0]
    frame = materials.plain(rng, any_colour(rng))
    floor = surface_texture(rng, pick(rng, RECIPES['drive'].surfaces), 256)
    floor = (floor * np.float32(rng.uniform(0.45, 1))).astype(np.uint8)
    bodies = [
        box((*size, thick), (*centre, -thick - 0.001), frame),
        plane(Material(floor), tile=rng.uniform(0.5, 1)).pushed(0, 0, -drop),
    ]
    for x in limits[:, 0] + (0.05, -0.05):
        for y in limits[:, 1] + (0.05, -0.05):
            bodies.append(box((0.05, 0.05, drop - thick), (x, y, -drop), frame))
    space = np.where(rng.random((2, 2)) < 0.3, 0.01, rng.uniform(0.5, 2.2, (2, 2)))
    room = limits + space * [[-1], [1]]
    room = np.array([np.minimum(room[0], eye[:2] - 0.5), np.maximum(room[1], eye[:2] + 0.5)])
    bodies += walls(rng, room, -drop)
    ahead = -eye[:2] / (np.hypot(*eye[:2]) + 0.1)
    near = 0.55 if rng.random() < _BUSY else 1
    for _ in range(round(rng.integers(0, 22) / near**2)):
        at, extent = near * (ahead + rng.normal(0, 0.9, 2)), near * spread(rng, 0.2, 0.9)
        clear = (np.abs(at - centre) - size / 2).max() > 0.7 * extent
        if (
            clear
            and np.hypot(*(at - eye[:2])) > extent + 0.3
            and (room[0] < at).all()
            and (at < room[1]).all()
        ):
            clutter = place(_clutter(rng, extent).parts, (*at, -drop), rng.uniform(0, 360))
            bodies.append(replace(clutter, unjudged=True))
    return bodies


def walls(rng: Generator, limits: np.ndarray, floor: float) -> list[Body]:
    """Four walls around the least and greatest (x, y), with skirting, doors and posters."""
    colour = hsv(rng.uniform(0, 360), rng.uniform(0, 0.5) ** 2, rng.uniform(0.55, 0.95))
    texture = blend(colour, near_colour(rng, colour), 0.5 + 0.2 * clouds(rng, 64, 3))
    if rng.random() < 0.25:
        texture = surface_texture(
            rng, pick(rng, {'brick': 1, 'tiled': 1, 'wood': 2, 'cloth': 1}), 256
        )
    wall, skirting = Material(texture), materials.plain(rng, any_colour(rng))
    hung = [materials.either(rng, prints.palette(rng, any_colour(rng)), c) for c in (0, 0.5, 1)]
    (left, near), (right, far) = limits
    corners = np.array([(left, far), (right, far), (right, near), (left, near)])
    bodies, board = [], rng.uniform(0.04, 0.12)
    for side, (start, stop) in enumerate(zip(corners, np.roll(corners, -1, axis=0), strict=True)):
        length = float(np.hypot(*(stop - start)))
        face = mesh.quad((0, 0, _WALL_HEIGHT), (length, 0, 0), (0, 0, -_WALL_HEIGHT), 1.0)
        parts = [(face, wall)]
        parts.append(
            (np.concatenate(mesh.cuboid((length, 0.012, board), (length / 2, 0, 0))), skirting)
        )
        for layer in range(rng.integers(0, 5)):
            width, height = rng.uniform((0.1, 0.1), (0.8, 1))
            base = (rng.uniform(0, length), 0, rng.uniform(0.2, 1.1))
            if rng.random() < 0.4:  # a door; anything smaller on the floor would be an object
                width, height, base = 0.85, 2.0, (*base[:2], 0)
            panel = np.concatenate(mesh.cuboid((width, 0.014 + 0.001 * layer, height), base))
            parts.append((panel, hung[rng.integers(3)]))
        bodies.append(place(parts, (*start, floor), -90 * side))
    return bodies


def lighting(
    rng: Generator, kind: Kind, field: Field, glare: bool
) -> tuple[list[Light], np.ndarray]:
    """One to three lamps and the ambient light, each with its own cast, adding up to about 1."""
    ambient = rng.uniform(0.65 - 0.5 * kind.harshness, 0.7)
    lights: list[Light] = []
    low = rng.random() < _LOW_LAMP
    ambient *= rng.uniform(0.5, 1) if low else 1
    for share in (1 - ambient) * rng.dirichlet(np.full(rng.integers(1, 3 if low else 4), 2.0)):
        slant, heading = np.radians(rng.uniform((5, 0), (35 + 28 * kind.harshness, 360)))
        softness = spread(rng, 0.03, 0.7)
        if low:
            slant, softness = np.radians(rng.uniform(30, 62)), spread(rng, 0.004, 0.08)
        way = np.array([np.tan(slant) * np.cos(heading), np.tan(slant) * np.sin(heading), 1])
        position = way * spread(rng, 2 - 1.2 * kind.harshness, 3)
        if glare and not lights:  # where the camera sees its mirror image
            spot = np.array([*field.ground(rng.uniform(-0.6, 0.7, 2)), 0])
            way = (spot - field.pose.position) * (1, 1, -1)
            position = spot + way / max(way[2], 0.4 * np.linalg.norm(way)) * rng.uniform(1, 2)
            position[2] = max(position[2], 0.9)
        lights.append(Light(position, share * _cast(rng, kind.harshness), softness))
    return lights, ambient * _cast(rng, kind.harshness)


def _cast(rng: Generator, harshness: float) -> np.ndarray:
    warmth, green = rng.normal(0, (0.16, 0.04)) * harshness
    return np.exp([-warmth, green, warmth])


def _clutter(rng: Generator, extent: float) -> Body:
    colours = prints.palette(rng, any_colour(rng) * rng.uniform(0.5, 1))
    if rng.random() < 0.3:  # a stool
        look, side = materials.plain(rng, colours[0]), 0.3 * extent
        seat = mesh.cuboid((0.7 * extent, 0.7 * extent, 0.04), (0, 0, 0.7 * extent))
        feet = [(x, y, 0) for x in (-side, side) for y in (-side, side)]
        legs = [face for foot in feet for face in mesh.cuboid((0.025, 0.025, 0.7 * extent), foot)]
        return Body([(np.concatenate(seat + legs), look)])
    body = make_shape(rng, pick(rng, _CLUTTER), colours)
    return resized(body, extent / np.ptp(body.bounds, axis=0).max())
