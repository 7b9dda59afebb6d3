"""How a command ends early: SIGTERM, and saying what it leaves behind."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

from fixseg_ros.errors import InputError


class Terminated(KeyboardInterrupt):
    """SIGTERM came. Whatever tidies up after Ctrl-C does so after this too."""


class Unfinished(Exception):
    """A command was stopped by this exception's cause. The message says what it has left."""


@contextlib.contextmanager
def sigterm_as_interrupt() -> Iterator[None]:
    """Raise `Terminated` on SIGTERM, which would otherwise end the process between two writes."""
    if threading.current_thread() is not threading.main_thread():  # only it may set handlers
        yield
        return

    def terminate(*_: object) -> None:
        raise Terminated

    before = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextlib.contextmanager
def leaving(describe: Callable[[], str]) -> Iterator[None]:
    """If the block is stopped and `describe` has something to say, add that to the error line."""
    try:
        yield
    except (InputError, OSError, KeyboardInterrupt) as error:
        if left := describe():
            raise Unfinished(left) from error
        raise
