"""sensor_msgs/CameraInfo to `Camera` and back."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.io.ambiguity import AmbiguousInput

# As sensor_msgs, librealsense and Kalibr name them.
_PINHOLE = re.compile('|none|plumbbob|rationalpolynomial|(modified|inverse)?brownconrady|radtan')
_FISHEYE = re.compile('equidistant|equi|fisheye|kannalabrandt4?')
_PLUMB_BOB_LENGTH = 5
_MAX_PRINCIPAL_SHIFT = 0.5  # pixels between a rectified pair's principal points
# Of the image's sides. Real cameras reach 0.08; a K for 640x360 on 640x480 gives 0.125.
_MAX_OFF_CENTRE = 0.11
_SHORTEST_FOCAL = 0.1  # image widths: a fisheye that sees all round has 0.16
_TRUST = 'set check_calibration to false (--trust-calibration)'


def read_lens(info: Any, rectified: bool) -> Camera | None:
    """The camera as it is stated, or None if the driver is uncalibrated."""
    if info.k[0] == 0:  # how CameraInfo.msg says to recognise one
        return None
    if rectified and info.p[0]:
        return Camera(info.p[0], info.p[5], info.p[2], info.p[6])
    camera = Camera(info.k[0], info.k[4], info.k[2], info.k[5])
    model, distortion = re.sub('[ _-]', '', info.distortion_model.lower()), tuple(info.d)
    if _FISHEYE.fullmatch(model) and not any(distortion[4:]):
        return replace(camera, distortion=(*distortion, 0, 0, 0, 0)[:4], fisheye=True)
    if any(distortion) and not _PINHOLE.fullmatch(model):
        raise InputError(
            f'the distortion model {info.distortion_model!r} is not supported with '
            f'{len(distortion)} coefficients; use the rectified image, and set rectified to true'
        )
    return replace(camera, distortion=distortion if any(distortion) else ())


def read_camera(
    info: Any, size: tuple[int, int], rectified: bool, check: bool = True, name: str = 'camera_info'
) -> Camera | None:
    """The camera of an image of this (width, height), or None if the driver is uncalibrated.

    Args:
        check: Refuse what seems to be for another size. Otherwise another stated size means that
            the image was resized, and a principal point far from the centre that it was cropped.
        name: The calibration's, for errors.
    """
    camera = read_lens(info, rectified)
    if camera is None:
        return None
    # The calibration is of the whole sensor, before any cropping and binning.
    roi, bins = info.roi, (max(info.binning_x, 1), max(info.binning_y, 1))
    whole = info.width or size[0] * bins[0], info.height or size[1] * bins[1]
    window = roi.width or whole[0], roi.height or whole[1]
    camera = _in_pixels(camera, whole)
    if window == whole:  # some drivers bin the size, or K, or both, and still state the binning
        readings = camera, camera.scaled(*bins), camera.scaled(1 / bins[0], 1 / bins[1])
        camera = min(readings, key=lambda each: _off_centre(each, whole))
    binned = window[0] // bins[0], window[1] // bins[1]
    if check and tuple(size) not in (binned, window):
        raise AmbiguousInput(
            f'{name} describes {binned[0]}x{binned[1]} but the image is {size[0]}x{size[1]}; '
            f'calibrate at this size, or if the image is only resized, {_TRUST}'
        )
    if check and _off_centre(camera, whole) > _MAX_OFF_CENTRE:
        raise AmbiguousInput(
            f'{name} has its principal point at ({camera.cx:g}, {camera.cy:g}), far from the '
            f'centre of {whole[0]}x{whole[1]}, so K seems to be for another size; calibrate at '
            f'this one, or if K is right for a cropped image, {_TRUST}'
        )
    if min(camera.fx, camera.fy) < _SHORTEST_FOCAL * min(whole):
        raise AmbiguousInput(
            f'{name} has a focal length of {camera.fx:g} by {camera.fy:g}, which no lens has at '
            f'{whole[0]}x{whole[1]}; give K in pixels'
        )
    camera = replace(camera, cx=camera.cx - roi.x_offset, cy=camera.cy - roi.y_offset)
    if tuple(size) == window:
        return camera
    if tuple(size) == binned:
        return camera.scaled(1 / bins[0], 1 / bins[1])
    return camera.scaled(size[0] / window[0], size[1] / window[1])


def read_stereo_camera(
    left: Any, right: Any, size: tuple[int, int], check: bool = True
) -> Camera | None:
    """The left camera of a rectified pair with its baseline, or None if either is uncalibrated."""
    camera, other = (read_camera(info, size, True, check) for info in (left, right))
    if camera is None or other is None:
        return None
    baseline = baseline_of(right) - baseline_of(left)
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


def baseline_of(info: Any) -> float:
    """The metres by which this camera is to the right of its pair's first."""
    return -float(info.p[3]) / float(info.p[0]) + 0.0 if info.p[0] else 0.0


def camera_fields(camera: Camera, size: tuple[int, int], right: bool = False) -> dict[str, Any]:
    """CameraInfo's fields for an image of this (width, height). The right one has the baseline."""
    projection = np.hstack([camera.matrix, np.zeros((3, 1))])
    if right:
        projection[0, 3] = -camera.fx * camera.baseline
    distortion = list(camera.distortion) + [0.0] * (_PLUMB_BOB_LENGTH - len(camera.distortion))
    model = 'plumb_bob' if len(distortion) == _PLUMB_BOB_LENGTH else 'rational_polynomial'
    if camera.fisheye:
        model, distortion = 'equidistant', list(camera.distortion)
    return {
        'width': size[0],
        'height': size[1],
        'distortion_model': model,
        'd': distortion,
        'k': camera.matrix.ravel().tolist(),
        'r': np.eye(3).ravel().tolist(),
        'p': projection.ravel().tolist(),
    }


def _in_pixels(camera: Camera, size: tuple[int, int]) -> Camera:
    """Undo a K in fractions of the image. Its second row may be in heights or in widths."""
    if not (0 < camera.cx < 1 and 0 < camera.cy < 1):
        return camera
    width = size[0]
    unit = min(size, key=lambda side: abs(camera.fy * side - camera.fx * width))  # square pixels
    fx, fy, cx, cy = camera.fx * width, camera.fy * unit, camera.cx * width, camera.cy * unit
    return replace(camera, fx=fx, fy=fy, cx=cx, cy=cy)


def _off_centre(camera: Camera, size: tuple[int, int]) -> float:
    return math.hypot(camera.cx / size[0] - 0.5, camera.cy / size[1] - 0.5)
