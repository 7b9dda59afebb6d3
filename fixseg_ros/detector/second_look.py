"""When the detector looks, and how its answer reaches the frames that come after."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Protocol

import numpy as np

from fixseg_ros.detector.held import Held, Judged, judge
from fixseg_ros.detector.thing import Thing
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.geometry.pose import inverse, length_of
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.imaging.working_image import PreprocessedFrame
from fixseg_ros.mapping.look import is_sharp
from fixseg_ros.mapping.room import Room
from fixseg_ros.mapping.sighting import Keyframe
from fixseg_ros.mapping.verdict import Verdict
from fixseg_ros.runtime.threads import at_low_priority
from fixseg_ros.tracking.track import Tracks
from fixseg_ros.tracking.tracker import Persistence

NEW_VIEW = 120.0, 40.0  # px since the last look: of the view's travel, and of parallax within it
SHAPE = 5.0  # of `Geometry.parallax`: with less, one camera's look had only colour to go by
SAME_PLACE = 0.25  # metres of travel and turning between two poses that show the same
MOST_PLACES = 500  # that are remembered
PAUSE = (
    1.0  # seconds after a look in which only a new view brings another, and a blur is waited out
)
MOST_BEHIND = 60  # frames through which a look's masks are brought forward, which bounds memory

_NUMBERS = count(1)  # of the looks, which go on when the detector is replaced


class Looker(Protocol):
    """What `Detector` offers."""

    name: str

    def look(
        self,
        image: np.ndarray,
        geometry: Geometry,
        fast: Sequence[Segment],
        ignore: np.ndarray | None = None,
    ) -> list[Thing]:
        """The whole objects in a keyframe."""

    def names(self, embeddings: np.ndarray) -> list[str]:
        """Each one's everyday name, or ''."""

    def scores(self, text: str, embeddings: np.ndarray) -> np.ndarray:
        """How well each fits the words, or 0."""


@dataclass(eq=False)
class _Pending:
    """A look behind the camera, and the `frames` since, unless the picture was lost on the way."""

    requested: bool = False
    keyframe: Keyframe | None = None
    frames: deque[tuple[ImageMotion, PreprocessedFrame]] | None = field(default_factory=deque)
    answer: Future[tuple[list[Judged], Held]] = field(default_factory=Future)


