"""A lasting id for each support surface."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.geometry.boxes.box import UprightBox
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.geometry.pose import apply, inverse
from fixseg_ros.geometry.surfaces.extent import enclose
from fixseg_ros.geometry.visibility import Visibility
from fixseg_ros.tracking.shape import Shape

MOST_SURFACES = 200
SAME_HEIGHT, SAME_HEIGHT_SHARE = 0.025, 0.02  # metres, and of the range
CONFIRMED = 3  # sightings that list a surface while it is out of view
INNER = 0.7  # of the way from its middle to its corners: where it is looked for
EMPTY = 0.4  # the share of those points that the camera sees through once it has moved or gone
RESTING, RESTING_SHARE = 0.02, 0.01  # metres, and of the range: a gap under a box that is none
OVERHANG = 0.03  # metres by which an object may lie outside an outline
SMOOTH = 0.01  # metres: corners that stand out less are dropped


@dataclass(frozen=True, eq=False)
class Surface:
    """A support surface in view, in the camera's optical frame."""

    id: int
    plane: SupportPlane

    @property
    def outline(self) -> np.ndarray:
        """The (n, 3) corners of a convex polygon, in metres."""
        return self.plane.outline


@dataclass(frozen=True, eq=False)
class KnownSurface:
    """A surface of the map, with the (n, 3) outline of all its views, in the fixed frame."""

    id: int
    outline: np.ndarray
    visible: bool


@dataclass(eq=False)
class _Entry:
    """A level convex polygon of (n, 2) float32 corners, in the local frame."""

    hull: np.ndarray
    height: float
    sightings: int = 0

    @property
    def outline(self) -> np.ndarray:
        return np.column_stack([self.hull, np.full(len(self.hull), self.height)])


class SurfaceMap:
    """The surfaces that have been seen, in the local frame."""

    def __init__(self, last_id: int = 0) -> None:
        self.last_id = last_id
        self._entries: dict[int, _Entry] = {}
        self._in_view: dict[int, SupportPlane] = {}
        self._pose = np.eye(4)  # of the keyframe that saw them
        self._listed: dict[int, KnownSurface] = {}
        self._to_fixed = np.eye(4)

    def update(self, planes: Sequence[SupportPlane], geometry: Geometry, pose: np.ndarray) -> None:
        """Take in a keyframe's surfaces, the largest first."""
        before, self._in_view, self._pose = self._in_view, {}, pose
        for plane in planes:
            corners = apply(pose, plane.outline)
            ranges = np.linalg.norm(plane.outline, axis=1)
            seen = _Entry(
                corners[:, :2].astype(np.float32), float(np.average(corners[:, 2], 0, ranges**-2))
            )
            tolerance = SAME_HEIGHT + SAME_HEIGHT_SHARE * float(ranges.min())
            same = [
                number
                for number, entry in self._entries.items()
                if abs(entry.height - seen.height) < tolerance and _overlap(entry.hull, seen.hull)
            ]
            self._merge(same, seen, plane, geometry)
        # One other surface in each keyframe, in turn, so that the cost does not grow with the map.
        others = [number for number in self._entries if number not in self._in_view]
        if others and not self._vacated(entry := self._entries.pop(others[0]), geometry):
            self._entries[others[0]] = entry
        if len(self._entries) > MOST_SURFACES:
            del self._entries[min(others[1:], key=lambda each: self._entries[each].sightings)]
        for number in {*before, *self._in_view}:
            self._listed.pop(number, None)

    def in_view(self, pose: np.ndarray) -> tuple[Surface, ...]:
        """Those of the last keyframe, for a camera that is now at `pose`."""
        step = inverse(pose) @ self._pose
        return tuple(
            Surface(n, plane.transformed(step)) for n, plane in sorted(self._in_view.items())
        )

    def supports(self, shapes: Mapping[int, Shape]) -> dict[int, int | None]:
        """Each box's surface: the one that it rests on, or that of the box that it rests on."""
        boxes = {number: shape.box for number, shape in shapes.items() if shape.box}
        supports: dict[int, int | None] = {}
        for number, box in sorted(boxes.items(), key=lambda item: item[1].bottom):
            distance = math.dist(box.centre, self._pose[:3, 3])
            gap = RESTING + (RESTING_SHARE + shapes[number].spread) * distance
            under = (supports[other] for other in supports if _rests_on(box, boxes[other], gap))
            supports[number] = self._beneath(box, gap) or next(under, None)
        return supports

    def _beneath(self, box: UprightBox, tolerance: float) -> int | None:
        gaps = {
            number: gap
            for number, entry in self._entries.items()
            if (gap := abs(box.bottom - entry.height)) < tolerance
            and cv2.pointPolygonTest(entry.hull, box.centre[:2].tolist(), True)
            > -OVERHANG - box.radius
        }
        return min(gaps, key=lambda each: (each not in self._in_view, gaps[each]), default=None)

    def known(self, to_fixed: np.ndarray) -> tuple[KnownSurface, ...]:
        """Those in view, and those that were seen more than in passing."""
        listed = self._listed if to_fixed is self._to_fixed else {}
        self._to_fixed, self._listed = (
            to_fixed,
            {
                number: listed.get(number)
                or KnownSurface(number, apply(to_fixed, entry.outline), number in self._in_view)
                for number, entry in sorted(self._entries.items())
                if number in self._in_view or entry.sightings >= CONFIRMED
            },
        )
        return tuple(self._listed.values())

    def _merge(
        self, same: list[int], seen: _Entry, plane: SupportPlane, geometry: Geometry
    ) -> None:
        """Join a surface in view with the entries that it overlaps, under the oldest id."""
        if not same:
            self.last_id += 1
        number = min(same, default=self.last_id)
        parts = [self._entries.pop(each) for each in same]
        shown = [self._in_view.pop(each) for each in same if each in self._in_view]
        hulls = [seen.hull, *(each.hull for each in parts if not self._vacated(each, geometry))]
        hull = cv2.convexHull(np.concatenate(hulls))
        simple = cv2.approxPolyDP(hull, SMOOTH, True)
        sightings = 1 + max((each.sightings for each in parts), default=0)
        self._entries[number] = _Entry(
            (simple if len(simple) > 2 else hull)[:, 0], seen.height, sightings
        )
        if shown:  # furniture parts this view of it
            plane = enclose(shown[0].coefficients, np.vstack([e.outline for e in (*shown, plane)]))
        self._in_view[number] = plane

    def _vacated(self, entry: _Entry, geometry: Geometry) -> bool:
        """Whether the camera sees through much of where a surface was."""
        if not geometry.ranged:
            return False
        outline = entry.outline
        middle = outline.mean(axis=0)
        points = np.vstack([middle, middle + INNER * (outline - middle)])
        # Seen at a slant, a little error of height is a large one of range.
        points[:, 2] -= SAME_HEIGHT + SAME_HEIGHT_SHARE * math.dist(middle, self._pose[:3, 3])
        return bool(
            Visibility.of(apply(inverse(self._pose), points), geometry).empty.mean() > EMPTY
        )


def _rests_on(box: UprightBox, other: UprightBox, gap: float) -> bool:
    return box.bottom < other.top + gap and other.outside(box.centre)[:2].max() < box.radius


def _overlap(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether no side parts two convex polygons. OpenCV's fails where they nearly coincide."""
    sides = np.vstack([each - np.roll(each, 1, axis=0) for each in (one, other)])
    a, b = (each @ (sides[:, ::-1] * (1, -1)).T for each in (one, other))
    return bool(((a.min(axis=0) <= b.max(axis=0)) & (b.min(axis=0) <= a.max(axis=0))).all())
