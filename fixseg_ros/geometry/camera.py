"""The pinhole or fisheye camera, with OpenCV's models of distortion."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from numbers import Real
from typing import Any

import cv2
import numpy as np

from fixseg_ros.errors import InputError

NOMINAL_FOCAL_LENGTH = 0.7  # image diagonals: a 71 degree diagonal view, typical of webcams
_DISTORTION_LENGTHS = (0, 4, 5, 8, 12, 14)  # the models that OpenCV accepts
# OpenCV's default five rounds leave a wide lens's corners off. OpenCV 4 has another name for this.
_ROUNDS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-3)
_ROUND_TRIP = 3.0  # px
# A strong barrel model folds back before the image's corners, which then have no ray. At the fold,
# a ray lies this much farther out than a pinhole's.
_FOLD = 1.5
_WIDEST = math.tan(math.radians(85))  # a fisheye may see sideways, where a ray has no X/Z
_undistort: Any = getattr(cv2, 'undistortPointsIter', cv2.undistortPoints)


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels, the stereo baseline in metres, and (k1, k2, p1, p2, k3, ...).

    A `fisheye` has ROS's `equidistant` model, whose distortion is (k1, k2, k3, k4). With no
    distortion at all, not even zeros, any camera is a pinhole.
    """

    fx: float
    fy: float
    cx: float
    cy: float
    baseline: float = 0.0
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    def __post_init__(self) -> None:
        for name in ('fx', 'fy', 'cx', 'cy', 'baseline'):
            object.__setattr__(self, name, _finite(name, getattr(self, name)))
        if self.fx <= 0 or self.fy <= 0:
            raise InputError(f'camera fx and fy must be positive, not {self.fx} and {self.fy}')
        if self.baseline < 0:
            raise InputError(f'camera baseline must not be negative, but is {self.baseline}')
        given = () if self.distortion is None else np.ravel(self.distortion).tolist()
        distortion = tuple(_finite('distortion', value) for value in given)
        if len(distortion) not in _DISTORTION_LENGTHS:
            raise InputError(
                f'camera distortion has {len(distortion)} coefficients, not 4, 5, 8, 12 or 14'
            )
        if self.fisheye and len(distortion) not in (0, 4):
            raise InputError(f'a fisheye has 4 distortion coefficients, not {len(distortion)}')
        object.__setattr__(self, 'distortion', distortion)
        object.__setattr__(self, 'fisheye', bool(self.fisheye and distortion))

    @classmethod
    def nominal(cls, width: int, height: int) -> Camera:
        """A typical camera, for images that come with no calibration."""
        focal = NOMINAL_FOCAL_LENGTH * math.hypot(width, height)
        return cls(focal, focal, (width - 1) / 2, (height - 1) / 2)

    @property
    def matrix(self) -> np.ndarray:
        """The 3x3 matrix K."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def scaled(self, x: float, y: float) -> Camera:
        """The camera of the same image resized by these factors."""
        cx, cy = (self.cx + 0.5) * x - 0.5, (self.cy + 0.5) * y - 0.5
        return replace(self, fx=self.fx * x, fy=self.fy * y, cx=cx, cy=cy)

    def unproject(self, pixels: np.ndarray) -> np.ndarray:
        """Turn (n, 2) pixels (x, y) into (n, 2) rays (X/Z, Y/Z)."""
        pixels = np.asarray(pixels, np.float64)
        pinhole = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        if not (self.fisheye or any(self.distortion)) or not len(pixels):
            return pinhole
        distortion = np.array(self.distortion)
        if self.fisheye:
            rays = cv2.fisheye.undistortPoints(pixels[:, None].copy(), self.matrix, distortion)
            lost = _WIDEST * pinhole / np.hypot(*pinhole.T).clip(1e-9)[:, None]
        else:
            rays = _undistort(
                pixels[:, None], self.matrix, distortion, R=None, P=None, criteria=_ROUNDS
            )
            lost = _FOLD * pinhole
        rays = rays.reshape(-1, 2)
        back = self.project(np.column_stack([rays, np.ones(len(rays))]))
        found = (np.abs(back - pixels) < _ROUND_TRIP).all(axis=1, keepdims=True)
        if self.fisheye:
            found &= np.hypot(*rays.T)[:, None] <= _WIDEST
        return np.where(found, rays, lost)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Turn (n, 3) points in front of the camera into (n, 2) pixels."""
        if self.fisheye and len(points):
            rays = np.ascontiguousarray(points[:, None, :2] / points[:, None, 2:], np.float64)
            return cv2.fisheye.distortPoints(rays, self.matrix, np.array(self.distortion))[:, 0]
        if not any(self.distortion) or not len(points):
            return points[:, :2] / points[:, 2:] * (self.fx, self.fy) + (self.cx, self.cy)
        rest, distortion = np.zeros(3), np.array(self.distortion)
        pixels, _ = cv2.projectPoints(points.astype(float), rest, rest, self.matrix, distortion)
        return pixels.reshape(-1, 2)

    def rays(self, shape: tuple[int, ...], step: int = 1) -> np.ndarray:
        """The (rows, columns, 3) float32 rays (X/Z, Y/Z, 1) of every `step` pixels. Read-only."""
        return _rays(self, shape[0], shape[1], step)


@lru_cache(maxsize=8)
def _rays(camera: Camera, height: int, width: int, step: int) -> np.ndarray:
    y, x = np.mgrid[:height:step, :width:step]
    rays = np.ones((*x.shape, 3), np.float32)
    rays[..., :2] = camera.unproject(np.column_stack([x.ravel(), y.ravel()])).reshape(*x.shape, 2)
    rays.flags.writeable = False
    return rays


def _finite(name: str, value: object) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f'camera {name} must be a finite number, not {value!r}')
    return float(value)
