"""Compile on two cores. numba compiles under one lock, so the second takes another process."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from fixseg_ros.runtime.kernel import kernel

# It ends when its input closes, so it never outlives this process.
_PROGRAM = """
import sys
sys.path[:] = {path!r}
import os, threading
threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()
from {module} import {function}
{function}({argument!r})
"""


def cache_folder() -> str | None:
    """Where numba keeps this folder's kernels; None if it can write nowhere."""
    return _probe.stats.cache_path  # type: ignore[attr-defined]


def cache_is_cold() -> bool:
    """Whether there is a cache, and this is its first use."""
    if _probe.signatures or cache_folder() is None:  # type: ignore[attr-defined]
        return False
    _probe()
    return bool(_probe.stats.cache_misses)  # type: ignore[attr-defined]


@contextmanager
def compiling_beside(function: Any, argument: str) -> Iterator[None]:
    """Have another process call a module's function, for the kernels that it leaves in the cache.

    If that fails, they are compiled here when they are first needed.
    """
    program = _PROGRAM.format(
        path=sys.path, module=function.__module__, function=function.__name__, argument=argument
    )
    with ExitStack() as stack:
        process = None
        with suppress(OSError):
            command, pipe, quiet = (
                [sys.executable, '-c', program],
                subprocess.PIPE,
                subprocess.DEVNULL,
            )
            process = stack.enter_context(subprocess.Popen(command, stdin=pipe, stderr=quiet))
        yield
        if process:
            process.wait()


@kernel
def _probe() -> int:
    return 0
