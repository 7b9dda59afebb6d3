"""How a command ends early: signals, and saying what it leaves behind."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator

from fixseg_ros.errors import InputError
from fixseg_ros.io.memory import is_out_of_memory

SIGNALLED = 128  # an exit status, plus the signal's number
ENDINGS = [each for each in signal.Signals if each.name in ('SIGTERM', 'SIGHUP')]


class Terminated(KeyboardInterrupt):
    """The signal of this number came. Whatever tidies up after Ctrl-C does so after this too."""


class Unfinished(Exception):
    """A command was stopped by this exception's cause. The message says what it has left."""


def is_expected(error: BaseException) -> bool:
    """Whether this is no bug, and so gets one line and no traceback."""
    return isinstance(error, InputError | OSError | KeyboardInterrupt) or is_out_of_memory(error)


@contextlib.contextmanager
def exiting_at_once() -> Iterator[None]:
    """For imports: nothing needs tidying, and a library may turn an interrupt into an error."""

    def leave(number: int, _: object) -> None:
        os.write(2, b'fixseg: %s\n' % (b'terminated' if number in ENDINGS else b'interrupted'))
        os._exit(SIGNALLED + number)

    with _handling([signal.SIGINT, *ENDINGS], leave):
        yield


@contextlib.contextmanager
def signals_as_interrupt() -> Iterator[None]:
    """Raise `Terminated` on the ENDINGS, which would otherwise come between two writes."""

    def terminate(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_IGN)  # a closing terminal sends two
        raise Terminated(number)

    with _handling(ENDINGS, terminate), _unwrapped():
        yield


@contextlib.contextmanager
def leaving(describe: Callable[[], str]) -> Iterator[None]:
    """If the block is stopped and `describe` has something to say, add that to the error line."""
    try:
        with _unwrapped():
            yield
    except BaseException as error:
        if is_expected(error) and (left := describe()):
            raise Unfinished(left) from error
        raise


@contextlib.contextmanager
def _handling(
    numbers: list[signal.Signals], handler: Callable[[int, object], None]
) -> Iterator[None]:
    main = threading.current_thread() is threading.main_thread()  # only it may set handlers
    heeded = [n for n in numbers if main and signal.getsignal(n) != signal.SIG_IGN]  # as by nohup
    before = {each: signal.signal(each, handler) for each in heeded}
    try:
        yield
    finally:
        for each, old in before.items():
            signal.signal(each, old)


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
