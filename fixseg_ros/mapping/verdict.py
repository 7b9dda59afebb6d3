"""What the detector has said of a mask, and of an object over all its looks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

MOST_VOTES = 3  # that are kept for an object or against it, so that later looks can overturn them


@dataclass(frozen=True, eq=False)
class Verdict:
    """One look's, or the sum of several.

    Attributes:
        look: The number of the last look that it includes. 0 is none.
        votes: Looks that took it for a whole object, less those that did not.
        embedding: (d,) float32, summed over its views. Empty if it has none.
        carried: Whether its mask is only an earlier frame's, moved, and so measures nothing.
    """

    look: int = 0
    votes: int = 0
    embedding: np.ndarray = field(default_factory=partial(np.zeros, 0, np.float32))
    name: str = ''
    namer: Callable[[np.ndarray], str] | None = None
    carried: bool = False

    @property
    def given(self) -> bool:
        """Whether any look has judged it."""
        return bool(self.votes or len(self.embedding))

    def joined(self, other: Verdict) -> Verdict:
        """The two together."""
        votes = min(max(self.votes + other.votes, -MOST_VOTES), MOST_VOTES)
        embedding = max(self.embedding, other.embedding, key=len)
        namer, name = other.namer or self.namer, self.name or other.name
        if len(self.embedding) and len(other.embedding):
            embedding = self.embedding + other.embedding
            name = namer(embedding) if namer else name
        return Verdict(max(self.look, other.look), votes, embedding, name, namer)
