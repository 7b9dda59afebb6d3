"""One exact view of a world, before any camera spoils it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from fixseg_ros.evaluation.rendering import mesh
from fixseg_ros.evaluation.rendering.raster import rasterise
from fixseg_ros.evaluation.rendering.shading import shade
from fixseg_ros.evaluation.rendering.shadows import Shadows, cast_shadows
from fixseg_ros.evaluation.rendering.texturing import TriangleSoup, flatten, sample
from fixseg_ros.evaluation.rendering.world import Body, Pose, World
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.io.scene import UNJUDGED
from fixseg_ros.runtime.kernel import kernel

_SAME_SHEET = 0.02  # neighbours on one part that differ more in nearness overlap each other


@dataclass(frozen=True, eq=False)
class View:
    """Images of (height, width). All but `radiance` hold what lies at each pixel's centre.

    Attributes:
        radiance: float32 linear BGR, anti-aliased. 1 is white, and glare exceeds it.
        depth: float32 metres along the optical axis; 0 where the ray meets nothing.
        label: uint8: i + 1 on `world.objects[i]`, UNJUDGED on such scenery, else 0.
        surface: bool: the bare surface.
        facing: float32: the cosine between the normal and the way to the camera.
        elusive: float32 0 to 1: how clear or mirror-like the material is.
    """

    radiance: np.ndarray
    depth: np.ndarray
    label: np.ndarray
    surface: np.ndarray
    facing: np.ndarray
    specular: np.ndarray

    @property
    def image(self) -> np.ndarray:
        """The uint8 BGR picture of a perfect camera."""
        return cv2.convertScaleAbs(np.sqrt(self.radiance), alpha=255)


def render_view(
    world: World,
    pose: Pose,
    camera: Camera,
    size: tuple[int, int] = (640, 480),
    mount: Pose | None = None,
) -> View:
    """Render (width, height) pixels, through the camera's lens distortion if it has any.

    Visibility is found on a grid of half pixels. Through a distorting lens, pixel centres fall
    between its points, and outlines are exact only to a quarter of a pixel.
    What the world's camera carries is fixed to `mount`, by default `pose`.
    """
    soup, shadows, bounce = _prepare(world)
    if world.carried:
        mount, first = mount or pose, len(soup.triangles) - sum(len(m) for m, _ in world.carried)
        carried = mesh.moved(soup.triangles[first:], mount.position, mount.rotation)
        soup = replace(soup, triangles=np.concatenate([soup.triangles[:first], carried]))
    shape = size[1], size[0]
    step = np.array([0.5 / camera.fx, 0.5 / camera.fy])
    rays = camera.rays(shape)
    rim = np.concatenate([rays[0], rays[-1], rays[:, 0], rays[:, -1]])[:, :2].astype(float)
    origin = rim.min(axis=0) - step
    columns, rows = np.rint((rim.max(axis=0) - origin) / step).astype(int) + 2
    corners = pose.to_camera(soup.triangles[..., :3].reshape(-1, 3)).reshape(-1, 3, 3)
    index, nearness, weights = rasterise(corners, origin, step, (rows, columns))
    hit, aim, pixel, share = _samples(index, nearness, soup.part, rays, origin, step)
    eye, count = np.array(pose.position, float), shape[0] * shape[1]

    def light(hit: np.ndarray, aim: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        points, part = (
            sample(soup, weights, hit, aim, eye, camera.fx),
            soup.part.take(hit),
        )
        return shade(world, shadows, bounce, points, part, soup.finish, eye), points, part

    radiance, points, part = light(hit, aim)
    if soup.finish[:, 3].any():
        glass = np.flatnonzero(soup.finish[:, 3].take(part) * (hit >= 0))
        through = (soup.finish[part[glass], 3] * points[glass, 9] ** 0.3)[:, None]
        beyond = np.zeros(len(glass), np.int32)
        if world.furnished and len(glass):
            beyond = _opaque_hits(soup, corners, aim[glass], 2 * step)
        behind = light(beyond, aim[glass])[0]
        radiance[glass] += through * (0.9 * behind - radiance[glass])
    np.add.at(radiance, pixel, share[:, None] * (radiance[count:] - radiance[pixel]))

    met, part = (hit[:count] >= 0).reshape(shape), part[:count].reshape(shape)
    label = np.where(soup.body <= len(world.objects), soup.body, 0).astype(np.uint8)
    unjudged = [n for n, body in enumerate(world.scenery, 1 + len(world.objects)) if body.unjudged]
    label[np.isin(soup.body, unjudged)] = UNJUDGED
    forward = pose.rotation[:, 2]
    depth = points[:count, :3] @ forward.astype(np.float32) - np.float32(eye @ forward)
    return View(
        np.maximum(radiance[:count], 0).reshape(*shape, 3),
        depth.reshape(shape) * met,
        label.take(part) * met,
        (soup.body == 0).take(part) & met,
        points[:count, 9].reshape(shape).copy(),
        np.maximum(0.7 * soup.finish[:, 2], soup.finish[:, 3]).take(part),
    )


@lru_cache(maxsize=2)
def _prepare(world: World) -> tuple[TriangleSoup, Shadows, np.ndarray]:
    carried = [Body(world.carried)] if world.carried else []
    soup = flatten([world.surface, *world.objects, *world.scenery, *world.fixtures, *carried])
    albedo = (world.surface.parts[0][1].texture[::16, ::16].mean(axis=(0, 1)) / 255) ** 2
    light = np.array([world.ambient, *(lamp.colour for lamp in world.lights)]).sum(axis=0)
    return soup, cast_shadows(world), light * (0.12 + 0.5 * albedo)


def _opaque_hits(
    soup: TriangleSoup, corners: np.ndarray, aim: np.ndarray, step: np.ndarray
) -> np.ndarray:
    """The first triangle that is not clear along each ray, to the nearest `step`."""
    opaque = np.flatnonzero(soup.finish[soup.part, 3] == 0).astype(np.int32)
    origin = aim.min(axis=0)
    x, y = np.rint((aim - origin) / step).astype(int).T
    found = rasterise(corners[opaque], origin, step, (y.max() + 1, x.max() + 1))[0][y, x]
    return np.where(found < 0, found, opaque[found])


def _samples(
    index: np.ndarray,
    nearness: np.ndarray,
    part: np.ndarray,
    rays: np.ndarray,
    origin: np.ndarray,
    step: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The triangle and ray of every pixel centre, then of the extra samples along outlines.

    Also the pixel that each extra sample belongs to, and the share of it that it covers.
    """
    count = rays.shape[0] * rays.shape[1]
    hit, aim = np.empty(9 * count, np.int32), np.empty((9 * count, 2), np.float32)
    pixel, share = np.empty(8 * count, np.int32), np.empty(8 * count, np.float32)
    extra = _gather(
        index, nearness, part, rays.reshape(-1, 3), origin, step, hit, aim, pixel, share
    )
    return hit[: count + extra], aim[: count + extra], pixel[:extra], share[:extra]


