"""Minimum cuts of general graphs, by Boykov and Kolmogorov's maximum flow (PAMI 2004).

Two search trees grow from the terminals. Where they touch, flow is pushed along the path, and
the nodes that this cuts off look for new parents, so that the trees are never built afresh.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.runtime.kernel import kernel

# A node's tree. Multiplying by it turns a statement about the source into one about the sink.
_SOURCE, _FREE, _SINK = 1, 0, -1
# A node's parent is the arc that leads to it, or one of these.
_TERMINAL, _ORPHAN = -1, -2
_UNREACHABLE = 1 << 30


@dataclass(frozen=True, eq=False)
class Graph:
    """Which nodes are joined. It holds no capacities, so any number of cuts and threads share it.

    Attributes:
        first: (nodes + 1,) int32. The arcs that leave node i are first[i] to first[i + 1] - 1.
        head: (2 * edges,) int32: the node at which each arc ends.
        sister: (2 * edges,) int32: the arc that runs the other way.
        forward: (edges,) int32: each edge's arc from its first node to its second.
    """

    first: np.ndarray
    head: np.ndarray
    sister: np.ndarray
    forward: np.ndarray

    @classmethod
    def from_edges(cls, nodes: int, edges: np.ndarray) -> Graph:
        """Join the (edges, 2) pairs of node numbers. A pair may occur more than once."""
        pairs = np.ascontiguousarray(edges, np.int32).reshape(-1, 2)
        if pairs.size and not 0 <= pairs.min() <= pairs.max() < nodes:
            raise InputError(f'an edge ends outside the nodes 0 to {nodes - 1}')
        first = np.zeros(nodes + 1, np.int32)
        np.cumsum(np.bincount(pairs.ravel(), minlength=nodes), out=first[1:])
        return cls(first, *_arcs(first, pairs))

    @property
    def nodes(self) -> int:
        """How many nodes it has, not counting the two terminals."""
        return len(self.first) - 1


@dataclass(frozen=True, eq=False)
class Cut:
    """A minimum cut.

    Attributes:
        inside: (nodes,) bool: the source's side. Of equally cheap cuts, it is the smallest.
        cost: The capacity that the cut severs, which equals the maximum flow.
    """

    inside: np.ndarray
    cost: float


def min_cut(graph: Graph, source: np.ndarray, sink: np.ndarray, capacity: np.ndarray) -> Cut:
    """Split the nodes into inside and outside at the least cost. No cost may be negative.

    Args:
        source: (nodes,) the cost of leaving each node outside. Infinity holds it inside.
        sink: (nodes,) the cost of putting each node inside. Infinity holds it outside.
        capacity: (edges,) finite: the cost of parting each edge's two nodes.
    """
    source, sink = _costs('source', source, graph.nodes), _costs('sink', sink, graph.nodes)
    capacity = _costs('capacity', capacity, len(graph.forward))
    unavoidable = float(np.minimum(source, sink).sum())
    if np.isinf(unavoidable):
        raise InputError('a node cannot be held both inside and outside')
    if np.isinf(capacity.sum()):
        raise InputError('the capacities of edges must be finite')
    residual = _spread(graph.forward, graph.sister, capacity)
    tree, flow = _max_flow(graph.first, graph.head, graph.sister, residual, source - sink)
    return Cut(tree == _SOURCE, unavoidable + flow)


def _costs(name: str, values: np.ndarray, count: int) -> np.ndarray:
    costs = np.require(values, np.float64, ['C', 'W'])
    if costs.shape != (count,):
        raise InputError(f'{name} must have shape ({count},), not {costs.shape}')
    if count and not costs.min() >= 0:
        raise InputError(f'{name} must not be negative or NaN')
    return costs


@kernel
def _arcs(first: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    head = np.empty(2 * len(pairs), np.int32)
    sister = np.empty(2 * len(pairs), np.int32)
    forward = np.empty(len(pairs), np.int32)
    unused = first.copy()
    for edge in range(len(pairs)):
        a, b = pairs[edge, 0], pairs[edge, 1]
        there = unused[a]
        unused[a] += 1
        back = unused[b]
        unused[b] += 1
        head[there], head[back] = b, a
        sister[there], sister[back] = back, there
        forward[edge] = there
    return head, sister, forward


@kernel
def _spread(forward: np.ndarray, sister: np.ndarray, capacity: np.ndarray) -> np.ndarray:
    residual = np.empty(len(sister))
    for edge in range(len(forward)):
        residual[forward[edge]] = residual[sister[forward[edge]]] = capacity[edge]
    return residual


@kernel
def _max_flow(
    first: np.ndarray,
    head: np.ndarray,
    sister: np.ndarray,
    residual: np.ndarray,
    excess: np.ndarray,
) -> tuple[np.ndarray, float]:
    """Saturate `residual` and `excess` (from the source if positive, else to the sink) in place.

    The three phases share one body: passing a dozen arrays to a function on every path would
    cost more than the path does.
    """
    nodes = len(excess)
    tree = np.zeros(nodes, np.int8)
    parent = np.full(nodes, _TERMINAL, np.int32)
    depth = np.ones(nodes, np.int32)  # steps to the terminal, as known on path number `checked`
    checked = np.zeros(nodes, np.int32)
    waiting = np.zeros(nodes, np.int8)
    # Both queues are rings, and hold a node at most once.
    ring = nodes + 1
    active, orphans = np.empty(ring, np.int32), np.empty(ring, np.int32)
    front, back, paths, flow = 0, 0, 0, 0.0
    for node in range(nodes):
        if excess[node] != 0:
            tree[node] = _SOURCE if excess[node] > 0 else _SINK
            waiting[node], active[back] = 1, node
            back += 1

    while front != back:
        # Grow the front node's tree, until an arc bridges from the source's tree to the sink's.
        node, bridge = active[front], -1
        side = tree[node]
        if side != _FREE:
            for arc in range(first[node], first[node + 1]):
                downstream = arc if side == _SOURCE else sister[arc]
                if residual[downstream] <= 0:
                    continue
                other = head[arc]
                if tree[other] == -side:
                    bridge = downstream
                    break
                if tree[other] == _FREE:
                    if not waiting[other]:
                        waiting[other], active[back] = 1, other
                        back = back + 1 if back < nodes else 0
                elif checked[other] > checked[node] or depth[other] <= depth[node]:
                    continue
                tree[other], parent[other] = side, sister[arc]
                checked[other], depth[other] = checked[node], depth[node] + 1
        if bridge < 0:
            waiting[node] = 0
            front = front + 1 if front < nodes else 0
            continue

        # Push all that the path takes. A node whose link to its parent fills is an orphan.
        paths += 1
        push = residual[bridge]
        for side in (_SOURCE, _SINK):
            node = head[sister[bridge]] if side == _SOURCE else head[bridge]
            while parent[node] != _TERMINAL:
                up = parent[node]
                push = min(push, residual[sister[up] if side == _SOURCE else up])
                node = head[up]
            push = min(push, side * excess[node])
        flow += push
        residual[bridge] -= push
        residual[sister[bridge]] += push
        oldest, newest = 0, 0
        for side in (_SOURCE, _SINK):
            node = head[sister[bridge]] if side == _SOURCE else head[bridge]
            while True:
                up = parent[node]
                if up == _TERMINAL:
                    excess[node] -= side * push
                    left = side * excess[node]
                else:
                    downstream = sister[up] if side == _SOURCE else up
                    residual[downstream] -= push
                    residual[sister[downstream]] += push
                    left = residual[downstream]
                if left <= 0:
                    # Those nearest the terminal go first: the others may then hang on to them.
                    oldest = oldest - 1 if oldest else nodes
                    parent[node], orphans[oldest] = _ORPHAN, node
                if up == _TERMINAL:
                    break
                node = head[up]

        # Give each orphan the neighbour nearest to its terminal as a parent, or set it free.
        while oldest != newest:
            node = orphans[oldest]
            oldest = oldest + 1 if oldest < nodes else 0
            side, best, nearest = tree[node], -1, _UNREACHABLE
            for arc in range(first[node], first[node + 1]):
                other = head[arc]
                if tree[other] != side or residual[sister[arc] if side == _SOURCE else arc] <= 0:
                    continue
                steps, top = 0, other
                while checked[top] != paths and parent[top] >= 0:
                    steps, top = steps + 1, head[parent[top]]
                if parent[top] == _ORPHAN:
                    continue
                if parent[top] == _TERMINAL:
                    checked[top], depth[top] = paths, 1
                steps += depth[top]
                if steps < nearest:
                    best, nearest = arc, steps
                while other != top:
                    checked[other], depth[other] = paths, steps
                    steps, other = steps - 1, head[parent[other]]
            if best >= 0:
                parent[node], checked[node], depth[node] = best, paths, nearest + 1
                continue
            tree[node] = _FREE
            for arc in range(first[node], first[node + 1]):
                other = head[arc]
                if tree[other] != side:
                    continue
                if not waiting[other] and residual[sister[arc] if side == _SOURCE else arc] > 0:
                    waiting[other], active[back] = 1, other
                    back = back + 1 if back < nodes else 0
                if parent[other] == sister[arc]:
                    parent[other], orphans[newest] = _ORPHAN, other
                    newest = newest + 1 if newest < nodes else 0
    return tree, flow
