"""How a command ends early: signals, and saying what it leaves behind."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

from fixseg_ros.errors import InputError

ENDINGS = [each for each in signal.Signals if each.name in ('SIGTERM', 'SIGHUP')]


class Terminated(KeyboardInterrupt):
    """The signal of this number came. Whatever tidies up after Ctrl-C does so after this too."""


class Unfinished(Exception):
    """A command was stopped by this exception's cause. The message says what it has left."""


@contextlib.contextmanager
def signals_as_interrupt() -> Iterator[None]:
    """Raise `Terminated` on the ENDINGS, which would otherwise come between two writes."""
    if threading.current_thread() is not threading.main_thread():  # only it may set handlers
        yield
        return

    def terminate(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_IGN)  # a closing terminal sends two
        raise Terminated(number)

    heeded = [each for each in ENDINGS if signal.getsignal(each) != signal.SIG_IGN]  # as by nohup
    before = {each: signal.signal(each, terminate) for each in heeded}
    try:
        with _unwrapped():
            yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


@contextlib.contextmanager
def leaving(describe: Callable[[], str]) -> Iterator[None]:
    """If the block is stopped and `describe` has something to say, add that to the error line."""
    try:
        with _unwrapped():
            yield
    except (InputError, OSError, KeyboardInterrupt) as error:
        if left := describe():
            raise Unfinished(left) from error
        raise


@contextlib.contextmanager
def _unwrapped() -> Iterator[None]:
    """An interrupt that comes while a numba kernel returns is buried under SystemErrors."""
    try:
        yield
    except SystemError as error:
        cause = error.__cause__
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise
