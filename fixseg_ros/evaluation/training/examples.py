"""Observations with their truth, as the real geometry stage makes them, errors and all."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.glide import glide
from fixseg_ros.evaluation.rendering.filming import shoot, surface_sample
from fixseg_ros.evaluation.rendering.staging import stage
from fixseg_ros.evaluation.training.answer_key import Key, answer_key
from fixseg_ros.evaluation.training.augment import recolour, reframe, roughen
from fixseg_ros.evaluation.training.decoys import glaring, printed_still, printed_world
from fixseg_ros.methods.method import Observation
from fixseg_ros.observer import Observer
from fixseg_ros.recordings.scene import Scene, Shot, as_source

# Rendered scenes below this seed are never trained on, so tests and reports can use them.
FIRST_SEED = 1_000_000
KIND_ODDS = {'table': 0.38, 'pile': 0.26, 'flat': 0.12, 'paper': 0.12, 'drive': 0.12}
UNSAMPLED = 0.3  # the share of examples with no surface sample
STEREO = 0.3  # the share of rendered scenes that also give a stereo example
PARKED = 0.4  # the share of scenes that also give an example with no geometry at all
RECOLOURED = 0.4  # the share of rendered scenes that are altered as real ones are
PRINTED = 0.3  # ... of scenes that get prints which the sample does not show
GLARING = 0.15  # ... and of rendered ones that get more glare
LONGEST_RUN = 20  # frames that a real video's example may span


@dataclass(frozen=True, eq=False)
class Example:
    """What a method is given, and what it should find."""

    seen: Observation
    key: Key


def rendered_examples(seed: int) -> Iterator[Example]:
    """Examples of each source from one rendered scene."""
    rng = np.random.default_rng(seed)
    kind = str(rng.choice(list(KIND_ODDS), p=list(KIND_ODDS.values())))
    stereo, last = rng.random() < STEREO, int(rng.choice([1, 2, 2, 2, 3, 4]))
    staging = stage(FIRST_SEED + seed, kind)
    sample = surface_sample(staging)
    if rng.random() < PRINTED:
        staging = replace(staging, world=printed_world(staging.world, rng))
    shots = [shoot(staging, 0), shoot(staging, last, right=stereo)]
    scene = Scene(
        kind, glaring(shots, rng) if not stereo and rng.random() < GLARING else shots, sample
    )
    yield from _examples(recolour(scene, rng) if rng.random() < RECOLOURED else scene, rng)


def real_examples(scene: Scene, labelled: Sequence[int], seed: int) -> Iterator[Example]:
    """Examples from one of a scene's `labelled` shots, altered at random.

    A still with depth gets simulated motion.
    """
    rng = np.random.default_rng(seed)
    last = int(rng.choice(labelled))
    # A video is as good played backwards, so the run may start on either side.
    first = rng.integers(max(last - LONGEST_RUN, 0), min(last + LONGEST_RUN + 1, len(scene.shots)))
    run = np.linspace(first, last, min(abs(last - int(first)), 3) + 1).round().astype(int)
    shots = reframe([scene.shots[int(index)] for index in run], rng)
    depth = shots[-1].frame.depth
    if len(shots) == 1 and depth is not None and (np.isfinite(depth) & (depth > 0)).any():
        if rng.random() < PRINTED:
            shots = [printed_still(shots[0], rng)]
        moving = glide(replace(scene, shots=shots), seed).shots
        shots = [moving[int(rng.random() < 0.25)], shots[-1]]
    shots[-1] = roughen(shots[-1], rng)
    yield from _examples(recolour(replace(scene, shots=shots), rng), rng)


def plain_example(scene: Scene, index: int) -> Iterator[Example]:
    """One labelled shot as it was recorded, with the best source that it has."""
    observer, shot = Observer(), scene.shots[index]
    observer.set_surface(scene.surface)
    yield Example(observer.observe(shot.frame), answer_key(shot, scene.surface))


def _examples(scene: Scene, rng: Generator) -> Iterator[Example]:
    *earlier, last = scene.shots
    runs: list[tuple[str, Sequence[Shot]]] = []
    if earlier:
        runs.append(('motion', scene.shots))
    if last.frame.right is not None:
        runs.append(('stereo', [last]))
    if last.frame.depth is not None:
        runs.append(('depth', [last]))
    if rng.random() < PARKED or not runs:
        runs.append(('motion', [last]))
    key = answer_key(last, scene.surface)
    for source, shots in runs:
        observer = Observer()
        observer.set_surface(None if rng.random() < UNSAMPLED else scene.surface)
        calibrated = source != 'motion' or rng.random() < 0.3
        for shot in shots:
            camera = shot.frame.camera if calibrated else None
            seen = observer.observe(replace(as_source(shot.frame, source), stamp=0, camera=camera))
        yield Example(seen, key)
