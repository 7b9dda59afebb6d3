"""From a frame's masks to what is in the room: surfaces, boxes, and the map."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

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
from fixseg_ros.tracking.identities import identify
from fixseg_ros.tracking.limits import Limits, unsampled
from fixseg_ros.tracking.mapping import enter, look_for_absent
from fixseg_ros.tracking.object_map import KnownObject, ObjectMap
from fixseg_ros.tracking.object_views import ObjectView, view_objects
from fixseg_ros.tracking.shape import Shape
from fixseg_ros.tracking.surface_map import KnownSurface, Surface, SurfaceMap
from fixseg_ros.tracking.track import Tracks

FEWEST_CELLS = {
    'depth': 20,
    'stereo': 60,
    'motion': 150,
}  # of a surface: matching makes up small ones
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
    up: np.ndarray | None


class Room:
    """All that is known in metres. Keyframes measure it; other frames mostly move the camera."""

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
        steady: bool,
    ) -> tuple[Tracks, RoomView]:
        """Take a frame. The tracks come back with the ids by which the map knows them.

        Unless boxes are to be `steady`, a range sensor's rest on this frame alone.
        """
        if view.stamp < self._stamp:
            self._localiser = Localiser()
            self._forget()
        self._stamp = view.stamp
        if carried:
            self._localise(view, motion, geometry, None)
            if self._localiser.believed and not geometry.ranged:
                self._hasten_first_boxes(view, geometry, tracks)
            return tracks, self._view(view, geometry, tracks)
        keyframe, views = self._measure(view, motion, geometry, tracks)
        believed, travelled = self._localiser.believed, self._localiser.odometry.travelled
        if believed:
            tracks, views, self._shapes = identify(
                tracks, views, self._shapes, self.objects, travelled
            )
        shapes = self._gather(tracks, views, keyframe, fresh=geometry.ranged and not steady)
        self._supports = self._surfaces.supports(shapes)
        self._dropped = set()
        if sample is not None and self._limits.sampled_only:
            surfaces = self._surfaces.in_view(keyframe.pose)
            self._dropped = unsampled(tracks.masks, self._supports, surfaces, keyframe, sample)
        if believed:
            self._map(views, shapes, keyframe)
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
        wrong = localiser.doubted and localiser.fault is not PoseFault.NOT_FIXED
        if wrong and self._mapped is self._surfaces:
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
    ) -> tuple[Keyframe, dict[int, ObjectView]]:
        """Measure a keyframe: the camera's pose, the surfaces, and each object."""
        labels, localiser = paint(tracks.masks, view.image.shape), self._localiser
        grid, cells = None, at_cells(labels).copy()
        if geometry.metric:
            grid = sample_grid(geometry.nearness, geometry.confidence, geometry.camera, None)
            grid = grid if view.ignore is None else grid.only(~at_cells(view.ignore))
        self._localise(view, motion, geometry, (grid, cells) if grid and geometry.ranged else None)
        up, pose = localiser.up, localiser.odometry.pose
        keyframe = Keyframe(
            view.image, tracks.gain, labels, view.ignore, geometry, pose, localiser.mount
        )
        if up is None or not (geometry.ranged or localiser.believed):
            return keyframe, {}
        planes = find_surfaces(grid, cells > 0, up, FEWEST_CELLS[geometry.source]) if grid else []
        self._surfaces.update(planes, geometry, pose)
        return keyframe, view_objects(tracks, keyframe, planes, grid.noise if grid else 0.0)

    def _hasten_first_boxes(
        self, view: PreprocessedFrame, geometry: Geometry, tracks: Tracks
    ) -> None:
        """One camera needs a second outline for a box, and a carried mask will do."""
        waiting = [n for n in tracks.masks if n in self._shapes and self._shapes[n].box is None]
        if waiting:
            localiser, labels = self._localiser, paint(tracks.masks, view.image.shape)
            stale = replace(geometry, metric=False)  # its parallax is the keyframe's
            pose = localiser.odometry.pose
            frame = Keyframe(
                view.image, tracks.gain, labels, view.ignore, stale, pose, localiser.mount
            )
            views, cut = view_objects(tracks, frame, (), 0.0), tracks.truncated(labels.shape)
            for number in set(waiting) - cut:
                self._shapes[number] = views[number].added_to(self._shapes[number], frame)

    def _gather(
        self, tracks: Tracks, views: dict[int, ObjectView], keyframe: Keyframe, fresh: bool
    ) -> dict[int, Shape]:
        """Add each object's view to what its last keyframes, or else the map, know of its shape."""
        mapped = self.objects.entries if self._localiser.odometry.anchored else {}
        shapes = {}
        for number, view in views.items():
            entry = mapped.get(number)
            known = self._shapes.get(number) or (entry.shape.after_absence() if entry else Shape())
            shapes[number] = view.added_to(Shape() if fresh else known, keyframe)
        self._shapes = {
            track.id: shape if track.unseen < BRIEF else shape.after_absence()
            for track in tracks.all
            if (shape := self._shapes.get(track.id))
        } | shapes
        return shapes

    def _map(
        self, views: dict[int, ObjectView], shapes: dict[int, Shape], keyframe: Keyframe
    ) -> None:
        """Enter the objects that are within the limits, and look for the absent ones."""
        odometry, limits, self._keyframes = (
            self._localiser.odometry,
            self._limits,
            self._keyframes + 1,
        )
        when = self._keyframes, odometry.travelled
        for number, shape in shapes.items():
            box, dropped = shape.box, number in self._dropped
            if views[number].track.missed or (dropped and not self._supports.get(number)):
                continue
            if box is None or dropped or not limits.admit(box, shape.whole, odometry.to_fixed):
                self.objects.remove(number)
            elif number in self.objects.entries or limits.reach(box, keyframe.pose[:3, 3]):
                hangs = keyframe.geometry.ranged and not self._supports[number]
                enter(self.objects, number, views[number], shape, hangs, keyframe, *when)
        look_for_absent(self.objects, shapes, keyframe, *when)

    def _view(self, view: PreprocessedFrame, geometry: Geometry, tracks: Tracks) -> RoomView:
        localiser, odometry, limits = self._localiser, self._localiser.odometry, self._limits
        placed = geometry.ranged or localiser.believed
        to_fixed, origin = odometry.to_fixed if odometry.anchored else None, odometry.pose[:3, 3]
        ids, boxes = [], dict[int, UprightBox]()
        for number in tracks.masks:
            shape = self._shapes.get(number, _UNKNOWN)
            box = shape.box
            if number not in self._dropped and (
                box is None
                or (limits.admit(box, shape.whole, to_fixed) and limits.reach(box, origin))
            ):
                ids.append(number)
                boxes |= {number: box} if box and placed else {}
        self.objects.age(ids, view.stamp, limits.memory)
        return RoomView(
            tuple(ids),
            tracks.truncated(view.image.shape),
            to_boxes(boxes, inverse(odometry.pose)),
            {number: self._supports.get(number) for number in boxes},
            self._surfaces.in_view(odometry.pose) if placed else (),
            () if localiser.doubted else self.objects.known(ids, odometry.to_fixed),
            () if localiser.doubted else self._mapped.known(odometry.to_fixed),
            localiser.pose,
            localiser.fault,
            localiser.up,
        )
