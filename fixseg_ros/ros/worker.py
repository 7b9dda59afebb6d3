"""The loop that segments the newest frame."""

from __future__ import annotations

import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.messages.images import size_of
from fixseg_ros.io.messages.message import Message
from fixseg_ros.io.registration import fit_mask
from fixseg_ros.io.streams.frames import FrameBuilder
from fixseg_ros.io.streams.message_set import MessageSet
from fixseg_ros.io.unit_check import UnitCheck
from fixseg_ros.result import SAMPLE_MISFIT
from fixseg_ros.ros.blank_frames import BlankFrames
from fixseg_ros.ros.camera_pose import CameraPose
from fixseg_ros.ros.clicks import Target, aim
from fixseg_ros.ros.health import Health
from fixseg_ros.ros.input_buffer import InputBuffer, Setup
from fixseg_ros.ros.map_keeper import MapKeeper
from fixseg_ros.ros.report import Report
from fixseg_ros.runtime.heap import settle
from fixseg_ros.tracking.tracker import MOST_TRACKS

MAX_OBJECTS = MOST_TRACKS  # beyond it the tracker forgets some, and their ids would not last
POLL_SECONDS = 0.005  # between two looks for a transform or a mask that is late


@dataclass(frozen=True)
class Timing:
    """The seconds that one frame took.

    Attributes:
        latency: From its arrival until its results were out.
        processing: In `Segmenter.process`.
        overhead: This thread's CPU time outside that call: poses, decoding and publishing.
    """

    latency: float
    processing: float
    overhead: float


