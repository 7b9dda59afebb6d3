"""A recording of any kind, as a stream of frames."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

import numpy as np

from fixseg_ros.frame import Frame

FRAME_RATE = 30.0  # Hz: image files hold no time, so they get a common camera's
Warn = Callable[[str], object]  # is given one line about something that reading goes on without


class Clock(Enum):
    """Where a recording's stamps come from."""

    NONE = 'they are made up, at FRAME_RATE'
    RELATIVE = 'they count from the first frame'
    ABSOLUTE = "they are the robot's"


@dataclass(frozen=True)
class Sensors:
    """What the user gives beside a recording. Each file wins over the recording's own.

    Attributes:
        depth: An image for one image, or a folder for a folder.
        depth_scale: Metres for each stored unit. 0 goes by the encoding.
        check_calibration: Refuse one that seems to be for another size.
    """

    camera: Path | None = None
    depth: Path | None = None
    poses: Path | None = None
    depth_scale: float = 0.0
    check_calibration: bool = True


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
        length: How many frames there are. A damaged file may give fewer.
        surface: The BGR sample of the bare surface that it starts with.
        names: Each frame's file name, where frames are files.
        topics: The topic that a bag's image, depth and so on are read from.
        stamps: Gives the frames' stamps, for a bag or a video.
        fixed_frame: The name of the frame that a bag's poses lead to.
        about_poses: A line on what a bag's transforms give.
        unit_assumed: It has depth, whose unit nobody has stated.
    """

    events: Callable[[], Iterator[Event]]
    length: int
    surface: np.ndarray | None = None
    names: Sequence[str] = ()
    topics: Mapping[str, str] = field(default_factory=dict)
    clock: Clock = Clock.NONE
    stamps: Callable[[], Iterable[float]] = tuple
    fixed_frame: str | None = None
    about_poses: str = ''
    unit_assumed: bool = False

    def __iter__(self) -> Iterator[Frame]:
        return (event for event in self.events() if isinstance(event, Frame))

    def numbered(self) -> Iterator[tuple[int, Event]]:
        """Each event, after the number of frames before it. Skipped ones count."""
        index = 0
        for event in self.events():
            yield index, event
            index += not isinstance(event, NewSurface)
