"""The furnished kinds of scene by name, and the tote, the shelf, the room and the station."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import arms, fittings, furniture, rooms
from fixseg_ros.evaluation.rendering.dining import dining
from fixseg_ros.evaluation.rendering.kinds import VGA_WIDTH, Kind
from fixseg_ros.evaluation.rendering.noise import pick, spread
from fixseg_ros.evaluation.rendering.scatter import scatter
from fixseg_ros.evaluation.rendering.stocking import Support, stock
from fixseg_ros.evaluation.rendering.surroundings import PIECES, any_floor, claim, surroundings
from fixseg_ros.evaluation.rendering.workcell import workcell
from fixseg_ros.evaluation.rendering.world import Body, Pose, Setting, World, look_at, place, plane

_FURNITURE_ALONE = 0.125
_STATIONS = {furniture.table: 5, furniture.cabinet: 3, furniture.shelving: 3, furniture.chair: 0.5}
_TOTES = 0.45  # the share of wide supports that carry a tote


def tote(rng: Generator, kind: Kind, focal: float) -> Setting:
    """Objects in a bin, whose floor is the surface."""
    size, height = rng.uniform((0.3, 0.22), (0.6, 0.42)), spread(rng, 0.04, 0.28)
    distance = max(size[0] * rng.uniform(*kind.span) * focal / VGA_WIDTH, 0.5)
    yaw = rng.normal(0, 6) if rng.random() < 0.6 else rng.uniform(0, 360)
    pose = look_at((*rng.normal(0, 0.03, 2), height / 2), distance, rng.uniform(*kind.pitch), yaw)
    look, around = fittings.bin_material(rng), size + rng.uniform(0.2, 1.2, 2)
    table = plane(rooms.surface_material(rng, kind, False), around).pushed(0, 0, -3 * fittings.FILM)
    walls = Body(fittings.bin_walls(rng, size, height, look))
    headroom = min(max(height + 0.06, 0.18), 0.55 * pose.position[2])
    objects = stock(rng, kind, Support((0, 0, 0), size, headroom), kind.any_count(rng), True)
    scenery = [table, *surroundings(rng, around, pose)]
    return World(plane(look, size, tile=0.6), objects, scenery=scenery, fixtures=[walls]), pose


def shelf(rng: Generator, kind: Kind, focal: float) -> Setting:
    """Objects on the boards of a shelf unit, the lowest of which is the surface."""
    look, foot = furniture.veneer(rng), rng.uniform(0.06, 0.6)
    parts, boards = furniture.shelving(rng, look, foot)
    size, pitch = np.array(boards[0].size), rng.uniform(*kind.pitch)
    aim = (rng.normal(0, 0.08), -size[1] / 2, max(rng.uniform(0.6, 1.3) * boards[0].headroom, 0.22))
    pose = look_at(aim, rng.uniform(*kind.span) * focal / VGA_WIDTH, pitch, rng.uniform(-30, 30))
    stocked = [body for board in boards for body in stock(rng, kind, board, kind.any_count(rng))]
    objects = [body.pushed(0, 0, -foot) for body in stocked]
    limits = np.array([(-3, -4), (3, size[1] / 2 + rng.uniform(0.05, 1))])
    scenery = [any_floor(rng, -foot), *rooms.walls(rng, limits, -foot)]
    return World(
        plane(look, size), objects, scenery=scenery, fixtures=[place(parts, (0, 0, -foot))]
    ), pose


def room(rng: Generator, kind: Kind, focal: float) -> Setting:
    """Furniture on a floor, with small objects on both."""
    alone = rng.random() < _FURNITURE_ALONE
    height, away = rng.uniform(0.3, 1.6), rng.uniform(1, 1.7) if alone else spread(rng, 1.2, 4)
    drop = height - rng.uniform(0.1, 0.45)
    pose = look_at(
        (0, 0, height - drop),
        np.hypot(away, drop),
        np.degrees(np.arctan2(drop, away)),
        rng.uniform(-50, 50),
    )
    limits = np.array([(-away - 0.6, -away - 0.6), (away + 0.6, rng.uniform(1, 2.2))])
    fixtures: list[Body] = []
    objects: list[Body] = []
    taken: list[np.ndarray] = []
    for _ in range(rng.integers(2, 5) if alone else rng.integers(6, 14)):
        parts, supports = (
            (arms.legs(rng), []) if fixtures and rng.random() < 0.08 else pick(rng, PIECES)(rng)
        )
        at = rng.uniform(-1, 1, 2) * (min(0.7 * away + 0.5, 2.2) if fixtures else 0.3)
        yaw = rng.uniform(-180, 180) if rng.random() < 0.25 else rng.choice([0, 0, 0, 90, -90])
        if fixtures and rng.random() < 0.45:
            at[1], yaw = limits[1, 1] - Body(parts).bounds[1, 1] - 0.03, 0
        body = place(parts, at, yaw)
        if not claim(body, taken, limits, pose):
            continue
        fixtures.append(body)
        if not alone:
            totes, found = load(rng, kind, body, supports, (0, 5))
            fixtures, objects = fixtures + totes, objects + found
    return _on_a_floor(rng, kind, pose, limits, fixtures, objects, taken, 0 if alone else away)


def station(rng: Generator, kind: Kind, focal: float) -> Setting:
    """A mobile robot's view as it drives up to a piece of furniture with objects on it."""
    parts, supports = pick(rng, _STATIONS)(rng)
    body, level = place(parts, (0, 0)), supports[int(rng.integers(len(supports)))].centre[2]
    away, drop = spread(rng, 0.75, 1.7), rng.uniform(0.25, 0.85)
    aim = (rng.normal(0, 0.2), 0, level - rng.uniform(0, 0.2))
    pose = look_at(aim, np.hypot(away, drop), np.degrees(np.arctan2(drop, away)), rng.normal(0, 22))
    limits = np.array([(-2.6, -2.6), (2.6, body.bounds[1, 1] + spread(rng, 0.03, 1.5))])
    taken = [body.bounds[:, :2]]
    totes, objects = load(rng, kind, body, supports, (2, 8))
    fixtures = [body, *totes]
    for side in (-1, 1):
        parts, supports = pick(rng, PIECES)(rng)
        x = body.bounds[1, 0] + Body(parts).bounds[1, 0] + spread(rng, 0.03, 1.5)
        beside = place(parts, (side * x, rng.uniform(-0.4, 0)))
        if claim(beside, taken, limits, pose):
            totes, found = load(rng, kind, beside, supports, (0, 3))
            fixtures, objects = [*fixtures, beside, *totes], objects + found
    return _on_a_floor(rng, kind, pose, limits, fixtures, objects, taken, away + 1)


