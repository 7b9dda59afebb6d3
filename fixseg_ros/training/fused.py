"""Fit the graph networks and goodness of `fused`, each on what the ones before really output.

There are few real scenes, and a network that has learnt them by heart makes no mistakes for the
next one to mend. So each fit is first kept from one fold of them, and answers for that fold. Only
then is it shown them all.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import compress

import numpy as np

from fixseg_ros.methods.fused.boundary.cascade import Level, first_level, next_level, to_boundaries
from fixseg_ros.methods.fused.features.appearance import OBJECT, add_appearance
from fixseg_ros.methods.fused.features.graph import RegionGraph
from fixseg_ros.methods.fused.features.names import LEVELS
from fixseg_ros.methods.fused.segmentation.growth import grow
from fixseg_ros.methods.fused.selection.goodness import GOODNESS, GOODNESS_SIZES, measures
from fixseg_ros.models.graph_network import FEATURES, GraphNetwork
from fixseg_ros.models.image_network import ImageNetwork
from fixseg_ros.models.network import Network
from fixseg_ros.models.weights import Weights
from fixseg_ros.training.cases import Case
from fixseg_ros.training.checkpoints import OnDisk
from fixseg_ros.training.graph_fit import LabelledGraph, fit_graph_network
from fixseg_ros.training.regression import fit_network
from fixseg_ros.training.sampling import FOLDS
from fixseg_ros.training.targets import Truth, label_graph, true_f
from fixseg_ros.training.workers import Workers

EPOCHS = ((2, 1), (6, 3), (6, 3))  # for each level: apart from a fold, and then on everything
FEWEST_GRAPHS = 300  # that a new network is shown: after fewer, it pools nothing and finds nothing
RATES = (0.3, 0.03)  # shares of the first rate: for that second part, and for adapting
POOLING_SPREAD = 0.45  # of the logarithm of the pooling limit
GOODNESS_STEPS = 10_000
GOODNESS_DECAY = 0.05
MISSED = 0.5  # the mean objectness under which the image network has missed an object
# Goodness would know the few real scenes by their colours and shapes, so it reads only verdicts.
GOODNESS_READS = ('goodness/', 'appearance/', 'level', 'scene/', 'shape/frame')


def fit_fused(
    rendered: Sequence[Case],
    real: Sequence[Case],
    unseen: Sequence[OnDisk[bytes]],
    seed: int,
    workers: Workers,
    start: Sequence[Weights] = (),
) -> list[dict[str, np.ndarray]]:
    """Each fit's arrays: from nothing, or by going on from the `start` fits.

    Args:
        unseen: For each fold, an image network that was not fitted to it.
    """
    starts: Sequence[Weights | None] = start or [None] * FOLDS
    fits: list[dict[str, np.ndarray]] = [{} for _ in starts]
    rng, cases = np.random.default_rng(seed), [*rendered, *real]

    def fit_level(
        name: str, epochs: int, firsts: Sequence[GraphNetwork | None], rate: float
    ) -> list[GraphNetwork]:
        """One that starts from nothing is kept from the real cases of its own fold."""
        calls = {}
        for n, first in enumerate(firsts):
            kept = [True] * len(rendered) + [first is not None or case.fold != n for case in real]
            shown = list(compress(graphs, kept))
            passes = epochs if first else max(epochs, FEWEST_GRAPHS // len(shown))
            calls[f'{name}.{n}'] = shown, passes, rng.integers(2**32), first, rate
        return [each() for each in workers.run(name, fit_graph_network, calls)]

    calls: dict[str, tuple[object, ...]] = {
        f'case{n}.level0': (case, unseen[case.fold], n >= len(rendered) and not start)
        for n, case in enumerate(cases)
    }
    graphs = workers.run('level0 examples', _first_level, calls)
    for index, (apart, together) in enumerate(EPOCHS):
        name = f'level{index}'
        if start:
            loaded = [GraphNetwork.load(fit, name, LEVELS[index]) for fit in start]
            judges = networks = fit_level(name, apart, loaded, RATES[1])
        else:
            judges = fit_level(f'{name}.apart', apart, [None] * FOLDS, 1.0)
            networks = fit_level(name, together, judges, RATES[0])
        for arrays, network in zip(fits, networks, strict=True):
            arrays |= network.arrays(name, LEVELS[index])
        answering = [(case, judges[case.fold % len(judges)]) for case in cases]
        if index < len(EPOCHS) - 1:
            calls = {
                f'case{n}.level{index + 1}': (*pair, index, np.exp(rng.normal(0, POOLING_SPREAD)))
                for n, pair in enumerate(answering)
            }
            graphs = workers.run(f'level{index + 1} examples', _next_level, calls)

    calls = {f'case{n}.hypotheses': pair for n, pair in enumerate(answering)}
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


def _first_level(case: Case, network: OnDisk[bytes], real: bool) -> LabelledGraph:
    """Add the image network's answers to the case, and label its superpixels."""
    (features, truth), picture = case.regions(), case.picture()
    features = add_appearance(features, _image_network(network)(picture.image, picture.geometry))
    truth = _without_lookalikes(truth, features.graph) if real else truth
    OnDisk.of((features, truth), case.regions.path)
    return label_graph(_halved(first_level(features)), truth, features.graph.pairs)


