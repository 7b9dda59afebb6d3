"""The objects that fit some words."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from fixseg_ros.mapping.listing import KnownObject
from fixseg_ros.mapping.verdict import Verdict


@dataclass(frozen=True)
class Match:
    """An object that fits a search.

    Attributes:
        score: Above 0 and up to 1: the chance that the words, and no other name, are right for it.
        entry: Its entry, if the search was through the map.
    """

    id: int
    score: float
    name: str = ''
    entry: KnownObject | None = None


def rank(
    verdicts: Mapping[int, Verdict],
    entries: Mapping[int, KnownObject],
    scores_of: Callable[[np.ndarray], np.ndarray],
) -> tuple[Match, ...]:
    """Those that a look has seen and whose embeddings score at all, best first."""
    seen = {number: each for number, each in verdicts.items() if len(each.embedding)}
    scores = (
        scores_of(np.array([each.embedding for each in seen.values()])).tolist() if seen else []
    )
    matches = (Match(n, s, seen[n].name, entries.get(n)) for n, s in zip(seen, scores, strict=True))
    return tuple(sorted((each for each in matches if each.score > 0), key=lambda e: -e.score))
