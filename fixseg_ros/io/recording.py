"""A recording of any kind, as a stream of frames."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fixseg_ros.frame import Frame

Warn = Callable[[str], object]  # is given one line about something that reading goes on without


@dataclass(frozen=True)
class Skipped:
    """Stands for an image of this (width, height) that cannot be segmented."""

    stamp: float
    size: tuple[int, int]
    reason: str


@dataclass(frozen=True, eq=False)
class NewSurface:
    """A BGR sample of the bare surface, for the frames that follow."""

    image: np.ndarray


Event = Frame | Skipped | NewSurface


@dataclass(frozen=True, eq=False)
class Recording:
    """Frames in time order, read one at a time. Each iteration starts from the beginning.

    Attributes:
        events: Gives the frames, and for a bag what else happens between them.
        length: How many frames there are. A video may not say, or may only estimate.
        surface: The BGR sample of the bare surface that it starts with.
        names: Each frame's file name, where frames are files.
        topics: The topic that a bag's image, depth and so on are read from.
    """

    events: Callable[[], Iterator[Event]]
    length: int | None
    surface: np.ndarray | None = None
    names: Sequence[str] = ()
    topics: Mapping[str, str] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Frame]:
        return (event for event in self.events() if isinstance(event, Frame))
