"""A room with furniture all round, and a robot that drives laps of it, looking outwards."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import furniture, mesh, rooms
from fixseg_ros.evaluation.rendering.furnishing import lit
from fixseg_ros.evaluation.rendering.kinds import Kind
from fixseg_ros.evaluation.rendering.paths import Path
from fixseg_ros.evaluation.rendering.settings import load
from fixseg_ros.evaluation.rendering.stocking import Support, stock
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import Body, Pose, World, look_at, place, plane
from fixseg_ros.geometry.camera import Camera

LAP = 200  # frames
FRAMES = 250  # of a whole tour, which sees the first furniture twice
DRIFT = 0.01, 0.3  # the metres and degrees by which odometry strays in a lap

_PIECES = (furniture.table, furniture.shelving, furniture.cabinet, furniture.table)
_PIECES_A_ROOM = 5
_AWAY = 0.8, 1.6  # metres from the route to the middle of a piece
_OVERLOOK = 0.3  # metres by which the camera is over the highest support that is used
_TRIES = 12
_PROBES = 30  # views a lap that look for each object
_PROBE_SIZE = 128, 96
_PROBE_ZOOM = _PROBE_SIZE[0] / 640
_SEEN_PIXELS = 600  # at 640x480
_SEEN_SHARE = 0.6  # of an object's convex outline
_SEEN_VIEWS = 2


@dataclass(frozen=True, eq=False)
class Route:
    """An ellipse, driven anticlockwise. The camera is turned `pan` degrees to the right."""

    radii: np.ndarray
    height: float
    pitch: float
    pan: float

    def beside(self, laps: float, away: float = 0.0) -> tuple[np.ndarray, float]:
        """The (x, y) that lies `away` metres outside the route, and the yaw that faces out."""
        way = np.array([np.cos(2 * np.pi * laps), np.sin(2 * np.pi * laps)])
        out = way * self.radii[::-1] / np.hypot(*way * self.radii[::-1])
        return self.radii * way + away * out, float(np.degrees(np.arctan2(-out[0], out[1])))

    def pose(self, time: float) -> Pose:
        at, outwards = self.beside(time / LAP)
        return look_at((*at, self.height), 0, self.pitch, outwards + 90 - self.pan)


def tour(
    rng: Generator, kind: Kind, focal: float, half_view: np.ndarray
) -> tuple[World, Path, Path]:
    """A world, the camera's true path through it, and the path that odometry reports."""
    radii = rng.uniform((0.85, 0.65), (1.0, 0.8))
    route = Route(radii, rng.uniform(0.8, 1.3), rng.uniform(*kind.pitch), rng.uniform(55, 80))
    fixtures: list[Body] = []
    objects: list[Body] = []
    for number in range(_PIECES_A_ROOM):
        piece, supports = _piece(rng, route, number, focal)
        totes, loaded = load(rng, kind, piece, supports, kind.count)
        at, yaw = route.beside((number + 1) / _PIECES_A_ROOM, rng.uniform(1.15, 1.45))
        loose = stock(rng, kind, Support((*at, 0), (0.5, 0.6), yaw=yaw), int(rng.integers(1, 3)))
        fixtures, objects = [*fixtures, piece, *totes], objects + loaded + loose
    objects = [body for body in objects if not _under(body, fixtures)]
    corners = np.concatenate([body.triangles for body in [*fixtures, *objects]])
    limits = mesh.bounds(corners)[:, :2] + rng.uniform(0.05, 0.5, (2, 2)) * [[-1], [1]]
    floor = plane(rooms.surface_material(rng, kind, False), tile=rng.uniform(1.2, 2.5))
    world = World(floor, objects, scenery=rooms.walls(rng, limits, 0), fixtures=fixtures)
    world = replace(world, objects=_well_seen(world, route, focal))
    return lit(rng, kind, world, route.pose(0), half_view), route.pose, drifting(rng, route.pose)


def _piece(rng: Generator, route: Route, number: int, focal: float) -> tuple[Body, list[Support]]:
    """Furniture that faces the route, and those of its supports that the camera overlooks."""
    for _ in range(_TRIES):
        parts, supports = _PIECES[number % len(_PIECES)](rng)
        if supports := [each for each in supports if each.centre[2] < route.height - _OVERLOOK]:
            break
    # The distance at which the top support is a little above the middle of the picture.
    drop = route.height - max((each.centre[2] for each in supports), default=0)
    slant = np.radians(route.pitch) - np.arctan(60 / focal)
    away = float(np.clip(drop / np.tan(slant) * np.sin(np.radians(route.pan)), *_AWAY))
    return place(parts, *route.beside((number + 0.5) / _PIECES_A_ROOM, away)), supports


def _under(body: Body, fixtures: list[Body]) -> bool:
    """Whether a body is on the floor where furniture stands."""
    points = body.triangles[:, 0, :3]
    if points[:, 2].min() > 0.01:
        return False
    for piece in fixtures:
        own, (low, high) = (points - piece.position) @ piece.rotation, piece.bounds
        if ((own > low - 0.03) & (own < high + 0.03))[:, :2].all(axis=1).any():
            return True
    return False


def _well_seen(world: World, route: Route, focal: float) -> list[Body]:
    """The objects that show large and nearly whole for a while."""
    focal, centre = focal * _PROBE_ZOOM, (np.array(_PROBE_SIZE) - 1) / 2
    unlit, views = replace(world, lights=()), np.zeros(len(world.objects))
    for time in np.arange(_PROBES) * LAP / _PROBES:
        pose = route.pose(time)
        label = render_view(unlit, pose, Camera(focal, focal, *centre), _PROBE_SIZE).label
        areas = np.bincount(label.ravel())[1:]
        for index in np.flatnonzero(areas >= _SEEN_PIXELS * _PROBE_ZOOM**2).tolist():
            points = pose.to_camera(world.objects[index].triangles[..., :3].reshape(-1, 3))
            pixels = (focal * points[:, :2] / points[:, 2:]).astype(np.float32)
            whole = areas[index] > _SEEN_SHARE * cv2.contourArea(cv2.convexHull(pixels))
            views[index] += whole and (np.abs(pixels) < centre).all()
    return [body for body, seen in zip(world.objects, views, strict=True) if seen >= _SEEN_VIEWS]


def drifting(rng: Generator, path: Path) -> Path:
    """The path in a frame that starts as the world's, and slowly slides and turns from it."""
    slide = mesh.turn('z', rng.uniform(0, 360)) @ (DRIFT[0], 0, 0)
    twist = DRIFT[1] * rng.choice([-1, 1])

    def pose(time: float) -> Pose:
        true, turn = path(time), mesh.turn('z', twist * time / LAP)
        return Pose(turn @ true.position + slide * time / LAP, turn @ true.rotation)

    return pose
