"""Things of one material with waists, limbs and holes, which are easily taken for several."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import materials, mesh
from fixseg_ros.evaluation.rendering.prints import Palette
from fixseg_ros.evaluation.rendering.world import Material, Part

_METAL = 0.45  # the share that are bare metal


def casting(rng: Generator, colours: Palette) -> list[Part]:
    """A machine part or a moulding: two to four hubs, joined by webs, with pins on them."""
    pieces: list[np.ndarray] = []
    at, heading = np.zeros(3), 0.0
    size = rng.uniform(0.02, 0.04)
    for index in range(rng.choice([2, 2, 3, 4])):
        if index:
            length, turned = size * rng.uniform(1.6, 3.2), mesh.turn('z', heading)
            pieces += [mesh.moved(each, at, turned) for each in _web(rng, length, size)]
            at, heading = at + length * turned[:, 0], heading + rng.normal(0, 55)
            size *= rng.uniform(0.65, 1.2)
        turned = mesh.turn('z', heading + rng.choice([0, rng.uniform(0, 90)]))
        pieces += [mesh.moved(each, at, turned) for each in _hub(rng, size)]
    return [(np.concatenate(pieces), _finish(rng, colours))]


def creature(rng: Generator, colours: Palette) -> list[Part]:
    """A soft toy or a model animal: a trunk, a head and limbs."""
    trunk = rng.uniform((0.035, 0.022, 0.02), (0.06, 0.04, 0.035))
    head = rng.uniform(0.018, 0.032, 3)
    neck = np.array([trunk[0] + 0.5 * head[0], 0, rng.uniform(0, 0.035)])
    pieces = [_oval(trunk, np.zeros(3)), _oval(head, neck)]
    limb, splay = rng.uniform((0.022, 0.007), (0.04, 0.014)), rng.uniform(0, 80)
    for side in (-1, 1):
        pieces.append(_oval(head * rng.uniform(0.25, 0.5), neck + head * (0, 0.7 * side, 0.8)))
        for end in (-1, 1):
            leg = _oval(limb[[1, 1, 0]], np.array([0, 0, -0.8 * limb[0]]))
            hip = trunk * (0.6 * end, 0.5 * side, -0.3)
            pieces.append(mesh.moved(leg, hip, mesh.turn('x', side * splay)))
    look = materials.all_over(rng, colours) if rng.random() < 0.5 else _finish(rng, colours)
    upright = mesh.turn('y', -80 * (rng.random() < 0.35))
    return [(mesh.moved(np.concatenate(pieces), rotation=upright), look)]


def _finish(rng: Generator, colours: Palette) -> Material:
    return materials.steel(rng) if rng.random() < _METAL else materials.plain(rng, colours[0])


def _oval(radii: np.ndarray, centre: mesh.Vector) -> np.ndarray:
    return mesh.sheet(mesh.sphere(9, 13) * radii + centre)


def _hub(rng: Generator, size: float) -> list[np.ndarray]:
    """A dome, a block, a bush or an upright plate, about `size` in radius, standing on z = 0."""
    height, form = size * rng.uniform(0.5, 2.2), rng.integers(4)
    if form == 0:
        pieces = [
            _oval(np.array([size, size * rng.uniform(0.8, 1.4), height / 2]), (0, 0, height / 2))
        ]
    elif form == 1:
        pieces = mesh.cuboid((*size * rng.uniform(1.2, 2.4, 2), height))
    elif form == 2:
        bore = size * rng.uniform(0.25, 0.75)
        rim = [(bore, 0), (bore, height), (size, height), (size, 0)]
        pieces = [mesh.lathe(rim[n : n + 2], sides=18) for n in range(3)]
    else:
        pieces = mesh.cuboid((size * rng.uniform(0.3, 0.7), size * rng.uniform(2, 3), height))
    for _ in range(rng.choice([0, 0, 1, 2, 4])):
        radius, length = size * rng.uniform((0.1, 1.4), (0.3, 2.3))
        knob, collar = radius * rng.choice([1, 1.6]), length - 3 * radius
        profile = [
            (0, length),
            (knob, length),
            (knob, collar),
            (radius, collar - 1e-3),
            (radius, 0),
        ]
        aim = mesh.turn('z', rng.uniform(0, 360)) @ mesh.turn('y', rng.uniform(30, 90))
        pin = mesh.lathe(profile, sides=8)
        pieces.append(mesh.moved(pin, (0, 0, max(height / 2, knob)), aim))
    return pieces


def _web(rng: Generator, length: float, size: float) -> list[np.ndarray]:
    """One bar along x, or two with a slot between them."""
    width, height = size * rng.uniform((0.4, 0.2), (1.5, 0.9))
    if rng.random() < 0.6:
        return mesh.cuboid((length, width, height), (length / 2, 0, 0))
    bars = [(length / 2, side * 0.6 * size, 0) for side in (-1, 1)]
    return [face for at in bars for face in mesh.cuboid((length, 0.4 * width + 0.004, height), at)]
