"""Glassware, and things of many differently coloured parts, at life size."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import materials, mesh
from fixseg_ros.evaluation.rendering.household import turned
from fixseg_ros.evaluation.rendering.noise import any_colour
from fixseg_ros.evaluation.rendering.prints import Palette
from fixseg_ros.evaluation.rendering.solids import SIDES, blob, cord, limb, rod, slab
from fixseg_ros.evaluation.rendering.world import Material, Part

_DARK = np.full(3, 28.0)


def glassware(rng: Generator, colours: Palette) -> list[Part]:
    """A tumbler, a dish or a glass with a stem."""
    radius, height, foot = rng.uniform((0.026, 0.05, 0.6), (0.055, 0.17, 1))
    outline = [(1, 1), (0.5 + foot / 2, 0.5), (foot, 0.05), (0.95 * foot, 0), (0, 0)]
    if rng.random() < 0.4:
        outline = [(foot, 1), (1, 0.72), (0.75, 0.52), (0.12, 0.42), (0.1, 0.07), (0.85, 0)]
    glass, rim = materials.glass(rng), mesh.arc(radius * outline[0][0], 0, 360)
    wall = mesh.lathe(np.multiply(outline, (radius, height)))
    return [(wall, glass), (mesh.moved(mesh.tube(rim, 0.0016), (0, 0, height)), glass)]


def clear_bottle(rng: Generator, colours: Palette) -> list[Part]:
    """A bottle or a jar, with a cap and often a label."""
    return _flask(rng, colours, materials.glass(rng), rng.uniform(0.3, 0.85))[0]


def spray(rng: Generator, colours: Palette) -> list[Part]:
    """A bottle with a trigger and a nozzle."""
    look = materials.glass(rng) if rng.random() < 0.25 else materials.plain(rng, colours[0])
    (parts, top), (_, head, trigger, _) = _flask(rng, colours, look, 0.35), _looks(rng, colours)
    return [
        *parts,
        blob((0.04, 0.014, 0.017), (0.012, 0, top + 0.02), head, 4),
        rod((0.045, 0, top + 0.022), (0.064, 0, top + 0.022), 0.009, trigger),
        limb((0.028, 0, top + 0.01), (0.045, 0, top - 0.035), 0.005, trigger),
    ]


def vehicle(rng: Generator, colours: Palette) -> list[Part]:
    """A toy car, lorry or engine."""
    x, y, z, wheel = rng.uniform((0.05, 0.022, 0.012, 0.012), (0.11, 0.042, 0.022, 0.025))
    body, cab, load, hub = _looks(rng, colours)
    tyre, deck = materials.plain(rng, _DARK if rng.random() < 0.7 else colours[2]), wheel + 1.5 * z
    parts = [blob((x, y, z), (0, 0, wheel + 0.6 * z), body, 6)]
    parts.append(blob((0.36 * x, 0.9 * y, 1.7 * z), (0.35 * x, 0, deck + z), cab, 5))
    parts.append(slab((0.4 * x, 1.84 * y, z), (0.35 * x, 0, deck + z), tyre))
    if rng.random() < 0.7:
        parts.append(blob((0.45 * x, y, 1.5 * z), (-0.5 * x, 0, deck + z), load, rng.uniform(2, 9)))
    for along in np.linspace(-0.62 * x, 0.62 * x, rng.integers(2, 4)):
        for out, radius, look in ((0.008, wheel, tyre), (0.01, wheel / 2, hub)):
            parts.append(rod((along, -y - out, wheel), (along, y + out, wheel), radius, look))
    return parts


def doll(rng: Generator, colours: Palette) -> list[Part]:
    """A dressed figure, standing or lying."""
    shirt, skin, trousers, hair = _looks(rng, colours)
    girth, head, leg = rng.uniform((0.016, 0.016, 0.03), (0.036, 0.034, 0.08))
    parts = [blob((girth, 0.75 * girth, 0.04), (0, 0, 0.03), shirt, 3)]
    parts.append(blob((head,) * 3, (0, 0, 0.06 + head), skin))
    parts.append(blob((1.1 * head, head, 0.8 * head), (0, 0.006, 0.06 + 1.45 * head), hair))
    for side in SIDES:
        hand = (side * (girth + 0.025), -0.01, rng.uniform(0.01, 0.09))
        foot = (side * rng.uniform(0.012, 0.04), 0, -leg)
        parts.append(limb((0.7 * side * girth, 0, 0.052), hand, 0.35 * girth, shirt))
        parts.append(limb((0.45 * side * girth, 0, 0), foot, 0.45 * girth, trousers))
        parts.append(blob((0.45 * girth,) * 3, hand, skin))
        parts.append(blob((0.5 * girth, 0.8 * girth, 0.5 * girth), foot, hair))
        parts.append(blob((0.003,) * 3, (0.35 * side * head, -0.92 * head, 0.06 + head), trousers))
    return turned(parts, mesh.turn('x', rng.choice([0, -90])))


def bricks(rng: Generator, colours: Palette) -> list[Part]:
    """A model of studded bricks."""
    looks, pitch, parts = _looks(rng, colours), rng.uniform(0.016, 0.024), []
    for layer in range(rng.integers(3, 7)):
        look, (x, y) = looks[rng.integers(4)], rng.integers((2, 2), (6, 4))
        left, top = rng.integers(x - 1) - x + 1, (layer + 1) * pitch
        parts.append(
            slab((x * pitch, y * pitch, pitch), ((left + x / 2) * pitch, 0, top - pitch), look)
        )
        for i, j in np.ndindex(x, y):
            at = (left + i + 0.5) * pitch, (j + 0.5 - y / 2) * pitch
            parts.append((mesh.moved(_stud(pitch), (*at, top)), look))
    return parts


def cookware(rng: Generator, colours: Palette) -> list[Part]:
    """A kettle, a pot or a pan, with its handle and lid."""
    body, lid, grip, _ = _looks(rng, colours)
    body = materials.steel(rng) if rng.random() < 0.4 else body
    radius, height = rng.uniform((0.055, 0.03), (0.1, 0.15))
    kettle = height > 0.1
    mouth = radius * (0.65 if kettle else 1.05)
    wall = [(mouth, height), (radius, 0.4 * height), (0.95 * radius, 0.004), (0.85 * radius, 0.002)]
    parts = [(mesh.lathe(wall), body), (mesh.disc(0.9 * radius, 0.003), lid)]
    if kettle or rng.random() < 0.5:
        parts.append(blob((mouth, mouth, 0.014), (0, 0, height), lid))
        parts.append(blob((0.013,) * 3, (0, 0, height + 0.022), grip))
    if not kettle:
        return [
            *parts,
            limb((radius, 0, 0.8 * height), (radius + 0.13, 0, height + 0.02), 0.01, grip),
        ]
    loop = np.insert(
        mesh.arc(0.38 * height, -110, 110, (0.95 * radius, 0.58 * height)), 1, 0, axis=1
    )
    spout = limb((-0.8 * radius, 0, 0.4 * height), (-1.5 * radius, 0, height), 0.017, body, 0.5)
    return [*parts, cord(loop[::2], 0.008, grip), spout]


def shoe(rng: Generator, colours: Palette) -> list[Part]:
    """A shoe or a boot, with a sole, a toe cap and laces."""
    upper, sole, cap, lace = _looks(rng, colours)
    ankle, width = rng.uniform((0.04, 0.036), (0.07, 0.05))
    return [
        blob((0.13, 1.08 * width, 0.012), (0, 0, 0.012), sole, 3),
        blob((0.12, width, 0.04), (0, 0, 0.04), upper, 2.4),
        blob((0.042, 0.85 * width, 0.02), (0.085, 0, 0.032), cap),
        blob((0.058, width, ankle), (-0.066, 0, 0.01 + ankle), upper, 3),
        blob(
            (0.038, 0.65 * width, 0.006),
            (-0.066, 0, 0.007 + 2 * ankle),
            materials.plain(rng, _DARK),
        ),
        *(
            limb((x, -0.02, 0.079 - x / 15), (x, 0.02, 0.079 - x / 15), 0.003, lace)
            for x in (0, 0.02, 0.04)
        ),
    ]


def headphones(rng: Generator, colours: Palette) -> list[Part]:
    """A band with two padded cups."""
    band, shell, pad, _ = _looks(rng, colours)
    radius, cup = rng.uniform((0.06, 0.028), (0.085, 0.045))
    parts = [(mesh.tube(mesh.arc(radius, -25, 205), 0.006, 2.5), band)]
    for side in SIDES:
        for out, look in ((0.85, shell), (0.6, pad)):
            parts.append(
                blob((0.015, cup, 0.9 * cup), (side * out * radius, -0.6 * radius, 0), look, 3)
            )
    return parts


def stapler(rng: Generator, colours: Palette) -> list[Part]:
    """A base, a steel magazine and a raised cover."""
    cover, base, hinge, _ = _looks(rng, colours)
    half, width, gape = rng.uniform((0.045, 0.012, 5), (0.085, 0.02, 20))
    jaw = [slab((1.8 * half, width, 0.012), (half, 0, 0.012), materials.steel(rng))]
    jaw.append(blob((half, width, 0.01), (half, 0, 0.03), cover, 4))
    foot = blob((half, width, 0.007), (half, 0, 0.003), base, 5)
    return [
        foot,
        slab((0.025, 2 * width, 0.03), (0.012, 0, 0), hinge),
        *turned(jaw, mesh.turn('y', -gape)),
    ]


def power_tool(rng: Generator, colours: Palette) -> list[Part]:
    """A drill with a grip, a battery, a chuck and a bit, standing or lying."""
    case, _, trigger, badge = _looks(rng, colours)
    dark, (top, nose) = materials.plain(rng, _DARK), rng.uniform((0.12, 0.05), (0.18, 0.1))
    parts = [
        blob((0.055, 0.036, 0.022), (0.01, 0, 0.02), dark, 7),
        limb((0, 0, 0.04), (0.012, 0, top), 0.02, case),
        limb((-0.008, 0, 0.06), (0, 0, top - 0.04), 0.019, dark),
        limb((-0.03, 0, top), (nose, 0, top), 0.03, case, 0.85),
        slab((0.05, 0.061, 0.016), (0.01, 0, top - 0.008), badge),
        rod((nose, 0, top), (nose + 0.06, 0, top), 0.018, dark),
        rod((nose, 0, top), (nose + 0.11, 0, top), 0.004, materials.steel(rng)),
        slab((0.02, 0.012, 0.022), (0.035, 0, top - 0.05), trigger),
    ]
    return turned(parts, mesh.turn('x', rng.choice([0, 90, 90])))


def _looks(rng: Generator, colours: Palette) -> list[Material]:
    others = [materials.plain(rng, any_colour(rng)) for _ in range(3)]
    return [materials.either(rng, colours, 0.15), *others]


def _stud(pitch: float) -> np.ndarray:
    return mesh.lathe(pitch * np.array([(0, 0.2), (0.3, 0.2), (0.3, 0)]), sides=7)


def _flask(
    rng: Generator, colours: Palette, look: Material, neck: float
) -> tuple[list[Part], float]:
    """A capped flask, and its height."""
    radius, height, shoulder = rng.uniform((0.026, 0.09, 0.55), (0.045, 0.23, 0.8))
    outline = [
        (neck, 1),
        (neck, 0.92),
        (0.95, shoulder + 0.05),
        (1, shoulder),
        (1, 0.04),
        (0.85, 0),
        (0, 0),
    ]
    cap = rod(
        (0, 0, height - 0.008),
        (0, 0, height + 0.01),
        1.1 * neck * radius,
        materials.trim(rng, colours),
    )
    parts = [(mesh.lathe(np.multiply(outline, (radius, height))), look), cap]
    if rng.random() < 0.6:
        band = [(1.02 * radius, 0.52 * height), (1.02 * radius, rng.uniform(0.1, 0.35) * height)]
        parts.append((mesh.lathe(band, 2), materials.printed(rng, colours, 128)))
    return parts, height
