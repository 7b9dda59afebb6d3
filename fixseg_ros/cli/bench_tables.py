"""The tables of `fixseg bench --measure`, each on rendered scenes of its own."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fixseg_ros.cli.progress import progress
from fixseg_ros.config import Config
from fixseg_ros.evaluation.benchmark.crowd import crowd_scene
from fixseg_ros.evaluation.benchmark.fresh_process import Workload, peak_memory, time_start
from fixseg_ros.evaluation.benchmark.timing import Timing, benchmark
from fixseg_ros.evaluation.metrics import compare
from fixseg_ros.evaluation.rendering.demo import stage_demo
from fixseg_ros.evaluation.rendering.filming import film
from fixseg_ros.evaluation.rendering.scenes import render_scene
from fixseg_ros.io.scene import Scene, as_source
from fixseg_ros.io.scene_folder import write_scene

# All 4:3, so that each shows the same view. The last is as wide as 4K, and a third taller.
SIZES = ((320, 240), (640, 480), (1280, 960), (1920, 1440), (3840, 2880))
COUNTS = (5, 10, 20, 35, 50)
TIMED_FRAMES = 30
LONG_RUN = 3000  # frames
_SHORT_SCENE = 6  # frames, which a new process plays to and fro
_MEGABYTE = 1e6


@dataclass(frozen=True)
class Plan:
    """What to measure. With no `frames`, each table takes its own default."""

    config: Config
    sources: Sequence[str]
    use_surface: bool
    frames: int | None

    @property
    def stereo(self) -> bool:
        """Whether right images must be rendered."""
        return 'stereo' in self.sources


def sizes(plan: Plan) -> None:
    """Time against the image's size."""
    frames = plan.frames or TIMED_FRAMES
    scene = _rendered(_demo(frames + 1, plan))
    rows = []
    for source in plan.sources:
        timings = [_time(scene, source, plan, size) for size in SIZES]
        for (width, height), timing in zip(SIZES, timings, strict=True):
            growth = width * height / (SIZES[0][0] * SIZES[0][1])
            count = len(timing.last.objects)
            rows.append([source, f'{width}x{height}', count, *_cost(timing, timings[0], growth)])
    title = f'{plan.config.method} by image size, mean of {frames} frames'
    _print(title, ['source', 'size', 'reported', 'ms', 'flows', 'time x', 'pixels x'], rows)


def objects(plan: Plan) -> None:
    """Time against the number of objects."""
    frames = plan.frames or TIMED_FRAMES
    scenes = [_rendered(crowd_scene(count, frames + 1, plan.stereo)) for count in COUNTS]
    rows = []
    for source in plan.sources:
        timings = [_time(scene, source, plan) for scene in scenes]
        for count, scene, timing in zip(COUNTS, scenes, timings, strict=True):
            truth = scene.shots[-1].label
            assert truth is not None
            found = round(count * compare(timing.last.labels, truth).found_75)
            cost = _cost(timing, timings[0], count / COUNTS[0])
            rows.append([source, count, len(timing.last.objects), found, *cost])
    title = f'{plan.config.method} by number of objects, 640x480, mean of {frames} frames'
    header = ['source', 'objects', 'reported', 'found', 'ms', 'flows', 'time x', 'objects x']
    _print(title, header, rows)


def memory(plan: Plan) -> None:
    """Peak memory, early and late in a long run."""
    frames = plan.frames or LONG_RUN
    marks = sorted({max(frames // share, 1) for share in (100, 10, 2, 1)})
    others = [render_scene(seed, frames=_SHORT_SCENE, right=plan.stereo) for seed in (0, 1)]
    rows = []
    with _workloads([_demo(_SHORT_SCENE, plan), *others], plan) as workloads:
        for workload in workloads:
            with progress(frames, 'frames') as bar:
                peaks = peak_memory(workload, frames, bar.update)
            rows.append(
                [workload.source, *(f'{peaks[mark - 1] / _MEGABYTE:.0f}' for mark in marks)]
            )
    title = f'{plan.config.method} in a new process, 640x480, peak resident MB'
    _print(title, ['source', *(f'by frame {mark}' for mark in marks)], rows)


def start(plan: Plan) -> None:
    """The wait for the first result."""
    rows = []
    with _workloads([_demo(_SHORT_SCENE, plan)], plan) as workloads:
        for workload in workloads:
            took = time_start(workload)
            waits = took.first_result, took.first_objects, took.baseline
            cells = ['none' if wait is None else f'{wait:.2f}' for wait in waits]
            rows.append([workload.source, *cells, f'{took.first_result / took.baseline:.1f}'])
    title = f'{plan.config.method} in a new process, 640x480, seconds from its start'
    _print(title, ['source', 'first result', 'first objects', 'imports', 'result / imports'], rows)


TABLES: dict[str, Callable[[Plan], None]] = {
    'sizes': sizes,
    'objects': objects,
    'memory': memory,
    'start': start,
}


def _demo(frames: int, plan: Plan) -> Scene:
    return film(stage_demo(), frames, plan.stereo)


def _rendered(scene: Scene) -> Scene:
    """Make all shots now, so that rendering does not disturb the timing."""
    with progress(len(scene.shots), 'frames', scene.shots) as shots:
        return replace(scene, shots=list(shots))


def _time(scene: Scene, source: str, plan: Plan, size: tuple[int, int] | None = None) -> Timing:
    frames = [as_source(shot.frame, source) for shot in scene.shots]
    surface = scene.surface if plan.use_surface else None
    with progress(len(frames) - 1, 'frames') as bar:
        return benchmark(frames, plan.config, surface, on_frame=bar.update, size=size)


def _cost(timing: Timing, first: Timing, growth: float) -> list[str]:
    """Milliseconds, flows, and how flows and the input have grown since the first row."""
    flows = timing.total / timing.baseline
    slower = flows / (first.total / first.baseline)
    return [f'{1000 * timing.total:.1f}', f'{flows:.2f}', f'{slower:.2f}', f'{growth:g}']


@contextlib.contextmanager
def _workloads(scenes: Sequence[Scene], plan: Plan) -> Iterator[list[Workload]]:
    """A workload for each source, on scene folders that last as long as the block."""
    with tempfile.TemporaryDirectory(prefix='fixseg-bench-') as root:
        folders = [Path(root, str(number)) for number in range(len(scenes))]
        for folder, scene in zip(folders, scenes, strict=True):
            write_scene(folder, scene)
        yield [Workload(folders, source, plan.config, plan.use_surface) for source in plan.sources]


def _print(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print(title)
    for name, *cells in lines:
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep='  ', flush=True)
