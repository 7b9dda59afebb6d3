"""What a soak run measured, and whether that is good enough."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

WARM_UP_SHARE = 0.2  # of the run, in which queues, tracks and the allocator's pools fill
MAX_DRIFT = 0.05
MAX_LATENCY = 2.0  # keyframes: that in hand, and its own. A carried frame takes a tenth of one
MAX_OVERHEAD_MS = 5.0, 12.0  # with the default topics, and with every one
MAX_IDLE_CORES = 0.02
LEAST_POSED = 0.75  # TF is silent for an eighth of the frames
DRIFT_PARTS = 8  # of the run after warm-up; a part's median smooths out the frames in flight


@dataclass
class Measurements:
    """Filled as the run goes.

    Attributes:
        latencies: Seconds from publishing each image to receiving its labels.
        memory: The node's resident bytes, at even steps through the run.
        periods: For each diagnostic report: frames processed, and their `processing_ms`,
            `overhead_ms` and `slowest_ms`.
        posed: For each such report, whether the newest frame had a pose. Empty with no TF.
        counts: The values of the last such report.
        receiving: CPU seconds of the node's executor thread over the run.
        idle: The share of a core that the node used once the camera had stopped.
        answered: Whether a frame sent after the run still got a result.
        saves: Whether each call of `~/save_map` succeeded.
        saved_objects: How many the file held at the end. None if it could not be loaded.
    """

    frames: int
    every_topic: bool = False
    faults: Counter[str] = field(default_factory=Counter)
    latencies: list[float] = field(default_factory=list)
    memory: list[int] = field(default_factory=list)
    periods: list[tuple[float, ...]] = field(default_factory=list)
    posed: list[bool] = field(default_factory=list)
    counts: dict[str, str] = field(default_factory=dict)
    receiving: float = 0.0
    idle: float = 0.0
    answered: bool = False
    exit_status: int | None = None
    tracebacks: int = 0
    saves: list[bool] = field(default_factory=list)
    saved_objects: int | None = None


def check_limits(run: Measurements) -> list[tuple[bool, str]]:
    """Each requirement: whether it holds, and a line with its figures."""
    faults = ', '.join(f'{count} {name}' for name, count in run.faults.items()) or 'no faults'
    stayed_up = (
        run.answered and run.exit_status == 0 and not run.tracebacks,
        f'stayed up: {run.frames} frames with {faults}; {"an" if run.answered else "no"} answer '
        f'after them, {run.tracebacks} tracebacks, exit status {run.exit_status}',
    )
    if not (run.answered and run.latencies and run.periods):
        return [stayed_up, (False, 'too few results to measure')]

    received, processed, skipped, refused = (
        int(run.counts[f'frames_{name}'])
        for name in ('received', 'processed', 'skipped', 'refused')
    )
    weights, *means = np.transpose(run.periods)
    processing, working, keyframe = (np.average(mean, weights=weights) for mean in means)
    receiving = 1000 * run.receiving / received
    latency = 1000 * np.percentile(run.latencies, 99)
    steady = run.memory[int(WARM_UP_SHARE * len(run.memory)) :]
    first, *later = (np.median(part) for part in np.array_split(steady, DRIFT_PARTS))
    posed = sum(run.posed) / max(len(run.posed), 1)
    most_added = MAX_OVERHEAD_MS[run.every_topic]
    drift = max(later) / first - 1
    return [
        stayed_up,
        (
            skipped > 0,
            f'overloaded: {received} received, {processed} processed, {skipped} skipped, '
            f'{refused} refused',
        ),
        (
            drift <= MAX_DRIFT,
            f'memory: {first / 1e6:.0f} MB after warm-up, then at most {drift:+.1%} '
            f'(limit {MAX_DRIFT:.0%}); peak {max(run.memory) / 1e6:.0f} MB',
        ),
        (
            latency < MAX_LATENCY * keyframe,
            f'latency: 99th percentile {latency:.0f} ms, {latency / keyframe:.2f} times the '
            f'{keyframe:.0f} ms of a keyframe (limit {MAX_LATENCY:g}); the mean frame takes '
            f'{processing:.0f} ms',
        ),
        (
            working < most_added,
            f'added to a frame: {working:.1f} ms of CPU for poses, decoding and publishing (limit '
            f'{most_added:g}); meanwhile, {receiving:.1f} ms to receive the next',
        ),
        (
            run.idle < MAX_IDLE_CORES,
            f'idle: {run.idle:.1%} of a core (limit {MAX_IDLE_CORES:.0%})',
        ),
        (
            all(run.saves) and run.saved_objects is not None,
            f'saving: {sum(run.saves)} of {len(run.saves)} calls succeeded; the last file '
            + ('is unusable' if run.saved_objects is None else f'has {run.saved_objects} objects'),
        ),
        (
            posed >= LEAST_POSED,
            f'poses: {posed:.0%} of the frames had one (least {LEAST_POSED:.0%})',
        )
        if run.posed
        else (True, 'poses: not tried, as tf2_ros is not installed'),
    ]