class Worker:
    """The only user of the `Segmenter`. No frame, however bad, ends it.

    Args:
        publish: Also gets the setup that the result was made under.
        wants_stages: Whether a debug image has a subscriber.

    Attributes:
        ready: Set while the kernels of the present method are compiled.
        lock: Held while the segmenter or its map is in use.
        timings: Grows by each result, for another thread to empty.
    """

    def __init__(
        self,
        buffer: InputBuffer,
        poses: CameraPose,
        keeper: MapKeeper,
        health: Health,
        publish: Callable[[Setup, Report], None],
        wants_stages: Callable[[], bool],
    ) -> None:
        self.ready, self.lock = threading.Event(), threading.Lock()
        self.timings: deque[Timing] = deque()
        self._buffer, self._poses, self._health = buffer, poses, health
        self._keeper, self._blank = keeper, BlankFrames(health)
        self._publish, self._wants_stages = publish, wants_stages
        self._first = buffer.setup
        self._setup: Setup | None = None
        self._frames, self._unit = FrameBuilder(), UnitCheck()
        self._jumps: tuple[int, ...] = (0, 0)
        self._counted = 0.0  # this thread's CPU time when it last finished something

    def run(self) -> None:
        """Work for ever."""
        self.step()
        settle()
        while True:
            self.step()

    def step(self) -> None:
        """Wait for input. Apply a new setup, do a task, and publish a frame's result or drop it."""
        setup, waiting = self._buffer.wait(self._setup)
        if setup is not self._setup:
            self._apply(setup)
        if task := self._buffer.take_task(setup):
            with self._guarded('request', setup):
                task(setup)
        if waiting and (messages := self._take(waiting, setup)):
            with self._guarded('frame', setup):
                self._segment(messages, setup)

    @contextmanager
    def _guarded(self, what: str, setup: Setup) -> Iterator[None]:
        with self.lock:
            try:
                yield
            except InputError as error:
                self._health.refuse(what, error)
            except Exception:
                self._health.fail(what, traceback.format_exc())
                setup.segmenter.restart()  # its state is in doubt
        self._counted = time.thread_time()

    def _take(self, waiting: list[MessageSet], setup: Setup) -> MessageSet | None:
        """The newest frame that is not waiting for its pose or its mask; or None, after a pause."""
        for messages in reversed(waiting):
            late = self._poses.awaited(messages.image, setup.settings.target_frame)
            if not (late or self._buffer.masks.awaited(messages.image)):
                return messages if self._buffer.take(messages) else None
        time.sleep(POLL_SECONDS)
        return None

    def _apply(self, setup: Setup) -> None:
        old, self._setup, segmenter = self._setup, setup, setup.segmenter
        settings = setup.settings
        with self._guarded('change of parameters', setup):
            self._reconfigure(old or self._first, setup)
        if old is None or old.config.method != setup.config.method:
            self.ready.clear()
            self._health.info(
                f'compiling {setup.config.method} for {settings.source} before taking '
                'frames; the first time after an install can take a minute'
            )
            segmenter.warm_up(settings.source)  # which leaves the map alone, so needs no lock
            self._buffer.clear()  # what came meanwhile is stale
            self.ready.set()
        if old is None or old.surface is not setup.surface:
            try:
                segmenter.set_surface(setup.surface)
            except InputError as error:
                self._health.refuse('surface sample', error)
        frames = FrameBuilder(
            settings.rectified,
            settings.check_depth_frame,
            settings.depth_scale,
            settings.check_calibration,
        )
        if frames != self._frames:  # the old one remembers the camera's units
            self._frames, self._unit = frames, UnitCheck()
        self._counted = time.thread_time()

    def _reconfigure(self, old: Setup, setup: Setup) -> None:
        if old.resets != setup.resets:
            self._keeper.reset(setup.settings.fixed_frame)
        if old.config != setup.config or old.reloads != setup.reloads:
            setup.segmenter.configure(setup.config, reload=old.reloads != setup.reloads)

    def _segment(self, messages: MessageSet, setup: Setup) -> None:
        if messages.jumps != self._jumps:  # skipped frames may hide the jump from the segmenter
            self._jumps = messages.jumps
            setup.segmenter.restart()
        image = messages.image
        frame = given = self._frame(messages, setup)
        if frame.depth is not None and not setup.settings.depth_scale:
            self._unit.add_view(frame)
            frame = frame if self._unit.confirmed else replace(frame, camera=None)
        targets = self._targets(frame, image, setup)
        frame = replace(frame, fixations=[each.pixel for each in targets if each.pixel] or None)
        stages = self._wants_stages()

        started, before = time.monotonic(), time.thread_time()
        result = setup.segmenter.process(frame, stages)
        processing, segmenting = time.monotonic() - started, time.thread_time() - before

        if not setup.settings.depth_scale:
            self._unit.add_things(given, result)
        self._health.set_missing('believable unit of depth', self._unit.doubt)
        self._keeper.note(result)
        if result.looked:
            self._health.looked = time.monotonic()
        self._health.set_missing('second look', result.look_error or None)
        self._health.set_missing('bare sample', None if result.sample_fits else SAMPLE_MISFIT)
        self._health.set_missing('believable pose', result.pose_fault and str(result.pose_fault))
        if len(result.objects) > MAX_OBJECTS:
            raise InputError(
                f'it has {len(result.objects)} objects, and the limit is {MAX_OBJECTS}; '
                'raise min_goodness, or give a surface sample'
            )
        selected = targets[-1].id_in(result) if targets else None
        fixed_frame = setup.settings.fixed_frame
        self._publish(setup, Report(image.body.header, frame, result, fixed_frame, selected))
        self._health.succeed(result.status, len(result.objects), self._buffer.skipped)
        overhead = time.thread_time() - self._counted - segmenting
        arrival = max(each.time for each in (image, messages.partner) if each)
        latency = (time.monotonic_ns() - arrival) / NANOSECONDS
        self.timings.append(Timing(latency, processing, overhead))

    def _frame(self, messages: MessageSet, setup: Setup) -> Frame:
        frame, problem = self._frames.build(messages, self._poses.lookup)
        self._blank.check(frame)
        placed = self._poses.locate(messages.image, setup.settings.target_frame)
        if frame.source == 'motion' and placed.pose is not None and not (frame.camera or problem):
            problem = InputError('one camera needs a calibration for boxes and the map')
        self._health.set_missing('usable calibration', str(problem) if problem else None)
        ignore, misfit = None, None
        for mask in (setup.ignore, self._buffer.masks.nearest(messages.image)):
            try:
                if mask is not None:
                    fitted = fit_mask(mask, size_of(frame.image))
                    ignore = fitted if ignore is None else ignore | fitted
            except InputError as error:
                misfit = str(error)
        self._health.set_missing('usable ignore mask', misfit)
        return replace(
            frame, pose=placed.pose, up=placed.up, ignore=ignore, odometry=placed.odometry
        )

    def _targets(self, frame: Frame, image: Message, setup: Setup) -> list[Target]:
        def to_camera(source: str) -> np.ndarray:
            return self._poses.lookup_nearest(image.frame_id, source, image.stamp)

        targets = []
        for click in self._buffer.take_clicks():
            try:
                targets.append(aim(click, frame, image.frame_id, to_camera, setup.segmenter.known))
            except InputError as error:
                self._health.refuse('clicked point' if click.metric else 'fixation', error)
                targets.append(Target())  # so that an older selection does not pass for its answer
        return targets
