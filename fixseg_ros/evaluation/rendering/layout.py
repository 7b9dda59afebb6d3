"""Choose objects and arrange them in a camera's view."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import mesh, packing
from fixseg_ros.evaluation.rendering.catalogue import make_shape, resized
from fixseg_ros.evaluation.rendering.kinds import VGA_WIDTH, Kind
from fixseg_ros.evaluation.rendering.noise import any_colour, hsv, near_colour, pick, spread
from fixseg_ros.evaluation.rendering.packing import CELL, Footprint
from fixseg_ros.evaluation.rendering.prints import palette
from fixseg_ros.evaluation.rendering.world import Body, Pose

_LYING = {'can': 0.2, 'bottle': 0.2, 'cup': 0.1}  # the chance that a shape lies on its side
_HOLLOW = ('bowl', 'plate')
_FLAT_TOPPED = ('carton', 'book', 'can', 'tin', 'cone')
_SMALL = {'block': 4, 'ball': 2, 'fruit': 1, 'lump': 1, 'can': 1, 'carton': 1}
_HALF_HIDDEN = (22, 65)  # px: the extent of a small thing behind another
_EMPTY = 0.03  # the share of scenes with no object
_CROPPED = 0.3  # the chance of keeping an object whose top leaves the view
_TRIES = 12


@dataclass(frozen=True, eq=False)
class Field:
    """Where objects may go: a view, and the least and greatest (x, y) of the free surface.

    `half_view` holds the tangents of half the horizontal and vertical angles of view.
    """

    pose: Pose
    half_view: np.ndarray
    limits: np.ndarray

    def ground(self, spot: np.ndarray) -> np.ndarray:
        """The (x, y) seen at a spot of the image, -1 to 1 each way; far off above the horizon."""
        ray = self.pose.rotation @ (*(spot * self.half_view), 1)
        return self.pose.position[:2] + ray[:2] * self.pose.position[2] / max(-ray[2], 0.05)

    def pixels_a_metre(self, place: np.ndarray) -> float:
        """The scale at (x, y), in a 640x480 image."""
        depth = max(self.pose.to_camera(np.array([*place, 0]))[2], 0.1)
        return float(VGA_WIDTH / (2 * self.half_view.max() * depth))

    def shows(self, cast: Footprint) -> bool:
        """Whether the middle of a body's top is in view."""
        x, y, z = self.pose.to_camera(np.array([*cast.body.position[:2], cast.top.max()]))
        return bool((np.abs([x, y]) < 0.92 * z * self.half_view).all())

    def holds(self, cast: Footprint) -> bool:
        """Whether a body is wholly on the free surface, and well below the camera."""
        low, high = cast.corner * CELL, (cast.corner + cast.top.shape[::-1]) * CELL
        inside = (low > self.limits[0]).all() and (high < self.limits[1]).all()
        return bool(inside and cast.top.max() < min(0.75 * self.pose.position[2], 0.42))


def arrange(rng: Generator, kind: Kind, field: Field, surface_colour: np.ndarray) -> list[Body]:
    """Random objects, apart or crowded as the kind says."""
    if kind.motion != 'glide' and rng.random() < _EMPTY:
        return []
    count = kind.any_count(rng)
    crowding, reach = rng.uniform(*kind.crowding), rng.uniform(*kind.reach)
    heading, aligned = rng.uniform(0, 360), rng.random() < 0.4
    placed: list[Footprint] = []
    names: list[str] = []
    colour = any_colour(rng)
    for _ in range(3 * count):
        if len(placed) == count:
            break
        name = pick(rng, kind.shapes)
        mate = int(rng.integers(len(placed))) if placed and rng.random() < crowding else None
        if mate is not None and names[mate] in _HOLLOW and rng.random() < 0.7:
            name = pick(rng, {'fruit': 3, 'ball': 1, 'cup': 1, 'carton': 2, 'can': 1})
        hides = mate is None and bool(placed) and rng.random() < kind.half_hidden
        if hides:
            name, place = pick(rng, _SMALL), _behind(rng, field, placed[rng.integers(len(placed))])
        elif mate is None:
            place = _free_spot(rng, field, reach, placed, kind.tries)
        else:
            place = placed[mate].cell * CELL
        colour = _colour(rng, name, colour, surface_colour, kind.harshness)
        lying = rng.random() < _LYING.get(name, 0)
        body = make_shape(rng, name, palette(rng, colour), lying)
        name = 'roller' if lying else name  # nothing is stacked on it
        if mate is not None and rng.random() < 0.12:  # two of the same product, side by side
            name, body = names[mate], Body(placed[mate].body.parts)
        else:
            pixels = np.ptp(body.bounds, axis=0).max() * field.pixels_a_metre(place)
            wanted = np.clip(pixels * kind.scale * spread(rng, 0.75, 1.3), *kind.extent)
            body = resized(body, (spread(rng, *_HALF_HIDDEN) if hides else wanted) / pixels)
        yaw = heading + 90 * rng.integers(4) + rng.normal(0, 2) if aligned else rng.uniform(0, 360)
        body = replace(body, rotation=mesh.turn('z', yaw))
        if mate is None:
            cast = packing.stand(Footprint.of(body), np.rint(place / CELL).astype(int), placed)
        else:
            cast = _crowd(rng, body, name, placed[mate], names[mate], placed)
        if cast is None or not field.holds(cast):
            continue
        if field.shows(cast) or rng.random() < _CROPPED * kind.harshness:
            placed.append(cast)
            names.append(name)
    return [cast.body for cast in placed]


