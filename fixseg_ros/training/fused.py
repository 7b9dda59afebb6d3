"""Fit the graph networks and goodness of `fused`, each on what the ones before really output."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from fixseg_ros.methods.fused.boundary.cascade import Level, first_level, next_level, to_boundaries
from fixseg_ros.methods.fused.features.appearance import add_appearance
from fixseg_ros.methods.fused.features.names import GOODNESS, LEVELS
from fixseg_ros.methods.fused.segmentation.growth import grow
from fixseg_ros.methods.fused.selection.goodness import GOODNESS_SIZES, measures
from fixseg_ros.models.graph_network import FEATURES, GraphNetwork
from fixseg_ros.models.image_network import ImageNetwork
from fixseg_ros.models.network import Network
from fixseg_ros.models.weights import Weights
from fixseg_ros.training.cases import Case
from fixseg_ros.training.checkpoints import OnDisk
from fixseg_ros.training.graph_fit import LabelledGraph, fit_graph_network
from fixseg_ros.training.regression import fit_network
from fixseg_ros.training.targets import label_graph, true_f
from fixseg_ros.training.workers import Workers

FITS = 2  # each starts from its own random weights, on its own core
EPOCHS = (3, 4, 4)  # for each level. The later ones see each example as every fit pooled it
POOLING_SPREAD = 0.45  # of the logarithm of the pooling limit
GOODNESS_STEPS = 10_000
GOODNESS_DECAY = 0.05


def fit_fused(
    cases: Sequence[Case],
    unseen: Sequence[OnDisk[bytes]],
    seed: int,
    workers: Workers,
    start: Sequence[Weights] = (),
) -> list[dict[str, np.ndarray]]:
    """Each fit's arrays: from nothing, or by going on from the `start` fits.

    Args:
        unseen: For each fold, an image network that was not fitted to it.
    """
    starts: Sequence[Weights | None] = start or [None] * FITS
    fits: list[dict[str, np.ndarray]] = [{} for _ in starts]
    rng = np.random.default_rng(seed)

    calls: dict[str, tuple[object, ...]] = {
        f'case{n}.level0': (case, unseen[case.fold]) for n, case in enumerate(cases)
    }
    made = workers.run('level0 examples', _first_level, calls)
    for index, epochs in enumerate(EPOCHS):
        name, graphs = f'level{index}', [graph for each in made for graph in each()]
        calls = {
            f'{name}.{n}': (
                graphs,
                epochs,
                rng.integers(2**32),
                fit and GraphNetwork.load(fit, name, LEVELS[index]),
            )
            for n, fit in enumerate(starts)
        }
        networks = [each() for each in workers.run(name, fit_graph_network, calls)]
        for arrays, network in zip(fits, networks, strict=True):
            arrays |= network.arrays(name, LEVELS[index])
        if index < len(EPOCHS) - 1:
            eagerness = np.exp(rng.normal(0, POOLING_SPREAD, (len(cases), len(fits)))).tolist()
            calls = {
                f'case{n}.level{index + 1}': (case, networks, index, eagerness[n])
                for n, case in enumerate(cases)
            }
            made = workers.run(f'level{index + 1} examples', _next_level, calls)

    calls = {f'case{n}.hypotheses': (case, networks) for n, case in enumerate(cases)}
    tables = workers.run('hypotheses', _hypotheses, calls)
    calls = {
        f'goodness.{n}': (
            tables,
            rng.integers(2**32),
            fit and Network.load(fit, 'goodness', GOODNESS_SIZES, GOODNESS),
        )
        for n, fit in enumerate(starts)
    }
    scorers = workers.run('goodness', _fit_goodness, calls)
    return [
        arrays | each().arrays('goodness', GOODNESS)
        for arrays, each in zip(fits, scorers, strict=True)
    ]


@lru_cache(maxsize=2)
def _image_network(stored: OnDisk[bytes]) -> ImageNetwork:
    return ImageNetwork(stored())


def _first_level(case: Case, network: OnDisk[bytes]) -> list[OnDisk[LabelledGraph]]:
    """Add the image network's answers to the case, and label its superpixels."""
    (features, truth), picture = case.regions(), case.picture()
    features = add_appearance(features, _image_network(network)(picture.image, picture.geometry))
    OnDisk.of((features, truth), case.regions.path)
    graph = label_graph(_halved(first_level(features)), truth, features.graph.pairs)
    return [OnDisk.of(graph, case.regions.sibling('graph0'))]


def _next_level(
    case: Case, networks: Sequence[GraphNetwork], index: int, eagerness: Sequence[float]
) -> list[OnDisk[LabelledGraph]]:
    """Pool a case as each fit would at level `index`."""
    (features, truth), graphs = case.regions(), []
    first = None if index else first_level(features)
    for fit, network in enumerate(networks):
        level = first or _level(case, index, fit)()
        level = _halved(next_level(features, level, network(level.inputs), index, eagerness[fit]))
        OnDisk.of(level, _level(case, index + 1, fit).path)
        graph = label_graph(level, truth, features.graph.pairs)
        graphs.append(OnDisk.of(graph, case.regions.sibling(f'graph{index + 1}.{fit}')))
    return graphs


def _level(case: Case, index: int, fit: int) -> OnDisk[Level]:
    return OnDisk(case.regions.sibling(f'level{index}.{fit}'))


def _halved(level: Level) -> Level:
    """With its inputs as float16, which is precise enough and saves gigabytes."""
    halves = {name: getattr(level.inputs, name).astype(np.float16) for name in FEATURES}
    return replace(level, inputs=replace(level.inputs, **halves))


def _hypotheses(case: Case, networks: Sequence[GraphNetwork]) -> np.ndarray:
    """A row for each hypothesis from a fixation in every region: its measures, then its true F."""
    (_, truth), rows = case.regions(), []
    for fit, network in enumerate(networks):
        level = _level(case, len(EPOCHS) - 1, fit)()
        boundaries = to_boundaries(level, network(level.inputs))
        members = grow(boundaries, np.arange(len(boundaries.object))).members
        f, judged = true_f(members, level, truth)
        rows.append(np.column_stack([measures(members[judged], boundaries), f[judged]]))
    return np.vstack(rows).astype(np.float32)


def _fit_goodness(
    tables: Sequence[OnDisk[np.ndarray]], seed: int, start: Network | None
) -> Network:
    rows = np.vstack([each() for each in tables])
    steps = min(GOODNESS_STEPS, len(rows) // 128 + 1 if start else len(rows) // 32 + 100)
    return fit_network(
        rows[:, :-1], rows[:, -1], GOODNESS_SIZES[1:-1], seed, steps, GOODNESS_DECAY, start
    )
