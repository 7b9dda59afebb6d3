"""Fit the models of `fused`, each on what the ones before it really output."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from tqdm import tqdm

from fixseg_ros.boundary.learned.cascade import Level, first_level, next_level, verdict
from fixseg_ros.boundary.learned.survey import Survey, survey
from fixseg_ros.evaluation.training.examples import Example
from fixseg_ros.evaluation.training.graph_fit import BATCH, Lesson, fit_graph_network
from fixseg_ros.evaluation.training.regression import fit_network
from fixseg_ros.evaluation.training.truth import Truth, lesson, true_f
from fixseg_ros.models.graph_network import FEATURES, GraphNetwork
from fixseg_ros.segmentation.growth import grow
from fixseg_ros.selection.figures import GOODNESS_SIZES, measures

EPOCHS = (8, 6, 5)  # for each level
VARIANTS = 2  # later levels see each example pooled in this many ways
POOLING_SPREAD = 0.45  # of the logarithm of the pooling limit
GOODNESS_STEPS = 8000


@dataclass(frozen=True, eq=False)
class Case:
    """All that fitting needs of an example, in a tenth of the memory."""

    survey: Survey
    truth: Truth

    @classmethod
    def of(cls, example: Example) -> Case:
        """Survey an example."""
        seen = example.seen
        parts, found = survey(seen.picture, seen.geometry, seen.sample)
        return cls(found, Truth.of(parts, example.key))


def fit_fused(
    cases: Sequence[Case], seed: int, pool: Executor, epochs: Sequence[int] = EPOCHS
) -> dict[str, np.ndarray]:
    """The arrays of each level's network and of the goodness network."""
    arrays: dict[str, np.ndarray] = {}
    rng = np.random.default_rng(seed)
    # The first level's features are large and quick to make, so they are not kept.
    levels: Sequence[Level | None] = [None] * len(cases)
    for index, passes in enumerate(epochs):
        lessons = list(pool.map(_lesson, cases, levels))
        with tqdm(
            total=passes * len(lessons) // BATCH, desc='boundary network', disable=None
        ) as bar:
            network = fit_graph_network(lessons, passes, seed + index, pool, lambda _: bar.update())
        del lessons
        arrays |= {f'level{index}/{name}': array for name, array in network.parameters.items()}
        if index == 0:
            cases, levels = [*cases] * VARIANTS, [*levels] * VARIANTS
        if index < len(epochs) - 1:
            eagerness = np.exp(rng.normal(0, POOLING_SPREAD, len(cases))).tolist()
            pooled = list(pool.map(partial(_advance, network, index), cases, levels, eagerness))
            levels = pooled
    return arrays | fit_goodness(cases, pooled, network, seed)


def _lesson(case: Case, level: Level | None) -> Lesson:
    return lesson(_halved(level or first_level(case.survey)), case.truth, case.survey.graph.pairs)


def _advance(
    network: GraphNetwork, index: int, case: Case, level: Level | None, eagerness: float
) -> Level:
    level = level or first_level(case.survey)
    return _halved(next_level(case.survey, level, network(level.features), index, eagerness))


def _halved(level: Level) -> Level:
    """With its features as float16, which is precise enough and saves gigabytes."""
    halves = {
        name: getattr(level.features, name).astype(np.float16, copy=False) for name in FEATURES
    }
    return replace(level, features=replace(level.features, **halves))


def fit_goodness(
    cases: Sequence[Case], levels: Sequence[Level], network: GraphNetwork, seed: int
) -> dict[str, np.ndarray]:
    """Fit the prediction of F, on the hypotheses from a fixation in every region."""
    features, targets = [], []
    for case, level in zip(cases, levels, strict=True):
        judged = verdict(level, network(level.features))
        members = grow(judged, np.arange(len(judged.object))).members
        f, counts = true_f(members, level, case.truth)
        features.append(measures(members[counts], judged))
        targets.append(f[counts])
    hidden = GOODNESS_SIZES[1:-1]
    fitted = fit_network(np.vstack(features), np.concatenate(targets), hidden, seed, GOODNESS_STEPS)
    return fitted.arrays('goodness')
