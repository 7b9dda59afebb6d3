"""Calibration files: camera_calibration's, OpenCV's, and a saved CameraInfo."""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import yaml

from fixseg_ros.errors import InputError
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.io.config_files.yaml_file import read_mapping
from fixseg_ros.io.messages.calibration import baseline_of, camera_fields, read_camera, read_lens

# OpenCV leaves the names to the user. These are matched in lower case, without underscores.
_NAMES = {
    'camera_matrix': 'cameramatrix|k|mtx|intrinsicmatrix',
    'distortion_coefficients': 'd|dist|(camera)?distortion|dist(ortion)?coef[a-z]*',
    'projection_matrix': 'projectionmatrix|p',
    'image_width': '(image)?width',
    'image_height': '(image)?height',
    'distortion_model': 'distortionmodel',
    'fisheye_model': 'fisheye(model)?',  # in OpenCV's calibration tutorial
    'binning_x': 'binningx',
    'binning_y': 'binningy',
    'roi': 'roi',
}


@dataclass(frozen=True)
class Calibration:
    """A file's contents, as the fields of a CameraInfo."""

    path: Path
    info: SimpleNamespace
    rectified: bool
    check: bool

    def camera_for(self, size: tuple[int, int]) -> Camera:
        """The camera of an image of this (width, height)."""
        name = f'the calibration {self.path}'
        camera = read_camera(self.info, size, self.rectified, self.check, name)
        assert camera
        return replace(camera, baseline=baseline_of(self.info))


def read_calibration(
    path: Path, rectified: bool = False, check: bool = True, required: bool = False
) -> Calibration | None:
    """Read a calibration file. An all-zero camera matrix means none, unless one is `required`.

    A raw image has the intrinsics K and the distortion D. A `rectified` one has those of the
    projection matrix P and no distortion. The baseline is -P[3] / P[0] (CameraInfo.msg).
    """
    contents = read_mapping(path, 'a ROS or OpenCV camera calibration file')
    try:
        info = _info(_by_standard_name(contents))
        if lens := read_lens(info, rectified):
            replace(lens, baseline=baseline_of(info))  # refuses a negative one now
            return Calibration(path, info, rectified, check)
        if required or any(info.k):
            raise InputError('its camera_matrix has no focal length; calibrate the camera')
        return None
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


def _by_standard_name(contents: dict[Any, Any]) -> dict[str, Any]:
    known: dict[str, Any] = {}
    strays = []
    for key, value in contents.items():
        plain = re.sub('[ _-]', '', str(key).lower())
        name = next((name for name, names in _NAMES.items() if re.fullmatch(names, plain)), None)
        if name in known and known[name] != value:
            raise InputError(f'{key!r} contradicts another entry for {name}; keep one of them')
        if name:
            known[name] = value
        elif re.search('dist(?!ance)|^[dk][0-9]$', plain):
            strays.append(key)
    if 'camera_matrix' not in known:
        raise InputError('there is no camera_matrix; use the file that camera_calibration writes')
    if strays and 'distortion_coefficients' not in known:
        raise InputError(f'{strays[0]!r} is not understood; list it as distortion_coefficients')
    return known


def _info(contents: dict[str, Any]) -> SimpleNamespace:
    d = _numbers(contents, 'distortion_coefficients').tolist()
    model = contents.get('distortion_model') or ''
    if not model and 'fisheye_model' in contents:
        model = 'equidistant' if contents['fisheye_model'] else 'plumb_bob'
    if not model and len(d) == 4 and any(d):
        raise InputError(
            "four distortion coefficients may be a fisheye's or not; add `distortion_model: "
            'equidistant` or `distortion_model: plumb_bob`'
        )
    roi = contents.get('roi') if isinstance(contents.get('roi'), dict) else {}
    return SimpleNamespace(
        k=_numbers(contents, 'camera_matrix', 9).tolist(),
        p=_numbers(contents, 'projection_matrix', 12).tolist(),
        d=d,
        distortion_model=str(model),
        width=_count(contents, 'image_width'),
        height=_count(contents, 'image_height'),
        binning_x=_count(contents, 'binning_x'),
        binning_y=_count(contents, 'binning_y'),
        roi=SimpleNamespace(
            **{n: _count(roi, n) for n in ('x_offset', 'y_offset', 'width', 'height')}
        ),
    )


def _numbers(contents: dict[Any, Any], name: str, count: int = 0) -> np.ndarray:
    """A matrix's data, or zeros if it is absent. A `count` of 0 allows any length."""
    if name not in contents:
        return np.zeros(count)
    try:
        # Converting also reads 1e-05, which ROS writes and YAML 1.1 takes for text.
        entry = contents[name]
        data = np.array(entry if isinstance(entry, list) else entry['data'], np.float64).ravel()
    except (KeyError, TypeError, ValueError, OverflowError):
        raise InputError(f'{name} needs `data:` with a list of numbers, as in [1.5, 0]') from None
    if count and data.size != count:
        raise InputError(f'{name} has {data.size} numbers, not {count}')
    if not np.isfinite(data).all():
        raise InputError(f'{name} holds something other than finite numbers')
    return data


def _count(contents: Any, name: str) -> int:
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if 0 <= (count := int(contents.get(name, 0))) < 1 << 32:
            return count
    raise InputError(f'{name} must be a whole number')
