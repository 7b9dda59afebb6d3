"""Bring the object map up to date with a keyframe."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from fixseg_ros.geometry.pose import apply, inverse
from fixseg_ros.geometry.visibility import project
from fixseg_ros.tracking.absence import Absence, Keyframe, explain_absence, surroundings
from fixseg_ros.tracking.object_map import Entry, ObjectMap
from fixseg_ros.tracking.object_views import ObjectView
from fixseg_ros.tracking.shape import Shape

MOST_CHECKED = 12  # absent entries in a keyframe. More take turns
ABSENCES = 3  # keyframes that must show an object to be gone, with none between that shows it
ESTABLISHED = 10  # sightings more than misses, after which only seeing it gone drops an object
SAME_PLACE = 0.01  # metres that a centre may lie outside the box that has displaced its object


def enter(
    known: ObjectMap,
    number: int,
    view: ObjectView,
    shape: Shape,
    hangs: bool,
    keyframe: Keyframe,
    count: int,
    travelled: float,
) -> None:
    """Record that the keyframe of this `count` found an object, which has a box."""
    origin, entry = keyframe.pose[:3, 3], known.entries.get(number)
    if entry is None or not view.truncated or not shape.whole:
        looks = view.track.histogram, surroundings(view.mask, keyframe), origin
        entry = entry or Entry(shape, *looks, first=count)
        entry.histogram, entry.surroundings, entry.seen_from = looks
    entry.shape = shape
    entry.sighted(view.mask.goodness, origin, count, travelled, hangs)
    known.put(number, entry)


def look_for_absent(
    known: ObjectMap, found: Mapping[int, Shape], keyframe: Keyframe, count: int, travelled: float
) -> None:
    """Drop the entries that are seen to be gone, and doubt those that are not found again."""
    absent = (known.ids > 0) & ~np.isin(known.ids, list(found))
    if not absent.any():
        return
    _, in_view = project(apply(inverse(keyframe.pose), known.centres[absent]), keyframe.geometry)
    numbers = known.ids[absent][in_view]
    boxes = [shape.box for shape in found.values() if shape.box]
    turn = (count * MOST_CHECKED + np.arange(min(len(numbers), MOST_CHECKED))) % max(
        len(numbers), 1
    )
    for number in numbers[turn].tolist():
        entry = known.entries[number]
        displaced = any(box.outside(entry.box.centre).max() < SAME_PLACE for box in boxes)
        absence = explain_absence(entry, keyframe, entry.drift(travelled), displaced)
        if absence is Absence.GONE:
            entry.absences += 1
            if entry.absences >= ABSENCES:
                known.remove(number)
        elif absence is Absence.MISSED:
            entry.absences = 0
            if entry.sightings - entry.misses < ESTABLISHED:
                entry.misses += 1
                known.put(number, entry)
