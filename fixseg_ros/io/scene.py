"""A run of frames with their truth, read from a folder or rendered."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import overload

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame

UNJUDGED = 255  # the label of pixels that count neither for nor against a result


@dataclass(frozen=True, eq=False)
class Shot:
    """A frame with all that was recorded, and its (height, width) uint8 label image, if any."""

    frame: Frame
    label: np.ndarray | None = None


class StoredShots(Sequence[Shot]):
    """Shots that are read when indexed."""

    @overload
    def __getitem__(self, index: int) -> Shot: ...

    @overload
    def __getitem__(self, index: slice) -> list[Shot]: ...

    def __getitem__(self, index: int | slice) -> Shot | list[Shot]:
        places = range(len(self))
        if isinstance(index, slice):
            return [self._read(place) for place in places[index]]
        return self._read(places[index])

    @abstractmethod
    def _read(self, index: int) -> Shot: ...


@dataclass(frozen=True, eq=False)
class Scene:
    """Shots in time order, which may be made only when indexed, and the bare surface in BGR."""

    name: str
    shots: Sequence[Shot]
    surface: np.ndarray | None = None


def has_source(frame: Frame, source: str | None) -> bool:
    """Whether it has what this source needs."""
    return {'depth': frame.depth, 'stereo': frame.right}.get(source or '', frame.image) is not None


def as_source(frame: Frame, source: str) -> Frame:
    """Keep only what a camera of this kind would deliver."""
    if not has_source(frame, source):
        name = 'depth' if source == 'depth' else 'right'
        raise InputError(f'there is no {name} image for source {source}; choose another source')
    return replace(
        frame,
        depth=frame.depth if source == 'depth' else None,
        right=frame.right if source == 'stereo' else None,
    )
