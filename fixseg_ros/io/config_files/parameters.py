"""The node's ROS parameter file, read without ROS."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from fixseg_ros.config import Config, checked
from fixseg_ros.errors import InputError
from fixseg_ros.frame import SOURCES
from fixseg_ros.io.config_files.yaml_file import read_mapping

NODE_NAME = 'fixseg'
# These say how to subscribe, and so mean nothing for files. A run must not write the robot's map.
IGNORED = (
    'map_file',
    'image_transport',
    'depth_image_transport',
    'sync_tolerance',
    'check_depth_frame',
    'use_sim_time',
    'start_type_description_service',
    'qos_overrides',
)
_INPUTS = {
    'surface_image': '',
    'ignore_image': '',
    'rectified': False,
    'depth_scale': 0.0,
    'check_calibration': True,
    'target_frame': '',
}
_LIMITS = {'depth_scale': {'range': (0.0, 1000.0)}}
_SECTION = 'ros__parameters'
_MAX_NESTING = 16  # namespaces; a YAML alias can nest a mapping in itself


@dataclass(frozen=True)
class Parameters:
    """What a parameter file says about segmenting. None means that it does not say."""

    config: Config = field(default_factory=Config)
    source: str | None = None
    surface_image: Path | None = None
    rectified: bool = False
    ignore_image: Path | None = None
    depth_scale: float = 0.0
    check_calibration: bool = True
    target_frame: str = ''


def read_parameters(path: Path) -> Parameters:
    """Read the sections for `/**` and for the node `fixseg`. As in ROS, later ones win.

    If the file has only one section, it is taken whatever its name: the node may be renamed.
    """
    contents = read_mapping(path, 'a ROS parameter file')
    try:
        return _interpret(_merge(list(_sections(contents, ()))))
    except InputError as error:
        raise InputError(f'{path}: {error}') from None


def _sections(tree: dict[Any, Any], node: tuple[str, ...]) -> Iterator[tuple[str, dict[Any, Any]]]:
    """Each node's name and parameters. Namespaces may be nested keys."""
    for key, value in tree.items():
        if key == _SECTION and node and (value is None or isinstance(value, dict)):
            yield '/'.join(node), value or {}
        elif key != _SECTION and isinstance(value, dict) and len(node) < _MAX_NESTING:
            yield from _sections(value, (*node, str(key).strip('/')))
        else:
            raise InputError(
                f'{key!r} is out of place; parameters go under `/**:` or `{NODE_NAME}:`, '
                f'then `{_SECTION}:`, each indented further'
            )


def _merge(sections: list[tuple[str, dict[Any, Any]]]) -> dict[Any, Any]:
    ours = [part for part in sections if part[0].split('/')[-1] in (NODE_NAME, '*', '**')]
    if len(sections) == 1:
        ours = sections
    if not ours:
        raise InputError(f'no section is for this node; add `/**:` or `{NODE_NAME}:`')
    nodes = sorted({name for name, _ in ours if '*' not in name})
    if len(nodes) > 1:
        raise InputError(f'it sets up several nodes ({", ".join(nodes)}); keep the one to copy')
    return {name: value for _, section in ours for name, value in section.items()}


def _interpret(given: dict[Any, Any]) -> Parameters:
    settings = {setting.name: setting.default for setting in fields(Config)}
    defaults = {**settings, **_INPUTS, 'source': None}
    for name, value in given.items():
        if name not in defaults and str(name).split('.')[0] not in IGNORED:
            known = ', '.join(defaults)
            raise InputError(f'unknown parameter {name!r}: the parameters are {known}')
        if isinstance(defaults.get(name), float):
            given[name] = _number(value)
        elif isinstance(defaults.get(name), tuple) and isinstance(value, list):
            given[name] = [_number(each) for each in value]

    source = given.get('source')
    if 'source' in given and source not in SOURCES:
        raise InputError(f'unknown source {source!r}: choose one of {", ".join(SOURCES)}')
    inputs = {
        name: checked(name, given.get(name, default), type(default), _LIMITS.get(name, {}))
        for name, default in _INPUTS.items()
    }
    for name in ('surface_image', 'ignore_image'):
        inputs[name] = Path(inputs[name]) if inputs[name] else None
    config = Config(**{name: given[name] for name in settings if name in given})
    return Parameters(config, source, **inputs)


def _number(value: Any) -> Any:
    """ROS reads 1e-1 as a number; YAML 1.1 does not."""
    with contextlib.suppress(ValueError):
        return float(value) if isinstance(value, str) else value
    return value
