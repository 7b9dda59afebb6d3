"""Landmarks that prove to be one object: in one place, after the poses drifted, or after a move."""

from __future__ import annotations

import math
from collections.abc import Container, Mapping

import numpy as np

from fixseg_ros.geometry.pose import LEVER, level_move
from fixseg_ros.mapping.association import compare
from fixseg_ros.mapping.landmark import Landmark, Presence
from fixseg_ros.mapping.look import unlikeness
from fixseg_ros.mapping.parameters import MODEL
from fixseg_ros.tracking.matching import best_pairs

SAME = 0.5  # the cost of place and size under which there is no room for two objects

Landmarks = Mapping[int, Landmark]


class Doubles:
    """Compares the boxed landmarks that a keyframe `found` with the `absent` ones around it."""

    def __init__(self, found: Landmarks, absent: Landmarks, travelled: float) -> None:
        self._ids, self._travelled = (list(found), list(absent)), travelled
        self._found, self._absent = list(found.values()), list(absent.values())
        drift = [each.drift(travelled) for each in self._absent]
        ours, theirs = ([e.estimate for e in each] for each in (self._found, self._absent))
        self._costs = compare(ours, theirs, drift)
        self._apart = np.array([[number in e.company for number in absent] for e in self._found])
        # Two masks at once in the very same place were a fault of the masks.
        self._apart &= self._costs.place + self._costs.size > SAME

    def in_one_place(self) -> list[tuple[int, int]]:
        """The pairs of ids that fit one object, and were never seen together."""
        pairs = best_pairs((self._costs.gains - MODEL.listed) * ~self._apart)
        return [(self._ids[0][row], self._ids[1][column]) for row, column in pairs.items()]

    def drift(self) -> tuple[np.ndarray, float] | None:
        """The move that lays several new landmarks on old ones, and the odometer at those.

        Each like pair proposes a shift. The one that most pairs agree with is taken, unless about
        as many landmarks were recognised where the poses put them.
        """
        found, absent, (rate, most) = self._found, self._absent, MODEL.common_drift
        first, last = np.array([e.first for e in found]), np.array([e.last for e in absent])
        ours, theirs = (np.array([e.estimate.centre for e in each]) for each in (found, absent))
        reach = np.minimum([rate * (self._travelled - e.travelled) + e.slack for e in absent], most)
        shifts, likeness = theirs - ours[:, None], self._costs.gains + self._costs.place
        plausible = np.square(shifts / (1, 1, 0.3)).sum(axis=2) < np.square(MODEL.reach * reach)
        rows, columns = np.nonzero(
            plausible & (likeness > MODEL.gate / 2) & (first[:, None] > last)
        )
        if len(set(rows.tolist())) < MODEL.quorum:
            return None
        shifts = shifts[rows, columns]
        pairs = zip(rows, columns, strict=True)
        noise = np.array([found[row].covariance + absent[at].covariance for row, at in pairs])
        misses = shifts[:, None] - shifts
        costs = np.einsum('hpi,pij,hpj->hp', misses, np.linalg.inv(noise), misses) / 2
        support = np.maximum(likeness[rows, columns] - costs, 0)
        gains = np.zeros(likeness.shape)
        gains[rows, columns] = support[support.sum(axis=1).argmax()]
        agreeing = best_pairs(gains)
        new, old = list(agreeing), list(agreeing.values())
        in_place = np.maximum(self._costs.gains * ~self._apart, 0).max(axis=1)
        in_place[first <= last[old].max()] = MODEL.gate
        if len(new) < MODEL.quorum or gains[new, old].sum() < in_place.sum() + MODEL.gate:
            return None
        start, end = ours[new].mean(axis=0), theirs[old].mean(axis=0)
        (x, y, _), (u, v, _) = (ours[new] - start).T, (theirs[old] - end).T
        # A few things close together say little of a turn, so it is held near none.
        stiffness = np.trace(noise.mean(axis=0)) / 3 * (LEVER / reach[old].mean()) ** 2
        yaw = math.atan2(x @ v - y @ u, x @ u + y @ v + stiffness)
        return level_move(yaw, start, end), max(absent[each].travelled for each in old)


def moved_objects(landmarks: Landmarks, changed: Container[int]) -> list[tuple[int, int]]:
    """Pairs of a new landmark's id and that of a like one that has gone, one of which `changed`.

    If two could be meant, neither is: a wrong id is worse than a new one.
    """
    gone = {n: e for n, e in landmarks.items() if e.presence is Presence.GONE and e.shape.whole}
    if not gone:
        return []
    new = {n: e for n, e in landmarks.items() if e.presence is Presence.PRESENT and e.shape.whole}
    pairs = set()
    for ours, theirs in ((new, gone), (gone, new)):
        for number in (each for each in ours if each in changed):
            like = _like(ours[number], theirs)
            if len(like) == 1 and min(like.values()) < MODEL.gate / 2:
                (other,) = like
                if len(_like(theirs[other], ours)) == 1:
                    pairs.add((min(number, other), max(number, other)))
    return sorted(pairs)


def _like(landmark: Landmark, others: Landmarks) -> dict[int, float]:
    """The cost of each that could be it, moved: one that was seen only before it or only after."""
    others = {
        n: e
        for n, e in others.items()
        if _appeared_since(landmark, e) or _appeared_since(e, landmark)
    }
    if not others:
        return {}
    boxes = [each.shape.box for each in (landmark, *others.values())]
    sides = np.log(np.sort([box.size for box in boxes if box]) + MODEL.range_noise)
    costs = np.square((sides[1:] - sides[0]) / MODEL.size_noise).sum(axis=1)
    costs += unlikeness(
        landmark.estimate.look, np.array([e.estimate.look for e in others.values()])
    )
    return {
        n: cost for n, cost in zip(others, costs.tolist(), strict=True) if cost < MODEL.gate * 0.75
    }


def _appeared_since(new: Landmark, old: Landmark) -> bool:
    return old.presence is Presence.GONE and new.first > old.last
