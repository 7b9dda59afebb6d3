"""What the node is missing and has dropped, and the log lines that say so."""

from __future__ import annotations

import math
import threading
import time
from collections import Counter
from collections.abc import Iterable
from typing import Any

from fixseg_ros.result import Status

REPEAT_SECONDS = 5.0  # between two log lines on one subject
REMINDER_SECONDS = 30.0  # between two that say the same of a lasting state
RECENT_SECONDS = 5.0  # for which a refusal counts as a problem


class Health:
    """Keeps the present problems, and logs them at a pace that a person can read.

    It throttles by subject and on the steady clock. rclpy throttles by call site, where one fault
    would hide another. Any thread may call it.

    Attributes:
        processed: How many frames gave a result.
        refused: How many of each kind of input were dropped.
        status: Of the newest result.
        objects: How many that result had.
        failing: Whether the newest frame was dropped.
        pose: What TF gave for the newest frame, and why no more.
        looked: The monotonic time at which the detector's last look was taken in.
    """

    def __init__(self, logger: Any) -> None:
        self.processed = self.objects = 0
        self.refused: Counter[str] = Counter()
        self.status: Status | None = None
        self.failing = False
        self.pose = ''
        self.looked: float | None = None
        self._logger = logger
        self._lock = threading.Lock()
        self._said: dict[str, tuple[float, str]] = {}
        self._missing: dict[str, str] = {}
        self._events: dict[str, tuple[float, str]] = {}

    def info(self, text: str, subject: str | None = None) -> None:
        """Log a line, throttled if it has a subject."""
        if subject is None or self._due(subject, text, REPEAT_SECONDS):
            self._logger.info(text)

    def set_missing(self, what: str, why: str | None) -> None:
        """Warn that something is missing. With None for the reason, it is missing no longer."""
        if why is None:
            with self._lock:
                if self._missing.pop(what, None) and what in self._said:
                    self._said[what] = self._said[what][0], ''  # so that it warns if it recurs
            return
        text = f'no {what}: {why}'
        with self._lock:
            self._missing[what] = text
        if self._due(what, text, REMINDER_SECONDS):
            self._logger.warning(text)

    def set_pose(self, used: str, why: str = '') -> None:
        """Note what TF gave for a frame, and log a change in that."""
        self.pose = f'{used}, as {why}' if why else used
        if self._due('source of poses', used, math.inf):
            self._logger.info(f"the camera's pose: {self.pose}")

    def is_missing(self, what: str) -> bool:
        """Whether this is missing now."""
        return what in self._missing

    def missing(self, subjects: Iterable[str]) -> list[str]:
        """The warning for each of these that is missing now."""
        return list(filter(None, map(self._missing.get, subjects)))

    def refuse(self, what: str, why: object) -> None:
        """Count a dropped input, and warn."""
        text = self._count_refusal(what, why)
        if self._due(what, text, REPEAT_SECONDS):
            self._logger.warning(text)

    def warn(self, subject: str, text: str) -> None:
        """Log something that has happened once. It counts as a problem for as long as a refusal."""
        with self._lock:
            self._events[subject] = time.monotonic(), text
        self._logger.warning(text)

    def fail(self, what: str, trace: str) -> None:
        """Count an input that was lost to a fault of this package, and log its traceback."""
        text = self._count_refusal(what, 'an internal error; please report it')
        if self._due('fault', trace, REMINDER_SECONDS):
            self._logger.error(f'{text}\n{trace}')

    def succeed(self, status: Status, objects: int, skipped: int) -> None:
        """Count a result, and log a change in what results rest on."""
        self.processed += 1
        self.status, self.objects, self.failing = status, objects, False
        tally = (
            f'{status}: {objects} objects; {self.processed} frames processed, '
            f'{skipped} skipped, {self.refused["frame"]} dropped'
        )
        if self._due('status', str(status), math.inf):
            self._logger.info(tally)
        else:
            self._logger.debug(tally)

    def problems(self) -> list[str]:
        """What is missing now and what was lately refused, in the log's words. Frames lead."""
        since = time.monotonic() - RECENT_SECONDS
        with self._lock:
            recent = {what: text for what, (at, text) in self._events.items() if at > since}
            found = self._missing | recent
        return [found[what] for what in sorted(found, key=lambda x: (x != 'frames', x != 'frame'))]

    def _count_refusal(self, what: str, why: object) -> str:
        with self._lock:
            self.refused[what] += 1
            self.failing |= what == 'frame'
            text = f'dropped a {what} ({self.refused[what]} so far): {why}'
            self._events[what] = time.monotonic(), text
        return text

    def _due(self, subject: str, text: str, if_unchanged: float) -> bool:
        now = time.monotonic()
        with self._lock:
            if subject in self._said:
                then, said = self._said[subject]
                if now - then < (if_unchanged if text == said else REPEAT_SECONDS):
                    return False
            self._said[subject] = now, text
        return True