SETTINGS = {'workcell': workcell, 'tote': tote, 'shelf': shelf, 'room': room, 'station': station}
SETTINGS |= {'scatter': scatter, 'dining': dining, 'closeup': dining}


def load(
    rng: Generator, kind: Kind, piece: Body, supports: list[Support], counts: tuple[int, int]
) -> tuple[list[Body], list[Body]]:
    """The totes and the objects on a placed piece of furniture. Each support gets `counts`."""
    totes, objects = [], []
    yaw = float(np.degrees(np.arctan2(piece.rotation[1, 0], piece.rotation[0, 0])))
    for support in supports:
        (x, y), places = support.size, [support]
        if x > 0.7 and y > 0.3 and rng.random() < _TOTES:
            size, side = rng.uniform((0.3, 0.22), (0.55 * x, min(y, 0.45))), rng.choice([-1, 1])
            inside = np.add(support.centre, (side * (x - size[0] - 0.04) / 2, 0, 3 * fittings.FILM))
            beside = np.add(support.centre, (-side * (size[0] + 0.04) / 2, 0, 0))
            look, height = fittings.bin_material(rng), spread(rng, 0.04, 0.16)
            parts = [*fittings.bin_walls(rng, size, height, look), fittings.flat(size, look, 0)]
            totes.append(place(parts, piece.rotation @ inside + piece.position, yaw))
            places = [
                replace(support, centre=inside, size=size),
                replace(support, centre=beside, size=(x - size[0] - 0.06, y)),
            ]
        for each in places:
            most = max(min(counts[1], int(16 * np.prod(each.size)) + 1), counts[0])
            centre = piece.rotation @ np.array(each.centre) + piece.position
            count = int(rng.integers(counts[0], most + 1))
            objects += stock(rng, kind, replace(each, centre=centre, yaw=yaw), count)
    return totes, objects


def _on_a_floor(
    rng: Generator,
    kind: Kind,
    pose: Pose,
    limits: np.ndarray,
    fixtures: list[Body],
    objects: list[Body],
    taken: list[np.ndarray],
    reach: float,
) -> Setting:
    """Add the floor and the walls, and objects on the floor as far as the camera's `reach`."""
    ground = Support((*pose.position[:2] * 0.2, 0), (0.7 * reach + 0.3,) * 2)
    loose = stock(rng, kind, ground, kind.any_count(rng) if reach else 0)
    objects = objects + [body for body in loose if claim(body, taken, limits, pose)]
    scenery = rooms.walls(rng, limits, 0)
    if rng.random() < 0.4:
        scenery.append(
            place([fittings.mat(rng, rng.uniform(0.8, 1.8, 2), 5)], rng.normal(0, 0.5, 2))
        )
    floor = plane(rooms.surface_material(rng, kind, False), tile=rng.uniform(1.2, 2.5))
    return World(floor, objects, scenery=scenery, fixtures=fixtures), pose
