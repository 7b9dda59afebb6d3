"""Work on a second thread. OpenCV and the kernels release the GIL.

A task is awaited by the function that starts it, so that only plain values pass between functions.
Only the detector's look outlasts its caller.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Generic, ParamSpec, TypeVar

import cv2

Arguments = ParamSpec('Arguments')
Item = TypeVar('Item')
Value = TypeVar('Value')

LOW_PRIORITY = 10  # as `nice` gives

_local = threading.local()
if hasattr(os, 'register_at_fork'):  # a thread does not survive a fork
    os.register_at_fork(after_in_child=lambda: vars(_local).clear())


def _work_alone() -> None:
    _local.alone = True


class Task(Generic[Value]):
    """A call that the worker thread makes, unless its result is wanted before that has begun."""

    def __init__(self, call: Callable[[], Value]) -> None:
        self._call, self._lock = call, threading.Lock()
        self._future: Future[Value] = Future()
        if getattr(_local, 'alone', False):
            return
        if not hasattr(_local, 'worker'):
            _local.worker = ThreadPoolExecutor(1, 'fixseg', _work_alone)
        with suppress(RuntimeError):  # executors stop with the main thread, though others run on
            self._future = _local.worker.submit(call)

    def result(self) -> Value:
        """Wait for the call, or make it now."""
        with self._lock:
            if self._future.cancel():
                value, self._future = self._call(), Future()
                self._future.set_result(value)
        return self._future.result()


def background(
    function: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Task[Value]:
    """Offer a call to this thread's own worker, which takes its calls in order."""
    return Task(partial(function, *args, **kwargs))


def parallel_map(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """Map on two cores: the worker starts from the first item, and the caller from the last."""
    tasks = [background(function, item) for item in items]
    return [task.result() for task in tasks[::-1]][::-1]


def at_low_priority(answer: Future[Value], function: Callable[..., Value], *args: object) -> None:
    """Start a long call on a thread of its own, which yields the cores to all others."""

    def work() -> None:
        _work_alone()
        with suppress(OSError, AttributeError):  # only Linux has a priority for each thread
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), LOW_PRIORITY)
        try:
            answer.set_result(function(*args))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=work, name='fixseg-look').start()


@contextmanager
def thread_limit(threads: int) -> Iterator[None]:
    """Keep to this many threads, or with 0 to as many as OpenCV has been given.

    OpenCV has one pool for the whole process, and keeps the size that is set here.
    """
    pool = max(threads - 1, 1)  # it counts the caller, and the worker is one more
    if threads and cv2.getNumThreads() != pool:
        cv2.setNumThreads(pool)
    before, _local.alone = getattr(_local, 'alone', False), threads == 1
    try:
        yield
    finally:
        _local.alone = before
