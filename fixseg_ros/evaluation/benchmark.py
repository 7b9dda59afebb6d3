"""Time for each stage, beside a baseline that carries over from one machine to another."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from fixseg_ros.config import Config
from fixseg_ros.frame import Frame
from fixseg_ros.segmenter import Segmenter

BASELINE_SIZE = (640, 480)
_UNTIMED = 3  # frames played beforehand, to fill what is cached for this size and camera
_STILL_SHIFT = 4  # pixels: flow between equal images would stop early, and time too short


@dataclass(frozen=True)
class Timing:
    """Mean seconds a frame, over `frames` frames.

    Attributes:
        stages: In the order in which they first ran. A frame that skips one counts as 0.
        total: All of `Segmenter.process`.
        baseline: One OpenCV DIS optical flow, medium preset, at 640x480.
    """

    stages: dict[str, float]
    total: float
    baseline: float
    frames: int


def benchmark(
    frames: Sequence[Frame],
    config: Config,
    surface: np.ndarray | None = None,
    at_least: int = 1,
    on_frame: Callable[[], object] = lambda: None,
) -> Timing:
    """Time every frame after the first, and play the run again until `at_least` are timed.

    The baseline is timed in turn with the segmenter, so that both meet the same load.
    """
    greys = [_baseline_image(frame) for frame in frames]
    if len(frames) == 1:
        frames, greys = [frames[0]] * 2, [np.roll(greys[0], _STILL_SHIFT, axis=1), greys[0]]
    flow = _baseline_flow()
    flow.calc(greys[0], greys[1], None)
    spare = Segmenter(config)
    spare.warm_up(frames[0].source)
    spare.set_surface(surface)
    for frame in frames[:_UNTIMED]:
        spare.process(frame)

    stages: dict[str, float] = defaultdict(float)
    total, baseline, count = 0.0, 0.0, 0
    while count < max(at_least, 1):
        segmenter = Segmenter(config)
        segmenter.set_surface(surface)
        segmenter.process(frames[0])
        for index in range(1, len(frames)):
            start = time.perf_counter()
            flow.calc(greys[index - 1], greys[index], None)
            middle = time.perf_counter()
            result = segmenter.process(frames[index])
            total += time.perf_counter() - middle
            baseline += middle - start
            for stage, seconds in result.seconds.items():
                stages[stage] += seconds
            count += 1
            on_frame()
    means = {stage: seconds / count for stage, seconds in stages.items()}
    return Timing(means, total / count, baseline / count, count)


def _baseline_flow() -> Any:
    return cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)  # type: ignore[attr-defined]


def _baseline_image(frame: Frame) -> np.ndarray:
    grey = cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, BASELINE_SIZE, interpolation=cv2.INTER_AREA)
