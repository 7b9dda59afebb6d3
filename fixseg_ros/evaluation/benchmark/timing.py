"""Time for each stage, beside a baseline that carries over from one machine to another."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from fixseg_ros.config import Config
from fixseg_ros.evaluation.scoring import checked
from fixseg_ros.frame import Frame
from fixseg_ros.result import Result
from fixseg_ros.segmenter import Segmenter

BASELINE_SIZE = (640, 480)
_UNTIMED = 3  # frames played beforehand, to fill what is cached for this size and camera
_STILL_SHIFT = 4  # pixels: flow between equal images would stop early, and time too short
_UNBLENDED = cv2.INTER_NEAREST_EXACT
_IDLE_WINDOW = 0.02  # seconds: two of Linux's slowest ticks, at which threads' CPU time is counted
_IDLE_SHARE = 0.1  # of one core
_IDLE_TRIES = 25  # half a second: Intel's OpenMP spins longest, for 0.2 s


@dataclass(frozen=True)
class Timing:
    """Mean seconds a frame, over `frames` frames.

    Attributes:
        stages: In the order in which they first ran. A frame that skips one counts as 0.
        total: All of `Segmenter.process`.
        baseline: One OpenCV DIS optical flow, medium preset, at 640x480.
        last: The result of the run's last frame.
        segmented: All of it again, for each frame that was not carried.
        rival: Another way of segmenting the same frames, if one was given.
    """

    stages: dict[str, float]
    total: float
    baseline: float
    frames: int
    last: Result
    segmented: tuple[float, ...]
    rival: float | None = None


def benchmark(
    frames: Sequence[Frame],
    config: Config,
    surface: np.ndarray | None = None,
    at_least: int = 1,
    on_frame: Callable[[], object] = lambda: None,
    *,
    size: tuple[int, int] | None = None,
    rival: Callable[[Frame], object] | None = None,
) -> Timing:
    """Time every frame after the first, and play the run again until `at_least` are timed.

    The baseline and any `rival` are timed in turn with the segmenter, so that all meet the same
    load. With a `size`, each frame is resized just before its turn: a run at 4K fills gigabytes.
    """
    greys = [_baseline_image(frame) for frame in frames]
    if len(frames) == 1:
        frames, greys = [frames[0]] * 2, [np.roll(greys[0], _STILL_SHIFT, axis=1), greys[0]]
    flow = _baseline_flow()
    spare = Segmenter(config)
    spare.warm_up(frames[0].source)
    spare.set_surface(surface)
    for frame in frames[:_UNTIMED]:
        spare.process(resized(frame, size))
    if rival:
        rival(resized(frames[0], size))
        _wait_until_idle()
    flow.calc(greys[0], greys[1], None)

    stages: dict[str, float] = defaultdict(float)
    segmented: list[float] = []
    total, baseline, rivals, count = 0.0, 0.0, 0.0, 0
    while count < max(at_least, 1):
        segmenter = Segmenter(config)
        segmenter.set_surface(surface)
        segmenter.process(resized(frames[0], size))
        for index in range(1, len(frames)):
            frame, pair = resized(frames[index], size), greys[index - 1 : index + 1]
            start = time.perf_counter()
            flow.calc(*pair, None)
            middle = time.perf_counter()
            result = checked(segmenter.process(frame))
            end = time.perf_counter()
            baseline += middle - start
            total += end - middle
            segmented += [] if result.carried else [end - middle]
            if rival:
                rival(frame)
                rivals += time.perf_counter() - end
                _wait_until_idle()
                flow.calc(*pair, None)  # a flow on cores just woken is slow, and would flatter all
            for stage, seconds in result.seconds.items():
                stages[stage] += seconds
            count += 1
            on_frame()
    means = {stage: seconds / count for stage, seconds in stages.items()}
    rival_mean = rivals / count if rival else None
    return Timing(
        means, total / count, baseline / count, count, result, tuple(segmented), rival_mean
    )


def resized(frame: Frame, size: tuple[int, int] | None) -> Frame:
    """The same view from a camera of this (width, height). None leaves it as it is."""
    if size is None:
        return frame
    scale = np.divide(size, frame.image.shape[1::-1])
    depth = frame.depth
    return replace(
        frame,
        image=cv2.resize(frame.image, size),
        depth=None if depth is None else cv2.resize(depth, size, interpolation=_UNBLENDED),
        right=None if frame.right is None else cv2.resize(frame.right, size),
        camera=frame.camera and frame.camera.scaled(*scale),
    )


def _wait_until_idle() -> None:
    """OpenMP's and TBB's threads spin after their work, on cores that the next timing needs."""
    for _ in range(_IDLE_TRIES):
        before = time.process_time()
        time.sleep(_IDLE_WINDOW)
        if time.process_time() - before < _IDLE_SHARE * _IDLE_WINDOW:
            return


def _baseline_flow() -> Any:
    return cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)  # type: ignore[attr-defined]


def _baseline_image(frame: Frame) -> np.ndarray:
    grey = cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, BASELINE_SIZE, interpolation=cv2.INTER_AREA)
