"""The minimum cut, against scipy's maximum flow and against trying every cut."""

import itertools

import numpy as np
import pytest
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import maximum_flow

from fixseg_ros.errors import InputError
from fixseg_ros.imaging.maxflow import Graph, min_cut


def severed(inside, edges, source, sink, capacity):
    a, b = inside[edges].T
    return source[~inside].sum() + sink[inside].sum() + capacity[a != b].sum()


def scipy_flow(edges, source, sink, capacity):
    n = len(source)
    tails = np.concatenate([edges[:, 0], edges[:, 1], np.full(n, n), np.arange(n)])
    heads = np.concatenate([edges[:, 1], edges[:, 0], np.arange(n), np.full(n, n + 1)])
    values = np.concatenate([capacity, capacity, source, sink]).astype(np.int32)
    keep = tails != heads
    matrix = coo_matrix((values[keep], (tails[keep], heads[keep])), shape=(n + 2, n + 2))
    return maximum_flow(matrix.tocsr(), n, n + 1).flow_value


@pytest.mark.parametrize('seed', range(40))
def test_random_graphs_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    nodes = int(rng.integers(2, 400))
    edges = rng.integers(nodes, size=(int(nodes * rng.uniform(0.5, 5)), 2))
    graph = Graph.from_edges(nodes, edges)
    for share in (0.03, 0.3, 1.0):  # one topology serves every call
        terminals = rng.integers(60, size=(2, nodes)) * (rng.random((2, nodes)) < share)
        costs = (*terminals, rng.integers(12, size=len(edges)))
        cut = min_cut(graph, *costs)
        assert cut.cost == scipy_flow(edges, *costs) == severed(cut.inside, edges, *costs)


@pytest.mark.parametrize('seed', range(5))
def test_long_paths_across_a_grid_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    node = np.arange(2400).reshape(40, 60)
    across = np.stack([node[:, :-1].ravel(), node[:, 1:].ravel()], axis=1)
    edges = np.concatenate([across, np.stack([node[:-1].ravel(), node[1:].ravel()], axis=1)])
    source, sink = 10**6 * (node.ravel() % 60 == 0), 10**6 * (node.ravel() % 60 == 59)
    capacity = rng.integers(1, 1000, len(edges))
    cut = min_cut(Graph.from_edges(node.size, edges), source, sink, capacity)
    costs = (source, sink, capacity)
    assert cut.cost == scipy_flow(edges, *costs) == severed(cut.inside, edges, *costs)


@pytest.mark.parametrize('seed', range(10))
def test_real_capacities_give_the_cheapest_of_all_cuts(seed):
    rng = np.random.default_rng(seed)
    edges = rng.integers(8, size=(16, 2))
    costs = (*np.exp(rng.uniform(-9, 3, (2, 8))), np.exp(rng.uniform(-9, 3, 16)))
    cut = min_cut(Graph.from_edges(8, edges), *costs)
    every = itertools.product([False, True], repeat=8)
    least = min(severed(np.array(inside), edges, *costs) for inside in every)
    assert cut.cost == pytest.approx(least)
    assert severed(cut.inside, edges, *costs) == pytest.approx(least)


def test_infinity_holds_a_node_and_ties_go_outside():
    chain = Graph.from_edges(4, np.array([[0, 1], [1, 2], [2, 3]]))
    source, sink = np.array([np.inf, 0, 0, 0]), np.array([0, 0, 0, np.inf])
    capacity = np.array([5.0, 2, 2])
    cut = min_cut(chain, source, sink, capacity)
    assert (cut.inside.tolist(), cut.cost) == ([True, True, False, False], 2)
    assert capacity.tolist() == [5, 2, 2]


def test_graphs_without_edges_or_nodes():
    none = np.empty(0)
    cut = min_cut(Graph.from_edges(2, none), np.array([3, 1]), np.array([2, 4]), none)
    assert (cut.inside.tolist(), cut.cost) == ([True, False], 3)
    assert min_cut(Graph.from_edges(0, none), none, none, none).cost == 0


@pytest.mark.parametrize(
    ('source', 'sink', 'capacity', 'cause'),
    [
        ([1], [0, 1], [1], 'shape'),
        ([1, 0], [0, 1], [-1], 'negative'),
        ([np.nan, 0], [0, 1], [1], 'NaN'),
        ([1, 0], [0, 1], [np.inf], 'finite'),
        ([np.inf, 0], [np.inf, 1], [1], 'both'),
    ],
)
def test_bad_costs_are_refused(source, sink, capacity, cause):
    with pytest.raises(InputError, match=cause):
        min_cut(Graph.from_edges(2, np.array([[0, 1]])), source, sink, capacity)


def test_an_edge_to_a_missing_node_is_refused():
    with pytest.raises(InputError, match='outside'):
        Graph.from_edges(2, np.array([[0, 2]]))
