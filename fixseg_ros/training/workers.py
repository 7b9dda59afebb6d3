"""The processes that training runs in."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing import active_children, get_context, parent_process
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar
from unittest.mock import patch

from tqdm import tqdm

from fixseg_ros.errors import InputError
from fixseg_ros.runtime.threads import thread_limit
from fixseg_ros.training.checkpoints import OnDisk, once

CORES = 2
LOG_INTERVAL = 30.0  # seconds between reports of progress that go to a file
_ENVIRONMENT = {
    'OPENBLAS_NUM_THREADS': '1',
    'OMP_NUM_THREADS': '1',
    'OPENCV_FOR_THREADS_NUM': '1',
    # glibc would return each step's tensors to the system, and fault them in again.
    'MALLOC_TRIM_THRESHOLD_': str(2 << 30),
    'MALLOC_MMAP_THRESHOLD_': str(2 << 30),
}

Item = TypeVar('Item')


class Workers:
    """Makes calls in other processes, and keeps their results in `folder`."""

    def __init__(self, pool: ProcessPoolExecutor, folder: Path) -> None:
        self._pool, self.folder = pool, folder

    def run(
        self, caption: str, make: Callable[..., Item], calls: Mapping[str, tuple[Any, ...]]
    ) -> list[OnDisk[Item]]:
        """Call `make` with each set of arguments, unless a result of that name is there already."""
        if not calls:
            return []
        futures = [
            self._pool.submit(_once_alone, self.folder / name, make, *arguments)
            for name, arguments in calls.items()
        ]
        interval = 0.1 if os.isatty(2) else LOG_INTERVAL
        return [each.result() for each in tqdm(futures, caption, mininterval=interval)]


@contextmanager
def start_workers(folder: Path) -> Iterator[Workers]:
    """Processes that keep to a core each."""
    with patch.dict(os.environ, _ENVIRONMENT):
        others = set(active_children())
        pool = ProcessPoolExecutor(CORES, get_context('spawn'), _end_with_parent)
        try:
            yield Workers(pool, folder)
        except BrokenProcessPool:
            raise InputError('a worker was killed, probably for memory; lower --rendered') from None
        except BaseException:  # someone who stops it will not wait minutes for a fit to end
            for worker in set(active_children()) - others:
                worker.terminate()
            raise
        finally:
            pool.shutdown(cancel_futures=True)


def _once_alone(path: Path, make: Callable[..., Item], *arguments: Any) -> OnDisk[Item]:
    with thread_limit(1):
        return once(path, make, *arguments)


def _end_with_parent() -> None:
    """After SIGKILL, a worker would wait for ever, or write beside the run that resumes."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    Thread(target=watch, daemon=True).start()
