"""A thread that works for a node, off its executor."""

from __future__ import annotations

import threading
from collections.abc import Callable


class Background:
    """Runs one function, and hands its failure to the thread that asks whether it has finished.

    Attributes:
        gate: Hold it to use the node. `stop` takes it for good, so the node can then be destroyed
            however long the function still computes.
    """

    def __init__(self, work: Callable[[], None]) -> None:
        self.gate = threading.Lock()
        self._work = work
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        """Begin the work."""
        self._thread.start()

    def finished(self) -> bool:
        """Whether the function has returned. If it raised, so does this."""
        if self._thread.is_alive():
            return False
        if self._failure is not None:
            raise self._failure
        return True

    def stop(self) -> None:
        """Wait until the thread is not using the node, and keep it out from then on."""
        self.gate.acquire()

    def _run(self) -> None:
        try:
            self._work()
        except Exception as error:
            self._failure = error
