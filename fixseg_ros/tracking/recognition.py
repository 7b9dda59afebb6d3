"""Which entry of the map an object in view is."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from fixseg_ros.tracking.appearance import similarity
from fixseg_ros.tracking.object_map import LEAST_DRIFT, MOST_DRIFT, Entry, ObjectMap

YOUNG = 10  # sightings: an older entry merges only with one in the very same place
COLOUR_CHANGE = 0.3  # of `similarity`, that another side or another light may cost
SIZE_CHANGE = (
    1.2,
    0.6,
)  # of the logarithm of its size: downward, as when partly hidden, and upward
OFF_CENTRE = 0.4  # of its radius: how far a whole view's middle may be from its centre
MOVED_ALIKE = 0.85
LIMIT = 1.3  # for the sum of the squares of those changes, each against its own


@dataclass(frozen=True, eq=False)
class Sighting:
    """An object in view, in the local frame.

    Attributes:
        origin, direction: (3,) the camera's position, and the unit vector to the object.
        radius: Its angular radius.
        range: Metres, and their spread, which is inf if they are unknown.
    """

    origin: np.ndarray
    direction: np.ndarray
    radius: float
    range: tuple[float, float]
    truncated: bool
    histogram: np.ndarray


def recognise(
    sightings: Mapping[int, Sighting], known: ObjectMap, travelled: float
) -> dict[int, int]:
    """For the ids of objects that the map knows by an older id, that one."""
    numbers, absent = list(sightings), (known.ids > 0) & ~np.isin(known.ids, list(sightings))
    if not numbers or not absent.any():
        return {}
    ids, offsets = known.ids[absent], known.centres[absent] - sightings[numbers[0]].origin
    along = np.array([each.direction for each in sightings.values()]) @ offsets.T
    aside = np.sqrt(np.maximum(np.square(offsets).sum(axis=1) - along**2, 0))
    ranges, spreads = np.array([each.range for each in sightings.values()]).T[..., None]
    beyond = np.maximum(np.abs(along - ranges) - 2 * spreads, 0)
    new = np.array([_is_young(known.entries.get(number)) for number in numbers])[:, None]
    reach = np.where(new, MOST_DRIFT, LEAST_DRIFT) + known.radii[absent]
    rows, columns = np.nonzero((along > 0) & (np.hypot(aside, beyond) < reach))

    gains = np.zeros(along.shape)
    for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
        own, entry = known.entries.get(numbers[row]), known.entries[ids[column]]
        if own is None or entry.last < own.first:  # two that were ever seen together are two
            depth = max(beyond[row, column] - 2 * entry.shape.spread * along[row, column], 0)
            gate = entry.drift(travelled) if new[row] else LEAST_DRIFT
            apart = math.hypot(aside[row, column], depth)
            cost = _cost(sightings[numbers[row]], entry, apart, along[row, column], gate)
            # A doubtful entry must not take an object from a confirmed one.
            gains[row, column] = max(LIMIT - cost, 0) * (2 if entry.confirmed else 1)
    some = np.flatnonzero(gains.any(axis=0))
    pairs = zip(*linear_sum_assignment(-gains[:, some]), strict=True)
    return {numbers[row]: int(ids[some[at]]) for row, at in pairs if gains[row, some[at]] > 0}


def strayed(sighting: Sighting, entry: Entry, travelled: float) -> bool:
    """Whether a track is clear of its entry's place: its object was moved, or it took another."""
    offset = entry.box.centre - sighting.origin
    along, (distance, spread) = float(offset @ sighting.direction), sighting.range
    aside = math.sqrt(max(offset @ offset - along**2, 0))
    beyond = max(abs(along - distance) - 2 * (spread + entry.shape.spread * along), 0)
    radius = max(entry.box.radius, sighting.radius * along)
    return math.hypot(aside, beyond) > radius + entry.drift(travelled)


def looks_the_same(sighting: Sighting, entry: Entry) -> bool:
    """Whether an object that strayed may be the entry's, moved."""
    return similarity(sighting.histogram, entry.histogram) > MOVED_ALIKE


def _is_young(entry: Entry | None) -> bool:
    return entry is None or entry.sightings < YOUNG


def _cost(sighting: Sighting, entry: Entry, apart: float, distance: float, gate: float) -> float:
    whole, radius = entry.shape.whole, entry.box.radius
    shown = sighting.radius * distance
    slack = max(radius, shown) * (OFF_CENTRE if whole and not sighting.truncated else 1)
    growth = math.log(shown / radius)
    growth = max(growth, 0) if sighting.truncated else growth
    growth = growth if whole else min(growth, 0)
    changes = (
        max(apart - slack, 0.2 * apart) / gate,
        (1 - similarity(sighting.histogram, entry.histogram)) / COLOUR_CHANGE,
        growth / SIZE_CHANGE[growth > 0],
    )
    return sum(each * each for each in changes)
