"""One run in which everything happens to the objects, to see what becomes of their ids."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fixseg_ros.evaluation.behaviours.tabletop import (
    Outcome,
    Rig,
    sample_of,
    slide,
    table,
    viewpoint,
)
from fixseg_ros.evaluation.rendering.world import box
from fixseg_ros.result import Status

EVENTS = (
    'missed frames',
    'a stop',
    'a new object',
    'a push',
    'hidden for a second',
    'a removed object',
    'a cut',
)
SECOND = 30  # frames


def tell(seed: int, source: str) -> dict[str, bool]:
    """Whether each of EVENTS went right. Each is judged against the ids just before it."""
    rng = np.random.default_rng(seed)
    full, pose = table(rng, objects=4), viewpoint(rng)
    world = replace(full, objects=full.objects[:3])
    rig = Rig(seed, sample_of(world, pose, seed), source)
    outcomes: dict[str, bool] = {}
    used: set[int] = set()

    def judge(event: str, run: list[Outcome], kept: list[int], also: bool = True) -> dict[int, int]:
        after = run[-1].ids
        same = all(number in ids and after.get(number) == ids[number] for number in kept)
        outcomes[event] = run[-1].right and same and also
        used.update(found.id for each in run for found in each.result.objects)
        return after

    path = slide(pose, 9, 0.008)
    ids = rig.play(world, path[:4])[-1].ids
    rig.blink()  # one frame is black, and three more never arrive
    ids = judge('missed frames', rig.play(world, path[-1:]), [1, 2, 3])

    run = rig.play(world, path[-1:] * 4)
    stopped = Status.STOPPED if source == 'motion' else Status(source)
    ids = judge('a stop', run, [1, 2, 3], run[-1].result.status == stopped)

    run = rig.play(full, [pose] * 5)
    ids = judge('a new object', run, [1, 2, 3], run[-1].ids.get(4, 0) > max(used, default=0))

    first, second, *others = full.objects
    pushed = [
        replace(full, objects=[first, second.pushed(0.012 * n, 0), *others]) for n in range(1, 6)
    ]
    world = pushed[-1]
    ids = judge('a push', [rig.show(each, pose) for each in [*pushed, world]], [1, 2, 3, 4])

    cover = box((0.17, 0.17, 0.13), first.position, (150, 170, 190))
    covered = rig.play(replace(world, objects=[*world.objects, cover]), [pose] * SECOND)
    ids = judge('hidden for a second', covered + rig.play(world, [pose] * 5), [1, 2, 3, 4])

    run = rig.play(replace(world, objects=world.objects[:3]), [pose] * 10)
    ids = judge('a removed object', run, [1, 2, 3])

    elsewhere, pose = table(rng), viewpoint(rng)
    rig.segmenter.set_surface(sample_of(elsewhere, pose, seed))
    run = rig.play(elsewhere, slide(pose, 3))
    judge('a cut', run, [], min(run[-1].ids.values(), default=0) > max(used, default=0))
    return outcomes
