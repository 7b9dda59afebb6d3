"""What a command says on standard error while it works."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # `main` imports this module before it can take care of Ctrl-C
    from tqdm import tqdm


def progress(total: int | None, unit: str, items: Iterable[Any] | None = None) -> tqdm[Any]:
    """A bar, only on a terminal. Use it in a `with` block, so that it is gone before an error."""
    from tqdm import tqdm

    return tqdm(items, total=total, unit=f' {unit}', leave=False, disable=None, dynamic_ncols=True)


def warn(message: str) -> None:
    """Print a warning, above the bar if there is one."""
    from tqdm import tqdm

    tqdm.write(f'fixseg: warning: {one_line(message)}', sys.stderr)


def one_line(message: str) -> str:
    """Escape what a file's or a topic's name may hold and a terminal would act on."""
    return ''.join(c if c.isprintable() else ascii(c)[1:-1] for c in message)
