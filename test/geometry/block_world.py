"""Exact depth of a few solids, for tests whose answers must be known by construction.

The world has x to the right, y forward and z up. The camera is above the origin, and the table's
top is z = 0.
"""

from dataclasses import dataclass

import numpy as np

from fixseg_ros.geometry.camera import Camera

CAMERA = Camera(560, 560, 319.5, 239.5)
SHAPE = (480, 640)


def block(x, y, size, bottom=0.0, yaw=0.0):
    cos, sin = np.cos(np.radians(yaw)), np.sin(np.radians(yaw))
    turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])

    def hit(eye, rays):
        start, along = (eye - (x, y, bottom + size[2] / 2)) @ turn, rays @ turn
        half = np.copysign(np.array(size) / 2, along)
        near, far = (-half - start) / along, (half - start) / along
        near = np.maximum(np.maximum(near[..., 0], near[..., 1]), near[..., 2])
        far = np.minimum(np.minimum(far[..., 0], far[..., 1]), far[..., 2])
        return np.where(near < far, near, np.inf)

    return hit


def ball(x, y, radius):
    return lambda eye, rays: _round(eye - (x, y, radius), rays, radius)[0]


def can(x, y, radius, height):
    def hit(eye, rays):
        near, far = _round(eye[:2] - (x, y), rays[..., :2], radius)
        caps = np.array([-eye[2] / rays[..., 2], (height - eye[2]) / rays[..., 2]])
        near, far = np.maximum(near, caps.min(axis=0)), np.minimum(far, caps.max(axis=0))
        return np.where(near < far, near, np.inf)

    return hit


def _round(start, rays, radius):
    a, b = (rays * rays).sum(axis=-1), rays @ start
    root = np.sqrt(b * b - a * (start @ start - radius**2))
    return np.nan_to_num((-b - root) / a, nan=np.inf), (-b + root) / a


def table(width=0.8, front=0.3, back=0.9):
    return block(0, (front + back) / 2, (width, back - front, 0.03), bottom=-0.03)


FLOOR = block(0, 0, (30, 30, 0.1), bottom=-0.85)


def wall(y):
    return block(0, y + 0.05, (30, 0.1, 6), bottom=-1)


@dataclass
class View:
    """`labels` counts the solids from 1; `axes` holds the camera's x, y and z as rows."""

    depth: np.ndarray
    labels: np.ndarray
    eye: np.ndarray
    axes: np.ndarray

    def point(self, x, y, z=0.0):
        return self.axes @ ((x, y, z) - self.eye)

    @property
    def up(self):
        return self.axes[:, 2]


def look(solids, pitch=40.0, height=0.5, right=0.0, camera=CAMERA):
    cos, sin = np.cos(np.radians(pitch)), np.sin(np.radians(pitch))
    axes = np.array([[1, 0, 0], [0, -sin, -cos], [0, cos, -sin]])
    eye, rays = np.array([right, 0, height]), camera.rays(SHAPE) @ axes
    with np.errstate(divide='ignore', invalid='ignore'):
        depths = np.array([solid(eye, rays) for solid in solids])
    depths[~(depths > 0)] = np.inf
    depth = depths.min(axis=0).astype(np.float32)
    labels = np.where(np.isfinite(depth), depths.argmin(axis=0) + 1, 0).astype(np.uint16)
    return View(depth, labels, eye, axes)
