"""What passes from the executor's thread to the worker's."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fixseg_ros.config import Config
from fixseg_ros.errors import InputError
from fixseg_ros.frame import MAX_FIXATIONS
from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.streams.message_set import MAX_BYTES, MessageSet
from fixseg_ros.ros.clicks import Click
from fixseg_ros.ros.ignore_masks import IgnoreMasks
from fixseg_ros.ros.lateness import MAX_LATE
from fixseg_ros.ros.settings import NodeSettings
from fixseg_ros.segmenter import Segmenter

MAX_TASKS = 64  # that wait for the worker


@dataclass(frozen=True, eq=False)
class Setup:
    """All that parameters, services and the surface topic have asked for.

    Attributes:
        segmenter: Only the worker may call it.
        surface: The BGR sample.
        ignore: The mask from `ignore_image`.
        resets: How often a reset was asked for.
        reloads: How often `weights` was set to a file, which may have changed under its name.
        enabled: Whether frames are wanted, through `~/enable` or for `~/find`.
    """

    settings: NodeSettings
    config: Config
    segmenter: Segmenter
    surface: np.ndarray | None = None
    ignore: np.ndarray | None = None
    resets: int = 0
    reloads: int = 0
    enabled: bool = True


class InputBuffer:
    """Holds the newest setup, and the newest frames, since the very newest may lack its pose yet.

    Attributes:
        received: How many frames were put.
        skipped: How many of those were passed over or cleared.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.received = self.skipped = 0
        self.masks = IgnoreMasks()
        self._changed = threading.Condition()
        self._frames: deque[MessageSet] = deque()
        self._clicks: list[Click] = []
        self._tasks: list[Callable[[Setup], None]] = []

    def change(self, **changes: Any) -> None:
        """Replace some fields of the setup."""
        with self._changed:
            self.setup = replace(self.setup, **changes)
            self._changed.notify()

    def put_frame(self, messages: MessageSet) -> None:
        """Add a frame, and drop those that have waited too long or take too much room."""
        with self._changed:
            self.received += 1
            frames, oldest = self._frames, messages.image.time - MAX_LATE * NANOSECONDS
            room = MAX_BYTES // max(messages.length, 1)
            while frames and (len(frames) >= room or frames[0].image.time < oldest):
                frames.popleft()
                self.skipped += 1
            frames.append(messages)
            self._changed.notify()

    def wait(self, known: Setup | None) -> tuple[Setup, list[MessageSet]]:
        """Wait for a frame, a task, or a setup other than the known one. The newest is last."""
        with self._changed:
            self._changed.wait_for(lambda: self.setup is not known or self._frames or self._tasks)
            return self.setup, list(self._frames)

    def take(self, messages: MessageSet) -> bool:
        """Remove a frame, and skip all before it. False if it has been dropped meanwhile."""
        with self._changed:
            if messages not in self._frames:
                return False
            while self._frames.popleft() is not messages:
                self.skipped += 1
            return True

    def put_click(self, click: Click) -> None:
        """Leave a click for the next frame. Clicks outlive skipped frames."""
        with self._changed:
            if len(self._clicks) >= MAX_FIXATIONS:
                raise InputError(f'{MAX_FIXATIONS} wait for the next frame, which is the limit')
            self._clicks.append(click)

    def take_clicks(self) -> list[Click]:
        """Those that have come since the last call."""
        with self._changed:
            clicks, self._clicks = self._clicks, []
            return clicks

    def put_task(self, task: Callable[[Setup], None]) -> bool:
        """Leave a function for the worker to call between frames. False if too many wait."""
        with self._changed:
            if len(self._tasks) >= MAX_TASKS:
                return False
            self._tasks.append(task)
            self._changed.notify()
            return True

    def take_task(self, setup: Setup) -> Callable[[Setup], None] | None:
        """The oldest, unless the setup has changed, which a task may have been meant to follow."""
        with self._changed:
            return self._tasks.pop(0) if self._tasks and setup is self.setup else None

    def clear(self) -> None:
        """Drop the frames and the clicks that wait."""
        with self._changed:
            self.skipped += len(self._frames)
            self._frames.clear()
            self._clicks = []
