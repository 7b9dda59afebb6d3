"""From a frame's masks to what is in the room: surfaces, boxes, and the map."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from fixseg_ros.geometry.boxes.box import Box, UprightBox, to_boxes
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.geometry.odometry.localiser import Localiser
from fixseg_ros.geometry.odometry.pose_check import PoseFault
from fixseg_ros.geometry.pose import inverse
from fixseg_ros.geometry.surfaces.grid import Grid, at_cells, sample_grid
from fixseg_ros.geometry.surfaces.level import find_surfaces
from fixseg_ros.imaging.segment import paint
from fixseg_ros.imaging.surface_model import SurfaceSample
from fixseg_ros.imaging.working_image import PreprocessedFrame
from fixseg_ros.tracking.absence import Keyframe
from fixseg_ros.tracking.limits import Limits, surface_is_sampled, surroundings_are_sampled
from fixseg_ros.tracking.mapping import enter, look_for_absent
from fixseg_ros.tracking.object_map import KnownObject, ObjectMap
from fixseg_ros.tracking.object_views import ObjectView, view_objects
from fixseg_ros.tracking.recognition import recognise
from fixseg_ros.tracking.shape import Shape
from fixseg_ros.tracking.surface_map import KnownSurface, Surface, SurfaceMap
from fixseg_ros.tracking.track import Tracks

RESTING, RESTING_SHARE = 0.02, 0.01  # metres, and of the range: a gap under a box that is none
BRIEF = 1.0  # seconds out of sight, after which odometry may have drifted

_UNKNOWN = Shape()


@dataclass(frozen=True, eq=False)
class RoomView:
    """What a frame shows of the room, for the fields of `Result`.

    Attributes:
        ids: The objects that are within the limits, front to back.
        truncated: Those that the image's border cuts.
        boxes: In the optical frame, by id.
        supports: The id of each one's surface.
    """

    ids: tuple[int, ...]
    truncated: set[int]
    boxes: dict[int, Box]
    supports: dict[int, int | None]
    surfaces: tuple[Surface, ...]
    known: tuple[KnownObject, ...]
    known_surfaces: tuple[KnownSurface, ...]
    pose: np.ndarray | None
    pose_fault: PoseFault | None


class Room:
    """All that is known in metres. Keyframes measure it, and other frames only move the camera."""

    def __init__(self, limits: Limits | None = None) -> None:
        self._limits, self._localiser, self.objects = limits or Limits(), Localiser(), ObjectMap()
        # The map's surfaces, and those around the camera: the same, while it is anchored.
        self._mapped, self._surfaces = SurfaceMap(), SurfaceMap()
        self._shapes: dict[int, Shape] = {}
        self._supports: dict[int, int | None] = {}
        self._dropped: set[int] = set()
        self._stamp, self._keyframes = -math.inf, 0

    def limit(self, limits: Limits) -> None:
        """Change the limits, and forget the mapped objects that they rule out."""
        self._limits, to_fixed = limits, self._localiser.odometry.to_fixed
        for number, entry in list(self.objects.entries.items()):
            if not limits.admit(entry.box, entry.shape.whole, to_fixed):
                self.objects.remove(number)

    def update(
        self,
        view: PreprocessedFrame,
        motion: ImageMotion | None,
        geometry: Geometry,
        tracks: Tracks,
        sample: SurfaceSample | None,
        carried: bool,
    ) -> tuple[Tracks, RoomView]:
        """Take a frame. The tracks come back with the ids by which the map knows them."""
        if view.stamp < self._stamp:
            self._localiser = Localiser()
            self._forget()
        self._stamp = view.stamp
        if carried:
            self._localise(view, motion, geometry, None)
        else:
            tracks = self._measure(view, motion, geometry, tracks, sample)
        return tracks, self._view(view, geometry, tracks)

    def _forget(self) -> None:
        self.objects = ObjectMap()
        self._mapped = SurfaceMap(self._surfaces.last_id)

    def _localise(
        self,
        view: PreprocessedFrame,
        motion: ImageMotion | None,
        geometry: Geometry,
        cells: tuple[Grid, np.ndarray] | None,
    ) -> None:
        localiser, odometry = self._localiser, self._localiser.odometry
        localiser.update(view, motion, geometry, cells)
        if localiser.discredited and self._mapped is self._surfaces:
            self._forget()
        if not odometry.continuous:
            last_id = max(self._mapped.last_id, self._surfaces.last_id)
            self._shapes, self._surfaces = {}, self._mapped if odometry.anchored else SurfaceMap()
            self._surfaces.last_id = last_id

    def _measure(
        self,
        view: PreprocessedFrame,
        motion: ImageMotion | None,
        geometry: Geometry,
        tracks: Tracks,
        sample: SurfaceSample | None,
    ) -> Tracks:
        labels, localiser = paint(tracks.masks, view.image.shape), self._localiser
        grid, cells = None, at_cells(labels).copy()
        if geometry.metric:
            grid = sample_grid(geometry.nearness, geometry.confidence, geometry.camera, None)
            grid = grid if view.ignore is None else grid.only(~at_cells(view.ignore))
        self._localise(view, motion, geometry, (grid, cells) if grid and geometry.ranged else None)
        up, odometry = localiser.up, localiser.odometry
        planes = [] if grid is None or up is None else find_surfaces(grid, cells > 0, up)
        self._surfaces.update(planes, geometry, odometry.pose)
        keyframe = Keyframe(view.image, tracks.gain, labels, view.ignore, geometry, odometry.pose)

        measurable = up is not None and (geometry.ranged or localiser.believed)
        views = view_objects(tracks, keyframe, planes) if measurable else {}
        if localiser.believed:
            tracks, views = self._recognise(tracks, views, odometry.pose[:3, 3])
        shapes = {n: each.added_to(self._shape(n), keyframe) for n, each in views.items()}
        self._shapes = {
            track.id: shape if track.unseen < BRIEF else shape.after_absence()
            for track in tracks.all
            if (shape := self._shapes.get(track.id))
        } | shapes
        self._supports = self._stand(shapes)
        self._dropped = self._unsampled(tracks, keyframe, sample)
        if localiser.believed:
            self._map(views, shapes, keyframe)
        return tracks

    def _recognise(
        self, tracks: Tracks, views: dict[int, ObjectView], origin: np.ndarray
    ) -> tuple[Tracks, dict[int, ObjectView]]:
        sightings = {n: each.sighting(self._shapes.get(n)) for n, each in views.items()}
        older = recognise(sightings, self.objects, origin, self._localiser.odometry.travelled)
        for number, old in older.items():
            self.objects.remove(number)
            self._shapes.pop(old, None)
            if (shape := self._shapes.pop(number, None)) and shape.whole:
                self._shapes[old] = shape
        return tracks.renamed(older), {older.get(n, n): each for n, each in views.items()}

    def _shape(self, number: int) -> Shape:
        """What is known of an object's shape, from its last keyframes or from the map."""
        if number in self._shapes:
            return self._shapes[number]
        entry = self.objects.entries.get(number)
        return (
            entry.shape.after_absence() if entry and self._localiser.odometry.anchored else Shape()
        )

    def _stand(self, shapes: dict[int, Shape]) -> dict[int, int | None]:
        """Each box's surface: the one that it rests on, or that of the box that it rests on."""
        boxes = {n: shape.box for n, shape in shapes.items() if shape.box}
        origin, supports = self._localiser.odometry.pose[:3, 3], dict[int, int | None]()
        for number, box in sorted(boxes.items(), key=lambda item: item[1].bottom):
            gap = RESTING + (RESTING_SHARE + shapes[number].spread) * math.dist(box.centre, origin)
            under = (supports[n] for n in supports if _rests_on(box, boxes[n], gap))
            supports[number] = self._surfaces.beneath(box, gap) or next(under, None)
        return supports

    def _unsampled(
        self, tracks: Tracks, keyframe: Keyframe, sample: SurfaceSample | None
    ) -> set[int]:
        """The objects that `sampled_only` rules out."""
        if sample is None or not self._limits.sampled_only:
            return set()
        likeness, labels, geometry = (
            sample.model.likeness(keyframe.image),
            keyframe.labels,
            keyframe.geometry,
        )
        sampled = {
            each.id
            for each in self._surfaces.in_view(keyframe.pose)
            if surface_is_sampled(each.plane, geometry, labels, likeness)
        }
        return {
            number
            for number, mask in tracks.masks.items()
            if not (
                self._supports[number] in sampled
                if geometry.ranged and number in self._supports
                else surroundings_are_sampled(mask, labels, likeness)
            )
        }

    def _map(
        self, views: dict[int, ObjectView], shapes: dict[int, Shape], keyframe: Keyframe
    ) -> None:
        odometry, self._keyframes = self._localiser.odometry, self._keyframes + 1
        when = self._keyframes, odometry.travelled
        for number, shape in shapes.items():
            if shape.box is None or views[number].track.missed:
                continue
            if number in self._dropped or not self._limits.admit(
                shape.box, shape.whole, odometry.to_fixed
            ):
                self.objects.remove(number)
            elif number in self.objects.entries or self._limits.reach(
                shape.box, keyframe.pose[:3, 3]
            ):
                enter(self.objects, number, views[number].track, shape, keyframe, *when)
        look_for_absent(self.objects, shapes, keyframe, *when)

    def _view(self, view: PreprocessedFrame, geometry: Geometry, tracks: Tracks) -> RoomView:
        localiser, odometry, limits = self._localiser, self._localiser.odometry, self._limits
        placed = geometry.ranged or localiser.believed
        to_fixed, origin = odometry.to_fixed if odometry.anchored else None, odometry.pose[:3, 3]
        ids, boxes = [], dict[int, UprightBox]()
        for number in tracks.masks:
            shape = self._shapes.get(number, _UNKNOWN) if placed else _UNKNOWN
            box = shape.box
            if number not in self._dropped and (
                box is None
                or (limits.admit(box, shape.whole, to_fixed) and limits.reach(box, origin))
            ):
                ids.append(number)
                boxes |= {number: box} if box else {}
        self.objects.age(ids, view.stamp, limits.memory)
        return RoomView(
            tuple(ids),
            {number for number in ids if tracks.masks[number].truncated(view.image.shape)},
            to_boxes(boxes, inverse(odometry.pose)),
            {number: self._supports.get(number) for number in boxes},
            self._surfaces.in_view(odometry.pose) if placed else (),
            self.objects.known(ids, odometry.to_fixed),
            self._mapped.known(odometry.to_fixed),
            view.pose if localiser.believed else None,
            localiser.fault,
        )


def _rests_on(box: UprightBox, other: UprightBox, gap: float) -> bool:
    return box.bottom < other.top + gap and other.outside(box.centre)[:2].max() < box.radius
