"""The map through its life: loaded, tried against the room, updated, corrected and stored."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fixseg_ros.geometry.odometry.localiser import Localiser
from fixseg_ros.geometry.pose import inverse, length_of
from fixseg_ros.mapping.absence import Absence
from fixseg_ros.mapping.drift import Correction
from fixseg_ros.mapping.landmark import Landmark, Presence
from fixseg_ros.mapping.object_map import ObjectMap
from fixseg_ros.mapping.parameters import MODEL
from fixseg_ros.mapping.reconciliation import Doubles, moved_objects
from fixseg_ros.mapping.sighting import Keyframe
from fixseg_ros.mapping.surfaces import SurfaceMap
from fixseg_ros.mapping.trial import Fit, Trial

MOST_CORRECTIONS = 1000  # that are kept for late findings


class LastingMap:
    """What the believed poses have made of the map that was there at the `start`.

    Attributes:
        known: The map as it is now.
        changed: Whether a keyframe has been taken since the start.
        missed: The ids of those that the last one had in plain view, with no mask.
    """

    def __init__(self, start: ObjectMap, localiser: Localiser) -> None:
        self.start, self.known, self.changed = (
            start,
            ObjectMap(start.landmarks, start.surfaces),
            False,
        )
        self._localiser, self._corrected = localiser, localiser.travelled
        self._trial = Trial(start) if start.landmarks else None
        self._corrections: deque[tuple[int, Correction]] = deque(maxlen=MOST_CORRECTIONS)
        self.missed: list[int] = []
        self._newest = 0  # keyframe

    @property
    def believed(self) -> ObjectMap:
        """Without what refused poses have put in it."""
        return self.start if self._localiser.refused else self.known

    @property
    def fits(self) -> bool:
        """False while a loaded map is set aside."""
        return self._trial is None or self._trial.fit is not Fit.MISFIT

    @property
    def untested(self) -> bool:
        """Whether a loaded map has been added to, though too little of it has come into view."""
        return self.changed and self._trial is not None and self._trial.fit is Fit.UNTESTED

    def reconcile(
        self, keyframe: Keyframe, found: Mapping[int, Landmark], around: Mapping[int, Landmark]
    ) -> dict[int, int]:
        """Square what a keyframe found with what it did not. Gives the older id of each double."""
        known, trial, names = self.known, self._trial, {}
        self.changed, self._newest = True, keyframe.number
        absent = {n: each for n, each in around.items() if n not in found and each.shape.box}
        found = {number: each for number, each in found.items() if each.shape.box}
        if found and absent:
            doubles = Doubles(found, absent, keyframe.travelled)
            if drift := doubles.drift():
                move, begin = drift
                self._correct(Correction(move, keyframe.pose[:3, 3], begin, keyframe.travelled))
                self._localiser.correct(move)
                keyframe = replace(keyframe, pose=self._localiser.pose)
                doubles = Doubles(found, absent, keyframe.travelled)
            names = known.merge(doubles.in_one_place())
        spared = trial.stored.landmarks if trial and trial.fit is Fit.UNTESTED else {}
        doubted = [
            n
            for n in sorted(absent.keys() - names.values() - spared.keys())
            if absent[n].presence is not Presence.GONE
        ]
        absences = known.absences(doubted, found, keyframe)
        self.missed = [number for number, each in absences.items() if each is Absence.MISSED]
        gone = known.doubt(absences, keyframe)
        moved = known.merge(moved_objects(known.landmarks, gone | found.keys()))
        names = {new: moved.get(old, old) for new, old in names.items()} | moved
        known.trim(found)
        if trial:
            self._try(trial, {names.get(n, n): each for n, each in found.items()}, keyframe)
        return names

    def take_jump(self, jump: np.ndarray) -> None:
        """Share a jump out over the travel since the last. One too large for drift moves it all."""
        begin, end, pose = self._corrected, self._localiser.travelled, self._localiser.pose
        before, drift = inverse(jump) @ pose, MODEL.common_drift[0] * (end - begin) + MODEL.drift[1]
        if length_of(inverse(before) @ pose) < MODEL.reach * drift:
            self._corrected = end
        else:
            end = begin
        self._correct(Correction(jump, before[:3, 3], begin, end))

    def caught_up(self, keyframe: Keyframe) -> Keyframe:
        """An earlier keyframe, with its share of each correction since."""
        pose = keyframe.pose
        for number, correction in self._corrections:
            pose = correction.at(keyframe.travelled) @ pose if keyframe.number <= number else pose
        return replace(keyframe, pose=pose)

    def _correct(self, correction: Correction) -> None:
        self._corrections.append((self._newest, correction))
        self.known.correct(correction)

    def _try(self, trial: Trial, found: Mapping[int, Landmark], keyframe: Keyframe) -> None:
        """Set a loaded map aside, or take it up again."""
        fitted, stored, known = self.fits, trial.stored, self.known
        trial.observe(found, keyframe, [each.id for each in known.surfaces.in_view(keyframe.pose)])
        if self.fits != fitted:
            own = {
                n: e for n, e in known.landmarks.items() if n not in stored.landmarks or n in found
            }
            surfaces = SurfaceMap(
                stored.surfaces.levels if self.fits else {}, known.surfaces.last_id
            )
            self.known = ObjectMap(stored.landmarks | own if self.fits else own, surfaces)
            self.known.survey(keyframe)
        self._trial = None if trial.over else trial
