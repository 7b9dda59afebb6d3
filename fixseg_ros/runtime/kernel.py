"""How numba compiles the package's loops."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar('Function', bound=Callable[..., Any])

# Reordering lets sums vectorise. The flags that assume away NaN and infinity stay off.
_OPTIONS: dict[str, Any] = {
    'nogil': True,
    'no_cfunc_wrapper': True,  # nothing passes a kernel as a value
    'error_model': 'numpy',
    'fastmath': {'reassoc', 'contract', 'arcp', 'nsz'},
}


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache on disk where a folder is writable."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # numba found no writable cache folder, as in a read-only install
        return cast(Function, numba.njit(**_OPTIONS)(function))
