"""Furniture at life size, facing -y, with the places on it where objects can stand."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import materials, prints
from fixseg_ros.evaluation.rendering.noise import any_colour, pick
from fixseg_ros.evaluation.rendering.solids import CORNERS, SIDES, blob, cord, rod, slab
from fixseg_ros.evaluation.rendering.stocking import Support
from fixseg_ros.evaluation.rendering.surfaces import surface_texture
from fixseg_ros.evaluation.rendering.world import Material, Part, paint

Piece = tuple[list[Part], list[Support]]
BOARD = 0.02  # metres thick
_VENEERS = {'wood': 4, 'plain': 3, 'speckled': 1, 'marble': 0.5, 'tiled': 0.3, 'cloth': 0.3}


def veneer(rng: Generator) -> Material:
    """Wood, laminate, stone or paint."""
    if rng.random() < 0.25:
        return materials.plain(rng, any_colour(rng))
    return Material(surface_texture(rng, pick(rng, _VENEERS), 256), 0.08, 20)


def table(rng: Generator) -> Piece:
    """A low or a high table, or a desk with a monitor."""
    x, y, z, thick = rng.uniform((0.6, 0.5, 0.35, 0.02), (1.5, 0.85, 0.8, 0.06))
    top = veneer(rng)
    parts = [slab((x, y, thick), (0, 0, z - thick), top), *legs(rng, x, y, z - thick, top)]
    if z < 0.55 or rng.random() < 0.4:
        return parts, [Support((0, 0, z), (x, y))]
    case, wide, back = (
        paint(np.full(3, rng.choice([25, 45, 200]))),
        rng.uniform(0.4, 0.6),
        y / 2 - 0.09,
    )
    screen = materials.either(rng, prints.palette(rng, np.full(3, 20.0)), 0.3)
    parts += [
        slab((0.2, 0.16, 0.012), (0, back, z), case),
        slab((0.05, 0.02, 0.2), (0, back + 0.02, z), case),
    ]
    parts.append(slab((wide, 0.025, 0.6 * wide), (0, back, z + 0.1), case))
    parts.append(
        slab((wide - 0.03, 0.004, 0.6 * wide - 0.03), (0, back - 0.013, z + 0.115), screen)
    )
    return parts, [Support((0, -0.09, z), (x, y - 0.18))]


def chair(rng: Generator) -> Piece:
    """A chair or a stool, on legs or on castors."""
    side, z, back = rng.uniform((0.34, 0.4, 0.3), (0.5, 0.55, 0.5))
    frame, seat = veneer(rng), veneer(rng)
    parts = [blob((side / 2, side / 2, 0.025), (0, 0, z - 0.025), seat, rng.uniform(4, 12))]
    if rng.random() < 0.3:
        parts.append(rod((0, 0, 0.08), (0, 0, z - 0.03), 0.025, frame))
        for angle in np.radians(range(0, 360, 72)):
            x, y = 0.28 * np.cos(angle), 0.28 * np.sin(angle)
            parts += [
                cord([(0, 0, 0.1), (x, y, 0.06)], 0.017, frame),
                blob((0.027,) * 3, (x, y, 0.027), frame),
            ]
    else:
        parts += legs(rng, side, side, z - 0.03, frame)
    if rng.random() < 0.7:
        y, half = side / 2 - 0.02, back * rng.uniform(0.12, 0.42)
        for x in np.linspace(-0.38 * side, 0.38 * side, rng.integers(2, 6)):
            parts.append(rod((x, y, z - 0.02), (x, y, z + back - half), 0.012, frame))
        parts.append(blob((side / 2, 0.022, half), (0, y, z + back - half), seat, 5))
    return parts, [Support((0, -0.02, z), (0.7 * side, 0.7 * side))]


def dining_chair(rng: Generator) -> list[Part]:
    """A chair whose back shows over a table: padded, moulded or slatted, at times with arms."""
    side, z, high = rng.uniform((0.38, 0.42, 0.38), (0.52, 0.5, 0.65))
    frame = veneer(rng) if rng.random() < 0.5 else materials.plain(rng, np.full(3, 30.0))
    cover = materials.plain(rng, any_colour(rng)) if rng.random() < 0.7 else veneer(rng)
    style, y = pick(rng, {'padded': 4, 'moulded': 2, 'slatted': 3}), side / 2
    cover = frame if style == 'slatted' else cover
    parts = [blob((y, y, 0.035), (0, 0, z - 0.03), cover, rng.uniform(3, 9))]
    parts += legs(rng, side, side, z - 0.03, frame)
    posts = np.multiply(SIDES, y - 0.02 if style == 'slatted' else rng.uniform(0, 0.6 * y))
    parts += [slab((0.04, 0.025, 0.9 * high), (x, y + 0.02, z - 0.03), frame) for x in posts]
    if style == 'slatted':
        for level in np.linspace(0.85, 0.25, rng.integers(1, 5)):
            board = side, 0.02, rng.uniform(0.04, 0.1)
            parts.append(slab(board, (0, y + 0.01, z + level * high - 0.03), frame))
        for x in np.linspace(posts[0], posts[1], rng.choice([0, 4, 7])):
            parts.append(slab((0.03, 0.012, 0.85 * high), (x, y + 0.02, z), frame))
    else:
        half, thick = high * rng.uniform(0.22, 0.5), 0.04 if style == 'padded' else 0.012
        back, _ = blob((y, thick, half), (0, y - 0.02, z + high - half), cover, rng.uniform(2.3, 7))
        back[..., 1] -= rng.uniform(0, 1.5) * back[..., 0] ** 2
        parts.append((back, cover))
    for x in np.multiply(SIDES, y + 0.02) if rng.random() < 0.3 else ():
        rest = [(x, y, z + 0.24), (x, -0.5 * y, z + 0.22), (x, -0.5 * y, z - 0.03)]
        parts.append(cord(rest, 0.02, frame))
    return parts


def sofa(rng: Generator) -> Piece:
    """One to three upholstered seats between two arms."""
    cloth = Material(surface_texture(rng, pick(rng, {'cloth': 3, 'carpet': 2, 'striped': 1}), 256))
    seats, power = int(rng.integers(1, 4)), rng.uniform(5, 10)
    wide = 0.56 * seats
    parts = [slab((wide, 0.76, 0.28), (0, 0, 0.02), cloth)]
    parts += [
        blob((0.1, 0.42, 0.3), (side * (wide / 2 + 0.08), 0, 0.3), cloth, power) for side in SIDES
    ]
    for x in 0.56 * (np.arange(seats) - (seats - 1) / 2):
        parts.append(blob((0.29, 0.35, 0.08), (x, -0.07, 0.36), cloth, power))
        parts.append(blob((0.3, 0.12, 0.3), (x, 0.3, 0.58), cloth, power))
    return parts, [Support((0, -0.1, 0.435), (wide - 0.1, 0.45))]


def cabinet(rng: Generator) -> Piece:
    """Drawers or doors, with handles."""
    x, y, z = rng.uniform((0.4, 0.35, 0.5), (1.3, 0.6, 1.2))
    case, handle = veneer(rng), materials.trim(rng, prints.palette(rng, any_colour(rng)))
    front = case if rng.random() < 0.6 else veneer(rng)
    columns, rows, grip = 1 + int(x / 0.65), int(rng.integers(1, 5)), rng.uniform(0.005, 0.09)
    wide, high, face = x / columns, (z - 0.06) / rows, -y / 2
    parts = [
        slab((x, y, z), (0, 0, 0), case),
        slab((x - 0.02, 0.004, z - 0.07), (0, face, 0.055), paint((25,) * 3)),
    ]
    for i, j in np.ndindex(columns, rows):
        u, v = (i + 0.5) * wide - x / 2, 0.05 + j * high
        parts.append(slab((wide - 0.01, 0.03, high - 0.01), (u, face, v), front))
        bar = [
            (u + a * grip, face - out, v + 0.7 * high)
            for a, out in ((-1, 0), (-1, 0.04), (1, 0.04), (1, 0))
        ]
        parts.append(cord(bar, 0.007, handle))
    return parts, [Support((0, 0, z), (x, y))]


def shelving(rng: Generator, look: Material | None = None, foot: float = 0.08) -> Piece:
    """Two or three boards between side walls, with a back. The lowest is `foot` high."""
    x, y, gap = rng.uniform((0.45, 0.24, 0.22), (1.2, 0.45, 0.42))
    look, boards = look or veneer(rng), int(rng.integers(2, 4))
    walls, high = look if rng.random() < 0.6 else veneer(rng), boards * gap + foot
    parts = [
        slab((BOARD, y + 0.004, high + 0.002), (side * (x + BOARD) / 2, 0, 0), walls)
        for side in SIDES
    ]
    parts.append(
        slab(
            (x, BOARD, high), (0, (y + BOARD) / 2, 0), walls if rng.random() < 0.6 else veneer(rng)
        )
    )
    levels = foot + gap * np.arange(boards + 1)
    # Each board stops just short of its level, so that a surface can be laid on it.
    parts += [slab((x, y, BOARD), (0, 0, z - BOARD - 0.0005), look) for z in levels]
    return parts, [Support((0, 0, z), (x, y), gap - BOARD) for z in levels[:-1]]


def radiator(rng: Generator) -> Piece:
    """A row of ribs on two pipes."""
    look, (half, high) = (
        paint(np.full(3, rng.uniform(170, 240)), 0.2),
        rng.uniform((0.25, 0.4), (0.6, 0.7)),
    )
    parts = [slab((0.035, 0.08, high), (x, 0, 0.12), look) for x in np.arange(-half, half, 0.055)]
    pipes = [
        cord([(-s * half, 0, 0), (-s * half, 0, z), (s * half, 0, z)], 0.012, look)
        for s, z in ((1, 0.16), (-1, high))
    ]
    return parts + pipes, []


def legs(rng: Generator, x: float, y: float, height: float, look: Material) -> list[Part]:
    """Four, under a top of x by y: round or square, and of its look or of another."""
    look = look if rng.random() < 0.5 else materials.trim(rng, prints.palette(rng, any_colour(rng)))
    thick, splay, square = rng.uniform(0.012, 0.03), rng.uniform(1, 1.2), rng.random() < 0.5
    tops = np.multiply(CORNERS, (x / 2 - 0.05, y / 2 - 0.05))
    if square:
        return [slab((2 * thick, 2 * thick, height), (*top, 0), look) for top in tops]
    return [rod((*top * splay, 0), (*top, height), thick, look) for top in tops]
