"""Fit the models of `fused`, each on what the ones before it really output."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from fixseg_ros.methods.fused.boundary.cascade import (
    SIZES,
    Level,
    first_level,
    next_level,
    to_boundaries,
)
from fixseg_ros.methods.fused.features.extraction import RegionFeatures, extract_features
from fixseg_ros.methods.fused.features.image import ImageFeatures
from fixseg_ros.methods.fused.segmentation.growth import grow
from fixseg_ros.methods.fused.selection.goodness import GOODNESS_SIZES, measures
from fixseg_ros.models.graph_network import FEATURES, GraphNetwork
from fixseg_ros.models.network import Network
from fixseg_ros.models.weights import Weights
from fixseg_ros.training.disk_cache import OnDisk
from fixseg_ros.training.examples import Example
from fixseg_ros.training.graph_fit import LabelledGraph, fit_graph_network
from fixseg_ros.training.regression import fit_network
from fixseg_ros.training.targets import Truth, label_graph, true_f

FITS = 2  # each starts from its own random weights, on its own core
EPOCHS = (4, 3, 3)  # for each level. The later ones see each example as every fit pooled it
FEWEST_GRAPHS, MOST_REPEATS = 6000, 3  # a small fit from nothing repeats its epochs
POOLING_SPREAD = 0.45  # of the logarithm of the pooling limit
GOODNESS_STEPS = 10_000
GOODNESS_DECAY = 0.05
CHUNK = 64  # cases that a worker takes at once


@dataclass(frozen=True, eq=False)
class Case:
    """All that fitting needs of an example, in a third of the space."""

    features: RegionFeatures
    truth: Truth

    @classmethod
    def of(cls, example: Example) -> Case:
        """Extract the features of an example."""
        observation = example.observation
        parts, found = extract_features(
            ImageFeatures.of(observation.image), observation.geometry, observation.sample
        )
        return cls(found, Truth.of(parts, example.truth))


def fit_fused(
    cases: Sequence[OnDisk[Case]],
    seed: int,
    workers: Executor,
    start: Sequence[Weights] = (),
    epochs: Sequence[int] = EPOCHS,
) -> list[dict[str, np.ndarray]]:
    """Each fit's arrays: from nothing, or by going on from the `start` fits.

    What is made of each case is stored beside it.
    """
    starts: Sequence[Weights | None] = start or [None] * FITS
    count = len(starts)
    fits: list[dict[str, np.ndarray]] = [{} for _ in range(count)]
    rng = np.random.default_rng(seed)
    graphs = list(workers.map(_first_graph, cases, chunksize=CHUNK))
    for index, passes in enumerate(epochs):
        name = f'level{index}'
        earlier = [fit and GraphNetwork.load(fit, name, SIZES[index]) for fit in starts]
        repeats = 1 if start else min(1 + FEWEST_GRAPHS // (passes * len(graphs)), MOST_REPEATS)
        fit = partial(fit_graph_network, graphs, passes * repeats)
        seeds, captions = rng.integers(2**32, size=count), [name] + [None] * (count - 1)
        networks = list(workers.map(fit, seeds, earlier, captions))
        for arrays, network in zip(fits, networks, strict=True):
            arrays |= {f'{name}/{part}': array for part, array in network.parameters.items()}
        if index < len(epochs) - 1:
            eagerness = np.exp(rng.normal(0, POOLING_SPREAD, (len(cases), count))).tolist()
            made = workers.map(
                partial(_advance, networks, index), cases, eagerness, chunksize=CHUNK
            )
            graphs = [each for some in made for each in some]

    tables = workers.map(partial(_hypotheses, networks), cases, chunksize=CHUNK)
    table = OnDisk.of(np.vstack(list(tables)), _sibling(cases[0], 'hypotheses'))
    scorers = [fit and Network.load(fit, 'goodness', GOODNESS_SIZES) for fit in starts]
    fitted = workers.map(partial(_fit_goodness, table), rng.integers(2**32, size=count), scorers)
    return [arrays | scorer.arrays('goodness') for arrays, scorer in zip(fits, fitted, strict=True)]


def _sibling(case: OnDisk[Case], name: str) -> Path:
    return case.path.with_name(f'{case.path.name}.{name}')


def _level(case: OnDisk[Case], fit: int) -> OnDisk[Level]:
    """The case as far as this fit has pooled it."""
    return OnDisk(_sibling(case, f'level{fit}'))


def _labelled(case: Case, level: Level, path: Path) -> OnDisk[LabelledGraph]:
    return OnDisk.of(label_graph(level, case.truth, case.features.graph.pairs), path)


def _first_graph(stored: OnDisk[Case]) -> OnDisk[LabelledGraph]:
    case = stored()
    return _labelled(case, _halved(first_level(case.features)), _sibling(stored, 'graph0'))


def _advance(
    networks: Sequence[GraphNetwork], index: int, stored: OnDisk[Case], eagerness: Sequence[float]
) -> list[OnDisk[LabelledGraph]]:
    """Pool a case as each fit would at level `index`."""
    case, graphs = stored(), []
    first = None if index else first_level(case.features)
    for fit, network in enumerate(networks):
        level = first or _level(stored, fit)()
        level = next_level(case.features, level, network(level.inputs), index, eagerness[fit])
        level = _halved(level)
        OnDisk.of(level, _level(stored, fit).path)
        graphs.append(_labelled(case, level, _sibling(stored, f'graph{fit}')))
    return graphs


def _halved(level: Level) -> Level:
    """With its features as float16, which is precise enough and saves gigabytes."""
    halves = {name: getattr(level.inputs, name).astype(np.float16) for name in FEATURES}
    return replace(level, inputs=replace(level.inputs, **halves))


def _hypotheses(networks: Sequence[GraphNetwork], stored: OnDisk[Case]) -> np.ndarray:
    """A row for each hypothesis from a fixation in every region: its measures, then its true F."""
    truth, rows = stored().truth, []
    for fit, network in enumerate(networks):
        level = _level(stored, fit)()
        boundaries = to_boundaries(level, network(level.inputs))
        members = grow(boundaries, np.arange(len(boundaries.object))).members
        f, counts = true_f(members, level, truth)
        rows.append(np.column_stack([measures(members[counts], boundaries), f[counts]]))
    return np.vstack(rows).astype(np.float32)


def _fit_goodness(table: OnDisk[np.ndarray], seed: int, start: Network | None) -> Network:
    rows = table()
    steps = min(GOODNESS_STEPS, len(rows) // 16 + 100)
    return fit_network(
        rows[:, :-1], rows[:, -1], GOODNESS_SIZES[1:-1], seed, steps, GOODNESS_DECAY, start
    )
