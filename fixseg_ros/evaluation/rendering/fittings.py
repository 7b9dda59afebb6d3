"""What holds objects or lies under them: bins, trays, mats, marker sheets and worktop fittings."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import materials, mesh, prints
from fixseg_ros.evaluation.rendering.noise import any_colour, hsv, pick
from fixseg_ros.evaluation.rendering.solids import CORNERS, cord, shifted, slab
from fixseg_ros.evaluation.rendering.surfaces import SURFACES, surface_texture
from fixseg_ros.evaluation.rendering.world import Material, Part, paint

FILM = 3e-5  # metres between flat layers: so thin that they take the surface's shadows
_MARKER = 8  # cells along a marker's side, with its white and black borders


def bin_material(rng: Generator) -> Material:
    """Plastic, cardboard or wood."""
    chance = rng.random()
    if chance < 0.25:
        return Material(
            prints.skin(rng, hsv(rng.uniform(26, 36), *rng.uniform((0.3, 0.5), (0.55, 0.8))))
        )
    return (
        Material(surface_texture(rng, 'wood', 256))
        if chance < 0.33
        else materials.plain(rng, any_colour(rng))
    )


def bin_walls(rng: Generator, size: np.ndarray, height: float, look: Material) -> list[Part]:
    """Four sloping walls around a floor of `size`: smooth, ribbed, of open mesh, or with flaps."""
    style = pick(rng, {'smooth': 3, 'ribbed': 3, 'mesh': 2, 'flaps': 2 * (height > 0.08)})
    out = height * rng.uniform(0, 0.05 if style == 'flaps' else 0.3)
    lip, pitch = rng.uniform((0.005, 0.025), (0.03, 0.08))
    parts = []
    for quarter in range(4):
        x, y = np.roll(size, quarter) / 2
        top = np.array([(-x - out, y + out, height), (x + out, y + out, height)])
        grid = np.array([top, [(-x, y, 0), (x, y, 0)]])
        wall = [
            slab(
                (2 * (x + out + lip), lip, 0.01),
                (0, y + out + lip / 2, height - 0.009 + FILM * quarter),
                look,
            )
        ]
        if style == 'mesh':
            for share in np.arange(0, 1, 0.6 * pitch / height):
                wall.append(cord(grid[1] + share * (top - grid[1]), 0.004, look))
        else:
            wall.append((mesh.sheet(grid), look))
        if style in ('mesh', 'ribbed'):
            for share in np.linspace(0, 1, int(2 * x / pitch) + 2):
                wall.append(cord(grid[:, 0] + share * (grid[:, 1] - grid[:, 0]), 0.005, look))
        if style == 'flaps':
            wall = [
                wall[1],
                (mesh.quad(top[0], top[1] - top[0], (0, 0.1, rng.uniform(-0.07, 0.08))), look),
            ]
        parts += shifted(wall, (0, 0, 0), mesh.turn('z', 90 * quarter))
    return parts


def flat(size: mesh.Vector, look: Material, layer: int) -> Part:
    """A sheet on the surface, over those of lower layers."""
    return mesh.quad(
        (-size[0] / 2, size[1] / 2, FILM * layer), (size[0], 0, 0), (0, -size[1], 0)
    ), look


def mat(rng: Generator, size: mesh.Vector, layer: int) -> Part:
    """A mat, a rug or a thin cutting board."""
    return flat(
        size, Material(surface_texture(rng, pick(rng, dict.fromkeys(SURFACES, 1.0)), 256)), layer
    )


def markers(rng: Generator, side: float, layer: int) -> Part:
    """A sheet of one or more square fiducial markers."""
    count = int(rng.choice([1, 2, 4, 8]))
    cells = np.pad(rng.integers(2, size=(count, 4, count, 4)), ((0, 0), (1, 1)) * 2)
    cells = np.pad(cells, ((0, 0), (1, 1)) * 2, constant_values=1)
    if count > 2 and rng.random() < 0.6:
        cells[1:-1, :, 1:-1] = 1
    zoom = 256 // (count * _MARKER)
    grey = np.kron(cells.reshape(count * _MARKER, -1), np.ones((zoom, zoom))) * 210 + 25
    return flat((side, side), Material(np.dstack([grey] * 3).astype(np.uint8)), layer)


def stove(rng: Generator) -> list[Part]:
    """A hob with four rings."""
    ring, iron = (
        mesh.tube(mesh.arc(0.06, 0, 360), 0.007, 0.5),
        paint(np.full(3, rng.uniform(20, 120))),
    )
    hob = flat((0.4, 0.36), paint(np.full(3, rng.choice([25, 150, 225])), 0.5, 80), 1)
    return [
        hob,
        *(
            (mesh.moved(ring, (0.1 * x, 0.09 * y, 0.002), scale=s), iron)
            for x, y in CORNERS
            for s in (0.5, 1)
        ),
    ]


def sink(rng: Generator) -> list[Part]:
    """A shallow steel basin with a tap."""
    steel, size = materials.steel(rng), rng.uniform(0.25, 0.34, 2)
    tap = cord(
        [(0, 0.2, 0), (0, 0.2, 0.2), (0, 0.15, 0.25), (0, 0.07, 0.24), (0, 0.05, 0.19)],
        0.012,
        steel,
    )
    drain = mesh.disc(0.025, 2 * FILM), paint((35, 35, 35))
    return [flat(size, steel, 1), drain, tap, *bin_walls(rng, size, 0.02, steel)]
