"""A table in a lived-in room, with chairs drawn up, people at it and a kitchen behind."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import arms, fittings, furniture, mesh, prints, rooms
from fixseg_ros.evaluation.rendering.kinds import VGA_WIDTH, Kind
from fixseg_ros.evaluation.rendering.noise import any_colour, pick
from fixseg_ros.evaluation.rendering.solids import SIDES, clearance, shifted, slab
from fixseg_ros.evaluation.rendering.stocking import Support, stock
from fixseg_ros.evaluation.rendering.surroundings import ELBOW_ROOM, PIECES, any_floor
from fixseg_ros.evaluation.rendering.world import (
    Body,
    Material,
    Part,
    Setting,
    World,
    look_at,
    place,
    plane,
)

_FLORAL = 0.22  # the share of tables and mats that have such a print
_HANDS = 0.3  # ... of tables at which someone has their hands
_KITCHEN = 0.5  # ... and of walls along which there are worktops


def dining(rng: Generator, kind: Kind, focal: float) -> Setting:
    """The span says whether the whole table shows, or a few things on it fill the view."""
    span, drop = rng.uniform(*kind.span), rng.uniform(0.62, 0.76)
    aim = *rng.normal(0, 0.08 * span, 2), 0.07
    pose = look_at(aim, span * focal / VGA_WIDTH, rng.uniform(*kind.pitch), rng.uniform(-60, 60))
    area = np.clip(span * rng.uniform(0.45, 0.8, 2), 0.3, (1.1, 0.75))
    size = area + rng.uniform(0.05, 0.45, 2)
    top = _cloth(rng) if rng.random() < _FLORAL else rooms.surface_material(rng, kind, False)
    scenery = _room(rng, size, drop, pose.position) + _chairs(rng, size, drop)
    for layer in range(3, 3 + pick(rng, {0: 3, 1: 2, 2: 2})):
        extent = rng.uniform(0.35, 0.8, 2) * area
        mat = fittings.mat(rng, extent, layer)
        mat = (mat[0], _cloth(rng)) if rng.random() < _FLORAL else mat
        scenery.append(place([mat], rng.uniform(-0.5, 0.5, 2) * (size - extent), rng.normal(0, 4)))
    hands = _hands(rng, area) if rng.random() < _HANDS else []
    scenery, hands = (
        [each for each in bodies if clearance([each], pose.position) > ELBOW_ROOM or _level(each)]
        for bodies in (scenery, hands)
    )
    support = Support((0, 0, 0), area, min(0.35, pose.position[2] + 0.1))
    objects = stock(rng, kind, support, kind.any_count(rng))
    objects = [each for each in objects if clearance([each], pose.position) > ELBOW_ROOM]
    surface = plane(top, size, tile=rng.uniform(0.6, 1.6))
    return World(surface, objects, scenery=scenery, fixtures=hands), pose


def _level(body: Body) -> bool:
    """Whether it is wholly under the objects, where it cannot be in the camera's way."""
    return bool(body.triangles[..., 2].max() < 0.01)


def _cloth(rng: Generator) -> Material:
    return Material(prints.floral(rng, prints.palette(rng, any_colour(rng))))


def _chairs(rng: Generator, size: np.ndarray, drop: float) -> list[Body]:
    """A set of one design, each more or less pushed in."""
    chair, bodies = furniture.dining_chair(rng), []
    for quarter in range(4):
        length, across = np.roll(size, quarter)
        seats = max(int(length / 0.55), 1)
        for x in (np.arange(seats) - (seats - 1) / 2) * length / seats:
            at = rng.normal(x, 0.08), across / 2 + rng.uniform(-0.15, 0.4), -drop
            yaw = 90 * quarter + rng.normal(0, 50 * max(at[1] - across / 2, 0.05))
            if rng.random() < 0.7:
                bodies.append(place(chair, mesh.turn('z', 90 * quarter) @ at, yaw))
    return bodies


def _hands(rng: Generator, area: np.ndarray) -> list[Body]:
    """Two arms of one person."""
    arm, at = arms.human_arm(rng, 0.04), rng.uniform(-0.35, 0.35, 2) * area
    elbow = Body(arm).bounds.mean(axis=0)
    aside = np.cross(elbow, (0, 0, 1)) / np.hypot(*elbow[:2]) * rng.uniform(0.08, 0.2)
    return [
        place(arm, (*at, rng.uniform(0.04, 0.1)) + side * aside, -side * rng.uniform(0, 30))
        for side in SIDES
    ]


def _room(rng: Generator, size: np.ndarray, drop: float, eye: np.ndarray) -> list[Body]:
    """The table's edge and legs, the floor, and walls that are lined with furniture."""
    look, thick = furniture.veneer(rng), rng.uniform(0.02, 0.09)
    table = [slab((*size, thick), (0, 0, drop - thick - 0.002), look)]
    table += furniture.legs(rng, size[0], size[1], drop - thick, look)
    half = np.maximum(size / 2 + rng.uniform(1.2, 2.4, 2), np.abs(eye[:2]) + 0.9)
    bodies = [place(table, (0, 0, -drop)), any_floor(rng, -drop)]
    bodies += rooms.walls(rng, np.array([-half, half]), -drop)
    for quarter in (0, 1, 3):
        (length, away), x = np.roll(half, quarter), 0.0
        unit = _kitchen_unit(rng) if rng.random() < _KITCHEN else None
        while x < 2 * length - 1:
            parts = _worktop(rng, unit) if unit else pick(rng, PIECES)(rng)[0]
            low, high = Body(parts).bounds
            at = x - length - low[0], away - high[1] - 0.02, -drop
            bodies.append(place(parts, mesh.turn('z', 90 * quarter) @ at, 90 * quarter))
            x += high[0] - low[0] + (0 if unit else rng.uniform(0, 0.8))
    return bodies


def _kitchen_unit(rng: Generator) -> tuple[list[Part], Support]:
    """A cabinet, with a worktop on it and its like on the wall above."""
    parts, (top,) = furniture.cabinet(rng)
    board = slab(
        (*top.size, 0.03), np.subtract(top.centre, (0, 0.02, 0.029)), furniture.veneer(rng)
    )
    return [*parts, board, *shifted(parts, (0, 0, top.centre[2] + rng.uniform(0.5, 0.9)))], top


def _worktop(rng: Generator, unit: tuple[list[Part], Support]) -> list[Part]:
    (parts, top), fitting = unit, pick(rng, {None: 2, fittings.sink: 1.5, fittings.stove: 1})
    return parts + shifted(fitting(rng) if fitting else [], np.add(top.centre, (0, -0.04, 0.002)))