def _without_lookalikes(truth: Truth, graph: RegionGraph) -> Truth:
    """Leave unjudged the objects that the border cuts and the image network misses.

    Nothing in the graph tells such a monitor from a chair's back or a robot's base, and labelled
    scenes have far fewer of those than rooms do.
    """
    objects = truth.counts[:, 1:]
    seen = graph.appearance[:, OBJECT] @ objects >= MISSED * objects.sum(axis=0)
    cut = graph.frame.any(axis=1) @ (2 * objects > graph.area[:, None])
    return replace(truth, counts=truth.counts[:, np.append(True, seen | ~cut)])


def _next_level(case: Case, network: GraphNetwork, index: int, eagerness: float) -> LabelledGraph:
    """Pool a case by the answers of level `index`."""
    features, truth = case.regions()
    level = _level(case, index)() if index else first_level(features)
    level = _halved(next_level(features, level, network(level.inputs), index, eagerness))
    OnDisk.of(level, _level(case, index + 1).path)
    return label_graph(level, truth, features.graph.pairs)


def _level(case: Case, index: int) -> OnDisk[Level]:
    return OnDisk(case.regions.sibling(f'level{index}'))


def _halved(level: Level) -> Level:
    """With its inputs as float16, which is precise enough and saves gigabytes."""
    halves = {name: getattr(level.cues, name).astype(np.float16) for name in FEATURES}
    return replace(level, cues=replace(level.cues, **halves))


def _hypotheses(case: Case, network: GraphNetwork) -> np.ndarray:
    """A row for each hypothesis from a fixation in every region: its measures, then its true F."""
    (_, truth), level = case.regions(), _level(case, len(EPOCHS) - 1)()
    boundaries = to_boundaries(level, network(level.inputs))
    members = grow(boundaries, np.arange(len(boundaries.object))).members
    f, judged = true_f(members, level, truth)
    return np.column_stack([measures(members[judged], boundaries), f[judged]]).astype(np.float32)


def _fit_goodness(
    tables: Sequence[OnDisk[np.ndarray]], seed: int, start: Network | None
) -> Network:
    rows = np.vstack([each() for each in tables])
    rows[:, :-1] *= [bool(start) or name.startswith(GOODNESS_READS) for name in GOODNESS]
    steps = min(GOODNESS_STEPS, len(rows) // 128 + 1 if start else len(rows) // 32 + 100)
    return fit_network(
        rows[:, :-1], rows[:, -1], GOODNESS_SIZES[1:-1], seed, steps, GOODNESS_DECAY, start
    )
