"""Temporal persistence, and an id for each object."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fixseg_ros.geometry.motion.image_motion import STAMP_TOLERANCE
from fixseg_ros.imaging.ignore import outside
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.imaging.working_image import PreprocessedFrame
from fixseg_ros.tracking.alignment import Template
from fixseg_ros.tracking.appearance import colour_histogram, similarity
from fixseg_ros.tracking.matching import SAME_PLACE, VERY_ALIKE
from fixseg_ros.tracking.track import Track, Tracks

MOST_TRACKS = 500
MEMORY = 3.0  # seconds for which a hidden object keeps its id
# Frames that may miss a track however slowly they come: before it has an id, and after.
MISSES_ALLOWED = (2, 3)
HISTOGRAM_KEPT = 0.8  # the share of its old colours that a track keeps at each sighting
AREA_KEPT = 0.97  # ... and of its greatest area
DOUBTED = 0.5  # goodness
LARGEST_DOUBTED = 0.25  # of the image: anything larger that selection doubts is the surface itself
MOST_COVERED = 0.2  # of a missed object, by reported ones, for its mask to be kept


@dataclass(frozen=True)
class Persistence:
    """When a track is reported. By default, at once and only while it is seen.

    Each keyframe is one test of an object, so these count frames and not seconds.

    Attributes:
        consecutive: Only if the previous frame had the same region (the first paper's VII-C).
        sure: Otherwise on its second sighting, or on its first if its goodness is this high.
        bridge: For how many missed frames its mask is kept, while it looks the same.
        least: The goodness below which only a segment that the caller asks for is reported.
    """

    consecutive: bool = False
    sure: float = 0.0
    bridge: int = 0
    least: float = 0.0

    def confirms(self, segment: Segment, track: Track | None) -> bool:
        """Whether a segment has persisted, given the track that it continues."""
        if not self.consecutive:
            return (track is not None and track.sightings > 0) or segment.goodness >= self.sure
        if track is None or track.missed or track.predicted is None:
            return False
        return track.predicted.iou(segment) > SAME_PLACE


def admit(
    segments: Sequence[Segment], view: PreprocessedFrame, persistence: Persistence
) -> list[Segment]:
    """Those of a method's segments that may be reported, without the robot's own pixels."""
    if view.ignore is not None:
        segments = [part for each in segments if (part := outside(each, view.ignore))]
    return [each for each in segments if _reportable(each, persistence.least, view.image.shape)]


def update(
    tracks: Tracks,
    view: PreprocessedFrame,
    segments: Sequence[Segment],
    histograms: Sequence[np.ndarray],
    continued: Sequence[Track | None],
    persistence: Persistence,
    ids: Iterator[int],
) -> tuple[Tracks, dict[int, int]]:
    """Correct the predicted tracks with a keyframe's segments, which run from front to back.

    Also gives the id of each segment that has one, by its index.

    Args:
        continued: Each segment's track. It need not be one of `tracks`, if the map knows it.
        ids: For those that are reported for the first time.
    """
    image, updated, started, reported, numbers = view.image, {}, [], [], dict[int, int]()
    for index, (segment, histogram, known) in enumerate(
        zip(segments, histograms, continued, strict=True)
    ):
        wanted = segment.requested and bool(segment.holds(view.fixations).any())
        pinned = wanted or (known is not None and known.pinned)
        # Only an old request led here, and its object has gone.
        if segment.requested and not pinned and segment.goodness < max(persistence.least, DOUBTED):
            continue
        template = Template.of(segment, view.half, tracks.gain)
        track = replace(_sighted(known, segment, histogram), pinned=pinned, template=template)
        if pinned or persistence.confirms(segment, known):
            track = replace(track, id=track.id or next(ids))
            reported.append(track)
        if known in tracks.all:
            updated[known] = track
        else:
            started.append(track)
        numbers |= {index: track.id} if track.id else {}

    for known in (each for each in tracks.all if each not in updated):
        pinned = known.pinned and known.predicted is not None
        track = updated[known] = replace(known, missed=known.missed + 1, pinned=pinned)
        bridged = track.missed <= persistence.bridge and track.id in tracks.reported
        if bridged and _still_there(track, reported, image, tracks.gain):
            reported.append(track)

    alive = [updated[each] for each in tracks.all if _remembered(updated[each])] + started
    alive = sorted(alive, key=lambda track: track.missed)[: max(MOST_TRACKS, len(segments))]
    return Tracks(tuple(alive), tuple(each.id for each in reported), tracks.gain), numbers


def carry(tracks: Tracks, persistence: Persistence) -> Tracks:
    """In place of `update`, for a carried frame: what was missed is missed again.

    An object that may be bridged no further is `lost`, so that a keyframe looks for it.
    """
    aged = tuple(
        replace(each, missed=each.missed + 1) if each.missed else each for each in tracks.all
    )
    lost = any(
        each.missed >= persistence.bridge and each.id in tracks.reported
        for each in aged
        if each.missed
    )
    return replace(tracks, all=aged, lost=lost)


def _reportable(segment: Segment, min_goodness: float, shape: tuple[int, ...]) -> bool:
    if segment.requested and segment.goodness < DOUBTED:
        return 0 < segment.area <= LARGEST_DOUBTED * shape[0] * shape[1]
    return segment.area > 0 and (segment.requested or segment.goodness >= min_goodness)


def _sighted(known: Track | None, segment: Segment, histogram: np.ndarray) -> Track:
    if known is None:
        return Track(segment, histogram, segment.area)
    histogram = HISTOGRAM_KEPT * known.histogram + (1 - HISTOGRAM_KEPT) * histogram
    area = max(segment.area, AREA_KEPT * known.area)
    return Track(segment, histogram, area, known.id, known.sightings + 1)


def _still_there(track: Track, reported: list[Track], image: np.ndarray, gain: float) -> bool:
    """Whether the object of a missed track plainly lies where it was predicted."""
    mask = track.predicted
    if mask is None or not track.id or track.missed >= track.sightings:
        return False
    covered = sum(mask.shared_area(each.predicted) for each in reported if each.predicted)
    if covered >= MOST_COVERED * mask.area:
        return False
    return similarity(track.histogram, colour_histogram(image, mask, gain)) > VERY_ALIKE


def _remembered(track: Track) -> bool:
    recent = track.id > 0 and track.unseen < MEMORY + STAMP_TOLERANCE
    return recent or track.missed <= MISSES_ALLOWED[track.id > 0]
