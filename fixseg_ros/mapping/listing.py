"""The map as the caller gets it, in the fixed frame."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from fixseg_ros.geometry.boxes.box import Box, UprightBox, to_boxes
from fixseg_ros.geometry.boxes.shape import Shape
from fixseg_ros.geometry.pose import apply
from fixseg_ros.mapping.landmark import Landmark, Presence
from fixseg_ros.mapping.parameters import MODEL


@dataclass(frozen=True)
class KnownObject:
    """An entry of the object map. Its arrays are read-only, and take no part in comparisons.

    Attributes:
        id: Its value in `Result.labels`.
        box: In the fixed frame.
        visible: Whether it is among this frame's objects.
        last_seen: A frame's stamp.
        covariance: 3x3, of its centre, in square metres.
        points: (n, 3) in the fixed frame, gathered over its views. Empty from one camera.
        picture: A small BGR crop of its best view.
        surface: The id of the surface beneath it. None if it hangs, or that was not found.
        name: An everyday name, from all the detector's looks at it. Empty if that is unsure.
    """

    id: int
    box: Box
    goodness: float
    visible: bool
    last_seen: float
    covariance: np.ndarray = field(default_factory=partial(np.zeros, (3, 3)), compare=False)
    points: np.ndarray = field(default_factory=partial(np.zeros, (0, 3)), compare=False)
    picture: np.ndarray = field(
        default_factory=partial(np.zeros, (0, 0, 3), np.uint8), compare=False
    )
    surface: int | None = None
    name: str = ''


class Listing:
    """Keeps the entries from frame to frame, since most of a map does not change.

    Attributes:
        stale: The ids whose landmarks have changed or gone since the last listing.
    """

    def __init__(self) -> None:
        self.stale: set[int] = set()
        self._entries: dict[int, KnownObject] = {}
        self._shown: set[int] = set()
        self._to_fixed: np.ndarray | None = None

    def __contains__(self, number: int) -> bool:
        return number in self._entries

    def forget(self) -> None:
        """Make every entry again."""
        self._entries, self._to_fixed = {}, None

    def of(
        self,
        landmarks: Mapping[int, Landmark],
        visible: Collection[int],
        to_fixed: np.ndarray,
        admit: Callable[[Shape], bool],
    ) -> tuple[KnownObject, ...]:
        """The entries, in order of id."""
        shown, entries = landmarks.keys() & visible, self._entries
        stale = self.stale | (shown ^ self._shown)
        if to_fixed is not self._to_fixed:
            stale |= landmarks.keys()
        self.stale, self._shown, self._to_fixed = set(), shown, to_fixed
        boxes: dict[int, UprightBox] = {}
        for number in stale:
            entries.pop(number, None)
            each = landmarks.get(number)
            if each and each.shape.box and _is_listed(each, number in shown) and admit(each.shape):
                boxes[number] = each.shape.box
        for number, box in to_boxes(boxes, to_fixed).items():
            entries[number] = _entry(number, landmarks[number], box, number in shown, to_fixed)
        for number in (shown & entries.keys()) - stale:
            entries[number] = replace(entries[number], last_seen=landmarks[number].stamp)
        return tuple(map(entries.__getitem__, sorted(entries)))


def _is_listed(landmark: Landmark, visible: bool) -> bool:
    """In view, a likely one is. Out of view, it must be present, and its place well known."""
    if landmark.verdict.votes < 0:
        return False
    if visible:
        return landmark.presence is Presence.PRESENT or landmark.existence >= MODEL.listed / 2
    return landmark.presence is Presence.PRESENT and not landmark.shape.rough


def _entry(
    number: int, landmark: Landmark, box: Box, visible: bool, to_fixed: np.ndarray
) -> KnownObject:
    turn = to_fixed[:3, :3]
    arrays = turn @ landmark.covariance @ turn.T, apply(to_fixed, landmark.points), landmark.picture
    for each in arrays:
        each.flags.writeable = False
    return KnownObject(
        number,
        box,
        landmark.goodness,
        visible,
        landmark.stamp,
        *arrays,
        landmark.surface,
        landmark.verdict.name,
    )
