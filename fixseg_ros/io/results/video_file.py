"""overlay.mp4: a run's overlays as one video."""

from __future__ import annotations

import contextlib
from fractions import Fraction
from typing import Any

import numpy as np

from fixseg_ros.frame import Frame
from fixseg_ros.imaging.working_image import resize_colour
from fixseg_ros.io.recording import FRAME_RATE
from fixseg_ros.io.results.output_folder import OutputFolder
from fixseg_ros.io.video import import_av
from fixseg_ros.result import Result
from fixseg_ros.runtime.threads import background

VIDEO = 'overlay.mp4'
_LONGEST_SIDE = 1920  # pixels
_LONGEST_PAUSE = 2.0  # seconds
_TICK = Fraction(1, 1000)  # seconds


class VideoFile:
    """H.264 at the first frame's size, which keeps the time between the stamps."""

    def __init__(self, out: OutputFolder) -> None:
        self._av, self._out, self._stack = import_av(), out, contextlib.ExitStack()
        self._stream: Any = None
        self._encoding = background(lambda: None)  # of the last frame, while the next is read
        self._stamp, self._time, self._ticks = 0.0, 0.0, -1

    def add(self, index: int, frame: Frame, result: Result, overlay: np.ndarray) -> None:
        """Take the next frame."""
        if self._stream is None:
            self._start(overlay)
        else:
            pause = frame.stamp - self._stamp
            self._time += min(pause, _LONGEST_PAUSE) if pause > 0 else 1 / FRAME_RATE
        self._stamp, self._ticks = frame.stamp, max(round(self._time / _TICK), self._ticks + 1)
        self._encoding.result()
        self._encoding = background(self._encode, overlay, self._ticks)

    def close(self) -> None:
        """Finish the file, if there was a frame."""
        with self._stack:
            self._encoding.result()
            if self._stream is not None:
                self._container.mux(self._stream.encode())

    def _encode(self, overlay: np.ndarray, ticks: int) -> None:
        codec = self._stream.codec_context
        pixels = resize_colour(overlay, (codec.width, codec.height))
        picture = self._av.VideoFrame.from_ndarray(pixels, format='bgr24')
        picture.pts, picture.time_base = ticks, _TICK
        self._container.mux(self._stream.encode(picture))

    def _start(self, overlay: np.ndarray) -> None:
        partial = self._stack.enter_context(self._out.scratch(VIDEO))
        self._container = self._stack.enter_context(
            self._av.open(str(partial.absolute()), 'w', 'mp4')
        )
        options = {'preset': 'veryfast', 'tune': 'zerolatency'}  # no frame is reordered
        stream = self._container.add_stream('h264', round(FRAME_RATE), options)
        scale = min(_LONGEST_SIDE / max(overlay.shape), 1)
        codec = stream.codec_context
        codec.width, codec.height = (2 * round(side * scale / 2) for side in overlay.shape[1::-1])
        codec.pix_fmt, codec.time_base = 'yuv420p', _TICK
        self._stream = stream
