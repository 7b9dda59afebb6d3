"""Writing a file so that a kill or a power cut leaves either the old one or the new."""

from __future__ import annotations

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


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
