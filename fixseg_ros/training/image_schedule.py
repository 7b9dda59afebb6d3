"""Fit the image network, and two more that have each seen only half of the examples.

The graph networks must learn how far to trust it in a room that it has never seen, so they are
shown the answers of a network that was fitted to the other fold. Each core fits its own copy, a
round at a time. Where both learn from the same examples, their weights are averaged after each.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from fixseg_ros.training.checkpoints import OnDisk
from fixseg_ros.training.crops import Picture
from fixseg_ros.training.image_fit import fit_image_model
from fixseg_ros.training.image_model import ImageModel, Parameters, from_onnx, to_onnx
from fixseg_ros.training.sampling import FOLDS
from fixseg_ros.training.workers import Workers

ROUND = 300  # steps at most, which is all that a kill can lose
# Each phase's share of the steps, and its first and last share of the learning rate.
SHARED = (0.08, 1.0, 1.0)  # on rendered scenes only, so that the folds start alike
APART = (0.5, 1.0, 0.2)
TOGETHER = (0.42, 0.6, 0.0)
FINISH = (0.1, 0.5, 0.0)  # on whole pictures, in steps that come on top of the others
RESTORED = 0.4  # before that, the backbone goes this far back to its pretrained weights (WiSE-FT)
ADAPTING = 0.35  # the share of those rates for a network that is fitted already


@dataclass(frozen=True, eq=False)
class Pictures:
    """Pictures with their folds, and their share of the crops."""

    items: Sequence[tuple[int, OnDisk[Picture]]]
    share: float


def fit_image_networks(
    rendered: Pictures,
    real: Sequence[Pictures],
    late: Pictures,
    steps: int,
    seed: int,
    workers: Workers,
    start: bytes | None = None,
) -> tuple[bytes, list[OnDisk[bytes]]]:
    """The network as ONNX, and for each fold one that has not seen it. Each core takes `steps`.

    Only the last phase is shown the `late` pictures, so they are new to both folds.
    """
    first = workers.run('pretrained weights', _initial, {'network': (start, seed)})
    rng, gentleness = np.random.default_rng(seed), ADAPTING if start else 1.0

    def phase(
        name: str,
        plan: tuple[float, float, float],
        models: list[OnDisk[Parameters]],
        sources: Sequence[Pictures],
        apart: bool = False,
    ) -> list[OnDisk[Parameters]]:
        count = max(round(plan[0] * steps), 1)
        rounds = -(-count // ROUND)
        for index, rates in enumerate(pairwise(gentleness * np.linspace(*plan[1:], rounds + 1))):
            calls = {}
            for fold in range(FOLDS):
                shown = [
                    ([p for f, p in each.items if not apart or f == fold], each.share)
                    for each in sources
                ]
                starts = [models[fold]] if apart and (index or plan is FINISH) else models
                calls[f'network.{name}{index}.{fold}'] = (
                    starts,
                    shown,
                    count // rounds,
                    rates,
                    rng.integers(2**32),
                    plan is FINISH,
                )
            models = workers.run(f'image network, {name} {index + 1}/{rounds}', _round, calls)
        return models

    def finished(
        name: str, models: list[OnDisk[Parameters]], sources: Sequence[Pictures], apart: bool
    ) -> list[OnDisk[Parameters]]:
        if start:
            return models
        calls = {f'network.{name}.{n}': (each, *first) for n, each in enumerate(models)}
        return phase(name, FINISH, workers.run('backbone', _restored, calls), sources, apart)

    shared = first if start else phase('shared', SHARED, first, [rendered])
    half = phase('apart', APART, shared, [rendered, *real], apart=True)
    folds = finished('finish-apart', half, [rendered, *real], apart=True)
    final = phase('together', TOGETHER, half, [rendered, *real, late])
    final = finished('finish', final, [rendered, *real, late], apart=False)
    kept = first if start else []  # halfway back to it, less is forgotten
    exports = {f'network.without{fold}': ([folds[fold - 1], *kept],) for fold in range(FOLDS)}
    exports['network.onnx'] = (final + kept * FOLDS,)
    *unseen, whole = workers.run('ONNX', _export, exports)
    return whole(), unseen


def _initial(start: bytes | None, seed: int) -> Parameters:
    torch.manual_seed(seed)
    return from_onnx(start) if start else ImageModel().arrays()


def _mean(models: Sequence[OnDisk[Parameters]]) -> Parameters:
    every = [each() for each in models]
    return {name: np.mean([each[name] for each in every], axis=0) for name in every[0]}


def _restored(fitted: OnDisk[Parameters], pretrained: OnDisk[Parameters]) -> Parameters:
    original = pretrained()
    return {
        name: each + RESTORED * (original[name] - each) if name.startswith('backbone') else each
        for name, each in fitted().items()
    }


def _round(models: Sequence[OnDisk[Parameters]], *arguments: Any) -> Parameters:
    return fit_image_model(_mean(models), *arguments)


def _export(models: Sequence[OnDisk[Parameters]]) -> bytes:
    return to_onnx(_mean(models))
