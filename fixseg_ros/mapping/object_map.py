"""The landmarks and surfaces that are believed to be in the room, in view or not."""

from __future__ import annotations

import math
from collections.abc import Collection, Container, Iterable, Mapping
from copy import copy

import numpy as np

from fixseg_ros.geometry.boxes.triangulation import ANYWHERE
from fixseg_ros.geometry.pose import apply
from fixseg_ros.geometry.visibility import project
from fixseg_ros.mapping.absence import Absence, explain_absence
from fixseg_ros.mapping.drift import Correction
from fixseg_ros.mapping.landmark import Landmark, Presence
from fixseg_ros.mapping.listing import Listing
from fixseg_ros.mapping.parameters import MODEL
from fixseg_ros.mapping.sighting import Keyframe, Sighting
from fixseg_ros.mapping.surfaces import SurfaceMap
from fixseg_ros.mapping.verdict import Verdict

MOST_OBJECTS = 2000
MOST_COMPARED = 150  # the landmarks nearest to a keyframe's view, which are matched with its masks
MOST_CHECKED = 12  # absent landmarks that a keyframe looks at closely. More take turns


class ObjectMap:
    """All in the map frame. It takes copies of the landmarks and surfaces that it is given."""

    def __init__(
        self, landmarks: Mapping[int, Landmark] | None = None, surfaces: SurfaceMap | None = None
    ) -> None:
        self.landmarks = {number: copy(each) for number, each in (landmarks or {}).items()}
        self.surfaces = SurfaceMap(surfaces.levels, surfaces.last_id) if surfaces else SurfaceMap()
        self.listing = Listing()

    def around(self, keyframe: Keyframe) -> dict[int, Landmark]:
        """The landmarks that a keyframe may show, if drift has not put them too far off."""
        if not self.landmarks:
            return {}
        centres = np.array([each.estimate.centre for each in self.landmarks.values()])
        points, camera = apply(keyframe.to_optical, centres), keyframe.geometry.camera
        corner = math.hypot(*keyframe.labels.shape) / 2 / min(camera.fx, camera.fy)
        outside = np.hypot(*points[:, :2].T) - corner * points[:, 2]
        near = np.flatnonzero(outside < 1 / ANYWHERE[0])
        order = np.linalg.norm(points[near], axis=1) + 5 * outside[near].clip(0)
        numbers = np.array(list(self.landmarks))[np.sort(near[order.argsort()[:MOST_COMPARED]])]
        return {number: self.landmarks[number] for number in numbers.tolist()}

    def survey(self, keyframe: Keyframe) -> None:
        """Enter a keyframe's surfaces."""
        self.surfaces.update(keyframe.planes, keyframe.geometry, keyframe.pose, keyframe.travelled)

    def observe(
        self,
        sightings: Mapping[int, Sighting],
        keyframe: Keyframe,
        steady: bool,
        given: Mapping[int, Verdict],
    ) -> dict[int, Landmark]:
        """Enter a keyframe's sightings under their ids, and give the landmarks that took them.

        The first mask that a look approves gives the box, since those before may have been parts.
        """
        found = {}
        for number, sighting in sightings.items():
            landmark = self.landmarks.get(number) or Landmark(sighting.estimate, keyframe.number)
            if keyframe.number >= landmark.settled:
                approved = number in given and given[number].votes > 0
                first = approved and not len(landmark.verdict.embedding)
                landmark.observe(sighting, keyframe, steady and not first)
                found[number] = self.landmarks[number] = landmark
        supports = self.surfaces.supports({n: each.shape for n, each in found.items()})
        for number, landmark in found.items():
            landmark.company |= found.keys() - {number}
            if len(landmark.company) > MOST_COMPARED:
                landmark.company &= self.around(keyframe).keys()
            landmark.surface = supports.get(number)
        self.listing.stale |= found.keys()
        return found

    def judge(self, found: Mapping[int, Landmark], given: Mapping[int, Verdict]) -> set[int]:
        """Add the verdicts that are new to their landmarks, and give the ids that they approve.

        An unjudged landmark within one of those was only its part, and is forgotten.
        """
        fresh = {n: e for n, e in given.items() if n in found and e.look > found[n].verdict.look}
        for number, verdict in fresh.items():
            found[number].verdict = found[number].verdict.joined(verdict)
        approved = {number for number, verdict in fresh.items() if verdict.votes > 0}
        wholes = [box for number in approved if (box := found[number].shape.box)]
        unjudged = (n for n, e in self.landmarks.items() if not (e.verdict.given or n in found))
        others = list(unjudged) if wholes else []
        centres = np.reshape([self.landmarks[n].estimate.centre for n in others], (-1, 3))
        within = [
            (np.abs((centres - e.centre) @ e.axes.T) < e.size / 2).all(axis=1) for e in wholes
        ]
        self.remove([others[at] for at in np.flatnonzero(np.any(within, axis=0))])
        return approved

    def absences(
        self, numbers: Iterable[int], found: Mapping[int, Landmark], keyframe: Keyframe
    ) -> dict[int, Absence]:
        """Why a keyframe did not find these landmarks, for some of those whose place is in view."""
        absent = [n for n in numbers if n in self.landmarks and self.landmarks[n].shape.box]
        centres = np.reshape([self.landmarks[n].estimate.centre for n in absent], (-1, 3))
        _, in_view = project(apply(keyframe.to_optical, centres), keyframe.geometry)
        turns = np.roll(np.flatnonzero(in_view), -keyframe.number * MOST_CHECKED)[:MOST_CHECKED]
        boxes = [each.shape.box for each in found.values() if each.shape.box]
        return {
            absent[at]: explain_absence(
                self.landmarks[absent[at]],
                keyframe,
                any(
                    math.dist(box.centre, centres[at])
                    < min(box.radius, self.landmarks[absent[at]].estimate.radius)
                    for box in boxes
                ),
            )
            for at in turns.tolist()
        }

    def doubt(self, absences: Mapping[int, Absence], keyframe: Keyframe) -> set[int]:
        """Lower the existence of what was not found, and give the ids that are now gone."""
        gone = set()
        for number, absence in absences.items():
            landmark = self.landmarks[number]
            if absence is Absence.EMPTY:
                landmark.vacate(keyframe.number)
            elif absence is Absence.MISSED and landmark.existence < MODEL.certain:
                landmark.weigh(-MODEL.miss)
            if landmark.presence is Presence.GONE:
                gone.add(number)
            elif landmark.existence <= -MODEL.listed:
                del self.landmarks[number]
        self.listing.stale.update(n for n in absences if absences[n] is not Absence.UNSEEN)
        return gone

    def merge(self, pairs: Iterable[tuple[int, int]]) -> dict[int, int]:
        """Make one of each pair, under the older id. Gives the new id for each that ends."""
        names = {}
        for pair in pairs:
            older, newer = sorted(pair, key=lambda number: self.landmarks[number].first)
            self.landmarks[older].absorb(self.landmarks.pop(newer))
            self.listing.stale.update(pair)
            names[newer] = older
        return names

    def correct(self, correction: Correction) -> None:
        """Move what was seen while drift built up by its share, and trust its place less."""
        for number, landmark in self.landmarks.items():
            if share := correction.share(landmark.travelled):
                centre = landmark.estimate.centre
                shift = math.dist(apply(correction.move, centre), centre)
                landmark.move(correction.at)
                landmark.slack = math.hypot(landmark.slack, share * (1 - share) * shift)
                self.listing.stale.add(number)
        levels = self.surfaces.levels
        for number, level in levels.items():
            if correction.share(level.travelled):
                levels[number] = level.moved(correction.at(level.travelled))
        self.surfaces.follow(correction.move)

    def age(self, visible: Collection[int], stamp: float, clock: float, memory: float) -> None:
        """Stamp what is in view, and forget what has not been for `memory` seconds, unless 0."""
        for number in self.landmarks.keys() & visible:
            self.landmarks[number].stamp, self.landmarks[number].clock = stamp, clock
        if memory:
            self.remove([n for n, each in self.landmarks.items() if each.clock < clock - memory])

    def trim(self, kept: Container[int]) -> None:
        """Make room in a full map: the doubtful go first, and then the longest unseen."""
        if (extra := len(self.landmarks) - MOST_OBJECTS) > 0:
            ranks = [(n in kept, e.presence, e.last, n) for n, e in self.landmarks.items()]
            self.remove([rank[-1] for rank in sorted(ranks)[:extra]])

    def remove(self, numbers: Collection[int]) -> None:
        """Forget these ids."""
        for number in numbers:
            del self.landmarks[number]
        self.listing.stale.update(numbers)
