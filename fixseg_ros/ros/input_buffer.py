"""What passes from the executor's thread to the worker's."""

from __future__ import annotations

import threading
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fixseg_ros.config import Config
from fixseg_ros.errors import InputError
from fixseg_ros.frame import MAX_FIXATIONS
from fixseg_ros.io.streams.synchronizer import MessageSet
from fixseg_ros.ros.settings import NodeSettings
from fixseg_ros.segmenter import Segmenter


@dataclass(frozen=True, eq=False)
class Setup:
    """All that parameters, services and the surface topic have asked for.

    Attributes:
        segmenter: Only the worker may call it.
        surface: The BGR sample.
        resets: How often a reset was asked for.
    """

    settings: NodeSettings
    config: Config
    segmenter: Segmenter
    surface: np.ndarray | None = None
    resets: int = 0
    enabled: bool = True


class InputBuffer:
    """Holds only the newest frame and setup, so that no result is stale.

    Attributes:
        received: How many frames were put.
        skipped: How many of those were replaced or cleared before the worker came for them.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.received = self.skipped = 0
        self._changed = threading.Condition()
        self._messages: MessageSet | None = None
        self._fixations: list[tuple[float, float]] = []

    def change(self, **changes: Any) -> None:
        """Replace some fields of the setup."""
        with self._changed:
            self.setup = replace(self.setup, **changes)
            self._changed.notify()

    def put_frame(self, messages: MessageSet) -> None:
        """Replace the frame that waits, if one does."""
        with self._changed:
            self.received += 1
            self.skipped += self._messages is not None
            self._messages = messages
            self._changed.notify()

    def take(self, known: Setup | None) -> tuple[Setup, MessageSet | None]:
        """Wait for a frame, or for a setup other than the known one."""
        with self._changed:
            self._changed.wait_for(lambda: self.setup is not known or self._messages is not None)
            messages, self._messages = self._messages, None
            return self.setup, messages

    def put_fixation(self, x: float, y: float) -> None:
        """Leave a pixel for the next frame. Fixations outlive skipped frames."""
        with self._changed:
            if len(self._fixations) >= MAX_FIXATIONS:
                raise InputError(f'{MAX_FIXATIONS} wait for the next frame, which is the limit')
            self._fixations.append((x, y))

    def take_fixations(self) -> list[tuple[float, float]]:
        """The pixels that have come since the last call."""
        with self._changed:
            fixations, self._fixations = self._fixations, []
            return fixations

    def clear(self) -> None:
        """Drop the frame and the fixations that wait."""
        with self._changed:
            self.skipped += self._messages is not None
            self._messages, self._fixations = None, []
