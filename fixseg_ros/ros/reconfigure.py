"""The node's parameters as its `Setup`: at the start, and when they are set later."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any, TypeVar

import numpy as np
from rclpy.node import Node

from fixseg_ros.config import Config, checked
from fixseg_ros.errors import InputError
from fixseg_ros.io.images import read_image, read_mask
from fixseg_ros.ros.input_buffer import Setup
from fixseg_ros.ros.parameters import declare_fields, drop_unknown
from fixseg_ros.ros.settings import NodeSettings
from fixseg_ros.segmenter import Segmenter

Settings = TypeVar('Settings', NodeSettings, Config)
# Only making a segmenter shows whether these can be used.
_METHOD, _DETECTOR = {'method', 'weights', 'provider'}, {'detector', 'models', 'provider'}


def first_setup(node: Node) -> Setup:
    """Declare the parameters, and read the files that they name."""
    drop_unknown(node, NodeSettings, Config)
    settings = declare_fields(node, NodeSettings, live=True)
    config = declare_fields(node, Config, live=True)
    return Setup(
        settings, config, Segmenter(config, wait=False), _surface(settings), _ignore(settings)
    )


def setup_changes(setup: Setup, values: dict[str, Any]) -> dict[str, Any]:
    """The fields of a setup that these parameter values change. Raises if any is unusable."""
    for name in values:
        if name.startswith('qos_overrides.'):
            raise InputError(f'{name} is read only at the start')
    settings, config = _updated(setup.settings, values), _updated(setup.config, values)
    changes: dict[str, Any] = {'settings': settings, 'config': config}
    # A file is read again even under its old name, as it may have changed. But `ros2 param load`
    # sets every name, and an empty one that was empty must not discard a sample or the ids.
    if values.get('surface_image') or settings.surface_image != setup.settings.surface_image:
        changes['surface'] = _surface(settings)
    if 'ignore_image' in values:
        changes['ignore'] = _ignore(settings)
    changed = {name for name, old in asdict(setup.config).items() if getattr(config, name) != old}
    if values.get('weights'):
        changes['reloads'] = setup.reloads + 1
    if 'reloads' in changes or changed & (_METHOD | _DETECTOR):
        Segmenter(config if changed & _DETECTOR else replace(config, detector=False))
    if settings.fixed_frame != setup.settings.fixed_frame:
        changes['resets'] = setup.resets + 1
    return changes


def _updated(old: Settings, values: dict[str, Any]) -> Settings:
    described = old.__dataclass_fields__
    new = {
        name: checked(name, values[name], type(value), described[name].metadata)
        for name, value in asdict(old).items()
        if name in values
    }
    return replace(old, **new)


def _ignore(settings: NodeSettings) -> np.ndarray | None:
    return read_mask(settings.ignore_image) if settings.ignore_image else None


def _surface(settings: NodeSettings) -> np.ndarray | None:
    return read_image(settings.surface_image) if settings.surface_image else None
