"""A lasting id for each support surface."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fixseg_ros.geometry.boxes.box import UprightBox
from fixseg_ros.geometry.boxes.shape import Shape
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.geometry.pose import apply, inverse
from fixseg_ros.geometry.surfaces.extent import enclose
from fixseg_ros.geometry.visibility import Visibility
from fixseg_ros.mapping.parameters import MODEL

MOST_SURFACES = 200
INNER = 0.7  # of the way from its middle to its corners: where it is looked for
UNSEEN = 0.3  # metres by which a surface may go on beyond what one camera has found of it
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


@dataclass(frozen=True, eq=False)
class Level:
    """A level convex polygon of (n, 2) float32 corners, and the odometer when it was last seen."""

    hull: np.ndarray
    height: float
    sightings: int = 0
    travelled: float = 0.0

    @property
    def outline(self) -> np.ndarray:
        """Its (n, 3) corners."""
        return np.column_stack([self.hull, np.full(len(self.hull), self.height)])

    def moved(self, move: np.ndarray) -> Level:
        """After a transform that turns only about z."""
        corners = apply(move, self.outline)
        return replace(self, hull=corners[:, :2].astype(np.float32), height=float(corners[0, 2]))


class SurfaceMap:
    """The surfaces that have been seen, in the map frame."""

    def __init__(self, levels: Mapping[int, Level] | None = None, last_id: int = 0) -> None:
        self.levels, self.last_id = dict(levels or {}), last_id
        self._in_view: dict[int, SupportPlane] = {}
        self._pose = np.eye(4)  # of the keyframe that saw them
        self._listed: dict[tuple[Level, bool], KnownSurface] = {}
        self._to_fixed = np.eye(4)

    def update(
        self, planes: Sequence[SupportPlane], geometry: Geometry, pose: np.ndarray, travelled: float
    ) -> None:
        """Take in a keyframe's surfaces, the largest first."""
        self._in_view, self._pose = {}, pose
        for plane in planes:
            corners = apply(pose, plane.outline)
            ranges = np.linalg.norm(plane.outline, axis=1)
            height = float(np.average(corners[:, 2], 0, ranges**-2))
            seen = Level(corners[:, :2].astype(np.float32), height, 1, travelled)
            tolerance = MODEL.height_noise * (1 + float(ranges.min()))
            same = [
                number
                for number, level in self.levels.items()
                if abs(level.height - seen.height) < tolerance and _overlap(level.hull, seen.hull)
            ]
            self._merge(same, seen, plane, geometry)
        # One other surface in each keyframe, in turn, so that the cost does not grow with the map.
        others = [number for number in self.levels if number not in self._in_view]
        if others and not self._vacated(level := self.levels.pop(others[0]), geometry):
            self.levels[others[0]] = level
        if len(self.levels) > MOST_SURFACES:
            del self.levels[min(others[1:], key=lambda each: self.levels[each].sightings)]

    def follow(self, correction: np.ndarray) -> None:
        """Note that the camera has been moved in the map frame, and what is in view with it."""
        self._pose = correction @ self._pose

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
            gap = MODEL.height_noise + (MODEL.range_noise + shapes[number].spread) * distance
            under = (supports[other] for other in supports if _rests_on(box, boxes[other], gap))
            supports[number] = self._beneath(box, gap) or next(under, None)
        return supports

    def _beneath(self, box: UprightBox, tolerance: float) -> int | None:
        gaps = {
            number: gap
            for number, level in self.levels.items()
            if (gap := abs(box.bottom - level.height)) < tolerance
            and cv2.pointPolygonTest(level.hull, box.centre[:2].tolist(), True)
            > -MODEL.height_noise - box.radius
        }
        return min(gaps, key=lambda each: (each not in self._in_view, gaps[each]), default=None)

    def met_by(self, origin: np.ndarray, directions: np.ndarray) -> list[Sequence[float]]:
        """For each of (n, 3) rays, the heights of the surfaces that it meets, or nearly."""
        heights: list[Sequence[float]] = [() for _ in directions]
        for level in self.levels.values():
            for at, (x, y, z) in enumerate(directions.tolist()):
                if z < 0 < (drop := origin[2] - level.height):
                    point = float(origin[0] - x * drop / z), float(origin[1] - y * drop / z)
                    if cv2.pointPolygonTest(level.hull, point, True) > -UNSEEN:
                        heights[at] = (*heights[at], level.height)
        return heights

    def known(self, to_fixed: np.ndarray) -> tuple[KnownSurface, ...]:
        """Those in view, and those that were seen more than in passing."""
        listed = self._listed if to_fixed is self._to_fixed else {}
        keys = ((n, (level, n in self._in_view)) for n, level in sorted(self.levels.items()))
        self._to_fixed, self._listed = to_fixed, {}
        for number, key in keys:
            level, visible = key
            if visible or level.sightings >= MODEL.surface_sightings:
                self._listed[key] = listed.get(key) or KnownSurface(
                    number, apply(to_fixed, level.outline), visible
                )
        return tuple(self._listed.values())

    def _merge(self, same: list[int], seen: Level, plane: SupportPlane, geometry: Geometry) -> None:
        """Join a surface in view with the levels that it overlaps, under the oldest id."""
        if not same:
            self.last_id += 1
        number = min(same, default=self.last_id)
        parts = [self.levels.pop(each) for each in same]
        shown = [self._in_view.pop(each) for each in same if each in self._in_view]
        hulls = [seen.hull, *(each.hull for each in parts if not self._vacated(each, geometry))]
        hull = cv2.convexHull(np.concatenate(hulls))
        simple = cv2.approxPolyDP(hull, SMOOTH, True)
        sightings = 1 + max((each.sightings for each in parts), default=0)
        hull = (simple if len(simple) > 2 else hull)[:, 0]
        self.levels[number] = replace(seen, hull=hull, sightings=sightings)
        if shown:  # furniture parts this view of it
            plane = enclose(shown[0].coefficients, np.vstack([e.outline for e in (*shown, plane)]))
        self._in_view[number] = plane

    def _vacated(self, level: Level, geometry: Geometry) -> bool:
        """Whether the camera sees through much of where a surface was."""
        if not geometry.ranged:
            return False
        outline = level.outline
        middle = outline.mean(axis=0)
        points = np.vstack([middle, middle + INNER * (outline - middle)])
        # Seen at a slant, a little error of height is a large one of range.
        points[:, 2] -= MODEL.height_noise * (1 + math.dist(middle, self._pose[:3, 3]))
        return bool(
            Visibility.of(apply(inverse(self._pose), points), geometry).empty.mean() > MODEL.hidden
        )


def _rests_on(box: UprightBox, other: UprightBox, gap: float) -> bool:
    return box.bottom < other.top + gap and other.outside(box.centre)[:2].max() < box.radius


def _overlap(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether no side parts two convex polygons. OpenCV's fails where they nearly coincide."""
    sides = np.vstack([each - np.roll(each, 1, axis=0) for each in (one, other)])
    a, b = (each @ (sides[:, ::-1] * (1, -1)).T for each in (one, other))
    return bool(((a.min(axis=0) <= b.max(axis=0)) & (b.min(axis=0) <= a.max(axis=0))).all())
