"""Things of many small parts: models that can be picked up, and equipment that cannot."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import materials, mesh
from fixseg_ros.evaluation.rendering.noise import any_colour, pick
from fixseg_ros.evaluation.rendering.prints import Palette
from fixseg_ros.evaluation.rendering.solids import blob, cord, rod, shifted, slab
from fixseg_ros.evaluation.rendering.world import Material, Part

_FITTED_OUT = 0.6  # the share of arms and grippers that show their motors and brackets


def mechanism(rng: Generator, colours: Palette) -> list[Part]:
    """A model, an instrument or a circuit board: a few large pieces, with small ones all over."""
    looks = [materials.plain(rng, each) for each in colours] + _drab(rng)[: rng.integers(3)]
    size = rng.uniform((0.07, 0.04, 0.004), (0.17, 0.1, 0.07))
    parts = [blob(size / 2, (0, 0, 0), looks[0], rng.uniform(2, 12))]
    for _ in range(rng.integers(4)):
        parts = _detailed(rng, parts, 1, rng.uniform(0.03, 0.08), looks)
    return _detailed(rng, parts, int(rng.integers(3, 36)), rng.uniform(0.012, 0.035), looks)


def fitted_out(rng: Generator, parts: list[Part]) -> list[Part]:
    """An arm or a gripper, most often with more parts on it."""
    count = 2 * len(parts) * (rng.random() < _FITTED_OUT)
    return _detailed(rng, parts, count, rng.uniform(0.012, 0.035), _drab(rng))


def rig(rng: Generator) -> list[Part]:
    """Rails, posts or a robot's base, with cables. It stands along x, on the side of +y."""
    looks, side = _drab(rng), rng.uniform(0.02, 0.06)
    if rng.random() < 0.5:
        radius, height = rng.uniform((0.07, 0.05), (0.15, 0.2))
        x, y = rng.normal(0, 0.2), radius + side
        parts = [
            slab((2.3 * radius, 2 * radius, 0.015), (x, y, 0), looks[0]),
            rod((x, y, 0), (x, y, height), radius, looks[1]),
            rod((x, y, 0), (x, y, height + 0.02), 0.8 * radius, looks[2]),
            rod((x, y, height), (rng.normal(x, 0.2), y + 0.3, 0.7), 0.55 * radius, looks[1]),
        ]
    else:
        parts = _rail(2, side, looks)
        parts = shifted(parts, (-1, side, side / 2), mesh.turn('y', 90))
        for x in rng.uniform(-0.6, 0.6, rng.integers(3)):
            parts += shifted(_rail(1, side, looks), (x, 2 * side, 0))
    parts = _detailed(rng, parts, int(rng.integers(14)), 0.04, looks)
    for _ in range(rng.integers(4)):
        along = np.linspace(-1, 1, 16)
        bends = np.sin(np.outer(along, rng.uniform(2, 9, 2)) + rng.uniform(0, 6, 2))
        points = np.column_stack([along, 0.14 + 0.12 * bends[:, 0], 0.025 + 0.02 * bends[:, 1]])
        parts.append(cord(points, rng.uniform(0.002, 0.007), looks[rng.integers(len(looks))]))
    return parts


def _rail(length: float, side: float, looks: Sequence[Material]) -> list[Part]:
    """An upright extrusion, with a slot down each face."""
    slots = [(1.02 * side, 0.22 * side, length), (0.22 * side, 1.02 * side, length)]
    bar = slab((side, side, 1.001 * length), (0, 0, 0), looks[1])
    return [bar, *(slab(each, (0, 0, 0), looks[0]) for each in slots)]


def _drab(rng: Generator) -> list[Material]:
    """Black, a metal or a grey, and two more that are seldom bright."""
    greys = [rng.uniform(15, 45), rng.uniform(110, 235), pick(rng, {25.0: 2, 90.0: 1, 220.0: 1})]
    looks = [materials.plain(rng, np.full(3, each)) for each in greys]
    looks[1] = materials.steel(rng) if rng.random() < 0.4 else looks[1]
    return [*looks, materials.plain(rng, any_colour(rng)) if rng.random() < 0.4 else looks[0]]


def _detailed(
    rng: Generator, parts: list[Part], count: int, size: float, looks: Sequence[Material]
) -> list[Part]:
    """The parts, with blocks, wheels and struts of about this size let into their surfaces."""
    added = []
    for _ in range(count):
        triangles, _ = parts[rng.integers(len(parts))]
        at = rng.dirichlet((1, 1, 1)) @ triangles[rng.integers(len(triangles)), :, :3]
        look, form = looks[int(rng.integers(len(looks)))], rng.random()
        way = size * (np.eye(3)[rng.integers(3)] if rng.random() < 0.7 else rng.normal(0, 0.6, 3))
        if form < 0.45:
            extent = size * rng.uniform(0.3, 1.5, 3)
            added.append(slab(extent, at - (0, 0, extent[2] / 2), look))
        else:
            length, radius = (0.3, 0.55) if form < 0.75 else (1.3, 0.14)
            radius *= size * rng.uniform(0.5, 1.3)
            added.append(rod(at - length * way, at + length * way, radius, look))
    return parts + added
