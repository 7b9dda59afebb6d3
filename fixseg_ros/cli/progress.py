"""A progress bar that shows only on a terminal, and leaves nothing behind."""

from __future__ import annotations

from typing import Any

from tqdm import tqdm


def progress(total: int | None, unit: str) -> tqdm[Any]:
    """Use it in a `with` block, so that it is gone before an error is printed."""
    return tqdm(total=total, unit=f' {unit}', leave=False, disable=None, dynamic_ncols=True)
