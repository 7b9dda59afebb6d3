"""The objects that are believed to be in the room, in view or not."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from fixseg_ros.geometry.boxes.box import Box, UprightBox, to_boxes
from fixseg_ros.tracking.shape import Shape

MOST_OBJECTS = 2000
CONFIRMED = 2.5  # log odds, summed over its sightings, that list an object while it is out of view
LEAST_EVIDENCE = 0.3  # ... that any sighting gives
# ... and that it loses for a shape that parts of furniture have more often than objects:
LARGE = (0.3, 0.45), (0.0, 2.3)  # by its longest side in metres, as for a chair's back
SLENDER = (2.5, 3.5), (0.0, 1.7)  # by its height over its width, as for a leg
THIN = (5.0, 8.0), (0.0, 1.4)  # by its height over its thickness, as for a tote's wall
HANGING = 1.0  # if it rests on nothing, as a handle does
FOUND_SHARE = 0.4  # of the keyframes that had it in plain view, that must have found it
LEAST_DRIFT, MOST_DRIFT = 0.05, 0.4  # metres by which an entry may be off: at once, and ever
DRIFT = 0.02  # ... and for each metre travelled since it was seen


@dataclass(frozen=True)
class KnownObject:
    """An entry of the object map.

    Attributes:
        id: Its value in `Result.labels`.
        box: In the fixed frame.
        visible: Whether it is among this frame's objects.
        last_seen: A frame's stamp.
    """

    id: int
    box: Box
    goodness: float
    visible: bool
    last_seen: float


@dataclass(eq=False)
class Entry:
    """What the map holds of an object, in the local frame.

    Attributes:
        histogram, surroundings: Its colours, and those around it.
        seen_from: (3,) where the camera last was.
        farthest: The greatest range at which it was found.
        first, last: The keyframes that found it, counted through the run.
        travelled: The odometer at the last.
        evidence: Log odds that it is an object.
        hanging: Sightings in which it rested on nothing.
        misses: Keyframes that had it in plain view, and did not find it.
        absences: Keyframes that showed it to be gone, since the last that showed it.
    """

    shape: Shape
    histogram: np.ndarray
    surroundings: np.ndarray
    seen_from: np.ndarray
    first: int
    last: int = 0
    travelled: float = 0.0
    farthest: float = 0.0
    goodness: float = 0.0
    sightings: int = 0
    evidence: float = 0.0
    hanging: int = 0
    misses: int = 0
    absences: int = 0

    @property
    def box(self) -> UprightBox:
        """An object enters the map only once it has one."""
        assert self.shape.box is not None
        return self.shape.box

    @property
    def belief(self) -> float:
        """Its evidence, less the doubt of its shape."""
        x, y, z = self.box.size.tolist()
        shapes = (max(x, y, z), LARGE), (z / max(x, y), SLENDER), (z / min(x, y), THIN)
        unlikely = max(np.interp(value, *scale) for value, scale in shapes)
        return self.evidence - max(float(unlikely) * self.sightings, HANGING * self.hanging)

    @property
    def confirmed(self) -> bool:
        """Whether it is believed in while it is out of view."""
        found = self.sightings >= FOUND_SHARE * (self.sightings + self.misses)
        return found and self.belief >= CONFIRMED

    def drift(self, travelled: float) -> float:
        """How far it may be from where odometry now puts it."""
        return min(LEAST_DRIFT + DRIFT * (travelled - self.travelled), MOST_DRIFT)

    def sighted(
        self,
        goodness: float,
        origin: np.ndarray,
        keyframe: int,
        travelled: float,
        hangs: bool = False,
    ) -> None:
        """Count a keyframe that found it."""
        self.last, self.travelled, self.absences = keyframe, travelled, 0
        self.farthest = max(self.farthest, math.dist(origin, self.box.centre))
        self.sightings += 1
        self.goodness += (goodness - self.goodness) / min(self.sightings, 5)
        self.evidence += max(math.log((goodness + 0.01) / (1.01 - goodness)), LEAST_EVIDENCE)
        self.hanging += hangs


class ObjectMap:
    """Entries by id. What each frame asks of all of them is in arrays of a fixed size.

    Attributes:
        ids: (MOST_OBJECTS,) each slot's id; 0 if it is free.
        centres, radii: Likewise.
    """

    def __init__(self) -> None:
        self.entries: dict[int, Entry] = {}
        self.ids = np.zeros(MOST_OBJECTS, int)
        self.centres, self.radii = np.zeros((MOST_OBJECTS, 3)), np.zeros(MOST_OBJECTS)
        self._stamps, self._confirmed = np.zeros(MOST_OBJECTS), np.zeros(MOST_OBJECTS, bool)
        self._slots: dict[int, int] = {}
        self._listed: dict[int, KnownObject] = {}
        self._stale: set[int] = set()  # ids whose listing must be made again
        self._to_fixed = np.eye(4)

    def put(self, number: int, entry: Entry) -> None:
        """Add an entry, or take in its changes. A full map drops the doubtful and old first."""
        if number not in self._slots:
            if len(self._slots) == MOST_OBJECTS:
                in_view = np.isin(self.ids, list(self._stale))
                self.remove(int(self.ids[np.lexsort((self._stamps, self._confirmed, in_view))[0]]))
            self._slots[number] = int(self.ids.argmin())
        slot, self.entries[number] = self._slots[number], entry
        self.ids[slot], self._confirmed[slot] = number, entry.confirmed
        self.centres[slot], self.radii[slot] = entry.box.centre, entry.box.radius
        self._stale.add(number)

    def remove(self, number: int) -> None:
        """Forget an id, if it is known."""
        if self.entries.pop(number, None):
            self.ids[self._slots.pop(number)] = 0
            self._listed.pop(number, None)
            self._stale.discard(number)

    def age(self, visible: Collection[int], stamp: float, memory: float) -> None:
        """Stamp what is in view, and forget what has not been for `memory` seconds, unless 0."""
        self._stamps[[self._slots[each] for each in visible if each in self._slots]] = stamp
        if memory:
            for number in self.ids[(self.ids > 0) & (self._stamps < stamp - memory)].tolist():
                self.remove(number)

    def known(self, visible: Collection[int], to_fixed: np.ndarray) -> tuple[KnownObject, ...]:
        """The likely objects in view and the confirmed ones, in order of id."""
        shown = {each for each in visible if each in self.entries}
        changed = self._stale | shown if to_fixed is self._to_fixed else self.entries
        boxes = to_boxes({each: self.entries[each].box for each in changed}, to_fixed)
        for number, box in boxes.items():
            entry, stamp = self.entries[number], float(self._stamps[self._slots[number]])
            self._listed[number] = KnownObject(number, box, entry.goodness, number in shown, stamp)
            if not (entry.belief > 0 if number in shown else entry.confirmed):
                del self._listed[number]
        self._stale, self._to_fixed = shown, to_fixed
        return tuple(map(self._listed.__getitem__, sorted(self._listed)))
