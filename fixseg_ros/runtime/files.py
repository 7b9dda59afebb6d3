"""Paths as users give them, and writing a file so that a kill leaves the old one or the new."""

from __future__ import annotations

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def expanded(path: str | os.PathLike[str]) -> Path:
    """With the home folder for a leading ~. If there is no such user, that is part of the name."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (which would raise)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path`, or of what that links to, at the end."""
    path = path.resolve()
    for left in path.parent.glob(f'.{glob.escape(path.name)}.*.part'):
        if left.stem.removeprefix(f'.{path.name}.').isdecimal():  # a killed process's
            left.unlink(missing_ok=True)
    partial = path.with_name(f'.{path.name}.{os.getpid()}.part')
    try:
        with partial.open('wb') as file:
            if path.exists():
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