def _colour(
    rng: Generator, name: str, last: np.ndarray, surface: np.ndarray, harshness: float
) -> np.ndarray:
    chance = rng.random() / harshness
    if chance < 0.24:
        return near_colour(rng, surface if chance < 0.12 else last)
    if name in ('fruit', 'banana') and rng.random() < 0.85:
        hue = rng.uniform(42, 60) if name == 'banana' else rng.uniform(-10, 90)
        return hsv(hue, rng.uniform(0.65, 0.92), rng.uniform(0.45, 0.95))
    if name in ('plate', 'bowl', 'mug', 'gadget') and rng.random() < 0.4:
        return near_colour(rng, np.full(3, 35.0 if name == 'gadget' else 230.0), 0.6)
    return any_colour(rng)


def _free_spot(
    rng: Generator, field: Field, reach: float, placed: list[Footprint], few: int
) -> np.ndarray:
    """A random place in view: of a few that are on the surface, the one with the most room."""
    spots = [
        field.ground(rng.uniform(-reach, reach, 2) * (1, 0.9) + (0, 0.08)) for _ in range(_TRIES)
    ]
    low, high = field.limits[0] + 0.06, field.limits[1] - 0.06
    usable = [spot for spot in spots if (spot > low).all() and (spot < high).all()][:few]
    if not usable or not placed:
        return usable[0] if usable else field.ground(np.zeros(2))
    taken = np.array([cast.cell * CELL for cast in placed])
    scale = field.pixels_a_metre
    return max(usable, key=lambda spot: np.hypot(*(taken - spot).T).min() * scale(spot) ** 2)


def _behind(rng: Generator, field: Field, front: Footprint) -> np.ndarray:
    """The place on the surface that the rim of a body just hides."""
    cells = np.argwhere(np.isfinite(front.top))
    points = np.column_stack([(cells[:, ::-1] + front.corner) * CELL, front.top[tuple(cells.T)]])
    eye = field.pose.position
    hidden = eye[:2] + (points[:, :2] - eye[:2]) * eye[2] / (eye[2] - points[:, 2:])
    away = -eye[:2] / (np.hypot(*eye[:2]) + 1e-6) + rng.normal(0, 0.8, 2)
    return hidden[np.argmax(hidden @ away)] - 0.012 * away


def _crowd(
    rng: Generator, body: Body, name: str, mate: Footprint, mate_name: str, placed: list[Footprint]
) -> Footprint | None:
    """Put a body in, on, against or beside its mate."""
    size, mate_size = np.ptp(body.bounds, axis=0), np.ptp(mate.body.bounds, axis=0)
    across = -body.rotation[:2, 1]
    if name in ('carton', 'book') and rng.random() < 0.25:
        # Tilt it so that its top passes over the mate's edge, or rests against its side.
        height = float(mate.top.max())
        lying = size[2] < size[1]
        angle = np.degrees(np.arcsin(min(height / (0.7 * size[1]), 0.9))) if lying else 20
        body = replace(body, rotation=body.rotation @ mesh.turn('x', angle if lying else -angle))
        return packing.slide(Footprint.of(body), mate.cell, across, placed)
    cast, stacked = Footprint.of(body), None
    if mate_name in _HOLLOW and size[:2].min() < 0.7 * mate_size[0]:
        offset = rng.normal(0, 0.07 * mate_size[0] / CELL, 2).astype(int)
        stacked = packing.drop(cast, mate.cell + offset, placed, nested=True)
    elif mate_name in _FLAT_TOPPED and rng.random() < 0.45:
        offset = rng.normal(0, 0.15 * mate_size[:2].min() / CELL, 2).astype(int)
        stacked = packing.drop(cast, mate.cell + offset, placed)
    angle = rng.uniform(0, 2 * np.pi)
    way = across if rng.random() < 0.5 else np.array([np.cos(angle), np.sin(angle)])
    return stacked or packing.slide(cast, mate.cell, way, placed)
