"""Fit a `GraphNetwork` by back-propagation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from tqdm import tqdm

from fixseg_ros.models.graph_network import (
    FEATURES,
    ROUNDS,
    GraphInput,
    GraphNetwork,
    parameter_shapes,
)
from fixseg_ros.runtime.kernel import kernel
from fixseg_ros.runtime.matmul import matmul, matmul_transposed
from fixseg_ros.training.soap import Soap

BATCH = 8  # graphs
RATE = 0.005
LIFETIMES = 4.0  # how many times over the weights decay in the course of a fit
MOST_DECAY = 0.6
GOING_ON = (0.002, 0.1)  # the rate and the decay for weights that are fitted already
DROPPED = 0.03  # the share of the features hidden from each example
SAMPLE = 1000  # graphs from which the features are standardised
LARGEST_GRADIENT = 1.0
OUTPUTS = ('object', 'surface', 'boundary', 'owner')


@dataclass(frozen=True, eq=False)
class LabelledGraph:
    """A graph, and for each of OUTPUTS the right probabilities and their weights in the loss."""

    graph: GraphInput
    targets: tuple[np.ndarray, ...]
    weights: tuple[np.ndarray, ...]


def fit_graph_network(
    graphs: Sequence[Callable[[], LabelledGraph]],
    epochs: int,
    seed: int,
    start: GraphNetwork | None = None,
    caption: str | None = None,
) -> GraphNetwork:
    """Fit by least weighted cross-entropy. With a `caption`, a terminal shows the progress."""
    rng = np.random.default_rng(seed)
    order = np.concatenate([rng.permutation(len(graphs)) for _ in range(epochs)])
    batches = np.array_split(order, max(len(order) // BATCH, 1))
    if start is None:
        network = new_network([graphs[index]().graph for index in order[:SAMPLE]], rng)
        rate, decay = RATE, min(LIFETIMES / (RATE * len(batches)), MOST_DECAY)
    else:
        network, (rate, decay) = deepcopy(start), GOING_ON
    names = [name for name in network.parameters if not name.endswith(('_mean', '_scale'))]
    optimiser = Soap([network.parameters[name] for name in names], len(batches), rate, decay)
    for batch in tqdm(batches, caption, disable=None if caption else True):
        found = [loss_gradient(_with_dropout(network, rng), graphs[index]())[1] for index in batch]
        gradients = [sum(each[name] for each in found[1:]) + found[0][name] for name in names]
        size = sum(float(np.vdot(each, each)) for each in gradients) ** 0.5
        scale = 1 / max(size / LARGEST_GRADIENT, len(batch))
        optimiser.step([scale * gradient for gradient in gradients])
    return network


def _with_dropout(network: GraphNetwork, rng: np.random.Generator) -> GraphNetwork:
    """Blind to a few features, so that it learns to lean on no single one."""
    scales = {f'{name}_scale': network.parameters[f'{name}_scale'] for name in FEATURES}
    kept = {
        name: scale * (rng.random(len(scale)) > DROPPED) / (1 - DROPPED)
        for name, scale in scales.items()
    }
    return GraphNetwork({**network.parameters, **kept})


def new_network(graphs: Sequence[GraphInput], rng: np.random.Generator) -> GraphNetwork:
    """Random weights, and the standardisation of these graphs' features."""
    parameters = {}
    for name, shape in parameter_shapes(graphs[0].sizes).items():
        gain = 1.4 if name.endswith('_in') else 0.1 if name.endswith('_out') else 0.5
        spread = gain / np.sqrt(shape[0]) if len(shape) == 2 else 0
        parameters[name] = rng.normal(0, spread, shape).astype(np.float32)
    for name in FEATURES:
        values = np.vstack([getattr(graph, name)[::7] for graph in graphs]).astype(np.float64)
        mean = np.zeros(values.shape[1]) if name == 'odd' else values.mean(axis=0)
        spread = np.sqrt(np.square(values - mean).mean(axis=0))
        parameters[f'{name}_mean'] = mean.astype(np.float32)
        scale = 1 / np.where(spread > 1e-6, spread, np.inf)  # a constant feature gets no weight
        parameters[f'{name}_scale'] = scale.astype(np.float32)
    return GraphNetwork(parameters)


