"""The settings shared by the Python API, the command line and the node."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from fixseg_ros.errors import InputError

METHODS = ('fused', 'mishra', 'kootstra')
PROVIDERS = ('cpu', 'cuda', 'tensorrt')
_METRES = (0.0, 1000.0)
_KINDS = {bool: 'true or false', int: 'a whole number', float: 'a number', str: 'text'}


def setting(default: Any, description: str, **limits: Any) -> Any:
    """A dataclass field, whose metadata holds its description and limits."""
    return field(default=default, metadata={'description': description, **limits})


@dataclass(frozen=True)
class Config:
    """Each field's metadata holds its `description`, and its `choices` or `range`."""

    method: str = setting(
        'fused', 'fused, or one of the two papers as published: mishra, kootstra.', choices=METHODS
    )
    persistence: bool = setting(
        True, 'Report only objects that last from frame to frame. Turn it off for stills.'
    )
    min_goodness: float = setting(
        0.0, 'Also drop objects whose goodness is below this.', range=(0.0, 1.0)
    )
    weights: str = setting('', 'A file written by `fixseg train`. Empty for the shipped models.')
    threads: int = setting(
        0,
        'The most threads to segment on. 0 leaves it to OpenCV, which takes every core.',
        range=(0, 256),
    )
    provider: str = setting(
        'cpu', 'Where the image network runs: cpu, or a GPU by cuda or tensorrt.', choices=PROVIDERS
    )
    surfaces: str = setting(
        'all',
        'Report objects on all surfaces, or only on those that look like the sample: sampled.',
        choices=('all', 'sampled'),
    )
    max_range: float = setting(
        0.0, 'Drop objects whose box is more metres than this away. 0 is no limit.', range=_METRES
    )
    min_size: float = setting(
        0.005, "Drop objects whose box's longest side is under so many metres.", range=_METRES
    )
    max_size: float = setting(
        1.5,
        "Drop objects whose box's longest side is over so many metres. 0 is no limit.",
        range=_METRES,
    )
    workspace: tuple[float, ...] = setting(
        (0.0,) * 6,
        'Drop objects outside the least x, y, z and the greatest x, y, z, in metres in the fixed '
        'frame. All zero is everywhere.',
    )
    memory: float = setting(
        0.0,
        'Seconds for which the map keeps an unseen object. 0 keeps it until it is seen to be gone.',
        range=(0.0, 1e9),
    )
    detector: bool = setting(
        False, 'Take a second look with large models: whole objects, their names, and search.'
    )
    models: str = setting('', "The folder that `fixseg models` wrote. Empty for the user's cache.")

    def __post_init__(self) -> None:
        for name in ('weights', 'models'):
            if isinstance(path := getattr(self, name), os.PathLike):
                object.__setattr__(self, name, os.fspath(path))
        for each in fields(self):
            value = checked(each.name, getattr(self, each.name), type(each.default), each.metadata)
            object.__setattr__(self, each.name, value)
        if 0 < self.max_size < self.min_size:
            raise InputError(f'min_size {self.min_size} is more than max_size {self.max_size}')


def checked(name: str, value: Any, kind: type, limits: Mapping[str, Any]) -> Any:
    """A setting's value as `kind`, refused unless it is within any `choices` or `range`."""
    if kind is tuple:
        return _bounds(name, value)
    number = {float: Real, int: Integral}.get(kind)
    if not isinstance(value, number or kind) or (number and isinstance(value, bool)):
        raise InputError(f'{name} must be {_KINDS[kind]}, not {value!r}')
    if 'choices' in limits and value not in limits['choices']:
        raise InputError(f'unknown {name} {value!r}: choose one of {", ".join(limits["choices"])}')
    if 'range' in limits and not limits['range'][0] <= value <= limits['range'][1]:
        low, high = limits['range']
        raise InputError(f'{name} must be from {low} to {high}, not {value}')
    return kind(value)


def _bounds(name: str, value: Any) -> tuple[float, ...]:
    """The least x, y and z, and then the greatest."""
    if isinstance(value, str | bytes) or not isinstance(value, Collection) or len(value) != 6:
        raise InputError(
            f'{name} must be six numbers, the least x, y, z and then the greatest, not {value!r}'
        )
    bounds = tuple(checked(f'each of {name}', each, float, {}) for each in value)
    for axis, low, high in zip('xyz', bounds[:3], bounds[3:], strict=True):
        if any(bounds) and not low < high:
            raise InputError(
                f'{name} is empty: its {axis} runs from {low:g} to {high:g}; give the least '
                'x, y, z and then the greatest'
            )
    return bounds
