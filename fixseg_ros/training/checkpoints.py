"""Training's values on disk: more than memory holds, shared by processes, and kept over a kill."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

Item = TypeVar('Item')


@dataclass(frozen=True)
class OnDisk(Generic[Item]):
    """A value in a file of this user's own private folder. Calling it reads the value."""

    path: Path

    @classmethod
    def of(cls, item: Item, path: Path) -> OnDisk[Item]:
        """Write the value. The file is whole, or is not there."""
        draft = path.with_name(f'{path.name}.draft')
        draft.write_bytes(pickle.dumps(item, pickle.HIGHEST_PROTOCOL))
        return cls(draft.replace(path))

    def __call__(self) -> Item:
        """A fresh copy."""
        return pickle.loads(self.path.read_bytes())

    def sibling(self, name: str) -> Path:
        """Where something that is made from this value goes."""
        return self.path.with_name(f'{self.path.name}.{name}')


def once(path: Path, make: Callable[..., Item], *arguments: Any) -> OnDisk[Item]:
    """The result of a call, which is made only if no earlier run has left it at `path`."""
    return OnDisk(path) if path.exists() else OnDisk.of(make(*arguments), path)
