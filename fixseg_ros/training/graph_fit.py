"""Fit a `GraphNetwork`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fixseg_ros.models.graph_network import (
    FEATURES,
    OUTLYING,
    ROUNDS,
    GraphInput,
    GraphNetwork,
    parameter_shapes,
)
from fixseg_ros.training.optimiser import minimise
from fixseg_ros.training.regression import whiten

BATCH = 4  # graphs
RATE, DECAY = 0.006, 0.05
DROPPED = 0.03  # the share of the features hidden from each step, so that none is leant on alone
SAMPLE = 500  # graphs from which the features are standardised


@dataclass(frozen=True, eq=False)
class LabelledGraph:
    """A graph, and for each field of `Logits` the right probabilities and their weights."""

    graph: GraphInput
    targets: tuple[np.ndarray, ...]
    weights: tuple[np.ndarray, ...]


def fit_graph_network(
    examples: Sequence[Callable[[], LabelledGraph]],
    epochs: int,
    seed: int,
    start: GraphNetwork | None = None,
    rate: float = 1.0,
) -> GraphNetwork:
    """Fit by least weighted cross-entropy, at this share of the usual `rate`."""
    rng = np.random.default_rng(seed)
    order = np.concatenate([rng.permutation(len(examples)) for _ in range(epochs)])
    batches = np.array_split(order, max(len(order) // BATCH, 1))
    sample = [examples[index]().graph for index in order[:SAMPLE]]
    initial, bases = _initial(sample, rng, start)
    given = {name: torch.tensor(each) for name, each in initial.items()}
    changes = {
        name: torch.zeros_like(each, requires_grad=True)
        for name, each in given.items()
        if not name.endswith(('_mean', '_scale'))
    }

    def parameters() -> dict[str, Tensor]:
        steps = {
            name: bases[name] @ each if name in bases else each for name, each in changes.items()
        }
        return given | {name: given[name] + each for name, each in steps.items()}

    def loss() -> Tensor:
        batch, current = [examples[index]() for index in batches.pop()], parameters()
        for name in (f'{kind}_scale' for kind in FEATURES):
            kept = rng.random(len(current[name])) > DROPPED
            current[name] = current[name] * torch.from_numpy(kept) / (1 - DROPPED)
        logits = torch.cat(forward(current, [each.graph for each in batch]))
        targets, weights = (
            _joined(
                [
                    array
                    for field in zip(*(getattr(each, name) for each in batch), strict=True)
                    for array in field
                ]
            )
            for name in ('targets', 'weights')
        )
        total = functional.binary_cross_entropy_with_logits(
            logits, targets, weights, reduction='sum'
        )
        return total / len(batch)

    optimiser = torch.optim.AdamW(
        changes.values(), rate * RATE, (0.9, 0.99), weight_decay=DECAY, fused=True
    )
    minimise(loss, [optimiser], len(batches))
    return GraphNetwork({name: each.detach().numpy() for name, each in parameters().items()})


def forward(p: dict[str, Tensor], graphs: Sequence[GraphInput]) -> tuple[Tensor, ...]:
    """The fields of `Logits` for several graphs at once, as `GraphNetwork` gives them for each."""
    counts = [len(each.area) for each in graphs]
    starts = np.cumsum([0, *counts[:-1]])
    pairs = _joined([each.pairs + start for each, start in zip(graphs, starts, strict=True)]).long()
    near_of, far_of = pairs.T.flatten(), pairs.T.flip(0).flatten()
    shares = _joined([each.shares.reshape(2, -1).T for each in graphs]).T.reshape(-1, 1)
    member = torch.block_diag(*(torch.ones(count, 1) for count in counts))
    means = member.T * _joined([each.area_shares for each in graphs])
    given = {}
    for name in FEATURES:
        values = _joined([getattr(each, name) for each in graphs]).float()
        standard = (
            values.sub_(p[f'{name}_mean']).mul_(p[f'{name}_scale']).clamp_(-OUTLYING, OUTLYING)
        )
        given[name] = standard @ p[f'{name}_in']
    regions, even = (given['regions'] + p['regions_bias']).relu_(), given['even'] + p['even_bias']
    borders = torch.cat([even + given['odd'], even - given['odd']]).relu_()
    for index in range(ROUNDS + 1):
        near, far = (
            regions @ p[f'near{index}'] + p[f'border_bias{index}'],
            regions @ p[f'far{index}'],
        )
        ends = near.index_select(0, near_of).add_(far.index_select(0, far_of))
        messages = ends.addmm_(borders, p[f'border{index}']).relu_()
        borders = borders + messages
        if index < ROUNDS:
            received = torch.zeros_like(near).index_add_(0, near_of, messages * shares)
            context = member @ (means @ regions @ p[f'frame{index}'] + p[f'region_bias{index}'])
            hidden = regions @ p[f'own{index}'] + received @ p[f'inbox{index}'] + context
            regions = regions + hidden.relu_() @ p[f'mix{index}']
    first, second = (borders @ p['border_out']).chunk(2)
    return *(regions @ p['region_out']).T, first[:, 0] + second[:, 0], first[:, 1] - second[:, 1]


def _joined(arrays: Sequence[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.concatenate(arrays))


def _initial(
    graphs: Sequence[GraphInput], rng: np.random.Generator, start: GraphNetwork | None
) -> tuple[dict[str, np.ndarray], dict[str, Tensor]]:
    """Random weights or the start's, and the whitened basis in which each first layer is fitted."""
    parameters, bases = {}, {}
    for name, shape in parameter_shapes(graphs[0].sizes).items():
        gain = 0.7 if name.endswith('_in') else 0.1 if name.endswith('_out') else 0.5
        spread = gain / np.sqrt(shape[0]) if len(shape) == 2 else 0
        random = rng.normal(0, spread, shape) * (not name.endswith(('_mean', '_scale')))
        parameters[name] = np.array(start.parameters[name] if start else random, np.float32)
    for name in FEATURES:
        values = np.vstack([getattr(graph, name)[::7] for graph in graphs]).astype(np.float64)
        centred = values if name == 'odd' else values - values.mean(axis=0)
        spread = np.sqrt(np.square(centred).mean(axis=0))
        # A feature that the start has never read is new. A constant one gets no weight.
        new = (parameters[f'{name}_scale'] == 0) & (spread > 1e-6)
        parameters[f'{name}_mean'][new] = (values[0] - centred[0])[new]
        parameters[f'{name}_scale'][new] = 1 / spread[new]
        if start:
            parameters[f'{name}_in'][new] = 0
        bases[f'{name}_in'] = torch.tensor(
            spread[:, None] * whiten(centred, going_on=bool(start)), dtype=torch.float32
        )
    return parameters, bases
