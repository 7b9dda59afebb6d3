"""A node whose slow work runs on a thread of its own, off the executor."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future

from rclpy.node import Node


class BackgroundNode(Node):
    """Runs one function, and hands its failure to the thread that asks whether it has finished.

    Attributes:
        publish_lock: The function holds it to publish. `destroy_node` takes it for good, and so
            need not wait for the frame in hand.
    """

    def __init__(self, name: str) -> None:
        # This shows `declare` what the user gave, before rclpy judges it.
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.publish_lock = threading.Lock()
        self._outcome: Future[bool] = Future()

    def start(self, work: Callable[[], None]) -> None:
        """Begin the work."""
        threading.Thread(target=self._run, args=[work], daemon=True).start()

    def finished(self) -> bool:
        """Whether the function has returned. If it raised, so does this."""
        return self._outcome.done() and self._outcome.result()

    def destroy_node(self) -> None:
        """Wait until the thread is not publishing, and keep it out from then on."""
        self.publish_lock.acquire()
        super().destroy_node()

    def _run(self, work: Callable[[], None]) -> None:
        try:
            work()
            self._outcome.set_result(True)
        except Exception as error:
            self._outcome.set_exception(error)