def loss_gradient(
    network: GraphNetwork, example: LabelledGraph
) -> tuple[float, dict[str, np.ndarray]]:
    """The loss on one example, and its gradient for each parameter."""
    trace: dict[str, np.ndarray] = {}
    logits = network(example.graph, trace)
    loss, errors = 0.0, []
    for name, target, weight in zip(OUTPUTS, example.targets, example.weights, strict=True):
        logit = getattr(logits, name)
        loss += float(weight @ (np.logaddexp(0, logit) - target * logit))
        errors.append(weight * (expit(logit) - target))
    return loss, _backwards(network, example.graph, trace, *errors)


def _backwards(
    network: GraphNetwork,
    graph: GraphInput,
    trace: dict[str, np.ndarray],
    objects: np.ndarray,
    surface: np.ndarray,
    boundary: np.ndarray,
    owner: np.ndarray,
) -> dict[str, np.ndarray]:
    """`GraphNetwork.__call__` in reverse. Each name holds the gradient of that value there."""
    p, grad = network.parameters, {}
    out = np.column_stack([np.tile(boundary, 2), np.concatenate([owner, -owner])])
    kinds = np.column_stack([objects, surface])
    grad['border_out'] = matmul_transposed(trace['borders'], out)
    grad['region_out'] = matmul_transposed(trace[f'regions{ROUNDS}'], kinds)
    borders, regions = matmul(out, p['border_out'].T), matmul(kinds, p['region_out'].T)
    for index in reversed(range(ROUNDS + 1)):
        before, received = (
            trace[f'regions{index}'],
            np.zeros_like(borders, shape=(len(regions), borders.shape[1])),
        )
        if index < ROUNDS:
            grad[f'mix{index}'] = matmul_transposed(trace[f'hidden{index}'], regions)
            hidden = matmul(regions, p[f'mix{index}'].T) * (trace[f'hidden{index}'] > 0)
            grad[f'region_bias{index}'] = context = hidden.sum(axis=0)
            grad[f'frame{index}'] = np.outer(graph.area_shares @ before, context)
            grad[f'own{index}'] = matmul_transposed(before, hidden)
            grad[f'inbox{index}'] = matmul_transposed(trace[f'received{index}'], hidden)
            regions += matmul(hidden, p[f'own{index}'].T)
            regions += np.outer(graph.area_shares, p[f'frame{index}'] @ context)
            received = matmul(hidden, p[f'inbox{index}'].T)
        ends = graph.near, graph.far, graph.shares
        messages, near, far = _message_gradients(
            borders, received, trace[f'messages{index}'], *ends
        )
        grad[f'border{index}'] = matmul_transposed(trace[f'borders{index}'], messages)
        grad[f'border_bias{index}'] = near.sum(axis=0)
        grad[f'near{index}'], grad[f'far{index}'] = (
            matmul_transposed(before, near),
            matmul_transposed(before, far),
        )
        regions += matmul(near, p[f'near{index}'].T) + matmul(far, p[f'far{index}'].T)
        borders += matmul(messages, p[f'border{index}'].T)
    regions *= trace['regions0'] > 0
    first, second = np.split(borders * (trace['borders0'] > 0), 2)
    even, odd = first + second, first - second
    grad['regions_in'], grad['regions_bias'] = (
        matmul_transposed(trace['regions'], regions),
        regions.sum(axis=0),
    )
    grad['even_in'], grad['even_bias'] = matmul_transposed(trace['even'], even), even.sum(axis=0)
    grad['odd_in'] = matmul_transposed(trace['odd'], odd)
    return grad


@kernel
def _message_gradients(
    borders: np.ndarray,
    received: np.ndarray,
    sent: np.ndarray,
    near_of: np.ndarray,
    far_of: np.ndarray,
    shares: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradients of the messages and of each end's terms, from `borders` and `received`."""
    messages, near, far = np.empty_like(borders), np.zeros_like(received), np.zeros_like(received)
    for i in range(len(messages)):
        a, b, share = np.uint32(near_of[i]), np.uint32(far_of[i]), shares[i]
        for k in range(messages.shape[1]):
            messages[i, k] = (borders[i, k] + share * received[a, k]) * np.float32(sent[i, k] > 0)
        for k in range(messages.shape[1]):
            near[a, k] += messages[i, k]
            far[b, k] += messages[i, k]
    return messages, near, far
