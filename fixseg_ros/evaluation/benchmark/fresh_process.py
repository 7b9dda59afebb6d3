"""What only a new process can show: how soon it answers, and how much memory it needs."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from fixseg_ros.config import Config

# What any program on these libraries pays before it can begin.
_BASELINE = 'import cv2, numba, numpy; print(flush=True)'
_WARM_UP = 10  # frames that fill numba's cache, since compiling takes both time and memory
_STARTS = 3


@dataclass(frozen=True)
class Workload:
    """Scene folders for `fixseg_ros.evaluation.benchmark.playback`, and how to segment them."""

    scenes: Sequence[Path]
    source: str
    config: Config
    use_surface: bool = True


@dataclass(frozen=True)
class Report:
    """The state of the process after one frame."""

    seconds: float  # since it was started
    objects: int
    peak_bytes: int


@dataclass(frozen=True)
class Start:
    """Seconds from starting Python.

    Attributes:
        first_result: It may have no objects yet, as on motion.
        first_objects: None if the first frames show none.
        baseline: To the end of importing OpenCV, numba and numpy alone.
    """

    first_result: float
    first_objects: float | None
    baseline: float


def time_start(workload: Workload) -> Start:
    """The middle one of a few starts, with numba's cache warm."""
    play(workload, _WARM_UP)
    starts = []
    for _ in range(_STARTS):
        ((baseline, _),) = _timed_lines(['-c', _BASELINE], workload.scenes[0])
        reports = play(workload, _WARM_UP)
        first_objects = next((report.seconds for report in reports if report.objects), None)
        starts.append(Start(reports[0].seconds, first_objects, baseline))
    return sorted(starts, key=lambda start: start.first_result)[_STARTS // 2]


def peak_memory(
    workload: Workload, frames: int, on_frame: Callable[[], object] = lambda: None
) -> list[int]:
    """The most bytes that have been resident by the end of each frame, with numba's cache warm."""
    play(workload, _WARM_UP)
    return [report.peak_bytes for report in play(workload, frames, on_frame)]


def play(
    workload: Workload, frames: int, on_frame: Callable[[], object] = lambda: None
) -> list[Report]:
    """Segment this many frames in a new process."""
    weights = workload.config.weights and str(Path(workload.config.weights).resolve())
    order = {
        'scenes': [str(folder.resolve()) for folder in workload.scenes],
        'source': workload.source,
        'config': asdict(replace(workload.config, weights=weights)),
        'use_surface': workload.use_surface,
        'frames': frames,
    }
    arguments = ['-m', 'fixseg_ros.evaluation.benchmark.playback', json.dumps(order)]
    reports = []
    for seconds, line in _timed_lines(arguments, workload.scenes[0]):
        reports.append(Report(seconds, *json.loads(line)))
        on_frame()
    return reports


def _timed_lines(arguments: list[str], folder: Path) -> Iterator[tuple[float, str]]:
    """Each line that a new Python prints, with the seconds since it was started."""
    # It must find this copy of the package, whatever the current folder holds.
    paths = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments],
        cwd=folder,
        env={**os.environ, 'PYTHONPATH': paths},
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            for line in process.stdout or ():
                yield time.perf_counter() - start, line
            status = process.wait()
        finally:
            process.kill()
    if status:
        raise ChildProcessError(f'the measured process ended with status {status}')
