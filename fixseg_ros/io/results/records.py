"""A result in JSON's types."""

from __future__ import annotations

from typing import Any

import numpy as np

from fixseg_ros.geometry.boxes.box import Box
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.io.trajectory import to_numbers
from fixseg_ros.result import Object, Result

EMPTY: dict[str, Any] = {
    'plane': None,
    'surfaces': [],
    'pose': None,
    'pose_fault': None,
    'objects': [],
}


def describe(result: Result) -> dict[str, Any]:
    """What is in view, without the images."""
    pose = None if result.pose is None else rounded(to_numbers(result.pose))
    return {
        'status': result.status.value,
        'plane': result.plane and _plane(result.plane),
        'surfaces': [
            {'id': int(each.id), **_plane(each.plane), 'outline': rounded(each.outline)}
            for each in result.surfaces
        ],
        'pose': pose and {'position': pose[:3], 'orientation': pose[3:]},
        'pose_fault': result.pose_fault and result.pose_fault.name.lower().replace('_', ' '),
        'objects': [_object(found) for found in result.objects],
    }


def describe_map(result: Result) -> dict[str, Any]:
    """The object map, in the fixed frame."""
    return {
        'objects': [
            {
                'id': int(each.id),
                'name': each.name,
                'goodness': rounded(each.goodness),
                'visible': bool(each.visible),
                'last_seen': float(each.last_seen),
                'box': _box(each.box),
                'covariance': np.round(each.covariance, 9).tolist(),
                'surface': each.surface,
            }
            for each in result.known
        ],
        'surfaces': [
            {'id': int(each.id), 'visible': bool(each.visible), 'outline': rounded(each.outline)}
            for each in result.known_surfaces
        ],
    }


def rounded(value: Any) -> Any:
    """A number or an array of them, to a hundredth of a millimetre."""
    return np.round(np.asarray(value, np.float64), 5).tolist()


def _object(found: Object) -> dict[str, Any]:
    return {
        'id': int(found.id),
        'name': found.name,
        'goodness': rounded(found.goodness),
        'area': int(found.area),
        'bbox': [int(value) for value in found.bbox],
        'box': found.box and _box(found.box),
        'surface': None if found.surface is None else int(found.surface),
        'truncated': bool(found.truncated),
        'contour': found.contour.tolist(),
    }


def _plane(plane: SupportPlane) -> dict[str, Any]:
    return {'normal': rounded(plane.normal), 'distance': rounded(plane.distance)}


def _box(box: Box) -> dict[str, Any]:
    return {name: rounded(getattr(box, name)) for name in ('centre', 'size', 'orientation')}
