"""Put objects on a board, a seat or a floor, or heap them in a bin."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import mesh, packing
from fixseg_ros.evaluation.rendering.catalogue import make_shape, resized
from fixseg_ros.evaluation.rendering.kinds import Kind
from fixseg_ros.evaluation.rendering.noise import any_colour, pick, spread
from fixseg_ros.evaluation.rendering.packing import CELL, Footprint
from fixseg_ros.evaluation.rendering.prints import palette
from fixseg_ros.evaluation.rendering.world import Body

_TRIES = 6
_LONGEST = 0.36  # metres


@dataclass(frozen=True)
class Support:
    """A level rectangle: its centre (x, y, z), its size, the room above it, and its heading."""

    centre: mesh.Vector
    size: mesh.Vector
    headroom: float = 0.35
    yaw: float = 0.0


def any_object(rng: Generator, kind: Kind, longest: float, lying: float = 0.08) -> Body:
    """A random thing of about life size, no longer than `longest`."""
    colours = palette(rng, any_colour(rng))
    body = make_shape(rng, pick(rng, kind.shapes), colours, rng.random() < lying)
    fits = longest / np.ptp(body.bounds, axis=0).max()
    return resized(body, min(kind.scale * spread(rng, 0.7, 1.3), fits))


def stock(
    rng: Generator, kind: Kind, support: Support, count: int, heaped: bool = False
) -> list[Body]:
    """Up to `count` objects wholly over the support, none passing through another."""
    placed: list[Footprint] = []
    longest = min(0.85 * min(support.size), 0.95 * support.headroom, _LONGEST)
    body, repeats = None, pick(rng, {0.05: 4, 0.7: 1})  # stores hold many of one product
    for _ in range(count):
        if body is None or rng.random() > repeats:
            body = any_object(rng, kind, longest, 0.5 if heaped else 0.08)
        tilt = mesh.turn('x', rng.normal(0, 18) if heaped and len(placed) > 4 else 0)
        cast = Footprint.of(replace(body, rotation=mesh.turn('z', rng.uniform(0, 360)) @ tilt))
        half = np.divide(support.size, 2 * CELL)
        low, high = -half - cast.corner, half - cast.corner - cast.top.shape[::-1]
        if (low > high).any():
            continue
        cells = np.rint(rng.uniform(low, high, (_TRIES, 2))).astype(int)
        rises = [max(float(packing.gaps(cast, cell, placed).max()), 0) for cell in cells]
        rise = min(rises)
        if (heaped or not rise) and rise + cast.top.max() < support.headroom:
            placed.append(cast.at(cells[rises.index(rise)], rise))
    turn = mesh.turn('z', support.yaw)
    return [
        Body(
            c.body.parts, turn @ np.array(c.body.position) + support.centre, turn @ c.body.rotation
        )
        for c in placed
    ]
