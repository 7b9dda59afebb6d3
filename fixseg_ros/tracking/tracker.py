"""Temporal persistence, and an id for each object."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.runtime.threads import Task, background
from fixseg_ros.tracking.matching import SAME_PLACE, VERY_ALIKE, match, overlap
from fixseg_ros.tracking.track import Track, colour_histogram, shared_area, similarity

LAST_ID = 65535
MEMORY = 90  # frames for which a hidden object keeps its id: 3 s at 30 Hz
MOST_TRACKS = 500
FADING = 0.9  # the share of its goodness that a mask keeps for each frame that misses it
DECLINE = 0.04  # of goodness in a frame: a mask that loses more may be about to go
SAFE = 0.85  # ... unless it still has this much
SETTLING = 0.98  # the share of a change of exposure that is still undone a frame later


@dataclass(frozen=True)
class Persistence:
    """When a track is reported.

    Attributes:
        consecutive: Only if the previous frame had the same region (the first paper's VII-C).
        sure: Otherwise on its second sighting, or on its first if its goodness is this high.
        bridge: For how many missed frames its mask is carried on, while it looks the same.
    """

    consecutive: bool = False
    sure: float = 0.0
    bridge: int = 0


AT_ONCE = Persistence()
TWO_PAIRS = Persistence(consecutive=True)
STEADY = Persistence(sure=0.7, bridge=3)


class Tracker:
    """Follows segments from frame to frame."""

    def __init__(self, persistence: Persistence) -> None:
        self._persistence = persistence
        self._tracks: list[Track] = []
        self._predictions: Task[list[Segment | None]] | None = None
        self._reported: list[Track] = []
        self._last_id = 0
        self.wavering = False  # whether the last update cast doubt on a reported object
        self._gain = 1.0  # brings the newest frame to the exposure of the tracks' looks

    def advance(self, step: ImageMotion | None, shape: tuple[int, ...]) -> np.ndarray:
        """Move on to a new frame, or with no `step` to a new scene.

        Returns:
            (n, 2) fixations on the objects that the caller asked for in earlier frames.
        """
        if self._predictions is not None:  # a refused frame leaves it unawaited
            self._predictions.result()
        if step is None:
            self._tracks, self._gain = [], 1.0
        else:
            self._gain = self._gain**SETTLING / step.brightening
        self._predictions = background(_predict, self._tracks, step, shape)
        if not any(track.pinned for track in self._tracks):
            return np.zeros((0, 2))
        pinned = [
            expected.innermost
            for track, expected in zip(self._tracks, self._predicted, strict=True)
            if track.pinned and expected is not None
        ]
        return np.reshape(pinned, (-1, 2))

    def update(
        self, image: np.ndarray, segments: Sequence[Segment], asked: np.ndarray, unasked: float
    ) -> dict[int, Segment]:
        """Take this frame's segments, and give the ones to report by id, front to back.

        Args:
            asked: (n, 2) the caller's fixations in this frame.
            unasked: The goodness that a segment needs when only a stale request led to it.
        """
        looks = [colour_histogram(image, segment, self._gain) for segment in segments]
        continued = match(self._tracks, self._predicted, segments, looks)
        report, started = [], []
        before = {track: track.segment.goodness for track in self._reported}
        for index, (segment, look) in enumerate(zip(segments, looks, strict=True)):
            wanted = segment.requested and bool(segment.holds(asked).any())
            known = self._tracks[continued[index]] if index in continued else None
            pinned = wanted or (known is not None and known.pinned)
            if segment.requested and not pinned and segment.goodness < unasked:
                continued.pop(index, None)
                continue
            lasts = self._lasts(segment, continued.get(index))
            track = known or Track.start(segment, look)
            if known is None:
                started.append(track)
            else:
                known.sight(segment, look)
            track.pinned = pinned
            if pinned or lasts:
                report.append((track, segment))
        report += self._miss(image, set(continued.values()), [segment for _, segment in report])
        alive = [track for track in self._tracks if track.missed <= (MEMORY if track.id else 2)]
        self._tracks = sorted(alive + started, key=lambda track: track.missed)[:MOST_TRACKS]
        for track, _ in report:
            track.id = track.id or self._new_id()
        self._reported = [track for track, _ in report]
        self.wavering = any(
            now.goodness < min(before.get(track, 0) - DECLINE, SAFE) for track, now in report
        )
        return {track.id: segment for track, segment in report}

    def carry(self) -> dict[int, Segment]:
        """In place of `update`: the last report, moved to this frame."""
        moved = dict(zip(self._tracks, self._predicted, strict=True))
        for track in self._tracks:
            track.missed += bool(track.missed)
        masks = ((track, moved.get(track)) for track in self._reported)
        return {track.id: _faded(mask, track) for track, mask in masks if mask is not None}

    @property
    def _predicted(self) -> list[Segment | None]:
        return [] if self._predictions is None else self._predictions.result()

    def _lasts(self, segment: Segment, index: int | None) -> bool:
        """Whether a segment has persisted, given the index of the track that it continues."""
        if not self._persistence.consecutive:
            return index is not None or segment.goodness >= self._persistence.sure
        if index is None or self._tracks[index].missed:
            return False
        expected = self._predicted[index]
        return expected is not None and overlap(expected, segment) > SAME_PLACE

    def _miss(
        self, image: np.ndarray, seen: set[int], reported: list[Segment]
    ) -> list[tuple[Track, Segment]]:
        """Age the tracks that were not seen, and give those whose object is plainly still there."""
        bridged = []
        for index, (track, expected) in enumerate(zip(self._tracks, self._predicted, strict=True)):
            if index in seen:
                continue
            track.missed += 1
            track.pinned &= expected is not None
            if (
                expected is not None
                and track.id
                and track.missed <= min(self._persistence.bridge, track.streak - 1)
                and sum(shared_area(expected, other) for other in reported) < 0.2 * expected.area
                and similarity(track.look, colour_histogram(image, expected, self._gain))
                > VERY_ALIKE
            ):
                bridged.append((track, _faded(expected, track)))
                reported = [*reported, expected]
        return bridged

    def _new_id(self) -> int:
        taken = {track.id for track in self._tracks}
        while True:
            self._last_id = self._last_id % LAST_ID + 1
            if self._last_id not in taken:
                return self._last_id


def _faded(expected: Segment, track: Track) -> Segment:
    return replace(expected, goodness=expected.goodness * FADING**track.missed)


def _predict(
    tracks: list[Track], step: ImageMotion | None, shape: tuple[int, ...]
) -> list[Segment | None]:
    """Move each track on, and give its mask in the new frame."""
    if step is not None:
        for track in tracks:
            track.advance(step)
    return [track.predict(shape) for track in tracks]
