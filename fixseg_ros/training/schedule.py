"""Refit every shipped model from a seed."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.io.scene import UNJUDGED, Scene
from fixseg_ros.methods.fused.migration import migrate
from fixseg_ros.models import image_network
from fixseg_ros.models.weights import Weights
from fixseg_ros.training.adaptation import check_start, kept_arrays
from fixseg_ros.training.cases import Case, make_cases, plain_picture
from fixseg_ros.training.checkpoints import OnDisk
from fixseg_ros.training.contour_refinement import fit_contour_refiner
from fixseg_ros.training.crops import Picture
from fixseg_ros.training.draws import SEED_STRIDE, Draw, plan_draws
from fixseg_ros.training.examples import plain_example, rendered_examples
from fixseg_ros.training.fused import fit_fused
from fixseg_ros.training.image_schedule import Pictures, fit_image_networks
from fixseg_ros.training.kootstra import fit_kootstra
from fixseg_ros.training.sampling import FOLDS, RealScene, turns, weigh
from fixseg_ros.training.teacher import TaughtShot, teach
from fixseg_ros.training.workers import Workers, start_workers

NETWORK_STEPS = 2.1  # on each core, for each rendered scene
# From each kind of draw. `plain` is real shots as recorded.
CROP_SHARES = {'rendered': 0.45, 'real': 0.25, 'plain': 0.3, 'scattered': 0.05}
PLAIN_SHOTS = 3  # of one scene that are shown as recorded: so many with labels, and so many without
PHOTOS = 0.6  # the most that model-labelled stills weigh, against all other scenes
LEFT_OUT = 0.1  # the unjudged share of a labelled picture from which the teacher fills it in
KOOTSTRA_REAL, KOOTSTRA_RENDERED = 110, 40  # scenes: its few weights need no more, nor altered ones
KOOTSTRA_KINDS = ('table', 'pile', 'blocks', 'flat')  # the paper has one table
REFINER_RENDERED = 200
DRAW_BYTES = 8e6  # of disk, at most


def train(
    scenes: Sequence[Scene],
    folder: Path,
    seed: int,
    rendered: int,
    models: Path,
    start: Weights | None = None,
) -> Weights:
    """Fit to real scenes and `rendered` rendered ones. A seed gives the same weights.

    Args:
        folder: Private, for the work. What a call with the same arguments left there is used.
        models: The detector's, which are read only if some shots have no labels.
        start: Weights to adapt. The result keeps them, for views unlike the scenes.
    """
    stills = [each for each in scenes if len(each.shots) == 1 and each.shots[0].label is None]
    real, start = weigh([each for each in scenes if each not in stills]), start and migrate(start)
    if start:
        check_start(start, scenes)
    numbers = [seed * SEED_STRIDE + index for index in range(rendered)]
    _check_space(folder, sum(map(len, plan_draws(real, [], numbers, bool(start)).values())))

    with start_workers(folder) as workers:
        photos = _taught_stills(stills, sum(each.weight for each in real), models, workers)
        plain = _plain_pictures([*real, *photos], models, bool(photos), workers)
        draws = plan_draws(real, photos, numbers, adapting=bool(start))
        cases = {name: _cases(name, each, workers) for name, each in draws.items()}
        items = {name: [(c.fold, c.picture) for c in each] for name, each in cases.items()}
        items['plain'] = plain
        pictures = {name: Pictures(items[name], share) for name, share in CROP_SHARES.items()}
        earlier = start.arrays.get(image_network.ARRAY) if start else None
        network, unseen = fit_image_networks(
            pictures['rendered'],
            [pictures['real'], pictures['plain']],
            pictures['scattered'],
            round(NETWORK_STEPS * rendered),
            seed,
            workers,
            None if earlier is None else earlier.tobytes(),
        )
        fits = fit_fused(
            cases['rendered'] + cases['scattered'],
            cases['real'] + cases['even'] + cases['misleading'],
            unseen,
            seed,
            workers,
            start.fits() if start else (),
        )
        arrays = {
            **Weights.of_fits(fits).arrays,
            image_network.ARRAY: np.frombuffer(network, np.uint8),
        }
        if start:
            arrays |= kept_arrays(start, network, scenes, cases['rendered'])
        else:
            arrays |= fit_contour_refiner(
                Weights(arrays), numbers[:REFINER_RENDERED], seed, workers
            )
            arrays |= _kootstra(real, numbers[:KOOTSTRA_RENDERED], seed, workers)
    if not all(np.isfinite(each).all() for each in arrays.values() if each.dtype.kind == 'f'):
        raise InputError('the fit diverged; check the depth and calibration of the scenes')
    return Weights(arrays)


def _check_space(folder: Path, draws: int) -> None:
    needed = draws * DRAW_BYTES - sum(path.stat().st_size for path in folder.iterdir())
    if needed > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f'the examples need about {needed / 1e9:.1f} GB in {folder.parent}, which has '
            f'{free / 1e9:.1f} GB free; write the weights elsewhere, or lower --rendered'
        )


def _cases(kind: str, draws: Sequence[tuple[Draw, int]], workers: Workers) -> list[Case]:
    calls = {f'{kind}{n}': (*draw, workers.folder / f'{kind}{n}') for n, draw in enumerate(draws)}
    return [case for some in workers.run(f'{kind} examples', make_cases, calls) for case in some()]


def _taught_stills(
    stills: Sequence[Scene], others: float, models: Path, workers: Workers
) -> list[RealScene]:
    """Stills with the teacher's labels, given the weight of the other scenes."""
    calls = {f'photo{n}': (each, 0, models) for n, each in enumerate(stills)}
    labels = workers.run("the detector's labels for photographs", teach, calls)
    weight = PHOTOS * (others or 1) / max(len(stills), others, 1)
    return [
        RealScene(replace(each, shots=TaughtShot(each.shots, label)), [0], weight, n % FOLDS)
        for n, (each, label) in enumerate(zip(stills, labels, strict=True))
    ]


