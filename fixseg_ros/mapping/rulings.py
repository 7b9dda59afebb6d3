"""What the detector's looks so far say of the masks in view."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, field

from fixseg_ros.mapping.landmark import Landmark
from fixseg_ros.mapping.verdict import Verdict


@dataclass(frozen=True)
class Rulings:
    """As of one keyframe.

    Attributes:
        verdicts: By id: the map's count where it has one, or else the last look's.
        refused: The ids that are not to be reported.
        has_unjudged: Whether it reported a mask that no look has judged.
        misses_approved: Whether it had no mask for a thing in view that a look has found.
    """

    verdicts: Mapping[int, Verdict] = field(default_factory=dict)
    refused: frozenset[int] = frozenset()
    has_unjudged: bool = False
    misses_approved: bool = False

    def updated(
        self,
        reported: Collection[int],
        given: Mapping[int, Verdict],
        requested: Container[int],
        landmarks: Mapping[int, Landmark],
        missed: Iterable[int],
    ) -> Rulings:
        """For the next keyframe. What the caller has `requested` is never refused."""
        kept = {n: self.verdicts[n] for n in reported if n in self.verdicts}
        mapped = {n: e.verdict for n in reported if (e := landmarks.get(n)) and e.verdict.votes}
        verdicts = kept | dict(given) | mapped
        return Rulings(
            verdicts,
            frozenset(n for n, each in verdicts.items() if each.votes < 0 and n not in requested),
            any(n not in verdicts and n not in requested for n in reported),
            any(landmarks[n].verdict.votes > 0 for n in missed if n in landmarks),
        )
