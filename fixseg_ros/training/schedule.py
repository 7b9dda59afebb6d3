"""Refit every shipped model from a seed."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from multiprocessing import active_children, get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np
from tqdm import tqdm

from fixseg_ros.errors import InputError
from fixseg_ros.io.scene import Scene
from fixseg_ros.models.weights import Weights
from fixseg_ros.runtime.threads import thread_limit
from fixseg_ros.training.contour_refinement import fit_contour_refiner
from fixseg_ros.training.disk_cache import OnDisk
from fixseg_ros.training.examples import (
    Example,
    plain_example,
    real_examples,
    rendered_examples,
)
from fixseg_ros.training.fused import Case, fit_fused
from fixseg_ros.training.kootstra import fit_kootstra

CORES = 2
RENDERED = 1600  # scenes
REAL_SHARE = 0.45  # draws from the real scenes, for each rendered one
MOST_DRAWS = 30  # from one real scene: more would only teach it by heart
VIDEO_WEIGHT = 4  # the most labelled frames of one scene that count as a scene each
KOOTSTRA_REAL, KOOTSTRA_RENDERED = 110, 40  # scenes: its few weights need no more, nor altered ones
REFINER_RENDERED = 300
DRAW_BYTES = 6e6  # of disk, at most
SEED_STRIDE = 100_000

Draw = Callable[[], Iterator[Example]]


def train(
    scenes: Sequence[Scene],
    scratch: Path,
    seed: int = 0,
    rendered: int = RENDERED,
    start: Weights | None = None,
) -> Weights:
    """Fit to labelled scenes and `rendered` rendered ones. A seed gives the same weights.

    Args:
        scratch: An empty private folder, for the examples.
        start: Weights to fit further. Their `kootstra` models and contour refiner are kept.
    """
    draws, plain = _draws(scenes, seed, rendered)
    needed, free = len(draws) * DRAW_BYTES, shutil.disk_usage(scratch).free
    if needed > free:
        raise InputError(
            f'the examples need about {needed / 1e9:.1f} GB in {scratch.parent}, which has '
            f'{free / 1e9:.1f} GB free; write the weights elsewhere, or lower --rendered'
        )
    with _workers() as workers:
        kootstra = workers.submit(_fit_kootstra, plain, seed, start)
        made = workers.map(_cases, draws, [scratch / str(n) for n in range(len(draws))])
        shown = tqdm(made, 'examples', len(draws), unit='scene', disable=None)
        cases = [case for some in shown for case in some]
        arrays = kootstra.result()
        unrefined = Weights.of_fits(fit_fused(cases, seed, workers, start.fits() if start else ()))
        numbers = [seed * SEED_STRIDE + index for index in range(min(rendered, REFINER_RENDERED))]
        arrays |= (
            _part(start, 'rim') if start else fit_contour_refiner(unrefined, numbers, seed, workers)
        )
    weights = Weights({**arrays, **unrefined.arrays})
    if not all(np.isfinite(array).all() for array in weights.arrays.values()):
        raise InputError('the fit diverged; check the depth and calibration of the scenes')
    return weights


@contextmanager
def _workers() -> Iterator[ProcessPoolExecutor]:
    """Processes that keep to a core each."""
    with patch.dict(os.environ, OPENBLAS_NUM_THREADS='1', OPENCV_FOR_THREADS_NUM='1'):
        others = set(active_children())
        workers = ProcessPoolExecutor(CORES, get_context('spawn'))
        try:
            yield workers
        except BrokenProcessPool:
            raise InputError('a worker was killed, probably for memory; lower --rendered') from None
        except BaseException:  # someone who stops it will not wait minutes for a fit to end
            for worker in set(active_children()) - others:
                worker.terminate()
            raise
        finally:
            workers.shutdown(cancel_futures=True)


def _cases(draw: Draw, stem: Path) -> list[OnDisk[Case]]:
    with thread_limit(1):
        cases = map(Case.of, draw())
        return [OnDisk.of(case, Path(f'{stem}-{n}')) for n, case in enumerate(cases)]


def _fit_kootstra(draws: Sequence[Draw], seed: int, start: Weights | None) -> dict[str, np.ndarray]:
    if start:
        return _part(start, 'kootstra')
    return fit_kootstra(
        ((each.observation, each.truth.label) for draw in draws for each in draw()), seed
    )


def _part(weights: Weights, model: str) -> dict[str, np.ndarray]:
    return {name: array for name, array in weights.arrays.items() if name.startswith(f'{model}/')}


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
