"""Boxes, and things turned on a lathe, at life size."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import materials, mesh
from fixseg_ros.evaluation.rendering.noise import near_colour, pick, spread
from fixseg_ros.evaluation.rendering.prints import Palette
from fixseg_ros.evaluation.rendering.world import Material, Part

_RIDGES = (0, 0.3, 0.45, 0.55, 0.65, 0.75, 0.85, 0.93)  # of a tin's radius


def carton(rng: Generator, colours: Palette) -> list[Part]:
    """A box that stands or lies; printed or plain, sometimes with a lid or a cap."""
    width, deep, height = rng.uniform((0.05, 0.03, 0.06), (0.19, 0.09, 0.24))
    front, flank, top = (materials.plain(rng, colours[0]),) * 3
    if rng.random() < 0.75:
        front = materials.printed(rng, colours)
        flank, top = (
            materials.either(rng, colours if rng.random() < 0.65 else colours[::-1], 0.75)
            for _ in range(2)
        )
    elif rng.random() < 0.25:
        top = materials.plain(rng, colours[1])
    if rng.random() < 0.3:  # one end is of another colour, all the way round
        share, top = rng.uniform(0.15, 0.5), materials.either(rng, colours[::-1], 0.5)
        front, flank = (materials.banded(rng, each, colours, share) for each in (front, flank))
    if rng.random() < 0.45:
        standing = _cuboid((width, deep, height), front, flank, top)
        return [(mesh.moved(face, rotation=mesh.turn('x', -90)), look) for face, look in standing]
    parts = _cuboid((width, deep, height), front, flank, top)
    if rng.random() < 0.15:
        lid = materials.trim(rng, colours)
        faces = mesh.cuboid((width + 0.005, deep + 0.005, 0.2 * height), (0, 0, 0.81 * height))
        parts += [(face, lid) for face in faces]
    elif rng.random() < 0.15:
        parts += _drum(0.3 * deep, height, height + 0.012, materials.trim(rng, colours))
    return parts


def book(rng: Generator, colours: Palette) -> list[Part]:
    """A flat box with a cover and pale pages: from a thick book to a phone."""
    width = rng.uniform(0.06, 0.19)
    size = width, width * rng.uniform(1.1, 1.7), spread(rng, 0.006, 0.04)
    spine = materials.plain(rng, colours[0])
    pages = materials.plain(rng, near_colour(rng, np.array([205, 220, 228.0])))
    cover = materials.printed(rng, colours) if rng.random() < 0.8 else spine
    return _cuboid(size, pages if rng.random() < 0.6 else spine, spine, cover)


def can(rng: Generator, colours: Palette) -> list[Part]:
    """A can, a tube or a round tin, with a sunken lid."""
    radius, height = rng.uniform((0.024, 0.06), (0.048, 0.2))
    if rng.random() < 0.25:
        radius, height = rng.uniform((0.04, 0.03), (0.09, 0.11))
    body = materials.either(rng, colours, 0.75)
    ends = materials.trim(rng, colours)
    lid = materials.either(rng, colours, 0.7) if rng.random() < 0.3 else ends
    band, lip = spread(rng, 0.003, 0.02), radius + 0.001
    return [
        (mesh.lathe([(radius, height - band), (radius, 0.003)], 2), body),
        (mesh.lathe([(lip, height), (lip, height - band)]), ends),
        (
            mesh.lathe([(radius - 0.004, height - 0.003), (radius - 0.002, height), (lip, height)]),
            ends,
        ),
        (mesh.disc(radius - 0.003, height - 0.003), lid),
        *_drum(lip, 0, 0.003, ends),
    ]


def tin(rng: Generator, colours: Palette) -> list[Part]:
    """A tin or a tub with rounded corners, whose ringed lid is unlike its sides."""
    half, height = rng.uniform((0.035, 0.025), (0.06, 0.045)), rng.uniform(0.03, 0.1)
    lid = materials.steel(rng) if rng.random() < 0.6 else materials.plain(rng, colours[1])
    ridges = [(radius, height - 0.003 - 0.002 * (n % 2)) for n, radius in enumerate(_RIDGES)]
    parts = [
        (
            mesh.lathe([(1, height - 0.004), (rng.uniform(0.85, 1), 0)], 2),
            materials.printed(rng, colours),
        ),
        (mesh.lathe([*ridges, (0.97, height), (1.03, height), (1.03, height - 0.004)]), lid),
    ]
    power = spread(rng, 2, 6)
    for piece, _ in parts:
        plan = piece[..., :2]
        plan *= np.linalg.norm(plan, 2, -1, True) / np.linalg.norm(plan, power, -1, True) * half
        piece[..., 3:5] /= half
        piece[..., 3:6] /= np.linalg.norm(piece[..., 3:6], axis=-1, keepdims=True)
    return parts


def bottle(rng: Generator, colours: Palette) -> list[Part]:
    """A bottle or a jar, with a label band and a cap."""
    radius, waist, slope, cap = rng.uniform((0.02, 0.05, 0.012, 0.012), (0.045, 0.15, 0.07, 0.03))
    neck = radius * rng.uniform(0.3, 0.85)
    t = np.linspace(1, 0, 7)
    shoulder = np.column_stack(
        [neck + (radius - neck) * (1 + np.cos(np.pi * t)) / 2, waist + slope * t]
    )
    body = materials.glass(rng) if rng.random() < 0.15 else materials.plain(rng, colours[0])
    parts = [
        (mesh.lathe(np.vstack([shoulder, (radius, 0.005), (radius - 0.004, 0)])), body),
        (mesh.disc(radius - 0.004, 0), body),
        *_drum(
            neck + 0.002, waist + slope, waist + slope + cap, materials.trim(rng, colours[::-1])
        ),
    ]
    if rng.random() < 0.8:
        band = [(radius + 5e-4, waist * share) for share in rng.uniform((0.7, 0.05), (1, 0.35))]
        label = materials.printed(rng, colours[::-1] if rng.random() < 0.6 else colours, 128)
        parts.append((mesh.lathe(band, 2), label))
    return parts


def cone(rng: Generator, colours: Palette) -> list[Part]:
    """A cone, whole or cut off like an upturned tub."""
    radius, height = rng.uniform((0.03, 0.05), (0.07, 0.15))
    top = radius * (0.03 if rng.random() < 0.4 else rng.uniform(0.5, 0.9))
    look = materials.either(rng, colours, 0.3)
    side = mesh.lathe([(top, height), (radius, 0)], 2)
    return [(side, look), (mesh.disc(top, height), look), (mesh.disc(radius, 0), look)]


def block(rng: Generator, colours: Palette) -> list[Part]:
    """A building block of one finish: a brick, a drum, a spike, a ball or a rod."""
    look, (radius, height) = (
        materials.all_over(rng, colours),
        rng.uniform((0.02, 0.04), (0.05, 0.18)),
    )
    form = pick(rng, {'brick': 3, 'drum': 3, 'spike': 2, 'ball': 2, 'rod': 1.5})
    if form == 'brick':
        return _cuboid((2 * radius, rng.uniform(0.03, 0.1), height), look, look, look)
    if form == 'ball':
        return [(mesh.sheet(mesh.sphere() * radius), look)]
    if form == 'spike':
        return [(mesh.lathe([(0, height), (radius, 0)]), look), (mesh.disc(radius, 0), look)]
    if form == 'drum':
        return _drum(radius, 0, height, look)
    rod = _drum(0.3 * radius, 0, 0.08 + height / 2, look)
    return [(mesh.moved(piece, rotation=mesh.turn('y', 90)), look) for piece, _ in rod]


def cup(rng: Generator, colours: Palette) -> list[Part]:
    """A beaker or a glass."""
    radius, height = rng.uniform((0.03, 0.06), (0.048, 0.13))
    clear = materials.glass(rng) if rng.random() < 0.25 else None
    return _vessel(rng, colours, radius, height, rng.uniform(0.6, 0.9), 1, clear)


def mug(rng: Generator, colours: Palette) -> list[Part]:
    """A mug with a handle."""
    radius, height = rng.uniform((0.034, 0.07), (0.05, 0.11))
    parts = _vessel(rng, colours, radius, height, rng.uniform(0.92, 1), 1)
    loop = mesh.tube(mesh.arc(0.3 * height, -100, 100), rng.uniform(0.004, 0.006), 1.4)
    return [*parts, (mesh.moved(loop, (radius, 0, 0.52 * height), mesh.turn('x', 90)), parts[1][1])]


def bowl(rng: Generator, colours: Palette) -> list[Part]:
    """An open bowl."""
    radius = rng.uniform(0.055, 0.11)
    return _vessel(
        rng, colours, radius, radius * rng.uniform(0.5, 0.85), rng.uniform(0.4, 0.6), 2.2
    )


def plate(rng: Generator, colours: Palette) -> list[Part]:
    """A plate or a saucer."""
    radius, height = rng.uniform((0.06, 0.01), (0.125, 0.028))
    return _vessel(rng, colours, radius, height, rng.uniform(0.55, 0.75), 0.8)


def ring(rng: Generator, colours: Palette) -> list[Part]:
    """A torus, or a roll of tape."""
    radius, look = rng.uniform(0.028, 0.06), materials.either(rng, colours, 0.2)
    if rng.random() < 0.5:
        return [(mesh.lathe(mesh.arc(radius * rng.uniform(0.12, 0.4), 360, 0, (radius, 0))), look)]
    hole, height = radius * rng.uniform(0.55, 0.85), rng.uniform(0.012, 0.05)
    return [
        (mesh.lathe([(radius, height), (radius, 0)], 2), look),
        (mesh.lathe([(hole, height), (radius, height)]), materials.plain(rng, colours[0])),
        (mesh.lathe([(hole, 0), (hole, height)]), materials.plain(rng, colours[1])),
    ]


def _cuboid(size: mesh.Vector, front: Material, flank: Material, top: Material) -> list[Part]:
    return list(zip(mesh.cuboid(size), (front, front, flank, flank, top, top), strict=True))


def _drum(radius: float, low: float, high: float, look: Material) -> list[Part]:
    side = mesh.lathe([(radius, high), (radius, low)])
    return [(side, look), (mesh.disc(radius, high), look), (mesh.disc(radius, low), look)]


def _vessel(
    rng: Generator,
    colours: Palette,
    radius: float,
    height: float,
    foot: float,
    belly: float,
    whole: Material | None = None,
) -> list[Part]:
    """The outside, rim, inside and floor of a hollow thing. `foot` is a share of the radius."""
    wall, t = rng.uniform(0.002, 0.005), np.linspace(1, 0, 7)
    outside = np.column_stack([radius * (1 - (1 - foot) * (1 - t) ** belly), height * t])
    inside = outside[::-1] * (1, 1 - wall / height) + (-wall, wall)
    lip = [(radius - wall, height), (radius - wall / 2, height + wall / 3), (radius, height)]
    glaze = whole or materials.plain(rng, colours[0])
    lining = whole or (glaze if rng.random() < 0.6 else materials.plain(rng, colours[3]))
    decor = whole or (materials.printed(rng, colours, 128) if rng.random() < 0.4 else glaze)
    return [
        (mesh.lathe(outside, 2, 36), decor),
        (mesh.lathe(lip, 1, 36), glaze),
        (mesh.lathe(inside, 1, 36), lining),
        (mesh.disc(radius * foot - wall / 2, wall), lining),
    ]
