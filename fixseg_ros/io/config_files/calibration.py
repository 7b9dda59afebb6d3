"""ROS camera calibration files, as camera_calibration writes them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from fixseg_ros.errors import InputError
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.io.config_files.yaml_file import read_mapping
from fixseg_ros.io.messages.calibration import camera_fields

_MODELS = ('plumb_bob', 'rational_polynomial')  # sensor_msgs' names for OpenCV's pinhole models


@dataclass(frozen=True)
class Calibration:
    """A camera, and the (width, height) of the images that it describes, if that is stated."""

    camera: Camera
    size: tuple[int, int] | None = None

    def camera_for(self, image: np.ndarray) -> Camera:
        """The camera, refused for another size: cropping and scaling cannot be told apart."""
        height, width = image.shape[:2]
        if self.size not in (None, (width, height)):
            stated = 'x'.join(map(str, self.size or ()))
            raise InputError(
                f'the image is {width}x{height} but the calibration is for {stated}; '
                'calibrate at this size, or remove camera.yaml'
            )
        return self.camera


def read_calibration(path: Path, rectified: bool = False) -> Calibration | None:
    """Read a calibration file. An all-zero camera matrix means that there is none.

    A raw image has the intrinsics K and the distortion D. A `rectified` one has those of the
    projection matrix P and no distortion. The baseline is -P[3] / P[0] (CameraInfo.msg).
    """
    contents = read_mapping(path, 'a ROS camera calibration file')
    try:
        camera = _camera(contents, rectified)
        return None if camera is None else Calibration(camera, _size(contents))
    except InputError as error:
        raise InputError(f'{path}: {error}') from None


def format_calibration(camera: Camera, width: int, height: int) -> str:
    """The text of a calibration file."""
    info = camera_fields(camera, (width, height), right=True)
    contents = {
        'image_width': width,
        'image_height': height,
        'camera_name': 'camera',
        'camera_matrix': _entry(info['k'], 3),
        'distortion_model': info['distortion_model'],
        'distortion_coefficients': _entry(info['d'], 1),
        'rectification_matrix': _entry(info['r'], 3),
        'projection_matrix': _entry(info['p'], 3),
    }
    return yaml.safe_dump(contents, sort_keys=False, default_flow_style=None)


def _entry(data: list[float], rows: int) -> dict[str, Any]:
    return {'rows': rows, 'cols': len(data) // rows, 'data': [float(each) for each in data]}


def _camera(contents: dict[Any, Any], rectified: bool) -> Camera | None:
    if 'camera_matrix' not in contents:
        raise InputError('there is no camera_matrix; use the file that camera_calibration writes')
    k = _numbers(contents, 'camera_matrix', 9)
    if not k.any():
        return None
    p = _numbers(contents, 'projection_matrix', 12)
    baseline = -float(p[3]) / float(p[0]) + 0.0 if p[0] else 0.0
    if rectified and p[0]:
        return Camera(p[0], p[5], p[2], p[6], baseline)
    model = contents.get('distortion_model') or _MODELS[0]
    if model not in _MODELS:
        raise InputError(
            f'distortion_model {model!r} is not one of {", ".join(_MODELS)}; '
            'rectify the images, and give the calibration of the rectified ones'
        )
    d = _numbers(contents, 'distortion_coefficients')
    return Camera(k[0], k[4], k[2], k[5], baseline, tuple(d) if d.any() else ())


def _numbers(contents: dict[Any, Any], name: str, count: int = 0) -> np.ndarray:
    """A matrix's data, or zeros if it is absent. A `count` of 0 allows any length."""
    if name not in contents:
        return np.zeros(count)
    try:
        # Converting also reads 1e-05, which ROS writes and YAML 1.1 takes for text.
        data = np.array(contents[name]['data'], np.float64).ravel()
    except (KeyError, TypeError, ValueError, OverflowError):
        raise InputError(f'{name} needs `data:` with a list of numbers, as in [1.5, 0]') from None
    if count and data.size != count:
        raise InputError(f'{name} has {data.size} numbers, not {count}')
    if not np.isfinite(data).all():
        raise InputError(f'{name} holds something other than finite numbers')
    return data


def _size(contents: dict[Any, Any]) -> tuple[int, int] | None:
    try:
        width, height = (int(contents.get(name, 0)) for name in ('image_width', 'image_height'))
    except (TypeError, ValueError, OverflowError):
        raise InputError('image_width and image_height must be whole numbers') from None
    return (width, height) if width and height else None
