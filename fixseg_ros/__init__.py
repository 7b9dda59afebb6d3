"""Masks, contours and lasting ids for unknown objects on a table or a floor."""

from fixseg_ros.config import Config
from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.box import Box
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.result import Object, Result, Stages, Status
from fixseg_ros.segmenter import Segmenter

__version__ = '0.1.0'
__all__ = [
    'Box',
    'Camera',
    'Config',
    'Frame',
    'InputError',
    'Object',
    'Result',
    'Segmenter',
    'Stages',
    'Status',
]
