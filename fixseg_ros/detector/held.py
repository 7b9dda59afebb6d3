"""A look's masks, followed through later frames so that they can correct the method's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fixseg_ros.detector.thing import Thing
from fixseg_ros.geometry.motion.image_motion import NO_MOTION, ImageMotion
from fixseg_ros.imaging.segment import Segment, paint
from fixseg_ros.imaging.working_image import PreprocessedFrame
from fixseg_ros.mapping.verdict import Verdict
from fixseg_ros.tracking.alignment import Template
from fixseg_ros.tracking.prediction import LOST, predict
from fixseg_ros.tracking.track import Track, Tracks

# The IoU from which the method's mask, which is newer, stands for a held one: if the look
# had chosen the method's own, and if it had drawn a better one.
AGREEING, NEARLY_SAME = 0.7, 0.9
COVERED = 0.6  # of a mask, by held ones, for it to be no more than their part or their union


@dataclass(frozen=True, eq=False)
class Judged:
    """A mask and its verdict, if it has one. It is `drawn` if it is not the method's own."""

    segment: Segment
    verdict: Verdict | None = None
    drawn: bool = False


class Held:
    """The things of one look, and the method's masks that it refused.

    Attributes:
        since: The motion since the look.
    """

    def __init__(
        self, judged: Sequence[Judged], view: PreprocessedFrame, earlier: Sequence[Judged] = ()
    ) -> None:
        """Hold a look's masks. Of the `earlier` look's, refusals last that nothing overlaps."""
        fresh = [each for each in judged if each.verdict]
        refused = (each for each in earlier if not is_thing(each))
        fresh += [e for e in refused if not any(e.segment.shared_area(f.segment) for f in judged)]
        self.since, self._judged = NO_MOTION, dict(enumerate(fresh, 1))
        tracks = (_track(number, each.segment, view, 1.0) for number, each in self._judged.items())
        self._tracks = Tracks(tuple(tracks), tuple(self._judged))

    @property
    def judged(self) -> list[Judged]:
        """Where they are now, front to back."""
        return [replace(self._judged[n], segment=mask) for n, mask in self._tracks.masks.items()]

    def follow(self, motion: ImageMotion, view: PreprocessedFrame) -> None:
        """Move into the next frame. One that no longer looks as it did is let go."""
        tracks, self.since = predict(self._tracks, motion, view), motion.following(self.since)
        self._tracks = replace(tracks, all=tuple(e for e in tracks.all if e.unlike <= LOST))

    def correct(self, fast: Sequence[Segment], view: PreprocessedFrame) -> list[Judged]:
        """A later keyframe's masks, with the look's in place of those that disagree with it."""
        masks, rest, things = self._tracks.masks, list(fast), []
        tracks = {each.id: each for each in self._tracks.all}
        for number, mask in masks.items():
            held, newer = self._judged[number], max(rest, key=mask.iou, default=None)
            if newer and newer.iou(mask) > (NEARLY_SAME if held.drawn else AGREEING):
                rest.remove(newer)
                mask = newer if newer.requested else replace(newer, goodness=mask.goodness)
                tracks[number] = _track(number, mask, view, self._tracks.gain)
            elif held.verdict and is_thing(held):
                held = replace(held, verdict=replace(held.verdict, carried=True))
            else:
                continue
            things.append(replace(held, segment=mask))
        self._tracks = replace(self._tracks, all=tuple(tracks.values()))
        places = paint(masks, view.image.shape)
        for segment in rest:
            under = places[segment.window][segment.mask]
            if segment.requested:
                things.insert(0, Judged(segment))
            elif np.count_nonzero(under) < COVERED * len(under):
                things.append(Judged(segment))
        return things


def is_thing(judged: Judged) -> bool:
    """Whether the looks so far take it for an object."""
    return judged.verdict is not None and judged.verdict.votes > 0


def judge(
    things: Sequence[Thing], fast: Sequence[Segment], verdict: Verdict, shape: tuple[int, ...]
) -> list[Judged]:
    """A look's things, and then the method's masks that they leave out. Fixated ones stay."""
    asked = [each for each in fast if each.requested]
    judged = [Judged(each) for each in asked]
    for thing in things:
        embedding = thing.embedding * thing.segment.goodness
        name = verdict.namer(embedding) if verdict.namer else ''
        approved = replace(verdict, votes=1, embedding=embedding, name=name)
        same = next((at for at, e in enumerate(asked) if e.iou(thing.segment) > AGREEING), None)
        if same is None:
            judged.append(Judged(thing.segment, approved, thing.fast is None))
        else:
            judged[same] = Judged(asked[same], approved)
    taken = paint({1 + at: each.segment for at, each in enumerate(judged)}, shape) > 0
    left = (each for each in fast if taken[each.window][each.mask].mean() < 1 - COVERED)
    return judged + [Judged(each, replace(verdict, votes=-1)) for each in left]


def _track(number: int, mask: Segment, view: PreprocessedFrame, gain: float) -> Track:
    mask = replace(mask, requested=False)
    return Track(mask, np.zeros(0), mask.area, number, template=Template.of(mask, view.half, gain))
