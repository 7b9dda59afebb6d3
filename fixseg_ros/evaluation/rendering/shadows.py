"""Soft cast shadows and contact shadows, worked out once for a world."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from fixseg_ros.evaluation.rendering import mesh
from fixseg_ros.evaluation.rendering.raster import height_map
from fixseg_ros.evaluation.rendering.world import World

SIDE = 448  # cells along each side of a map
_HEIGHTS = (0.006, 0.04, 0.16)  # metres: the casters whose penumbras are mixed
_CONTACT = ((0.004, 0.6), (0.014, 0.5), (0.045, 0.5))  # (reach in metres, share of the sky)
_GROUNDED = 0.04  # metres: what is higher leaves no contact shadow on the surface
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
    """The shadows of the objects and fixtures. Scenery casts none, and clear things faint ones."""
    layers = len(world.lights) + 1
    grid = np.ones((layers, 3))
    lit = np.ones((layers, SIDE, SIDE), np.float32)
    height = np.zeros_like(lit)
    casters = [*world.objects, *world.fixtures]
    if not casters:
        return Shadows(grid, lit, height)
    everything = np.concatenate([body.triangles for body in casters])
    opaque = np.concatenate(
        [np.full(len(m), not look.clear) for body in casters for m, look in body.parts]
    )
    solid, (low, high) = everything[opaque], mesh.bounds(everything)
    loose = int(opaque[: sum(len(body.triangles) for body in world.objects)].sum())
    for layer, light in enumerate([None, *world.lights]):
        reach, eye = np.array([low[:2], high[:2]]), None
        if light is not None:
            eye = np.array(light.position, float)
            stretch = eye[2] / max(eye[2] - high[2], 0.3 * eye[2])
            reach = np.vstack([reach, eye[:2] + (reach - eye[:2]) * stretch])
        origin = reach.min(axis=0) - _MARGIN
        cell = float((reach.max(axis=0) + _MARGIN - origin).max()) / SIDE
        grid[layer] = *origin, 1 / cell
        # A fixture overhead hides a lamp, but little of the sky.
        blocking = solid if light else solid[:loose]
        top = np.maximum(height_map(blocking, origin, cell, (SIDE, SIDE), eye), 0)
        if light is None:
            height[0] = _blur(top, 0.015 / cell)
            if world.furnished:
                grounded = solid[solid[..., 2].min(axis=1) < _GROUNDED]
                top = np.maximum(height_map(grounded, origin, cell, (SIDE, SIDE)), 0)
            for size, share in _CONTACT:
                lit[0] *= 1 - share * _blur(np.minimum(top / size, 1), size / cell)
            continue
        height[layer] = top
        lit[layer] -= _penumbra(top, _SIGMA_PER_RADIUS * light.softness / cell)
        if not opaque.all():
            glass = height_map(everything[~opaque], origin, cell, (SIDE, SIDE), eye) > 0
            lit[layer] *= 1 - 0.25 * _blur(glass.astype(np.float32), 2)
    return Shadows(grid, np.clip(lit, 0, 1, out=lit), height)


def _penumbra(top: np.ndarray, sigma_a_metre: float) -> np.ndarray:
    """The shadow of casters at heights `top`: sharp at their feet, softer as they rise."""
    cover = (top > 0).astype(np.float32)
    shadows = [_blur(cover, sigma_a_metre * height) for height in _HEIGHTS]
    # The height of the nearest casters: the wide blur counts only where the narrow one is empty.
    near, far = (_blur(top, sigma_a_metre * height) for height in _HEIGHTS[1:])
    caster = (near + 0.1 * far) / (shadows[1] + 0.1 * shadows[2] + 1e-6)
    shadow = shadows[0]
    for softer, (low, high) in zip(shadows[1:], pairwise(_HEIGHTS), strict=True):
        shadow += np.clip((caster - low) / (high - low), 0, 1) * (softer - shadow)
    return shadow


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    if sigma < 3:
        return cv2.GaussianBlur(image, (0, 0), max(sigma, 0.7))
    small = cv2.resize(image, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / 4), image.shape[::-1])
