"""Whether a loaded map is that of the room in view."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Mapping
from enum import Enum, auto

from fixseg_ros.mapping.absence import Absence
from fixseg_ros.mapping.landmark import Landmark, Presence
from fixseg_ros.mapping.object_map import ObjectMap
from fixseg_ros.mapping.parameters import MODEL
from fixseg_ros.mapping.reconciliation import Doubles
from fixseg_ros.mapping.sighting import Keyframe


class Fit(Enum):
    """What the room has shown of a loaded map."""

    UNTESTED = auto()  # it is listed and added to, but loses nothing
    FITS = auto()
    MISFIT = auto()  # it is set aside


class Trial:
    """Each stored landmark whose place comes into view has one vote: it is there, or it is not.

    Attributes:
        stored: The map as it was loaded, which nothing changes.
    """

    def __init__(self, stored: ObjectMap) -> None:
        self.stored, self.fit = stored, Fit.UNTESTED
        self._voters = {n for n, e in stored.landmarks.items() if e.presence is Presence.PRESENT}
        self._found: set[int] = set()
        self._missing: Counter[int] = Counter()

    @property
    def over(self) -> bool:
        """Whether so many were found that chance is ruled out."""
        return self.fit is Fit.FITS and len(self._found) >= min(3 * MODEL.quorum, len(self._voters))

    def observe(
        self, found: Mapping[int, Landmark], keyframe: Keyframe, surfaces: Container[int]
    ) -> None:
        """Take in a keyframe's boxed landmarks, and the ids of its `surfaces`."""
        around = self.stored.around(keyframe)
        waiting = {n: around[n] for n in around if n in self._voters and n not in self._found}
        if found and waiting:
            pairs = Doubles(found, waiting, keyframe.travelled).in_one_place()
            self._found |= {stored for _, stored in pairs}
        absent = [number for number in waiting if number not in self._found]
        for number, absence in self.stored.absences(absent, found, keyframe).items():
            # If its table is there, it may only have been cleared away.
            cleared = absence is Absence.EMPTY and waiting[number].surface in surfaces
            self._missing[number] += absence in (Absence.EMPTY, Absence.CHANGED) and not cleared
        missing = sum(n not in self._found and times > 1 for n, times in self._missing.items())
        there, voters = len(self._found), len(self._voters)
        if missing >= max(min(MODEL.quorum + 1, voters), MODEL.quorum * there + 1):
            self.fit = Fit.MISFIT
        elif there >= max(min(MODEL.quorum, (voters + 1) // 2), missing / 2):
            self.fit = Fit.FITS
