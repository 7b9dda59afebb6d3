"""Objects that are followed through time, as plain values."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from fixseg_ros.imaging.segment import Segment
from fixseg_ros.tracking.alignment import Template

LAST_ID = 65535
FADING = 0.9  # the share of its goodness that a mask keeps for each frame that misses it


@dataclass(frozen=True, eq=False)
class Track:
    """An object's last mask and where it should be now.

    Attributes:
        segment: As last seen.
        histogram: Its colours, from `colour_histogram`.
        area: The most that it has shown lately.
        id: 0 until it is first reported or mapped.
        sightings: In how many keyframes it has been seen.
        pinned: Whether the caller asked for it.
        template: By which it is found in the frames between keyframes.
        homography: 3x3, from the frame of `segment` to the newest.
        shape: Of the newest frame, once that is a later one.
        missed: How many frames in a row have missed it.
        unseen: The seconds since `segment`.
        unlike: The share of its template that the newest frame does not match.
    """

    segment: Segment
    histogram: np.ndarray
    area: float
    id: int = 0
    sightings: int = 1
    pinned: bool = False
    template: Template | None = None
    homography: np.ndarray = field(default_factory=partial(np.eye, 3))
    shape: tuple[int, ...] = ()
    missed: int = 0
    unseen: float = 0.0
    unlike: float = 0.0

    @cached_property
    def predicted(self) -> Segment | None:
        """Its mask in the newest frame, or None if it has left the view."""
        return self.segment.warped(self.homography, self.shape) if self.shape else self.segment


@dataclass(frozen=True, eq=False)
class Tracks:
    """All that the tracker knows.

    Attributes:
        reported: The ids that the last keyframe reported, front to back.
        gain: Brings the newest frame to the exposure of the tracks' histograms.
        lost: Whether a reported object has not been found again since.
    """

    all: tuple[Track, ...] = ()
    reported: tuple[int, ...] = ()
    gain: float = 1.0
    lost: bool = False

    @cached_property
    def masks(self) -> dict[int, Segment]:
        """The reported objects in the newest frame, by id, front to back."""
        masks = {
            track.id: replace(mask, goodness=mask.goodness * FADING**track.missed)
            for track in self.all
            if track.id in self.reported and (mask := track.predicted)
        }
        return {number: masks[number] for number in self.reported if number in masks}

    def truncated(self, shape: tuple[int, ...]) -> set[int]:
        """The reported ids whose masks the border of such an image cuts, or cut when last seen."""
        return {
            track.id
            for track in self.all
            if (mask := self.masks.get(track.id))
            and (mask.truncated(shape) or track.segment.truncated(shape))
        }

    def renamed(self, names: Mapping[int, int]) -> Tracks:
        """With some ids changed. A track whose id is taken ends."""
        tracks = tuple(
            replace(each, id=names[each.id]) if each.id in names else each
            for each in self.all
            if each.id in names or each.id not in names.values()
        )
        kept = (e for e in self.reported if e in names or e not in names.values())
        return replace(self, all=tracks, reported=tuple(names.get(each, each) for each in kept))

    @property
    def fixations(self) -> np.ndarray:
        """(n, 2) points (x, y) on the objects that the caller asked for in earlier frames."""
        points = [each.predicted.innermost for each in self.all if each.pinned and each.predicted]
        return np.reshape(points, (-1, 2))


class Ids:
    """Gives out ids. They count upward from the `last`, wrap, and skip those in use."""

    def __init__(self) -> None:
        self.last = 0

    def free(self, *taken: Container[int]) -> Iterator[int]:
        """The next ids that are in none of `taken`."""
        while True:
            self.last = self.last % LAST_ID + 1
            if not any(self.last in each for each in taken):
                yield self.last
