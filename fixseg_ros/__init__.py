"""Masks, contours and lasting ids for unknown objects in a room."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# ruff: noqa: F401
if TYPE_CHECKING:
    from fixseg_ros.config import Config
    from fixseg_ros.errors import InputError
    from fixseg_ros.frame import Frame
    from fixseg_ros.geometry.boxes.box import Box
    from fixseg_ros.geometry.camera import Camera
    from fixseg_ros.geometry.odometry.trust import PoseFault
    from fixseg_ros.mapping.listing import KnownObject
    from fixseg_ros.mapping.search import Match
    from fixseg_ros.mapping.surfaces import KnownSurface, Surface
    from fixseg_ros.result import Object, Result, Stages, Status
    from fixseg_ros.segmenter import Segmenter

__version__ = '0.3.0'
_HOMES = {
    'Box': 'geometry.boxes.box',
    'Camera': 'geometry.camera',
    'Config': 'config',
    'Frame': 'frame',
    'InputError': 'errors',
    'KnownObject': 'mapping.listing',
    'KnownSurface': 'mapping.surfaces',
    'Match': 'mapping.search',
    'Object': 'result',
    'PoseFault': 'geometry.odometry.trust',
    'Result': 'result',
    'Segmenter': 'segmenter',
    'Stages': 'result',
    'Status': 'result',
    'Surface': 'mapping.surfaces',
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that an executable can take over Ctrl-C before numba loads."""
    if name not in _HOMES:
        raise AttributeError(f'module {__name__!r} has no attribute {name!r}')
    return getattr(import_module(f'{__name__}.{_HOMES[name]}'), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
