"""The settings shared by the Python API, the command line and the node."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from fixseg_ros.errors import InputError

METHODS = ('fused', 'mishra', 'kootstra')


def _setting(default: Any, description: str, **limits: Any) -> Any:
    return field(default=default, metadata={'description': description, **limits})


@dataclass(frozen=True)
class Config:
    """Each field's metadata holds its `description`, and its `choices` or `range`."""

    method: str = _setting(
        'fused', 'fused, or one of the two papers as published: mishra, kootstra.', choices=METHODS
    )
    persistence: bool = _setting(
        True, 'Report only objects that last from frame to frame. Turn it off for stills.'
    )
    min_goodness: float = _setting(
        0.0, 'Also drop objects whose goodness is below this.', range=(0.0, 1.0)
    )
    weights: str = _setting('', 'A file written by `fixseg train`. Empty for the shipped models.')

    def __post_init__(self) -> None:
        if isinstance(self.weights, os.PathLike):
            object.__setattr__(self, 'weights', os.fspath(self.weights))
        for setting in fields(self):
            value, limits = getattr(self, setting.name), setting.metadata
            kind = type(setting.default)
            if kind is float and isinstance(value, Real) and not isinstance(value, bool):
                value = float(value)
                object.__setattr__(self, setting.name, value)
            if not isinstance(value, kind):
                wanted = {bool: 'true or false', float: 'a number', str: 'text'}[kind]
                raise InputError(f'{setting.name} must be {wanted}, not {value!r}')
            if 'choices' in limits and value not in limits['choices']:
                choices = ', '.join(limits['choices'])
                raise InputError(f'unknown {setting.name} {value!r}: choose one of {choices}')
            if 'range' in limits and not limits['range'][0] <= value <= limits['range'][1]:
                low, high = limits['range']
                raise InputError(f'{setting.name} must be from {low} to {high}, not {value}')
