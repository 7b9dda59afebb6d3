"""The light that each point sends to the eye."""

from __future__ import annotations

import numpy as np

from fixseg_ros.evaluation.rendering.shadows import SIDE, Shadows
from fixseg_ros.evaluation.rendering.world import World
from fixseg_ros.runtime.kernel import kernel

_ON_SURFACE = 2e-4  # metres
_TAPS = 12
_TURNS = np.arange(_TAPS) * np.pi * (3 - np.sqrt(5))  # the golden angle fills a disc evenly
_DISC = np.sqrt((np.arange(_TAPS) + 0.5) / _TAPS) * np.array([np.cos(_TURNS), np.sin(_TURNS)])


def shade(
    world: World,
    shadows: Shadows,
    bounce: np.ndarray,
    points: np.ndarray,
    part: np.ndarray,
    finish: np.ndarray,
    eye: np.ndarray,
) -> np.ndarray:
    """The (n, 3) float32 linear BGR radiance of the points that `texturing.sample` found.

    Args:
        bounce: The linear BGR light that the surface throws up at things.
        part: (n,) each point's row in `finish`.
    """
    lamps = np.zeros((len(world.lights), 7))
    for row, light in zip(lamps, world.lights, strict=True):
        power = np.linalg.norm(light.position) ** 3 / light.position[2]
        row[:] = *light.position, *np.multiply(light.colour, power), light.softness
    surround = np.array([world.ambient, bounce], float)
    radiance = np.empty((len(points), 3), np.float32)
    maps = shadows.grid, shadows.lit, shadows.height
    _shade(points, part, finish, eye, lamps, surround, *maps, radiance)
    return radiance


@kernel
def _read(maps: np.ndarray, layer: int, u: float, v: float) -> float:
    u, v = min(max(u, 0.0), SIDE - 1.001), min(max(v, 0.0), SIDE - 1.001)
    x, y, one = np.uint64(u), np.uint64(v), np.uint64(1)
    u, v = u - x, v - y
    upper = maps[layer, y, x] * (1 - u) + maps[layer, y, x + one] * u
    lower = maps[layer, y + one, x] * (1 - u) + maps[layer, y + one, x + one] * u
    return upper + (lower - upper) * v


@kernel
def _shade(
    points: np.ndarray,
    part: np.ndarray,
    finish: np.ndarray,
    eye: np.ndarray,
    lamps: np.ndarray,
    surround: np.ndarray,
    grid: np.ndarray,
    lit: np.ndarray,
    height: np.ndarray,
    out: np.ndarray,
) -> None:
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        nx, ny, nz = points[i, 3], points[i, 4], points[i, 5]
        gloss, sharpness, metal = finish[part[i], 0], finish[part[i], 1], finish[part[i], 2]
        facing = points[i, 9]
        vx, vy, vz = eye[0] - x, eye[1] - y, eye[2] - z
        scale = 1 / np.sqrt(vx * vx + vy * vy + vz * vz)
        vx, vy, vz = vx * scale, vy * scale, vz * scale

        sky = 1.0
        u, v = (x - grid[0, 0]) * grid[0, 2], (y - grid[0, 1]) * grid[0, 2]
        if z > _ON_SURFACE:
            out_by = 0.02 * grid[0, 2]
            above = max(_read(height, 0, u + nx * out_by, v + ny * out_by) - z - 0.01 * nz, 0.0)
            sky = (1 - 0.6 * above / (above + 0.03)) * (1 - (1 - nz) * 0.001 / (z + 0.004))
        elif z > -_ON_SURFACE:
            sky = _read(lit, 0, u, v)
        up = 0.5 + 0.5 * nz
        mirrored = 0.0
        if gloss > 0 or metal > 0:
            mirrored = min(gloss, 1.0) * (0.015 + 0.3 * (1 - facing) ** 4) * sky
        if metal > 0:  # a room of bright and dark patches, seen in the mirror direction
            rx, rz = 2 * facing * nx - vx, 2 * facing * nz - vz
            up = min(max(0.5 + 2 * rz, 0.0), 1.0)
            sky *= 1 + metal * (0.3 + np.sin(5 * rx + 9 * x) * np.cos(4 * rz + 9 * y))
        for k in range(3):
            light = sky * (up * surround[0, k] + (1 - up) * surround[1, k])
            out[i, k] = points[i, 6 + k] * light + mirrored * surround[0, k]

        for j in range(len(lamps)):
            lx, ly, lz = lamps[j, 0] - x, lamps[j, 1] - y, lamps[j, 2] - z
            scale = 1 / np.sqrt(lx * lx + ly * ly + lz * lz)
            cosine = (lx * nx + ly * ny + lz * nz) * scale
            wrap = 0.5 * lamps[j, 6]  # a wide lamp reaches round the terminator
            if cosine <= -wrap:
                continue
            seen, cells = 1.0, grid[j + 1, 2]
            if z > _ON_SURFACE and lz > 0:
                radius = 1.2 + 0.03 * lamps[j, 6] * cells
                lift = (radius + 1) / cells  # off the face, so that it does not shadow itself
                level = z + nz * lift
                stretch = lamps[j, 2] / (lamps[j, 2] - level)
                u = (lamps[j, 0] + (nx * lift - lx) * stretch - grid[j + 1, 0]) * cells
                v = (lamps[j, 1] + (ny * lift - ly) * stretch - grid[j + 1, 1]) * cells
                for k in range(_TAPS):
                    top = _read(height, j + 1, u + radius * _DISC[0, k], v + radius * _DISC[1, k])
                    seen -= min(max((top - level) * 100, 0.0), 1.0) / _TAPS
            elif abs(z) <= _ON_SURFACE:
                seen = _read(lit, j + 1, (x - grid[j + 1, 0]) * cells, (y - grid[j + 1, 1]) * cells)
            seen *= scale * scale
            diffuse, highlight = seen * (cosine + wrap) / (1 + wrap) * (1 - 0.7 * metal), 0.0
            if gloss > 0:
                hx, hy, hz = lx * scale + vx, ly * scale + vy, lz * scale + vz
                half = (hx * nx + hy * ny + hz * nz) / np.sqrt(hx * hx + hy * hy + hz * hz + 1e-12)
                lobe = max(1 + sharpness * (half - 1) / 8, 0.0) ** 8  # close to half ** sharpness
                highlight = seen * gloss * lobe * min(4 * (cosine + wrap), 1.0)
            for k in range(3):
                out[i, k] += lamps[j, 3 + k] * (diffuse * points[i, 6 + k] + highlight)