@kernel
def _gather(
    index: np.ndarray,
    nearness: np.ndarray,
    part: np.ndarray,
    rays: np.ndarray,
    origin: np.ndarray,
    step: np.ndarray,
    hit: np.ndarray,
    aim: np.ndarray,
    pixel: np.ndarray,
    share: np.ndarray,
) -> int:
    count, extra = len(rays), 0
    for i in range(count):
        x = min(max(int((rays[i, 0] - origin[0]) / step[0] + 0.5), 1), index.shape[1] - 2)
        y = min(max(int((rays[i, 1] - origin[1]) / step[1] + 0.5), 1), index.shape[0] - 2)
        own, near = index[y, x], nearness[y, x]
        hit[i], aim[i, 0], aim[i, 1] = own, rays[i, 0], rays[i, 1]
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                row, column = np.uint64(y + dy), np.uint64(x + dx)
                other = index[row, column]
                if other == own or (
                    part[other] == part[own]
                    and abs(nearness[row, column] - near) < _SAME_SHEET * near
                ):
                    continue
                hit[count + extra] = other
                aim[count + extra, 0] = origin[0] + column * step[0]
                aim[count + extra, 1] = origin[1] + row * step[1]
                pixel[extra], share[extra] = i, (2 - abs(dx)) * (2 - abs(dy)) / 16
                extra += 1
    return extra
