"""Training examples on disk. There are more than memory holds, and two processes read them."""

from __future__ import annotations

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

Item = TypeVar('Item')


@dataclass(frozen=True)
class OnDisk(Generic[Item]):
    """A value in a file of this run's own private folder. Calling it reads the value."""

    path: Path

    @classmethod
    def of(cls, item: Item, path: Path) -> OnDisk[Item]:
        """Write the value, in place of any that was there."""
        path.write_bytes(pickle.dumps(item, pickle.HIGHEST_PROTOCOL))
        return cls(path)

    def __call__(self) -> Item:
        """A fresh copy."""
        return pickle.loads(self.path.read_bytes())
