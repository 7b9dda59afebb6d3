"""The loop that segments the newest frame."""

from __future__ import annotations

import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

from std_msgs.msg import Header

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.messages.images import size_of
from fixseg_ros.io.streams.frames import FrameBuilder
from fixseg_ros.io.streams.synchronizer import MessageSet
from fixseg_ros.result import Result
from fixseg_ros.ros.health import Health
from fixseg_ros.ros.input_buffer import InputBuffer, Setup
from fixseg_ros.tracking.tracker import MOST_TRACKS

MAX_OBJECTS = MOST_TRACKS  # beyond it the tracker forgets some, and their ids would not last


@dataclass(frozen=True)
class Timing:
    """The seconds that one frame took.

    Attributes:
        latency: From its arrival until its results were out.
        processing: In `Segmenter.process`.
        overhead: This thread's CPU time outside that call: decoding and publishing.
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
        timings: Grows by each result, for another thread to empty.
    """

    def __init__(
        self,
        buffer: InputBuffer,
        health: Health,
        publish: Callable[[Setup, Header, Frame, Result], None],
        wants_stages: Callable[[], bool],
    ) -> None:
        self.ready = threading.Event()
        self.timings: deque[Timing] = deque()
        self._buffer, self._health = buffer, health
        self._publish, self._wants_stages = publish, wants_stages
        self._setup: Setup | None = None
        self._frames = FrameBuilder()
        self._jumps: tuple[int, ...] = (0, 0)

    def run(self) -> None:
        """Work for ever."""
        while True:
            self.step()

    def step(self) -> None:
        """Wait for input. Apply a new setup, and publish a frame's result or count it dropped."""
        setup, messages = self._buffer.take(self._setup)
        if setup is not self._setup:
            self._apply(setup)
        if messages is None:
            return
        try:
            self._segment(messages, setup)
        except InputError as error:
            self._health.refuse('frame', error)
        except Exception:
            self._health.fail(traceback.format_exc())
            setup.segmenter.restart()  # its state is in doubt

    def _apply(self, setup: Setup) -> None:
        old, self._setup, segmenter = self._setup, setup, setup.segmenter
        if old is None or old.config.method != setup.config.method:
            self.ready.clear()
            self._health.info(
                f'compiling {setup.config.method} for {setup.settings.source} before taking '
                'frames; the first time after an install can take a minute'
            )
            segmenter.warm_up(setup.settings.source)
            self._buffer.clear()  # what came meanwhile is stale
            self.ready.set()
        segmenter.config = setup.config
        if old is not None and old.resets != setup.resets:
            segmenter.reset()
        if old is None or old.segmenter is not segmenter or old.surface is not setup.surface:
            try:
                segmenter.set_surface(setup.surface)
            except InputError as error:
                self._health.refuse('surface sample', error)

    def _segment(self, messages: MessageSet, setup: Setup) -> None:
        began = time.thread_time()
        if messages.jumps != self._jumps:  # skipped frames may hide the jump from the segmenter
            self._jumps = messages.jumps
            setup.segmenter.restart()
        settings = setup.settings
        if (wanted := FrameBuilder(settings.rectified, settings.check_depth_frame)) != self._frames:
            self._frames = wanted
        frame, problem = self._frames.build(messages)
        self._health.set_missing('usable calibration', str(problem) if problem else None)
        frame = replace(frame, fixations=self._fixations(*size_of(frame.image)))
        stages = self._wants_stages()

        started, reading = time.monotonic(), time.thread_time() - began
        result = setup.segmenter.process(frame, stages)
        processing, began = time.monotonic() - started, time.thread_time()

        if len(result.objects) > MAX_OBJECTS:
            raise InputError(
                f'it has {len(result.objects)} objects, and the limit is {MAX_OBJECTS}; '
                'raise min_goodness, or give a surface sample'
            )
        self._publish(setup, messages.image.body.header, frame, result)
        self._health.succeed(result.status, len(result.objects), self._buffer.skipped)
        overhead = reading + time.thread_time() - began
        arrival = max(each.time for each in (messages.image, messages.partner) if each)
        latency = (time.monotonic_ns() - arrival) / NANOSECONDS
        self.timings.append(Timing(latency, processing, overhead))

    def _fixations(self, width: int, height: int) -> list[tuple[float, float]] | None:
        inside = []
        for x, y in self._buffer.take_fixations():
            if 0 <= x < width and 0 <= y < height:
                inside.append((x, y))
            else:
                why = f'({x:g}, {y:g}) is not a pixel of the {width}x{height} image'
                self._health.refuse('fixation', why)
        return inside or None
