"""Fit the models of `fused`, each on what the ones before it really output."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from tqdm import tqdm

from fixseg_ros.boundary.learned.cascade import Level, first_level, next_level, verdict
from fixseg_ros.boundary.learned.features import graph_input
from fixseg_ros.boundary.learned.survey import Survey, survey
from fixseg_ros.evaluation.training.examples import Example
from fixseg_ros.evaluation.training.graph_fit import BATCH, fit_graph_network
from fixseg_ros.evaluation.training.regression import fit_network
from fixseg_ros.evaluation.training.truth import Truth, lesson, true_f
from fixseg_ros.models.graph_network import GraphNetwork
from fixseg_ros.segmentation.growth import grow
from fixseg_ros.selection.figures import GOODNESS_SIZES, measures

EPOCHS = (7, 6, 5)  # for each level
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
        parts, found = survey(seen.picture, seen.geometry, seen.surface if seen.sampled else None)
        small = replace(
            found, labels=found.labels.astype(np.int16), bins=found.bins.astype(np.int16)
        )
        return cls(small, Truth.of(parts, example.key))


def fit_fused(
    cases: Sequence[Case], seed: int, pool: Executor, epochs: Sequence[int] = EPOCHS
) -> dict[str, np.ndarray]:
    """The arrays of each level's network and of the goodness network."""
    arrays: dict[str, np.ndarray] = {}
    rng = np.random.default_rng(seed)
    levels = [first_level(case.survey) for case in cases]
    for index, passes in enumerate(epochs):
        network = fit_level(cases, levels, passes, seed + index, pool)
        arrays |= {f'level{index}/{name}': array for name, array in network.parameters.items()}
        if index < len(epochs) - 1:
            if index == 0:
                cases, levels = [*cases] * VARIANTS, levels * VARIANTS
            eagerness = np.exp(rng.normal(0, POOLING_SPREAD, len(cases))).tolist()
            levels = list(pool.map(partial(advance, network, index), cases, levels, eagerness))
    return arrays | fit_goodness(cases, levels, network, seed)


def fit_level(
    cases: Sequence[Case], levels: Sequence[Level], epochs: int, seed: int, pool: Executor
) -> GraphNetwork:
    """Fit one level's network."""
    lessons = [
        lesson(level, case.truth, case.survey.graph.pairs)
        for case, level in zip(cases, levels, strict=True)
    ]
    steps = max(epochs * len(lessons) // BATCH, 1)
    with tqdm(total=steps, desc='boundary network', disable=None) as bar:
        return fit_graph_network(lessons, epochs, seed, pool, lambda _: bar.update())


def advance(network: GraphNetwork, index: int, case: Case, level: Level, eagerness: float) -> Level:
    """The level after level `index`."""
    return next_level(case.survey, level, network(graph_input(level.graph)), index, eagerness)


def fit_goodness(
    cases: Sequence[Case], levels: Sequence[Level], network: GraphNetwork, seed: int
) -> dict[str, np.ndarray]:
    """Fit the prediction of F, on the hypotheses from a fixation in every region."""
    features, targets = [], []
    for case, level in zip(cases, levels, strict=True):
        judged = verdict(level, network(graph_input(level.graph)))
        members = grow(judged, np.arange(len(judged.object))).members
        f, counts = true_f(members, level, case.truth)
        features.append(measures(members[counts], judged))
        targets.append(f[counts])
    hidden = GOODNESS_SIZES[1:-1]
    fitted = fit_network(np.vstack(features), np.concatenate(targets), hidden, seed, GOODNESS_STEPS)
    return fitted.arrays('goodness')
