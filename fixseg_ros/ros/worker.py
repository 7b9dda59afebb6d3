"""The loop that segments the newest frame."""

from __future__ import annotations

import math
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

from std_msgs.msg import Header

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.io.messages.header import nanoseconds
from fixseg_ros.result import Result
from fixseg_ros.ros.frames import read_calibration, read_frame
from fixseg_ros.ros.health import Health
from fixseg_ros.ros.mailbox import Capture, Mailbox, Setup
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
        wants_stages: Whether someone listens to a debug image.

    Attributes:
        ready: Set while the kernels of the present method are compiled.
        timings: Grows by each result, for another thread to empty.
    """

    def __init__(
        self,
        mailbox: Mailbox,
        health: Health,
        publish: Callable[[Setup, Header, Frame, Result], None],
        wants_stages: Callable[[], bool],
    ) -> None:
        self.ready = threading.Event()
        self.timings: deque[Timing] = deque()
        self._mailbox, self._health = mailbox, health
        self._publish, self._wants_stages = publish, wants_stages
        self._setup: Setup | None = None
        self._breaks: int | None = 0
        self._offset = 0.0
        self._last_stamp = -math.inf

    def run(self) -> None:
        """Work for ever."""
        while True:
            self.step()

    def step(self) -> None:
        """Wait for news. Adopt a new setup, and publish a capture's result or count it dropped."""
        setup, capture = self._mailbox.take(self._setup)
        if setup is not self._setup:
            self._adopt(setup)
        if capture is None:
            return
        try:
            self._segment(capture, setup)
        except InputError as error:
            self._health.refuse('frame', error)
        except Exception:
            self._health.fail(traceback.format_exc())
            self._breaks = None  # the segmenter's state is in doubt, so start afresh

    def _adopt(self, setup: Setup) -> None:
        old, self._setup, segmenter = self._setup, setup, setup.segmenter
        if old is None or old.config.method != setup.config.method:
            self.ready.clear()
            self._health.say(
                f'compiling {setup.config.method} for {setup.settings.source} before taking '
                'frames; the first time after an install can take a minute'
            )
            segmenter.warm_up(setup.settings.source)
            self._mailbox.clear()  # what came meanwhile is stale
            self.ready.set()
        segmenter.config = setup.config
        if old is not None and old.resets != setup.resets:
            segmenter.reset()
        if old is None or old.segmenter is not segmenter or old.surface is not setup.surface:
            try:
                segmenter.set_surface(setup.surface)
            except InputError as error:
                self._health.refuse('surface sample', error)

    def _segment(self, capture: Capture, setup: Setup) -> None:
        began = time.thread_time()
        frame = read_frame(capture, setup.settings)
        size = frame.image.shape[1], frame.image.shape[0]
        frame = replace(
            frame,
            stamp=self._stamp(capture),
            camera=self._camera(capture, size, setup),
            fixations=self._fixations(*size),
        )
        stages = self._wants_stages()

        started, reading = time.monotonic(), time.thread_time() - began
        result = setup.segmenter.process(frame, stages)
        processing, began = time.monotonic() - started, time.thread_time()

        if len(result.objects) > MAX_OBJECTS:
            raise InputError(
                f'it has {len(result.objects)} objects, and the limit is {MAX_OBJECTS}; '
                'raise min_goodness, or give a surface sample'
            )
        self._publish(setup, capture.image.header, frame, result)
        self._health.succeed(result.status, len(result.objects), self._mailbox.skipped)
        overhead = reading + time.thread_time() - began
        self.timings.append(Timing(time.monotonic() - capture.arrival, processing, overhead))

    def _stamp(self, capture: Capture) -> float:
        """Seconds that run backward after every break, even one that skipped frames have hidden.

        That starts the segmenter afresh while its ids count on, which `reset` would not.
        """
        seconds = nanoseconds(capture.image) / 1e9
        if capture.breaks != self._breaks:
            self._breaks = capture.breaks
            self._offset = min(0.0, self._last_stamp - 1 - seconds)
            if math.isinf(self._offset):  # no frame has come before
                self._offset = 0.0
        self._last_stamp = seconds + self._offset
        return self._last_stamp

    def _camera(self, capture: Capture, size: tuple[int, int], setup: Setup) -> Camera | None:
        try:
            camera = read_calibration(capture, size, setup.settings)
        except InputError as error:
            self._health.lacks('usable calibration', str(error))
            return None
        self._health.lacks('usable calibration', None)
        return camera

    def _fixations(self, width: int, height: int) -> list[tuple[float, float]] | None:
        inside = []
        for x, y in self._mailbox.take_fixations():
            if 0 <= x < width and 0 <= y < height:
                inside.append((x, y))
            else:
                why = f'({x:g}, {y:g}) is not a pixel of the {width}x{height} image'
                self._health.refuse('fixation', why)
        return inside or None
