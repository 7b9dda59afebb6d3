"""Fruit, thin things and things of several parts, at life size."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import materials, mesh
from fixseg_ros.evaluation.rendering.noise import spread, waves
from fixseg_ros.evaluation.rendering.prints import Palette
from fixseg_ros.evaluation.rendering.world import Part, paint


def ball(rng: Generator, colours: Palette) -> list[Part]:
    """A plain or patterned ball."""
    shape = mesh.sheet(mesh.sphere() * spread(rng, 0.02, 0.07))
    tilt = mesh.turn('x', rng.uniform(0, 90))
    return [(mesh.moved(shape, rotation=tilt), materials.either(rng, colours, 0.35))]


def fruit(rng: Generator, colours: Palette) -> list[Part]:
    """An apple, a pear or a lemon, with its stalk."""
    unit, radius = mesh.sphere(), rng.uniform(0.025, 0.045)
    z = unit[..., 2:]
    points = _lumpy(rng, unit, 0.025, 2) * (1 - rng.uniform(0, 0.25) * z**16)
    points *= radius * (1 - pow(rng.random(), 3) * 0.4 * z * (1, 1, 0))
    points[..., 2] *= rng.uniform(0.9, 1.4)
    top = points[0, 0, 2]
    stalk = mesh.lathe([(0, top + 0.012), (0.002, top + 0.011), (0.0015, top - 0.002)], sides=5)
    parts = [(mesh.sheet(points), materials.mottled(rng, colours[0])), (stalk, paint((30, 50, 65)))]
    return turned(parts, mesh.turn('y', rng.uniform(0, 100)))


def lump(rng: Generator, colours: Palette) -> list[Part]:
    """A bag, a sponge, a computer mouse or a stone: between a box and a blob."""
    unit = mesh.sphere(19, 33)
    power = spread(rng, 2, 9)
    rounded = unit / (np.abs(unit) ** power).sum(axis=2, keepdims=True) ** (1 / power)
    size = rng.uniform((0.035, 0.025, 0.012), (0.1, 0.065, 0.04))
    shape = mesh.sheet(_lumpy(rng, rounded, rng.uniform(0, 0.06), 4) * size)
    shape[..., 6:] = shape[..., :2] / size[:2] * (0.45, -0.45) + 0.5
    return [(shape, materials.either(rng, colours, 0.45))]


def towel(rng: Generator, colours: Palette) -> list[Part]:
    """A crumpled cloth, or a packet of foil."""
    half, height = rng.uniform(0.05, 0.13, 2), rng.uniform(0.015, 0.05)
    across, down = np.meshgrid(np.linspace(-1, 1, 25), np.linspace(1, -1, 25))
    x, y, folds = (waves(rng, across.shape, *rng.integers(2, n, 2)) for n in (5, 5, 10))
    rise = np.sqrt((1 - across**4) * (1 - down**4)) * (1.4 - np.abs(folds).clip(0, 1.2))
    points = np.dstack([half[0] * (across + 0.08 * x), half[1] * (down + 0.08 * y), height * rise])
    return [(mesh.sheet(points), materials.either(rng, colours, 0.55))]


def banana(rng: Generator, colours: Palette) -> list[Part]:
    """A bent, tapering tube with dark ends."""
    length, bend = rng.uniform((0.13, 40), (0.22, 120))
    path = mesh.arc(length / np.radians(bend), 90 - bend / 2, 90 + bend / 2)
    radii = rng.uniform(0.013, 0.021) * np.array(
        [0, 0.25, 0.6, 0.85, *[1] * 8, 0.9, 0.6, 0.3, 0.25, 0]
    )
    tip = paint(colours[0] * 0.35)
    return [
        (mesh.tube(path[1:-1], radii[1:-1]), materials.mottled(rng, colours[0])),
        (mesh.tube(path[:2], radii[:2]), tip),
        (mesh.tube(path[-2:], radii[-2:]), tip),
    ]


def pen(rng: Generator, colours: Palette) -> list[Part]:
    """A pen or a marker, with a cap of another colour."""
    length, radius, cap = rng.uniform((0.11, 0.004, 0.15), (0.17, 0.011, 0.4))
    return [
        (
            _rod(0, length, radius, taper=rng.uniform(0.02, 0.15)),
            materials.either(rng, colours, 0.3),
        ),
        (_rod(length * (1 - cap), length * 1.01, radius * 1.15), materials.plain(rng, colours[1])),
    ]


def cutlery(rng: Generator, colours: Palette) -> list[Part]:
    """A spoon, a knife or a fork."""
    metal = materials.steel(rng) if rng.random() < 0.75 else materials.plain(rng, colours[0])
    grip = metal if rng.random() < 0.5 else materials.plain(rng, colours[0])
    length, width = rng.uniform((0.08, 0.005), (0.12, 0.009))
    parts = [(_rod(-length, 0, width, 0.5), grip), (_rod(-0.01, 0.035, 0.004, 0.5), metal)]
    which = rng.integers(3)
    if which == 0:
        head = mesh.sphere(9, 17) * (0.03, rng.uniform(0.014, 0.022), 0.003) + (0.055, 0, 0)
        return [*parts, (mesh.sheet(head), metal)]
    if which == 1:
        return [*parts, (_rod(0.11, 0, rng.uniform(0.008, 0.014), 0.15, 0.3), metal)]
    tines = [
        mesh.moved(_rod(0.085, 0.04, 0.0022), (0, y, 0)) for y in (-0.009, -0.003, 0.003, 0.009)
    ]
    return [*parts, (np.concatenate([_rod(0.02, 0.05, 0.0115, 0.2, 0.5), *tines]), metal)]


def scissors(rng: Generator, colours: Palette) -> list[Part]:
    """Two crossed blades, with loops or with the grips of pliers."""
    metal = materials.steel(rng)
    grip = metal if rng.random() < 0.2 else materials.plain(rng, colours[0])
    blade, loop, opening = rng.uniform((0.05, 0.012, 2), (0.1, 0.018, 22))
    looped, parts = rng.random() < 0.7, []
    for side in (-1, 1):
        handle = _rod(-0.11, -0.02, 0.007)
        if looped:
            handle = mesh.tube(
                mesh.arc(loop, 0, 360) * (1.35, 1) + (-0.05, -side * loop * 0.8), 0.004
            )
        half = [(_rod(blade, -0.04, 0.0065, 0.3, 0.6), metal), (handle, grip)]
        parts += turned(half, mesh.turn('z', side * (opening + 6 * (not looped))))
    return parts


def tool(rng: Generator, colours: Palette) -> list[Part]:
    """A screwdriver, a hammer, or a drill on its side."""
    grip, metal = materials.either(rng, colours, 0.2), materials.steel(rng)
    length, radius = rng.uniform((0.08, 0.009), (0.13, 0.018))
    parts = [(_rod(-length, 0, radius, taper=0.08), grip), (_rod(0, 0.08, radius * 0.35), metal)]
    which, across = rng.integers(3), mesh.turn('z', rng.uniform(75, 105))
    if which == 1:
        parts.append((mesh.moved(_rod(-0.05, 0.04, 0.013, taper=0.3), (0.08, 0, 0), across), metal))
    if which == 2:
        dark = materials.plain(rng, colours[1])
        parts[1:] = [
            (mesh.moved(_rod(-0.05, 0.08, 0.026, taper=0.1), (0.015, 0, 0), across), grip),
            (mesh.moved(_rod(0.07, 0.12, 0.014), (0.015, 0, 0), across), dark),
            *((face, dark) for face in mesh.cuboid((0.035, 0.08, 0.05), (-length, 0.01, -0.025))),
        ]
    return parts


def figure(rng: Generator, colours: Palette) -> list[Part]:
    """A toy or a casting: blobs, blocks and rings grown onto one another."""
    main = materials.steel(rng) if rng.random() < 0.2 else materials.mottled(rng, colours[0])
    parts, centre, size = [], np.zeros(3), rng.uniform(0.028, 0.045)
    for _ in range(rng.integers(3, 7)):
        extent, which = size * rng.uniform(0.6, 1.2, 3), rng.random()
        if which < 0.55:
            piece = mesh.sheet(_lumpy(rng, mesh.sphere(11, 17), 0.05, 3) * extent)
        elif which < 0.85:
            piece = np.concatenate(mesh.cuboid(1.7 * extent, (0, 0, -0.85 * extent[2])))
        else:
            piece = mesh.tube(mesh.arc(0.8 * size, 0, 360), 0.35 * size, 1.5)
        look = main if rng.random() < 0.75 else materials.trim(rng, colours)
        parts.append((mesh.moved(piece, centre, mesh.turn('z', rng.uniform(0, 180))), look))
        way = rng.normal(0, 1, 3)
        way[2] = abs(way[2]) * 0.6
        centre, size = centre + 0.9 * size * way / np.linalg.norm(way), size * rng.uniform(0.75, 1)
    return parts


def gadget(rng: Generator, colours: Palette) -> list[Part]:
    """A keyboard or a remote control, or with a raised screen a laptop."""
    width, deep, thick = rng.uniform((0.13, 0.045, 0.01), (0.34, 0.16, 0.025))
    case = materials.plain(rng, colours[0])
    key = materials.plain(rng, colours[3] if rng.random() < 0.3 else colours[0] * 0.8)
    pitch = rng.uniform(0.017, 0.024)
    cap = np.concatenate(mesh.cuboid((0.8 * pitch, 0.8 * pitch, 0.003), (0, 0, thick))[:5])
    x, y = (
        np.arange(n) - (n - 1) / 2 for n in (int(0.92 * width / pitch), int(0.9 * deep / pitch))
    )
    keys = np.tile(cap, (len(y), len(x), 1, 1, 1))
    keys[..., :2] += pitch * np.dstack(np.meshgrid(x, y))[:, :, None, None]
    parts = [(face, case) for face in mesh.cuboid((width, deep, thick))]
    parts.append((keys.reshape(-1, 3, 8), key))
    if deep > 0.11 and rng.random() < 0.6:
        lid = [(face, case) for face in mesh.cuboid((width, 0.006, 0.6 * width))]
        corner = (-0.46 * width, -0.0035, 0.57 * width)
        screen = mesh.quad(corner, (0.92 * width, 0, 0), (0, 0, -0.52 * width))
        lid = turned([*lid, (screen, paint((22, 20, 20), 0.4, 60))], mesh.turn('x', -15))
        parts += [(mesh.moved(piece, (0, deep / 2, thick)), look) for piece, look in lid]
    return parts


def turned(parts: list[Part], rotation: np.ndarray) -> list[Part]:
    """The parts, rotated about their origin."""
    return [(mesh.moved(piece, rotation=rotation), look) for piece, look in parts]


def _rod(
    start: float, stop: float, radius: float, flatten: float = 1, taper: float = 0.03
) -> np.ndarray:
    """A closed rod along x, which narrows towards `start` over the share `taper` of its length."""
    x = start + (stop - start) * np.array([0, 0.005, taper, taper + 0.03, 0.95, 0.98, 0.997, 1])
    radii = radius * np.array([0, 0.45, 0.97, 1, 1, 1, 0.8, 0])
    return mesh.tube(np.column_stack([x, 0 * x]), radii, flatten)


def _lumpy(rng: Generator, points: np.ndarray, amount: float, frequency: float) -> np.ndarray:
    bumps = np.sin(points @ rng.normal(0, frequency, (3, 5)) + rng.uniform(0, 6, 5))
    return points * (1 + amount * bumps.sum(axis=2, keepdims=True))
