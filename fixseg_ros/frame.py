"""One moment's input, checked as it is made."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.pose import rigid
from fixseg_ros.imaging.working_image import (
    WORKING_PIXELS,
    PreprocessedFrame,
    known_depth,
    resize_colour,
    resize_nearest,
    working_size,
)

SOURCES = ('motion', 'depth', 'stereo')
MIN_SIDE = 32
MAX_SIDE = 10000  # a phone's 64 megapixels are 9248 wide
MAX_ASPECT = 8
MAX_FIXATIONS = 64
ROUNDING = 0.01  # by which a rotation that was printed with few digits may miss being one


@dataclass(frozen=True, eq=False)
class Frame:
    """What the camera delivered. Depth chooses the geometry, else `right`, else motion.

    Attributes:
        image: (height, width, 3) uint8 BGR.
        stamp: Seconds. A stamp earlier than the last one starts the scene afresh.
        depth: (height, width) float metres, registered to `image`. 0, NaN and inf are unknown.
        right: The right image of a rectified pair, like `image`.
        camera: The calibration of `image`. Without it, no result is metric.
        fixations: (x, y) pixels at which the caller wants an object.
        pose: 4x4, from the camera's optical frame to a fixed frame with z up, in metres.
        up: The direction away from gravity in the optical frame. A `pose` replaces it.
        ignore: (height, width) bool: pixels that are never an object.
        odometry: As `pose`, in a frame that never jumps. Give it if that of `pose` does.
    """

    image: np.ndarray
    stamp: float = 0.0
    depth: np.ndarray | None = None
    right: np.ndarray | None = None
    camera: Camera | None = None
    fixations: Sequence[Sequence[float]] | np.ndarray | None = None
    pose: np.ndarray | None = None
    up: np.ndarray | None = None
    ignore: np.ndarray | None = None
    odometry: np.ndarray | None = None

    def __post_init__(self) -> None:
        check_colour('image', self.image)
        height, width = self.image.shape[:2]
        check_size(width, height)
        if not isinstance(self.stamp, Real) or not math.isfinite(self.stamp):
            raise InputError(f'stamp must be a finite number of seconds, not {self.stamp!r}')
        if self.camera is not None and not isinstance(self.camera, Camera):
            raise InputError(f'camera must be a Camera, not {_describe(self.camera)}')
        if self.depth is not None:
            _check_depth(self.depth, (height, width))
        if self.right is not None:
            check_colour('right', self.right)
            if self.right.shape != self.image.shape:
                raise InputError(f'right has shape {self.right.shape}, image {self.image.shape}')
        if self.fixations is not None:
            object.__setattr__(self, 'fixations', _points(self.fixations, width, height))
        for name in ('pose', 'odometry'):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, _pose(name, given))
        if self.up is not None:
            object.__setattr__(self, 'up', _direction(self.up))
        if self.ignore is not None:
            _check_ignore(self.ignore, (height, width))

    @property
    def source(self) -> str:
        """Where the geometry comes from: 'depth', 'stereo' or 'motion'."""
        return 'depth' if self.depth is not None else 'motion' if self.right is None else 'stereo'

    def preprocessed(self, fewest_pixels: int = WORKING_PIXELS) -> PreprocessedFrame:
        """The frame as the chain reads it, at the working size."""
        image, size = self.image, working_size(self.image.shape, fewest_pixels)
        scale = np.array(size) / image.shape[1::-1]
        points = np.zeros((0, 2)) if self.fixations is None else np.asarray(self.fixations)
        return PreprocessedFrame(
            self.source,
            self.stamp,
            resize_colour(image, size),
            None if self.depth is None else known_depth(resize_nearest(self.depth, size)),
            None if self.right is None else resize_colour(self.right, size),
            (self.camera or Camera.nominal(*image.shape[1::-1])).scaled(*scale),
            self.camera is not None,
            np.rint((points + 0.5) * scale - 0.5).clip(0, np.array(size) - 1),
            image.shape,
            self.pose,
            self.up if self.pose is None else self.pose[2, :3],
            None if self.ignore is None else resize_nearest(self.ignore, size).copy(),
            self.odometry,
        )


def check_colour(name: str, image: object) -> None:
    """Refuse anything but a non-empty BGR image."""
    if not (
        isinstance(image, np.ndarray)
        and image.dtype == np.uint8
        and image.ndim == 3
        and image.shape[2] == 3
        and image.size
    ):
        raise InputError(
            f'{name} must be a uint8 BGR array of shape (height, width, 3), not {_describe(image)}'
        )


def check_size(width: int, height: int) -> None:
    """Refuse a camera image outside the stated limits."""
    short, long = sorted((width, height))
    if short < MIN_SIDE or long > MAX_SIDE or long > MAX_ASPECT * short:
        raise InputError(
            f'image is {width}x{height}: each side must be {MIN_SIDE} to {MAX_SIDE} pixels, '
            f'and at most {MAX_ASPECT} times the other'
        )


def _check_depth(depth: object, shape: tuple[int, int]) -> None:
    if not isinstance(depth, np.ndarray) or depth.dtype.kind != 'f':
        raise InputError(
            f'depth must be a float array in metres, not {_describe(depth)}; '
            'divide millimetres by 1000'
        )
    if depth.shape != shape:
        raise InputError(f'depth has shape {depth.shape}, image {shape}: register it to the image')


def _check_ignore(ignore: object, shape: tuple[int, int]) -> None:
    if not isinstance(ignore, np.ndarray) or ignore.dtype != bool:
        raise InputError(f'ignore must be a bool array, such as mask > 0, not {_describe(ignore)}')
    if ignore.shape != shape:
        raise InputError(f'ignore has shape {ignore.shape}, image {shape}')


def _pose(name: str, given: object) -> np.ndarray:
    pose = _numbers(name, given, (4, 4))
    if np.abs(pose[3] - (0, 0, 0, 1)).max() > ROUNDING:
        raise InputError(f"{name}'s last row must be 0 0 0 1, not {pose[3]}; is it transposed?")
    left, scales, right = np.linalg.svd(pose[:3, :3])
    if np.abs(scales - 1).max() > ROUNDING or np.linalg.det(pose[:3, :3]) < 0:
        raise InputError(f"{name}'s top left 3x3 must be a rotation, but it scales or mirrors")
    return rigid(left @ right, pose[:3, 3])


def _direction(given: object) -> np.ndarray:
    up = _numbers('up', given, (3,))
    if not up.any():
        raise InputError('up must be a direction, not (0, 0, 0); leave it out if it is unknown')
    return up / math.hypot(*up)


def _numbers(name: str, given: object, shape: tuple[int, ...]) -> np.ndarray:
    try:
        values = np.array(given, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f'{name} must be an array of numbers, not {_describe(given)}') from None
    if values.shape != shape:
        raise InputError(f'{name} must have shape {shape}, not {values.shape}')
    if not np.isfinite(values).all():
        raise InputError(f'{name} must be finite; leave it out if it is unknown')
    return values


def _points(fixations: object, width: int, height: int) -> np.ndarray:
    try:
        points = np.array(fixations, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError('fixations must be a list of (x, y) pairs of numbers') from None
    if points.size == 0:
        return points.reshape(0, 2)
    if points.ndim != 2 or points.shape[1] != 2:
        raise InputError(f'fixations must be a list of (x, y) pairs, not of shape {points.shape}')
    if len(points) > MAX_FIXATIONS:
        raise InputError(f'{len(points)} fixations: a frame takes at most {MAX_FIXATIONS}')
    for x, y in points:
        if not (0 <= x < width and 0 <= y < height):
            raise InputError(f'fixation ({x:g}, {y:g}) lies outside the {width}x{height} image')
    return points


def _describe(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f'{value.dtype} of shape {value.shape}'
    return type(value).__name__
