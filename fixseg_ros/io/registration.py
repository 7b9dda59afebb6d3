"""Depth or a mask, from another camera or at another size, moved onto the colour image's pixels."""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.imaging.working_image import resize_nearest, working_size
from fixseg_ros.runtime.kernel import kernel

_FOOTPRINT = 0.6  # depth pixels either way: a little over half, so that a slope shows no cracks
_STRETCH = 0.01  # by which proportions may differ, as those of 1296x968 and 640x480 do
_WIDEST = 3.0  # the tangent of the farthest angle from the axis that gets depth, 72 degrees
_LARGEST_SPLAT = 16  # cells either way, for a reading that nearly touches the colour camera


def same_shape(one: tuple[int, int], other: tuple[int, int]) -> bool:
    """Whether one (width, height) is the other resized, to within a pixel or _STRETCH."""
    (width, height), (wide, high) = sorted((one, other))
    return abs(width * high - height * wide) < max(wide, high, _STRETCH * height * wide)


def fit_mask(mask: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A mask at an image's (width, height), if it has the same proportions."""
    height, width = mask.shape
    if not same_shape((width, height), size):
        raise InputError(
            f'the ignore mask is {width}x{height} but the image is {size[0]}x{size[1]}; '
            'paint it over one of the frames'
        )
    return resize_nearest(mask, size)


def register(
    depth: np.ndarray, own: Camera, to_colour: np.ndarray, colour: Camera, size: tuple[int, int]
) -> np.ndarray:
    """The float32 metres that the colour camera would measure, 0 where the other saw nothing.

    Args:
        own: The depth camera.
        to_colour: 4x4, from the depth camera's optical frame to the colour camera's.
        size: The colour image's (width, height).
    """
    small = min(size, working_size(size[::-1]))  # nothing reads it more finely
    colour = colour.scaled(small[0] / size[0], small[1] / size[1])
    pinhole, shape, cells = _pinhole_view(colour, small)
    nearest = np.zeros(shape, np.float32)
    projection = np.ascontiguousarray(pinhole.matrix @ to_colour[:3])
    _splat(np.array(depth, np.float32), own.rays(depth.shape), projection, pinhole.fx, nearest)
    return resize_nearest(cv2.remap(nearest, cells, None, cv2.INTER_NEAREST), size)


@lru_cache(maxsize=2)
def _pinhole_view(
    camera: Camera, size: tuple[int, int]
) -> tuple[Camera, tuple[int, int], np.ndarray]:
    """A camera with no distortion that sees as much; its shape; and each pixel's cell in it."""
    focal = np.array([camera.fx, camera.fy], np.float32)
    rays = camera.rays(size[::-1])[..., :2]
    low, high = (end(rays, axis=(0, 1)).clip(-_WIDEST, _WIDEST) * focal for end in (np.min, np.max))
    width, height = np.ceil(high - low + 1).astype(int).tolist()
    return Camera(camera.fx, camera.fy, *(-low).tolist()), (height, width), rays * focal - low


@kernel
def _splat(
    depth: np.ndarray, rays: np.ndarray, projection: np.ndarray, focal: float, nearest: np.ndarray
) -> None:
    """Draw each reading as a square of its own size, the nearest in front."""
    height, width = depth.shape
    p = projection
    for row in range(height):
        for column in range(width):
            z = depth[row, column]
            x, y = rays[row, column, 0], rays[row, column, 1]
            away = (p[2, 0] * x + p[2, 1] * y + p[2, 2]) * z + p[2, 3]
            if z <= 0 or away <= 0:
                continue
            u = ((p[0, 0] * x + p[0, 1] * y + p[0, 2]) * z + p[0, 3]) / away
            v = ((p[1, 0] * x + p[1, 1] * y + p[1, 2]) * z + p[1, 3]) / away
            if not (abs(u) < 1e6 and abs(v) < 1e6):
                continue
            across = abs(rays[row, abs(column - 1) % width, 0] - x)
            down = abs(rays[abs(row - 1) % height, column, 1] - y)
            reach = _FOOTPRINT * max(across, down) * focal * z / away
            reach = min(max(reach, 0.5), _LARGEST_SPLAT)
            top, bottom = int(np.ceil(v - reach)), int(np.floor(v + reach)) + 1
            left, right = int(np.ceil(u - reach)), int(np.floor(u + reach)) + 1
            for j in range(max(top, 0), min(bottom, nearest.shape[0])):
                for i in range(max(left, 0), min(right, nearest.shape[1])):
                    if nearest[j, i] == 0 or away < nearest[j, i]:
                        nearest[j, i] = away
