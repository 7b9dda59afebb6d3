"""Work that runs beside the calling thread. OpenCV and the kernels release the GIL."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

Arguments = ParamSpec('Arguments')
Item = TypeVar('Item')
Value = TypeVar('Value')

_local = threading.local()
if hasattr(os, 'register_at_fork'):  # a thread does not survive a fork
    os.register_at_fork(after_in_child=lambda: vars(_local).clear())


def beside(
    function: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Future[Value]:
    """Start a call on this thread's own partner, which takes its calls in order."""
    if not hasattr(_local, 'partner'):
        _local.partner = ThreadPoolExecutor(1, 'fixseg')
    try:
        return _local.partner.submit(function, *args, **kwargs)
    except RuntimeError:  # executors stop once the main thread has ended, though others run on
        done: Future[Value] = Future()
        done.set_result(function(*args, **kwargs))
        return done


def on_both(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """Map on two cores: the partner works from the first item, and the caller from the last."""
    jobs = [(item, beside(function, item)) for item in items]
    return [function(item) if job.cancel() else job.result() for item, job in jobs[::-1]][::-1]
