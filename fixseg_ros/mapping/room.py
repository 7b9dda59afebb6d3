"""From a frame's masks to what is in the room: surfaces, boxes, and the map."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fixseg_ros.geometry.boxes.box import to_boxes
from fixseg_ros.geometry.boxes.shape import Shape
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.geometry.odometry.localiser import Localiser
from fixseg_ros.geometry.odometry.trust import PoseFault
from fixseg_ros.geometry.pose import inverse
from fixseg_ros.geometry.surfaces.grid import at_cells, sample_grid
from fixseg_ros.geometry.surfaces.level import FEWEST_CELLS, find_surfaces
from fixseg_ros.imaging.segment import Segment, paint
from fixseg_ros.imaging.surface_model import SurfaceSample
from fixseg_ros.imaging.working_image import PreprocessedFrame
from fixseg_ros.mapping.association import associate
from fixseg_ros.mapping.landmark import Landmark
from fixseg_ros.mapping.lasting_map import LastingMap
from fixseg_ros.mapping.limits import Limits, unsampled
from fixseg_ros.mapping.listing import KnownObject
from fixseg_ros.mapping.map_file import StoredMap
from fixseg_ros.mapping.object_map import ObjectMap
from fixseg_ros.mapping.room_view import RoomView
from fixseg_ros.mapping.rulings import Rulings
from fixseg_ros.mapping.sighting import Keyframe, Sighting, sight
from fixseg_ros.mapping.surfaces import SurfaceMap
from fixseg_ros.mapping.verdict import Verdict
from fixseg_ros.tracking.appearance import colour_histogram
from fixseg_ros.tracking.matching import overlaps
from fixseg_ros.tracking.track import Ids, Track, Tracks
from fixseg_ros.tracking.tracker import Persistence, update


class Room:
    """All that is known in metres. Each frame is localised, and each finding is integrated.

    Only keyframes with a believed pose change the map. Others gather their boxes in a scratch map,
    which holds only the objects that are being tracked.
    """

    def __init__(self) -> None:
        self.localiser, self._ids = Localiser(), Ids()
        self._limits, self._steady = Limits(), True
        self._keyframes, self._clock = 0, 0.0  # the clock never runs backward
        self._dropped: set[int] = set()
        self.rulings = Rulings()
        self.load(None)

    def configure(self, limits: Limits, steady: bool) -> None:
        """Unless boxes are to be `steady`, a range sensor's rest on one frame alone."""
        self._limits, self._steady = limits, steady
        for each in (self.map.start, self.map.known):
            each.listing.forget()

    def load(self, stored: StoredMap | None) -> None:
        """Start from a stored map, or from none."""
        start = stored.unpack(self.localiser.travelled, self._clock) if stored else ObjectMap()
        self._stored, self.map = stored, LastingMap(start, self.localiser)
        self._scratch: ObjectMap | None = None
        self.localiser.start_at(stored.origin if stored else None)
        if stored:
            self._ids.last = max(self._ids.last, stored.last_id)
            self._keyframes = max(self._keyframes, stored.keyframes)
        self._first, self._stamp = (
            self._keyframes,
            np.inf,
        )  # the time between two runs is not counted

    def store(self) -> StoredMap:
        """The map as it is listed, with all that it takes to go on from there."""
        counts = self._ids.last, self._keyframes, self._clock
        return StoredMap.pack(self.map.believed, self.localiser.to_fixed, *counts)

    def localise(
        self, view: PreprocessedFrame, motion: ImageMotion | None, nearness: np.ndarray | None
    ) -> None:
        """Follow the camera into a frame, given a range sensor's `nearness` if there is one."""
        self._clock, self._stamp = self._clock + max(view.stamp - self._stamp, 0), view.stamp
        self.localiser.update(view, motion, nearness)
        if self.localiser.jump is not None:
            self.map.take_jump(self.localiser.jump)
        self._heed_localiser()

    def measure(
        self, view: PreprocessedFrame, geometry: Geometry, segments: Sequence[Segment]
    ) -> Keyframe:
        """Find up and the surfaces in the frame that was last localised."""
        localiser, self._keyframes = self.localiser, self._keyframes + 1
        localiser.calibrate(geometry)
        keyframe = self._keyframe(view, geometry, segments)
        if not (geometry.metric or (geometry.parallax and view.calibrated and localiser.doubts_up)):
            return keyframe
        grid = sample_grid(geometry.nearness, geometry.confidence, geometry.camera, None)
        grid = grid if view.ignore is None else grid.only(~at_cells(view.ignore))
        cells = at_cells(keyframe.labels).copy()
        localiser.find_up(grid, cells, geometry)
        self._heed_localiser()
        if not geometry.metric or localiser.up is None:
            return keyframe
        planes = find_surfaces(grid, cells > 0, localiser.up, FEWEST_CELLS[geometry.source])
        return replace(keyframe, pose=localiser.pose, planes=planes, noise=grid.noise)

    def integrate(
        self,
        keyframe: Keyframe,
        segments: Sequence[Segment],
        verdicts: Sequence[Verdict | None] | None,
        tracks: Tracks,
        persistence: Persistence,
        sample: SurfaceSample | None,
    ) -> Tracks:
        """Take in what was found in the newest keyframe, and give the tracks with their ids.

        Args:
            verdicts: The detector's on each segment, or None if there is no detector.
        """
        posed, working, sightings = self.localiser.posed, self._choose_working(tracks), []
        if self._placed(keyframe.geometry):
            working.survey(keyframe)
            sightings = sight(segments, keyframe, working.surfaces)
        around = working.around(keyframe) if posed else {}
        tracks, ids = self._identify(keyframe, segments, sightings, around, tracks, persistence)
        given = {n: each for at, n in ids.items() if verdicts and (each := verdicts[at])}
        # A carried mask measures nothing. Without poses it may still give a first box.
        carried = {n for n, e in given.items() if e.carried and (posed or n in working.landmarks)}
        seen = {number: sightings[at] for at, number in ids.items() if sightings}
        seen = {number: each for number, each in seen.items() if number not in carried}
        found = working.observe(seen, keyframe, self._steady, given)
        self._dropped = {number for number, each in seen.items() if each.sunlight}
        if sample is not None and self._limits.sampled_only:
            masks = tracks.masks | {number: segments[index] for index, number in ids.items()}
            self._dropped |= unsampled(masks, working, keyframe, sample)
        chosen = working.judge(found, given)
        if posed:
            self._weigh(keyframe, seen, found, chosen)
            still = {n: e for n, e in around.items() if n in working.landmarks and n not in carried}
            names = self.map.reconcile(keyframe, found, still)
            tracks, given = tracks.renamed(names), {names.get(n, n): e for n, e in given.items()}
        requested = {number for at, number in ids.items() if segments[at].requested}
        self.rulings = self.rulings.updated(
            tracks.reported, given, requested, self._working.landmarks, self.map.missed
        )
        if verdicts is not None:  # with no detector, nothing could overturn a loaded map's refusals
            self._dropped |= self.rulings.refused
        return tracks

    def integrate_late(
        self,
        keyframe: Keyframe,
        segments: Sequence[Segment],
        verdicts: Sequence[Verdict | None],
        tracks: Tracks,
    ) -> None:
        """Take in more masks of an earlier keyframe that had a pose."""
        if keyframe.number <= self._first or self.localiser.refused:  # its pose was taken back
            return
        known, labels = self.map.known, _paint(segments, keyframe.view)
        keyframe = replace(self.map.caught_up(keyframe), labels=labels)
        sightings, none = sight(segments, keyframe, known.surfaces), np.zeros((len(segments), 0))
        matches = associate(sightings, known.around(keyframe), (), none, keyframe)
        free = self._free_ids(tracks)
        ids = [
            n if isinstance(n := matches.get(at), int) else next(free)
            for at in range(len(segments))
        ]
        seen = dict(zip(ids, sightings, strict=True))
        given = {number: each for number, each in zip(ids, verdicts, strict=False) if each}
        found = known.observe(seen, keyframe, self._steady, given)
        self._weigh(keyframe, seen, found, known.judge(found, given))

    def glimpse(self, view: PreprocessedFrame, geometry: Geometry, tracks: Tracks) -> None:
        """Take a carried frame. One camera's rough boxes need more outlines, and these will do."""
        known, masks = self.map.known, tracks.masks
        waiting = {
            n for n in masks.keys() & known.landmarks.keys() if known.landmarks[n].shape.rough
        }
        if geometry.ranged or not (waiting and self.localiser.posed):
            return
        waiting -= tracks.truncated(view.image.shape)
        segments, stale = list(masks.values()), replace(geometry, metric=False)
        frame = self._keyframe(view, stale, segments)
        for number, sighting in zip(masks, sight(segments, frame, known.surfaces), strict=True):
            if number in waiting:
                known.landmarks[number].reshape(sighting, frame, True)
        known.listing.stale |= waiting

    def listed(self, visible: Collection[int] = ()) -> tuple[KnownObject, ...]:
        """The map's entries, of which some are in view."""
        believed, to_fixed = self.map.believed, self.localiser.to_fixed
        admit = partial(self._limits.admit, to_fixed=to_fixed, sure=self.localiser.confirmed)
        return believed.listing.of(believed.landmarks, visible, to_fixed, admit)

    def view(self, view: PreprocessedFrame, geometry: Geometry, tracks: Tracks) -> RoomView:
        """What the frame that was last localised shows."""
        localiser, limits, believed = self.localiser, self._limits, self.map.believed
        to_fixed, pose, placed = localiser.to_fixed, localiser.pose, self._placed(geometry)
        anchor = to_fixed if localiser.anchored else None
        landmarks = self._working.landmarks if placed else {}
        shapes = {n: landmarks[n].shape if n in landmarks else Shape() for n in tracks.masks}
        ids = [
            number
            for number, shape in shapes.items()
            if number not in self._dropped
            and limits.admit(shape, anchor, localiser.confirmed)
            and limits.reach(shape, pose[:3, 3])
        ]
        boxes = {number: box for number in ids if (box := shapes[number].box)}
        visible = () if localiser.refused else ids
        self.map.known.age(visible, view.stamp, self._clock, limits.memory)
        return RoomView(
            tuple(ids),
            tracks.truncated(view.image.shape),
            to_boxes(boxes, inverse(pose)),
            {number: landmarks[number].surface for number in boxes},
            {number: each for number, each in self.rulings.verdicts.items() if number in ids},
            self._working.surfaces.in_view(pose) if placed else (),
            self.listed(visible),
            believed.surfaces.known(to_fixed),
            to_fixed @ pose if localiser.posed else None,
            localiser.fault,
            self.map.fits,
        )

    @property
    def _working(self) -> ObjectMap:
        return self._scratch or self.map.known

    def _choose_working(self, tracks: Tracks) -> ObjectMap:
        known, surfaces = self._working.landmarks, self._working.surfaces
        last_id = max(self.map.known.surfaces.last_id, surfaces.last_id)
        tracked = {each.id: known[each.id] for each in tracks.all if each.id in known}
        self._scratch = None if self.localiser.posed else ObjectMap(tracked, surfaces)
        self._working.surfaces.last_id = last_id
        return self._working

    def _heed_localiser(self) -> None:
        """Take back what refused poses have mapped, and start afresh if the camera is lost."""
        localiser, last_id = self.localiser, self._working.surfaces.last_id
        # A pose that stands still may be right after all, if something large only passed.
        mistaken = localiser.refused and localiser.fault not in (PoseFault.NOT_FIXED, None)
        if mistaken and self.map.changed:
            self.load(self._stored)
        if not (localiser.continuous or localiser.posed):
            self._scratch = ObjectMap(None, SurfaceMap(None, last_id))

    def _placed(self, geometry: Geometry) -> bool:
        """Whether there can be boxes."""
        return self.localiser.posed or (geometry.ranged and self.localiser.up is not None)

    def _keyframe(
        self, view: PreprocessedFrame, geometry: Geometry, segments: Sequence[Segment]
    ) -> Keyframe:
        localiser = self.localiser
        place = localiser.pose, localiser.calibration.tilt, localiser.travelled
        return Keyframe(self._keyframes, view, geometry, _paint(segments, view), *place)

    def _free_ids(self, tracks: Tracks) -> Iterator[int]:
        tracked = {each.id for each in tracks.all}
        return self._ids.free(self.map.known.landmarks, self.map.start.landmarks, tracked)

    def _identify(
        self,
        keyframe: Keyframe,
        segments: Sequence[Segment],
        sightings: Sequence[Sighting],
        around: Mapping[int, Landmark],
        tracks: Tracks,
        persistence: Persistence,
    ) -> tuple[Tracks, dict[int, int]]:
        """The updated tracks, and each segment's id. With a pose, all get one, reported or not."""
        view, free, by_id = keyframe.view, self._free_ids(tracks), {e.id: e for e in tracks.all}
        histograms = [colour_histogram(view.image, each, tracks.gain) for each in segments]
        scores, continued = overlaps(tracks.all, segments, histograms), []
        matches = associate(sightings, around, tracks.all, scores, keyframe)
        for index, (segment, histogram) in enumerate(zip(segments, histograms, strict=True)):
            match = matches.get(index) or (next(free) if self.localiser.posed else None)
            if isinstance(match, int):
                sighted = around[match].sightings if match in around else 0
                match = by_id.get(match) or Track(segment, histogram, 0, match, sighted, missed=1)
            continued.append(match)
        return update(tracks, view, segments, histograms, continued, persistence, free)

    def _weigh(
        self,
        keyframe: Keyframe,
        seen: Mapping[int, Sighting],
        found: Mapping[int, Landmark],
        chosen: Container[int],
    ) -> None:
        """Raise the existence of what was found within the limits, and more if a look chose it."""
        for number, landmark in found.items():
            landmark.revisit(self._clock)
            origin = keyframe.pose[:3, 3]
            if number not in self._dropped and self._limits.reach(landmark.shape, origin):
                landmark.weigh(seen[number].evidence(number in chosen))


def _paint(segments: Sequence[Segment], view: PreprocessedFrame) -> np.ndarray:
    return paint(dict(enumerate(segments, 1)), view.image.shape)
