"""The position, normal and filtered colour of the point that each ray meets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.evaluation.rendering.world import Body
from fixseg_ros.runtime.kernel import kernel


@dataclass(frozen=True, eq=False)
class TriangleSoup:
    """Bodies as flat arrays.

    Attributes:
        triangles: One mesh in the world's frame.
        part: (triangles,) int32: the row of each triangle in the tables below.
        density: (triangles,) float32 texels a metre.
        body: (parts,) the index of each part's body.
        finish: (parts, 4) float32 gloss, sharpness, metal and clear.
        maps: (parts, 2) int64: where each part's texture starts in `texels`, and its side.
        texels: (n, 3) uint8: each texture, followed by its halvings down to one texel.
    """

    triangles: np.ndarray
    part: np.ndarray
    density: np.ndarray
    body: np.ndarray
    finish: np.ndarray
    maps: np.ndarray
    texels: np.ndarray


def flatten(bodies: Sequence[Body]) -> TriangleSoup:
    """Gather the bodies' triangles and mip-map their textures."""
    parts = [part for body in bodies for part in body.parts]
    looks = [look for _, look in parts]
    levels: list[np.ndarray] = []
    starts, total = {}, 0
    for key, level in {id(look.texture): look.texture for look in looks}.items():
        starts[key] = total
        total += (4 * len(level) ** 2 - 1) // 3
        levels.append(level.reshape(-1, 3))
        while len(level) > 1:
            level = cv2.resize(level, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            levels.append(level.reshape(-1, 3))
    maps = np.array([(starts[id(look.texture)], len(look.texture)) for look in looks], np.int64)
    part = np.repeat(np.arange(len(parts), dtype=np.int32), [len(mesh) for mesh, _ in parts])
    triangles = np.concatenate([body.triangles for body in bodies])
    a, b = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    area = np.linalg.norm(np.cross(a[:, :3], b[:, :3]), axis=1) + 1e-12
    density = np.sqrt(np.abs(a[:, 6] * b[:, 7] - a[:, 7] * b[:, 6]) / area) * maps[part, 1]
    return TriangleSoup(
        triangles,
        part,
        density.astype(np.float32),
        np.repeat(np.arange(len(bodies)), [len(body.parts) for body in bodies]),
        np.array([(m.gloss, m.sharpness, m.metal, m.clear) for m in looks], np.float32),
        maps,
        np.concatenate(levels),
    )


def sample(
    soup: TriangleSoup,
    weights: np.ndarray,
    hit: np.ndarray,
    rays: np.ndarray,
    eye: np.ndarray,
    focal: float,
) -> np.ndarray:
    """Meet (n, 2) rays with their (n,) triangles `hit`, given `weights` from the rasteriser.

    Returns:
        (n, 10) float32: position, the normal on the viewer's side, linear BGR albedo, and the
        cosine between the normal and the way to the eye. All are 0 where `hit` is -1.
    """
    points = np.zeros((len(hit), 10), np.float32)
    tables = (
        soup.triangles,
        soup.part,
        soup.density,
        soup.maps,
        soup.texels,
    )
    _sample(*tables, weights, hit, rays, eye, focal, points)
    return points


@kernel
def _sample(
    triangles: np.ndarray,
    part: np.ndarray,
    density: np.ndarray,
    maps: np.ndarray,
    texels: np.ndarray,
    weights: np.ndarray,
    hit: np.ndarray,
    rays: np.ndarray,
    eye: np.ndarray,
    focal: float,
    out: np.ndarray,
) -> None:
    at = np.empty(8)
    for i in range(len(hit)):
        if hit[i] < 0:
            continue
        t = np.uint32(hit[i])
        a = weights[t, 0, 0] * rays[i, 0] + weights[t, 0, 1] * rays[i, 1] + weights[t, 0, 2]
        b = weights[t, 1, 0] * rays[i, 0] + weights[t, 1, 1] * rays[i, 1] + weights[t, 1, 2]
        c = weights[t, 2, 0] * rays[i, 0] + weights[t, 2, 1] * rays[i, 1] + weights[t, 2, 2]
        # Through a lens a ray may just miss its triangle, and must not run far along its plane.
        # The surface's two triangles do stand for their whole plane, behind clear things.
        if t > 1 and min(a, b, c) < -(a + b + c):
            a, b, c = max(a, 0.0), max(b, 0.0), max(c, 1e-12)
        depth = 1 / max(a + b + c, 1e-12)
        for k in range(8):
            at[k] = depth * (
                a * triangles[t, 0, k] + b * triangles[t, 1, k] + c * triangles[t, 2, k]
            )
        x, y, z = eye[0] - at[0], eye[1] - at[1], eye[2] - at[2]
        scale = 1 / np.sqrt(at[3] ** 2 + at[4] ** 2 + at[5] ** 2 + 1e-12)
        facing = scale * (x * at[3] + y * at[4] + z * at[5]) / np.sqrt(x * x + y * y + z * z)
        if facing < -0.2:  # seen from behind; smooth normals dip a little below 0 at any outline
            scale = -scale
        for k in range(3):
            out[i, k], out[i, 3 + k] = at[k], at[3 + k] * scale
        out[i, 9] = abs(facing)

        start, side = maps[part[t], 0], maps[part[t], 1]
        footprint = density[t] * depth / (focal * np.sqrt(abs(facing) + 0.02))  # texels a pixel
        while footprint >= 2 and side > 1:
            start, side, footprint = start + side * side, side >> 1, footprint / 2
        share = min(2 - footprint, 1.0) if side > 1 else 1.0
        blue = green = red = 0.0
        for _ in range(2 if share < 1 else 1):
            u, v = at[6] * side - 0.5, at[7] * side - 0.5
            column, row = int(np.floor(u)), int(np.floor(v))
            u, v = u - column, v - row
            for k in range(4):
                right, down = k & 1, k >> 1
                weight = share * (u if right else 1 - u) * (v if down else 1 - v)
                j = np.uint64(
                    start + ((row + down) & side - 1) * side + ((column + right) & side - 1)
                )
                blue += weight * texels[j, 0]
                green += weight * texels[j, 1]
                red += weight * texels[j, 2]
            start, side, share = start + side * side, side >> 1, 1 - share
        # Throughout, a gamma of 2 stands for sRGB.
        out[i, 6], out[i, 7], out[i, 8] = (blue / 255) ** 2, (green / 255) ** 2, (red / 255) ** 2
