"""sensor_msgs/CameraInfo to `Camera` and back."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.geometry.camera import Camera

_OPENCV_MODELS = ('plumb_bob', 'rational_polynomial', '')
_PLUMB_BOB_LENGTH = 5
_MAX_PRINCIPAL_SHIFT = 0.5  # pixels between a rectified pair's principal points


def read_camera(info: Any, size: tuple[int, int], rectified: bool) -> Camera | None:
    """The camera of an image of this (width, height), or None if the driver is uncalibrated."""
    if info.k[0] == 0:  # how CameraInfo.msg says to recognise one
        return None
    if rectified:
        camera = Camera(info.p[0], info.p[5], info.p[2], info.p[6])
    else:
        distortion = tuple(info.d) if any(info.d) else ()
        if distortion and info.distortion_model not in _OPENCV_MODELS:
            raise InputError(
                f'the distortion model {info.distortion_model!r} is not supported; '
                'use the rectified image, and set rectified to true'
            )
        camera = Camera(info.k[0], info.k[4], info.k[2], info.k[5], distortion=distortion)

    # The calibration is of the whole sensor, before any cropping and binning.
    roi, bins = info.roi, (max(info.binning_x, 1), max(info.binning_y, 1))
    width, height = (roi.width or info.width) // bins[0], (roi.height or info.height) // bins[1]
    if width and height and (width, height) != size:
        raise InputError(
            f'camera_info describes {width}x{height} but the image is {size[0]}x{size[1]}; '
            'calibrate at the size that you publish'
        )
    camera = replace(camera, cx=camera.cx - roi.x_offset, cy=camera.cy - roi.y_offset)
    return camera if bins == (1, 1) else camera.scaled(1 / bins[0], 1 / bins[1])


def read_stereo_camera(left: Any, right: Any, size: tuple[int, int]) -> Camera | None:
    """The left camera of a rectified pair with its baseline, or None if either is uncalibrated."""
    camera, other = (read_camera(info, size, rectified=True) for info in (left, right))
    if camera is None or other is None:
        return None
    baseline = float(left.p[3]) / float(left.p[0]) - float(right.p[3]) / float(right.p[0])
    if not baseline > 0:
        raise InputError(
            f'P[3] in right/camera_info gives a baseline of {baseline:g} m; '
            'calibrate the two as a pair, and check that left and right are not swapped'
        )
    if abs(camera.cx - other.cx) > _MAX_PRINCIPAL_SHIFT:
        raise InputError(
            f'the pair has principal points at x = {camera.cx:g} and {other.cx:g}; '
            'rectify it for zero disparity at infinity'
        )
    return replace(camera, baseline=baseline)


def camera_fields(camera: Camera, size: tuple[int, int], right: bool = False) -> dict[str, Any]:
    """CameraInfo's fields for an image of this (width, height). The right one has the baseline."""
    projection = np.hstack([camera.matrix, np.zeros((3, 1))])
    if right:
        projection[0, 3] = -camera.fx * camera.baseline
    distortion = list(camera.distortion) + [0.0] * (_PLUMB_BOB_LENGTH - len(camera.distortion))
    model = 'plumb_bob' if len(distortion) == _PLUMB_BOB_LENGTH else 'rational_polynomial'
    return {
        'width': size[0],
        'height': size[1],
        'distortion_model': model,
        'd': distortion,
        'k': camera.matrix.ravel().tolist(),
        'r': np.eye(3).ravel().tolist(),
        'p': projection.ravel().tolist(),
    }
