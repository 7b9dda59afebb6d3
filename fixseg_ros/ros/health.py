"""What the node has done and refused, and the log lines that say so."""

from __future__ import annotations

import math
import time
from collections import Counter
from typing import Any

from fixseg_ros.result import Status

REPEAT_SECONDS = 5.0  # between two log lines on one subject
REMINDER_SECONDS = 30.0  # between two that say the same of a lasting state


class Health:
    """Counts events and logs them, at a pace that a person can read.

    It throttles by subject and on the steady clock. rclpy throttles by call site, where one fault
    would hide another.

    Attributes:
        processed: How many frames gave a result.
        refused: How many of each kind of input were dropped.
    """

    def __init__(self, logger: Any) -> None:
        self.processed = 0
        self.refused: Counter[str] = Counter()
        self._logger = logger
        self._said: dict[str, tuple[float, str]] = {}

    def say(self, text: str, subject: str | None = None) -> None:
        """Log news."""
        if subject is None or self._due(subject, text, REPEAT_SECONDS):
            self._logger.info(text)

    def lacks(self, what: str, why: str) -> None:
        """Warn that something is missing, for as long as this is called."""
        if self._due(what, why, REMINDER_SECONDS):
            self._logger.warning(f'no {what}: {why}')

    def refuse(self, what: str, why: object) -> None:
        """Count a dropped input, and warn."""
        self.refused[what] += 1
        if self._due(what, str(why), REPEAT_SECONDS):
            self._logger.warning(f'dropped a {what} ({self.refused[what]} so far): {why}')

    def fail(self, trace: str) -> None:
        """Count a frame that was lost to a fault of this package, and log its traceback."""
        self.refused['frame'] += 1
        if self._due('fault', trace, REMINDER_SECONDS):
            self._logger.error(f'dropped a frame on an internal error; please report it\n{trace}')

    def succeed(self, status: Status, objects: int, skipped: int) -> None:
        """Count a result, and log a change in what results rest on."""
        self.processed += 1
        tally = (
            f'{status}: {objects} objects; {self.processed} frames processed, '
            f'{skipped} skipped, {self.refused["frame"]} dropped'
        )
        if self._due('status', str(status), math.inf):
            self._logger.info(tally)
        else:
            self._logger.debug(tally)

    def _due(self, subject: str, text: str, if_unchanged: float) -> bool:
        now = time.monotonic()
        if subject in self._said:
            then, said = self._said[subject]
            if now - then < (if_unchanged if text == said else REPEAT_SECONDS):
                return False
        self._said[subject] = now, text
        return True
