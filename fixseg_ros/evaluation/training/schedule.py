"""Refit every shipped model from a seed."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from unittest.mock import patch

import numpy as np
from tqdm import tqdm

from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.training.examples import (
    Example,
    plain_example,
    real_examples,
    rendered_examples,
)
from fixseg_ros.evaluation.training.fused import Case, fit_fused
from fixseg_ros.evaluation.training.kootstra import fit_kootstra
from fixseg_ros.models.weights import Weights
from fixseg_ros.recordings.scene import Scene

CORES = 2
RENDERED = 1300  # scenes
REAL_SHARE = 0.6  # draws from the real scenes, for each rendered one
MOST_DRAWS = 30  # from one real scene: more would only teach it by heart
VIDEO_WEIGHT = 4  # the most labelled frames of one scene that count as a scene each
KOOTSTRA_REAL, KOOTSTRA_RENDERED = 110, 40  # scenes: its few weights need no more, nor altered ones
SEED_STRIDE = 100_000

Draw = Callable[[], Iterator[Example]]


def train(scenes: Sequence[Scene], seed: int = 0, rendered: int = RENDERED) -> Weights:
    """Fit to labelled scenes and `rendered` rendered ones. A seed gives the same weights."""
    draws, plain = _draws(scenes, seed, rendered)
    with _workers() as workers:
        second = workers.submit(_fit_kootstra, plain, seed)
        made = tqdm(workers.map(_cases, draws), 'examples', len(draws), unit='scene', disable=None)
        cases = [case for some in made for case in some]
        arrays = second.result()
    with ThreadPoolExecutor(CORES) as threads:
        arrays |= fit_fused(cases, seed, threads)
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise InputError('the fit diverged; check the depth and calibration of the scenes')
    return Weights(arrays)


@contextmanager
def _workers() -> Iterator[ProcessPoolExecutor]:
    """Processes that keep to a core each."""
    with patch.dict(os.environ, OPENBLAS_NUM_THREADS='1', OPENCV_FOR_THREADS_NUM='1'):
        workers = ProcessPoolExecutor(CORES, get_context('spawn'))
        try:
            yield workers
        except BrokenProcessPool:
            raise InputError('a worker was killed, probably for memory; use fewer scenes') from None
        finally:
            workers.shutdown(cancel_futures=True)


def _cases(draw: Draw) -> list[Case]:
    return [Case.of(example) for example in draw()]


def _fit_kootstra(draws: Sequence[Draw], seed: int) -> dict[str, np.ndarray]:
    return fit_kootstra(((each.seen, each.key.label) for draw in draws for each in draw()), seed)


def _draws(scenes: Sequence[Scene], seed: int, rendered: int) -> tuple[list[Draw], list[Draw]]:
    """The examples of `fused`, which take turns among the real scenes, and those of `kootstra`."""
    first, rng = seed * SEED_STRIDE, np.random.default_rng(seed)
    made: list[Draw] = [partial(rendered_examples, first + index) for index in range(rendered)]
    turns = []
    for scene in scenes:
        labelled = [index for index, shot in enumerate(scene.shots) if shot.label is not None]
        if not labelled:
            raise InputError(f'scene {scene.name} has no labels; add label/ or leave it out')
        turns += [(scene, labelled)] * min(len(labelled), VIDEO_WEIGHT)
    count = min(max(round(REAL_SHARE * rendered), len(turns)), MOST_DRAWS * len(turns))
    draws = made + [partial(real_examples, *turns[n % len(turns)], first + n) for n in range(count)]
    some = [turns[index] for index in rng.permutation(len(turns))[:KOOTSTRA_REAL]]
    plain = [partial(plain_example, scene, int(rng.choice(shots))) for scene, shots in some]
    order = np.random.default_rng(seed).permutation(len(draws))
    return [draws[index] for index in order], [*plain, *made[:KOOTSTRA_RENDERED]]