class SecondLook:
    """Looks when there is something new to see, and corrects keyframes by the last look.

    Args:
        wait: Whether a keyframe waits for its look. If not, the look runs behind the camera.

    Attributes:
        error: Why the last look failed, if it did.
        looked: Whether a look was taken in at the last frame.
    """

    def __init__(self, detector: Looker, wait: bool) -> None:
        self.detector, self._wait, self.error = detector, wait, ''
        self._held: Held | None = None
        self._pending: _Pending | None = None
        self._places: deque[np.ndarray] = deque(maxlen=MOST_PLACES)
        self._seconds, self._parallax, self._started = np.inf, 0.0, False
        self.looked = self._requested = False

    @property
    def awaited(self) -> bool:
        """Whether a look that was requested has yet to be taken in, or to fail."""
        return self._requested or bool(self._pending and self._pending.requested)

    def request(self) -> None:
        """Look at a coming keyframe, even if there is nothing new to see."""
        self._requested = self._requested or not self.awaited

    def forget(self) -> None:
        """Drop all that belongs to the present map. A look that is running comes to nothing."""
        self._places.clear()
        self._held = None
        if self._pending:
            self._pending.keyframe = self._pending.frames = None

    def follow(self, motion: ImageMotion | None, view: PreprocessedFrame) -> None:
        """Take each frame, with the picture's motion to it. None starts a scene."""
        self._seconds += motion.seconds if motion else np.inf
        self.looked = False
        self._held = self._held if motion else None
        if motion and self._held:
            self._held.follow(motion, view)
        if (pending := self._pending) and pending.frames is not None:
            if motion and len(pending.frames) < MOST_BEHIND and not motion.still:
                pending.frames.append((motion, replace(view, depth=None, right=None)))
            elif not (motion and motion.still):
                pending.frames = None

    def review(
        self,
        view: PreprocessedFrame,
        geometry: Geometry,
        fast: Sequence[Segment],
        room: Room,
        tracks: Tracks,
        persistence: Persistence,
    ) -> tuple[list[Segment], list[Verdict | None]]:
        """A keyframe's masks as the looks so far have them, and their verdicts."""
        judged = self._review(view, geometry, fast, room, tracks)
        return split(
            [e for e in judged if e.segment.requested or e.segment.goodness >= persistence.least]
        )

    def _review(
        self,
        view: PreprocessedFrame,
        geometry: Geometry,
        fast: Sequence[Segment],
        room: Room,
        tracks: Tracks,
    ) -> list[Judged]:
        if self._pending and self._pending.answer.done():
            self._collect(self._pending, room, tracks)
        self._started = self._pending is None and self._due(view, geometry, room)
        if self._started:
            self._seconds, self._parallax = 0.0, geometry.parallax
            pending, self._requested = _Pending(self._requested), False
            verdict = Verdict(next(_NUMBERS), namer=self._name)
            if room.localiser.posed:
                self._places.append(room.localiser.pose)
            earlier = self._held.judged if self._held else []
            if not self._wait:
                self._pending = pending
                at_low_priority(
                    pending.answer, self._look, view, geometry, fast, verdict, earlier, pending
                )
            else:
                try:
                    judged, self._held = self._look(view, geometry, fast, verdict, earlier, pending)
                    self.looked = True
                    return judged
                except Exception as error:
                    self._fail(error)
        return self._held.correct(fast, view) if self._held else [Judged(each) for each in fast]

    def note(self, keyframe: Keyframe, posed: bool) -> None:
        """Keep the keyframe that was just reviewed, if a look at it has begun."""
        if self._pending and self._started and posed:
            self._pending.keyframe = keyframe

    def _due(self, view: PreprocessedFrame, geometry: Geometry, room: Room) -> bool:
        paused, pose = self._seconds < PAUSE, room.localiser.pose
        if paused and (self.error or not is_sharp(view.half)):
            return False
        since = self._held and self._held.since
        new_view = not since or since.travel > NEW_VIEW[0] or since.slip > NEW_VIEW[1]
        # Back at a place that it has looked from, the map knows what the masks are.
        if new_view and room.localiser.posed and not room.rulings.misses_approved:
            new_view = not any(length_of(inverse(e) @ pose) < SAME_PLACE for e in self._places)
        first_shape = self._parallax < SHAPE <= geometry.parallax
        unjudged = room.rulings.has_unjudged and not paused
        return self._requested or new_view or first_shape or unjudged

    def _look(
        self,
        view: PreprocessedFrame,
        geometry: Geometry,
        fast: Sequence[Segment],
        verdict: Verdict,
        earlier: Sequence[Judged],
        pending: _Pending,
    ) -> tuple[list[Judged], Held]:
        """What a look says of its own frame, and the same brought forward as far as frames go."""
        things = self.detector.look(view.image, geometry, fast, view.ignore)
        judged = judge(things, fast, verdict, view.image.shape)
        held = Held(judged, view, earlier)
        _catch_up(held, pending)
        self.error = ''
        return judged, held

    def _collect(self, pending: _Pending, room: Room, tracks: Tracks) -> None:
        self._pending = None
        try:
            judged, held = pending.answer.result()
        except Exception as error:
            self._fail(error)
            return
        self.looked = True
        _catch_up(held, pending)
        self._held = self._held if pending.frames is None else held
        if pending.keyframe is not None:
            room.integrate_late(pending.keyframe, *split(judged), tracks)

    def _fail(self, error: Exception) -> None:
        self.error = f'{type(error).__name__}: {error}'
        self._places.clear()

    def _name(self, embedding: np.ndarray) -> str:
        return self.detector.names(embedding[None])[0]


def split(judged: Sequence[Judged]) -> tuple[list[Segment], list[Verdict | None]]:
    """The masks, and their verdicts."""
    return [each.segment for each in judged], [each.verdict for each in judged]


def _catch_up(held: Held, pending: _Pending) -> None:
    while frames := pending.frames:
        held.follow(*frames.popleft())
