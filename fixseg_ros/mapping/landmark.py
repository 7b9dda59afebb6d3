"""What the map holds of one object, and how a sighting changes that."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum

import cv2
import numpy as np

from fixseg_ros.geometry.boxes.shape import Shape
from fixseg_ros.geometry.pose import apply
from fixseg_ros.mapping.parameters import MODEL
from fixseg_ros.mapping.sighting import Estimate, Keyframe, Sighting
from fixseg_ros.mapping.verdict import Verdict
from fixseg_ros.runtime.kernel import kernel

MOST_POINTS = 1000
CELLS = 14  # along each side of a box, each of which keeps one point
PICTURE_SIDE = 64  # px, at most


class Presence(IntEnum):
    """What is believed of a landmark. A full map forgets the lower ones first."""

    TENTATIVE = 0  # not seen well enough to be listed out of view
    GONE = 1  # was listed, and its place has been seen empty. It may turn up again
    PRESENT = 2


@dataclass(eq=False)
class Landmark:
    """All in the map frame.

    Attributes:
        existence: The clamped log odds that it is an object, and is there.
        first, last: The numbers of the keyframes that found it.
        settled: That of the keyframe that last saw it move or go. Earlier findings are out of date.
        travelled, stamp, clock: The odometer, the stamp and the map's own clock at the last.
        slack: The noise in metres that corrections of the poses have added since.
        farthest: The greatest range at which it was found.
        company: The ids of neighbours that one keyframe showed beside it, which are other objects.
        points: (n, 3), gathered over its views.
        picture: A BGR crop of its best view, and that view's `worth`.
        surface: The id of the surface beneath it.
        verdict: Of all the detector's looks at it.
    """

    estimate: Estimate
    first: int
    shape: Shape = field(default_factory=Shape)
    presence: Presence = Presence.TENTATIVE
    existence: float = 0.0
    goodness: float = 0.0
    sightings: int = 0
    last: int = 0
    settled: int = 0
    travelled: float = 0.0
    stamp: float = 0.0
    clock: float = 0.0
    slack: float = 0.0
    farthest: float = 0.0
    company: frozenset[int] = frozenset()
    points: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))
    picture: np.ndarray = field(default_factory=lambda: np.zeros((0, 0, 3), np.uint8))
    worth: float = 0.0
    surface: int | None = None
    verdict: Verdict = field(default_factory=Verdict)

    @property
    def covariance(self) -> np.ndarray:
        """3x3, of its centre."""
        estimate = self.estimate
        ray = estimate.centre - estimate.origin
        shape = MODEL.shape_noise * estimate.radius * (1 if estimate.whole else MODEL.part)
        variance = MODEL.range_noise**2 * (1 + ray @ ray) + shape**2 / min(self.sightings + 1, 4)
        return (variance + self.slack**2) * np.eye(3) + estimate.spread**2 * np.outer(ray, ray)

    def drift(self, travelled: float) -> float:
        """The noise in metres between its place and where the poses now put it."""
        rate, most = MODEL.drift
        return math.hypot(min(rate * abs(travelled - self.travelled), most), self.slack)

    def observe(self, sighting: Sighting, keyframe: Keyframe, steady: bool) -> None:
        """Take in a sighting. Unless it is to be `steady`, a range sensor's box is this view's."""
        self.sightings += 1
        weight, old, new = 1 / min(self.sightings, 5), self.estimate.look, sighting.estimate.look
        look = np.where(np.isnan(old + new), np.fmax(old, new), old + weight * (new - old))
        self.estimate = replace(self.estimate, look=look)
        self.goodness += weight * (sighting.mask.goodness - self.goodness)
        self.reshape(sighting, keyframe, steady)
        self._photograph(sighting, keyframe)
        self.farthest = max(self.farthest, math.dist(self.estimate.centre, self.estimate.origin))
        if keyframe.number >= self.last:
            self.last, self.travelled, self.slack = keyframe.number, keyframe.travelled, 0.0
            self.stamp = keyframe.view.stamp

    def reshape(self, sighting: Sighting, keyframe: Keyframe, steady: bool) -> None:
        """Take in what a sighting says of its place and size."""
        before, seen = self.shape, sighting.estimate
        if keyframe.geometry.ranged and not steady:
            before = Shape()
        watched = abs(keyframe.travelled - self.travelled) < MODEL.watched
        shape = self.shape = sighting.added_to(before, keyframe, watched)
        if box := shape.box:
            # A range sensor's box is a guess from the outline if the object had no depth.
            spread = shape.spread if len(shape.points) or not keyframe.geometry.ranged else 1.0
            seen = Estimate(box.centre, seen.origin, box.radius, spread, shape.whole, seen.look)
            if before.box and math.dist(box.centre, before.box.centre) > box.radius:
                self.settled = keyframe.number
        self.estimate = replace(seen, look=self.estimate.look)
        self._gather(sighting, before)

    def revisit(self, clock: float) -> None:
        """Note the time of a sighting. Doubtful ones fade, or enough visits would list anything."""
        if self.presence is Presence.TENTATIVE:
            self.existence *= math.exp((self.clock - clock) / MODEL.visit)
        self.clock = clock

    def weigh(self, evidence: float) -> None:
        """Add log odds that it exists. One that was gone is back at once."""
        if self.presence is Presence.GONE and evidence > 0:
            self.existence = MODEL.listed
        self.existence = min(max(self.existence + evidence, -MODEL.listed), MODEL.certain)
        if self.existence >= MODEL.listed:
            self.presence = Presence.PRESENT
        elif self.presence is Presence.PRESENT:
            self.presence = Presence.TENTATIVE

    def vacate(self, keyframe: int) -> None:
        """Take in a view of its empty place."""
        self.existence -= MODEL.certain / 3
        if self.existence <= 0:
            listed = self.presence is Presence.PRESENT
            self.presence, self.settled = Presence.GONE if listed else self.presence, keyframe

    def move(self, move_at: Callable[[float], np.ndarray]) -> None:
        """Apply a correction of the camera's path, which gives a move for each odometer reading."""
        move, self.shape = move_at(self.travelled), self.shape.retraced(move_at, self.travelled)
        centre, origin = apply(move, np.array([self.estimate.centre, self.estimate.origin]))
        centre = self.shape.box.centre if self.shape.box else centre
        self.estimate = replace(self.estimate, centre=centre, origin=origin)
        self.points = apply(move, self.points)

    def absorb(self, other: Landmark) -> None:
        """Take in a landmark that has proved to be the same object. The later has its place."""
        earlier, later = sorted((self, other), key=lambda each: each.last)
        moved = math.dist(earlier.estimate.centre, later.estimate.centre) > earlier.estimate.radius
        better = later if moved or later.sightings >= earlier.sightings else earlier
        best = max(self, other, key=lambda each: each.worth)
        # A look that refused a part of it said nothing against the whole.
        votes = max((e.verdict.votes for e in (self, other) if e.verdict.given), default=0)
        vars(self).update(
            vars(later),
            estimate=better.estimate,
            shape=better.shape,
            points=better.points,
            picture=best.picture,
            worth=best.worth,
            first=min(self.first, other.first),
            settled=later.first if moved else later.settled,
            verdict=replace(self.verdict.joined(other.verdict), votes=votes),
            sightings=self.sightings + other.sightings,
            company=self.company | other.company,
            farthest=max(self.farthest, other.farthest),
        )

    def _gather(self, sighting: Sighting, before: Shape) -> None:
        """Add a view's points, and thin them evenly. Old ones go with the box, or not at all."""
        solid, box = sighting.solid, self.shape.box
        if box is None or before.box is None or len(self.shape.sizes) == 1:
            self.points = self.points[:0]
        elif len(self.shape.centres) <= 2:
            self.points = self.points + (box.centre - before.box.centre)
        if solid and solid.measured and box:
            points = np.vstack([solid.seen, self.points])
            local = (points - box.centre) @ box.axes.T / (box.size + MODEL.range_noise)
            self.points = points[_one_a_cell(local)[:MOST_POINTS]]

    def _photograph(self, sighting: Sighting, keyframe: Keyframe) -> None:
        mask, whole = sighting.mask, sighting.estimate.whole
        worth = mask.goodness**2 * math.sqrt(mask.area) / (1 if whole else MODEL.part**2)
        if not self.picture.size or (worth > self.worth and keyframe.legible):
            crop = keyframe.view.image[mask.window]
            scale = min(PICTURE_SIDE / max(crop.shape[:2]), 1)
            size = [max(round(side * scale), 1) for side in crop.shape[1::-1]]
            self.picture = cv2.resize(crop, size, interpolation=cv2.INTER_AREA)
            self.picture.flags.writeable, self.worth = False, worth * keyframe.legible


@kernel
def _one_a_cell(points: np.ndarray) -> np.ndarray:
    """The index of the first of (n, 3) points in each cell of the unit cube about the origin."""
    taken, kept, count = np.zeros(CELLS**3, np.bool_), np.empty(len(points), np.int64), 0
    for i in range(len(points)):
        cell, inside = 0, True
        for axis in range(3):
            inside &= abs(points[i, axis]) < 0.5
            cell = cell * CELLS + min(int((points[i, axis] + 0.5) * CELLS), CELLS - 1)
        if inside and not taken[cell]:
            taken[cell], kept[count], count = True, i, count + 1
    return kept[:count]
