"""Soft cast shadows and contact shadows, worked out once for a world."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.evaluation.rendering import mesh
from fixseg_ros.evaluation.rendering.raster import height_map
from fixseg_ros.evaluation.rendering.world import World

SIDE = 448  # cells along each side of a map
_BANDS = (0.0, 0.012, 0.04, 0.11, np.inf)  # metres: casters in one band share a penumbra
_BAND_HEIGHTS = (0.006, 0.025, 0.07, 0.16)
_CONTACT = ((0.004, 0.45), (0.014, 0.4), (0.045, 0.45))  # (reach in metres, share of the sky)
_MARGIN = 0.2  # metres around the shadows, for their penumbras
_SIGMA_PER_RADIUS = 0.5  # a disc of light blurs like a Gaussian of half its radius


@dataclass(frozen=True, eq=False)
class Shadows:
    """Maps over the surface. Layer 0 belongs to the sky and layer i + 1 to light i.

    Attributes:
        grid: (layers, 3): x and y of the first cell, and cells a metre.
        lit: (layers, SIDE, SIDE) float32: the share of the light that reaches the surface.
        height: Alike: the highest object on the way from the light. The sky's is smoothed.
    """

    grid: np.ndarray
    lit: np.ndarray
    height: np.ndarray


def cast_shadows(world: World) -> Shadows:
    """The shadows of the objects. Scenery casts none, and clear things only faint ones."""
    layers = len(world.lights) + 1
    grid = np.ones((layers, 3))
    lit = np.ones((layers, SIDE, SIDE), np.float32)
    height = np.zeros_like(lit)
    if not world.objects:
        return Shadows(grid, lit, height)
    everything = np.concatenate([body.triangles for body in world.objects])
    opaque = np.concatenate(
        [np.full(len(m), not look.clear) for body in world.objects for m, look in body.parts]
    )
    solid, (low, high) = everything[opaque], mesh.bounds(everything)
    for layer, light in enumerate([None, *world.lights]):
        reach, eye = np.array([low[:2], high[:2]]), None
        if light is not None:
            eye = np.array(light.position, float)
            stretch = eye[2] / max(eye[2] - high[2], 0.3 * eye[2])
            reach = np.vstack([reach, eye[:2] + (reach - eye[:2]) * stretch])
        origin = reach.min(axis=0) - _MARGIN
        cell = float((reach.max(axis=0) + _MARGIN - origin).max()) / SIDE
        grid[layer] = *origin, 1 / cell
        top = np.maximum(height_map(solid, origin, cell, (SIDE, SIDE), eye), 0)
        if light is None:
            for size, share in _CONTACT:
                lit[0] *= 1 - share * _blur(np.minimum(top / size, 1), size / cell)
            height[0] = _blur(top, 0.015 / cell)
            continue
        height[layer] = top
        for lowest, highest, typical in zip(_BANDS, _BANDS[1:], _BAND_HEIGHTS, strict=False):
            band = ((top > lowest) & (top <= highest)).astype(np.float32)
            lit[layer] -= _blur(band, _SIGMA_PER_RADIUS * light.softness * typical / cell)
        if not opaque.all():
            glass = height_map(everything[~opaque], origin, cell, (SIDE, SIDE), eye) > 0
            lit[layer] *= 1 - 0.25 * _blur(glass.astype(np.float32), 2)
    return Shadows(grid, np.clip(lit, 0, 1, out=lit), height)


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    if sigma < 3:
        return cv2.GaussianBlur(image, (0, 0), max(sigma, 0.7))
    small = cv2.resize(image, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / 4), image.shape[::-1])