def _plain_pictures(
    real: Sequence[RealScene], models: Path, teaching: bool, workers: Workers
) -> list[tuple[int, OnDisk[Picture]]]:
    """Real shots as recorded, with their folds, each repeated by its weight.

    If some have no labels, the teacher labels them, and what the others leave unjudged.
    """
    shots: list[tuple[RealScene, int, float]] = []
    for each in real:
        unlabelled = sorted(set(range(len(each.scene.shots))) - set(each.labelled))
        chosen = [
            some[index]
            for some in (each.labelled, unlabelled)
            for index in turns([1] * len(some), min(len(some), PLAIN_SHOTS))
        ]
        shots += [(each, index, each.weight / len(chosen) ** 0.5) for index in chosen]
    teaching |= any(index not in each.labelled for each, index, _ in shots)
    asked = {
        f'label{n}': (each.scene, index, models)
        for n, (each, index, _) in enumerate(shots)
        if teaching and _lacks_labels(each.scene, index)
    }
    labels = dict(zip(asked, workers.run("the detector's labels", teach, asked), strict=True))
    calls = {
        f'plain{n}': (each.scene, index, labels.get(f'label{n}'))
        for n, (each, index, _) in enumerate(shots)
    }
    pictures = workers.run('real pictures', plain_picture, calls)
    repeated = turns([weight for *_, weight in shots], 10 * len(shots))
    return [(shots[index][0].fold, pictures[index]) for index in repeated]


def _lacks_labels(scene: Scene, index: int) -> bool:
    label, taught = scene.shots[index].label, isinstance(scene.shots, TaughtShot)
    return label is None or (not taught and np.mean(label == UNJUDGED) > LEFT_OUT)


def _kootstra(
    real: Sequence[RealScene], numbers: Sequence[int], seed: int, workers: Workers
) -> dict[str, np.ndarray]:
    """The paper's setting has depth, so real scenes that have it come first."""
    rng = np.random.default_rng(seed)
    shots = [(each.scene, int(rng.choice(each.labelled))) for each in real if each.labelled]
    shots = [shots[index] for index in rng.permutation(len(shots))]
    shots.sort(key=lambda shot: shot[0].shots[shot[1]].frame.source == 'motion')
    draws = [
        *(partial(plain_example, *shot) for shot in shots[:KOOTSTRA_REAL]),
        *(partial(rendered_examples, *each) for each in zip(numbers, cycle(KOOTSTRA_KINDS))),
    ]
    return workers.run('kootstra', _fit_kootstra, {'kootstra': (draws, seed)})[0]()


def _fit_kootstra(draws: Sequence[Draw], seed: int) -> dict[str, np.ndarray]:
    return fit_kootstra(
        ((each.observation, each.truth.label) for draw in draws for each in draw()), seed
    )
