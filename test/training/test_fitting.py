from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from fixseg_ros.models.graph_network import GraphInput
from fixseg_ros.training.fused import _without_lookalikes
from fixseg_ros.training.graph_fit import LabelledGraph, fit_graph_network, forward
from fixseg_ros.training.regression import fit_network
from fixseg_ros.training.targets import Truth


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


def test_a_batch_in_pytorch_gives_what_each_graph_gives_in_use():
    graphs, network = [chain(0).graph, chain(1, 31).graph], fit_graph_network(chains(8), 5, 0)
    parameters = {name: torch.tensor(each) for name, each in network.parameters.items()}
    singly = zip(*(vars(network(each)).values() for each in graphs), strict=True)
    for batched, expected in zip(forward(parameters, graphs), singly, strict=True):
        assert batched.numpy() == pytest.approx(np.concatenate(expected), abs=1e-4)
        assert batched.std() > 0.01


def test_going_on_learns_from_a_feature_that_the_start_never_read():
    start = fit_graph_network(chains(8), 2, 0)
    start.parameters['regions_scale'][0] = 0
    assert accuracy(fit_graph_network(chains(80), 40, 1, start)) > 0.9 > accuracy(start)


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
    network = fit_graph_network(chains(8), 5, 0)
    other = GraphInput(
        graph.regions, graph.even, -graph.odd, graph.pairs[:, ::-1], graph.area, graph.length
    )
    ours, theirs = network(graph), network(other)
    assert np.abs(ours.owner).max() > 0.01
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


def test_the_perceptron_untangles_features_that_are_nearly_the_same():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(2000, 1)) + 0.03 * rng.normal(size=(2000, 2))
    sides = features[:, 0] > features[:, 1]
    assert np.mean((fit_network(features, sides, [], 0, steps=600)(features) > 0.5) == sides) > 0.95


def test_a_seed_gives_the_same_weights():
    one, two = (fit_graph_network(chains(8), 2, seed=5).parameters for _ in range(2))
    assert all(np.array_equal(one[name], two[name]) for name in one)


def test_only_a_missed_object_at_the_border_is_left_unjudged():
    counts = 100 * np.eye(4, dtype=np.float32)  # background, then an object in each region
    at_border, objectness = np.array([[1], [1], [1], [0]]), np.array([[0], [0.9], [0.1], [0.1]])
    graph = SimpleNamespace(appearance=objectness, frame=at_border, area=np.full(4, 100))
    kept = _without_lookalikes(Truth(counts, np.zeros(4), np.zeros((4, 2))), graph)
    assert kept.counts.any(axis=1).tolist() == [True, True, False, True]
