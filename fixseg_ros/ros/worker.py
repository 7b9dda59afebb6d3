"""The loop that segments the newest frame."""

from __future__ import annotations

import math
import threading
import traceback
from collections.abc import Callable
from dataclasses import replace

from std_msgs.msg import Header

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.result import Result
from fixseg_ros.ros.frames import read_calibration, read_frame
from fixseg_ros.ros.health import Health
from fixseg_ros.ros.mailbox import Capture, Mailbox
from fixseg_ros.ros.settings import NodeSettings
from fixseg_ros.segmenter import Segmenter


class Worker:
    """The only user of the `Segmenter`. No frame, however bad, ends it.

    Attributes:
        ready: Set once the kernels are compiled.
    """

    def __init__(
        self,
        segmenter: Segmenter,
        settings: NodeSettings,
        mailbox: Mailbox,
        health: Health,
        publish: Callable[[Header, Frame, Result], None],
    ) -> None:
        self.ready = threading.Event()
        self._segmenter, self._settings, self._mailbox = segmenter, settings, mailbox
        self._health, self._publish = health, publish
        self._jumps: int | None = 0
        self._offset = 0.0
        self._last_stamp = -math.inf

    def run(self) -> None:
        """Compile, then work for ever."""
        self._segmenter.warm_up(self._settings.source)
        self.ready.set()
        while True:
            self.work_on(self._mailbox.take_capture())

    def work_on(self, capture: Capture) -> None:
        """Publish a capture's result, or count it as dropped."""
        try:
            self._take_surface()
            frame = read_frame(capture, self._settings)
            frame = replace(
                frame,
                stamp=self._stamp(capture),
                camera=self._camera(capture),
                fixations=self._fixations(capture),
            )
            result = self._segmenter.process(frame)
            self._publish(capture.image.header, frame, result)
            self._health.succeed(result.status, len(result.objects), self._mailbox.skipped)
        except InputError as error:
            self._health.refuse('frame', error)
        except Exception:
            self._health.fail(traceback.format_exc())
            self._jumps = None  # the segmenter's state is in doubt, so start afresh

    def _take_surface(self) -> None:
        surface = self._mailbox.take_surface()
        if surface is not None:
            try:
                self._segmenter.set_surface(surface)
            except InputError as error:
                self._health.refuse('surface sample', error)

    def _stamp(self, capture: Capture) -> float:
        """Seconds that run backward after every jump, even one that skipped frames have hidden.

        That starts the segmenter afresh while its ids count on, which `reset` would not.
        """
        if capture.jumps != self._jumps:
            self._jumps = capture.jumps
            self._offset = 0.0
            if capture.seconds >= self._last_stamp > -math.inf:
                self._offset = self._last_stamp - 1 - capture.seconds
        self._last_stamp = capture.seconds + self._offset
        return self._last_stamp

    def _camera(self, capture: Capture) -> Camera | None:
        try:
            return read_calibration(capture, self._settings)
        except InputError as error:
            self._health.lacks('usable calibration', str(error))
            return None

    def _fixations(self, capture: Capture) -> list[tuple[float, float]] | None:
        width, height = capture.image.width, capture.image.height
        inside = []
        for x, y in self._mailbox.take_fixations():
            if 0 <= x < width and 0 <= y < height:
                inside.append((x, y))
            else:
                why = f'({x:g}, {y:g}) is not a pixel of the {width}x{height} image'
                self._health.refuse('fixation', why)
        return inside or None
