from functools import partial

import numpy as np
import pytest

from fixseg_ros.models.graph_network import GraphInput, GraphNetwork
from fixseg_ros.runtime.matmul import matmul, matmul_transposed
from fixseg_ros.training.graph_fit import (
    LabelledGraph,
    fit_graph_network,
    loss_gradient,
    new_network,
)
from fixseg_ros.training.regression import fit_network
from fixseg_ros.training.soap import Soap


def chain(seed, count=70):
    """A row of regions. A boundary lies where the first feature changes sign."""
    rng = np.random.default_rng(seed)
    regions, even, odd = (
        rng.normal(size=(n, 3)).astype(np.float32) for n in (count, count - 1, count - 1)
    )
    pairs = np.column_stack([np.arange(count - 1), np.arange(1, count)]).astype(np.int32)
    sizes = rng.uniform(1, 9, count).astype(np.float32)
    solid = regions[:, 0] > 0
    targets = [
        each.astype(np.float32) for each in (solid, ~solid, solid[1:] != solid[:-1], solid[:-1])
    ]
    weights = tuple(np.full_like(each, 1 / count) for each in targets)
    return LabelledGraph(
        GraphInput(regions, even, odd, pairs, sizes, sizes[1:]), tuple(targets), weights
    )


def chains(count):
    return [partial(chain, seed) for seed in range(count)]


def accuracy(network):
    unseen = chain(999)
    return np.mean((network(unseen.graph).boundary > 0) == unseen.targets[2])


@pytest.mark.parametrize('rows', [0, 5, 20_000])
def test_blocked_products_equal_whole_ones(rows):
    a, b, matrix = (
        np.random.default_rng(n).normal(size=s)
        for n, s in enumerate([(rows, 7), (rows, 3), (7, 3)])
    )
    assert np.allclose(matmul(a, matrix), a @ matrix) and np.allclose(
        matmul_transposed(a, b), a.T @ b
    )


def test_back_propagation_agrees_with_finite_differences():
    rng, example = np.random.default_rng(0), chain(0)
    start = new_network([example.graph], rng).parameters
    parameters = {name: array + rng.normal(0, 0.02, array.shape) for name, array in start.items()}
    _, gradients = loss_gradient(GraphNetwork(parameters), example)
    assert {name for name in parameters if not name.endswith(('_mean', '_scale'))} == set(gradients)
    for name, gradient in gradients.items():
        nudge = rng.normal(0, 1e-7, gradient.shape)
        above, below = (
            loss_gradient(GraphNetwork({**parameters, name: parameters[name] + way}), example)[0]
            for way in (nudge, -nudge)
        )
        assert (above - below) / 2 == pytest.approx(np.vdot(gradient, nudge), rel=1e-3), name


def test_the_graph_network_learns_a_rule_that_needs_both_neighbours():
    assert accuracy(fit_graph_network(chains(80), 12, seed=0)) > 0.9


def test_going_on_keeps_what_was_learned_and_leaves_the_start_alone():
    start = fit_graph_network(chains(80), 12, seed=0)
    before = start.parameters['even_in'].copy()
    further = fit_graph_network(chains(8), 2, 1, start)
    assert accuracy(further) > 0.9 > accuracy(fit_graph_network(chains(8), 2, 1))
    assert np.array_equal(start.parameters['even_in'], before)
    assert not np.array_equal(further.parameters['even_in'], before)


def test_reading_borders_from_the_other_side_only_swaps_ownership():
    graph = chain(0).graph
    network = new_network([graph], np.random.default_rng(0))
    other = GraphInput(
        graph.regions, graph.even, -graph.odd, graph.pairs[:, ::-1], graph.area, graph.length
    )
    ours, theirs = network(graph), network(other)
    assert np.allclose(ours.boundary, theirs.boundary, atol=1e-5)
    assert np.allclose(ours.owner, -theirs.owner, atol=1e-5)


def test_the_perceptron_fits_a_curve_on_unscaled_and_constant_inputs():
    x = np.random.default_rng(0).uniform(-1, 1, 2000)
    features = np.column_stack([500 * x + 3000, np.full_like(x, 7)])
    network = fit_network(features, x * x, [8], seed=0, steps=1500)
    assert np.abs(network(features) - x * x).mean() < 0.03


def test_the_perceptron_goes_on_from_its_start_on_inputs_of_another_spread():
    x = np.random.default_rng(0).uniform(-1, 1, (2000, 1))
    start = fit_network(x, x[:, 0] ** 2, [8], seed=0, steps=1500)
    further = fit_network(x / 4 + 0.5, (x[:, 0] / 4 + 0.5) ** 2, [8], 1, steps=3, start=start)
    assert np.abs(further(x) - x[:, 0] ** 2).mean() < 0.03


def test_the_optimiser_solves_a_badly_conditioned_problem():
    rng = np.random.default_rng(0)
    inputs = (rng.normal(size=(200, 1)) + 0.03 * rng.normal(size=(200, 6))).astype(np.float32)
    wanted, matrix = rng.normal(0, 0.5, (6, 3)).astype(np.float32), np.zeros((6, 3), np.float32)
    optimiser = Soap([matrix], steps=400, rate=0.03)
    for _ in range(400):
        optimiser.step([inputs.T @ (inputs @ (matrix - wanted)) / len(inputs)])
    assert np.abs(matrix - wanted).max() < 0.02


def test_a_seed_gives_the_same_weights():
    one, two = (fit_graph_network(chains(8), 2, seed=5).parameters for _ in range(2))
    assert all(np.array_equal(one[name], two[name]) for name in one)
