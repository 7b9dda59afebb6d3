"""The furnished kinds of scene: a work cell, a tote, a shelf, a room and a station."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import arms, fittings, furniture, mesh, rooms
from fixseg_ros.evaluation.rendering.kinds import RECIPES, Kind
from fixseg_ros.evaluation.rendering.noise import pick, spread
from fixseg_ros.evaluation.rendering.scatter import scatter
from fixseg_ros.evaluation.rendering.solids import clearance, shifted, slab
from fixseg_ros.evaluation.rendering.stocking import Support, any_object, stock
from fixseg_ros.evaluation.rendering.world import Body, Pose, World, look_at, place, plane

Setting = tuple[World, Pose]

_VGA_WIDTH = 640
_TRIES = 8
_CENTRAL = 170  # pixels from the picture's centre within which an arm grasps
_WRIST_VIEWS = 0.25
_FURNITURE_ALONE = 0.125
_ELBOW_ROOM = 0.18  # metres that arms and furniture keep from the camera
_PIECES = {furniture.table: 4, furniture.chair: 4, furniture.cabinet: 3, furniture.sofa: 1.5}
_PIECES |= {furniture.shelving: 1.5, furniture.radiator: 0.7}
_STATIONS = {furniture.table: 5, furniture.cabinet: 3, furniture.shelving: 3, furniture.chair: 0.5}
_TOTES = 0.45  # the share of wide supports that carry a tote


def workcell(rng: Generator, kind: Kind, focal: float) -> Setting:
    """A table with objects, and arms over it or a gripper on the camera."""
    wrist, span = rng.random() < _WRIST_VIEWS, rng.uniform(*kind.span)
    pose = look_at(
        (0, 0, 0.04), span * focal / _VGA_WIDTH, rng.uniform(*kind.pitch), rng.uniform(-70, 70)
    )
    if wrist:
        pose = look_at((0, 0, 0), rng.uniform(0.42, 0.65), rng.uniform(50, 90), rng.uniform(0, 360))
        span = np.linalg.norm(pose.position) * _VGA_WIDTH / focal
    area = span * rng.uniform(0.55, 0.9, 2)
    size = area + rng.uniform(0.05, 0.9, 2)
    scenery, fixtures = _surroundings(rng, size, pose), []
    for layer in range(3, 3 + rng.integers(3)):
        sheet = fittings.mat(rng, rng.uniform(0.4, 0.8, 2) * area, layer)
        if rng.random() < 0.35:
            sheet = fittings.markers(rng, rng.uniform(0.2, 0.7) * area.min(), layer)
        scenery.append(place([sheet], rng.uniform(-0.2, 0.2, 2) * area, rng.normal(0, 20)))
    if rng.random() < 0.2:
        look = fittings.bin_material(rng)
        fixtures.append(Body(fittings.bin_walls(rng, area, 0.025, look)))
        scenery.append(Body([fittings.flat(area, look, 6)]))
    for x, fitting in ((-0.23, fittings.stove), (0.23, fittings.sink)):
        if (size - area)[1] > 0.7 and size[0] > 0.9:
            fixtures.append(place(fitting(rng), (x, area[1] / 2 + 0.19)))
    headroom = min(0.3, 0.4 * pose.position[2])
    objects = stock(
        rng, kind, Support((0, 0, 0), area, headroom), _count(rng, kind), rng.random() < 0.15
    )
    carried = []
    if wrist:
        ahead = rng.uniform(0.11, 0.19)
        grasp = (rng.normal(0, 0.012), ahead * rng.uniform(40, 190) / focal, ahead)
        tilt = mesh.turn('x', rng.uniform(-140, -105))
        carried = shifted(arms.gripper(rng, rng.uniform(0.01, 0.09)), grasp, tilt)
    for _ in range(0 if wrist else pick(rng, {1: 3, 2: 1})):
        for _ in range(_TRIES):
            arm, held = _reach(rng, kind, objects, area)
            x, y, z = pose.to_camera(np.array(arm.position))
            in_view = focal * np.hypot(x, y) < _CENTRAL * z
            if in_view and clearance([arm], pose.position) > _ELBOW_ROOM:
                fixtures.append(arm)
                objects += held
                break
    surface = plane(rooms.surface_material(rng, kind, False), size, tile=rng.uniform(0.9, 1.8))
    return World(surface, objects, scenery=scenery, fixtures=fixtures, carried=carried), pose


def tote(rng: Generator, kind: Kind, focal: float) -> Setting:
    """Objects in a bin, whose floor is the surface."""
    size, height = rng.uniform((0.3, 0.22), (0.6, 0.42)), spread(rng, 0.04, 0.28)
    distance = max(size[0] * rng.uniform(*kind.span) * focal / _VGA_WIDTH, 0.5)
    yaw = rng.normal(0, 6) if rng.random() < 0.6 else rng.uniform(0, 360)
    pose = look_at((*rng.normal(0, 0.03, 2), height / 2), distance, rng.uniform(*kind.pitch), yaw)
    look, around = fittings.bin_material(rng), size + rng.uniform(0.2, 1.2, 2)
    table = plane(rooms.surface_material(rng, kind, False), around).pushed(0, 0, -3 * fittings.FILM)
    walls = Body(fittings.bin_walls(rng, size, height, look))
    headroom = min(max(height + 0.06, 0.18), 0.55 * pose.position[2])
    objects = stock(rng, kind, Support((0, 0, 0), size, headroom), _count(rng, kind), True)
    scenery = [table, *_surroundings(rng, around, pose)]
    return World(plane(look, size, tile=0.6), objects, scenery=scenery, fixtures=[walls]), pose


def shelf(rng: Generator, kind: Kind, focal: float) -> Setting:
    """Objects on the boards of a shelf unit, the lowest of which is the surface."""
    look, foot = furniture.veneer(rng), rng.uniform(0.06, 0.6)
    parts, boards = furniture.shelving(rng, look, foot)
    size, pitch = np.array(boards[0].size), rng.uniform(*kind.pitch)
    aim = (rng.normal(0, 0.08), -size[1] / 2, max(rng.uniform(0.6, 1.3) * boards[0].headroom, 0.22))
    pose = look_at(aim, rng.uniform(*kind.span) * focal / _VGA_WIDTH, pitch, rng.uniform(-30, 30))
    stocked = [body for board in boards for body in stock(rng, kind, board, _count(rng, kind))]
    objects = [body.pushed(0, 0, -foot) for body in stocked]
    limits = np.array([(-3, -4), (3, size[1] / 2 + rng.uniform(0.05, 1))])
    scenery = [_floor(rng, -foot), *rooms.walls(rng, limits, -foot)]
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
            (arms.legs(rng), []) if fixtures and rng.random() < 0.08 else pick(rng, _PIECES)(rng)
        )
        at = rng.uniform(-1, 1, 2) * (min(0.7 * away + 0.5, 2.2) if fixtures else 0.3)
        yaw = rng.uniform(-180, 180) if rng.random() < 0.25 else rng.choice([0, 0, 0, 90, -90])
        if fixtures and rng.random() < 0.45:
            at[1], yaw = limits[1, 1] - Body(parts).bounds[1, 1] - 0.03, 0
        body = place(parts, at, yaw)
        if not _claim(body, taken, limits, pose):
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
        parts, supports = pick(rng, _PIECES)(rng)
        x = body.bounds[1, 0] + Body(parts).bounds[1, 0] + spread(rng, 0.03, 1.5)
        beside = place(parts, (side * x, rng.uniform(-0.4, 0)))
        if _claim(beside, taken, limits, pose):
            totes, found = load(rng, kind, beside, supports, (0, 3))
            fixtures, objects = [*fixtures, beside, *totes], objects + found
    return _on_a_floor(rng, kind, pose, limits, fixtures, objects, taken, away + 1)


SETTINGS = {'workcell': workcell, 'tote': tote, 'shelf': shelf, 'room': room, 'station': station}
SETTINGS |= {'scatter': scatter}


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
    loose = stock(rng, kind, ground, _count(rng, kind) if reach else 0)
    objects = objects + [body for body in loose if _claim(body, taken, limits, pose)]
    scenery = rooms.walls(rng, limits, 0)
    if rng.random() < 0.4:
        scenery.append(
            place([fittings.mat(rng, rng.uniform(0.8, 1.8, 2), 5)], rng.normal(0, 0.5, 2))
        )
    floor = plane(rooms.surface_material(rng, kind, False), tile=rng.uniform(1.2, 2.5))
    return World(floor, objects, scenery=scenery, fixtures=fixtures), pose


def _count(rng: Generator, kind: Kind) -> int:
    return int(rng.integers(kind.count[0], kind.count[1] + 1))


def _floor(rng: Generator, level: float) -> Body:
    return plane(rooms.surface_material(rng, RECIPES['drive'], False)).pushed(0, 0, level)


def _claim(body: Body, taken: list[np.ndarray], limits: np.ndarray, pose: Pose) -> bool:
    """Take the floor under a body, if it is free, within the walls and clear of the camera."""
    low, high = patch = mesh.bounds(body.triangles)[:, :2]
    camera = pose.position[:2] + 2 * _ELBOW_ROOM * np.array([[-1], [1]])
    if any((low < other[1]).all() and (high > other[0]).all() for other in [camera, *taken]):
        return False
    if (low < limits[0]).any() or (high > limits[1]).any():
        return False
    taken.append(patch)
    return True


def _surroundings(rng: Generator, size: np.ndarray, pose: Pose) -> list[Body]:
    """A table's body, and the floor, walls and furniture around it."""
    drop, thick = rng.uniform(0.4, 0.8), rng.uniform(0.02, 0.4)
    half = np.maximum(size / 2 + rng.uniform(0.02, 1.6, 2), np.abs(pose.position[:2]) + 0.4)
    limits, taken = np.array([-half, half]), [np.array([-size / 2, size / 2])]
    under = Body([slab((*size, thick), (0, 0, -thick - 0.002), furniture.veneer(rng))])
    bodies = [under, _floor(rng, -drop), *rooms.walls(rng, limits, -drop)]
    for quarter in rng.permutation(4)[:3]:
        piece = Body(pick(rng, _PIECES)(rng)[0])
        back = size[1 - quarter % 2] / 2 - piece.bounds[0, 1] + 0.02
        at = mesh.turn('z', 90 * quarter) @ (rng.normal(0, 0.3), back, -drop)
        body = place(piece.parts, at, 90 * quarter)
        if _claim(body, taken, limits, pose):
            bodies.append(body)
    return bodies


def _reach(
    rng: Generator, kind: Kind, objects: list[Body], area: np.ndarray
) -> tuple[Body, list[Body]]:
    """An arm at or over an object, and what it holds, if anything."""
    boxes = [mesh.bounds(body.triangles) for body in objects]
    spot = rng.uniform(-0.4, 0.4, 2) * area
    if boxes and rng.random() < 0.6:
        spot = boxes[rng.integers(len(boxes))].mean(axis=0)[:2]
    tops = [
        high[2] for low, high in boxes if ((low[:2] - 0.05 < spot) & (spot < high[:2] + 0.05)).all()
    ]
    grasp = np.array([*spot, max([0.03, *tops]) + 0.12 * rng.random() ** 2])
    gap, held = rng.uniform(0.01, 0.09), []
    if rng.random() < 0.35:
        thing = any_object(rng, kind, rng.uniform(0.06, 0.13))
        extent = np.ptp(thing.bounds, axis=0)
        gap, held = min(extent[:2].min(), 0.09), [thing.pushed(*grasp)]
        grasp[2] += 0.75 * extent[2]
    build = arms.robot_arm if rng.random() < 0.6 else arms.human_arm
    return place(build(rng, gap), grasp), held
