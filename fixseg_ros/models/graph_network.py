"""A small message-passing network that classifies regions and their borders together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fixseg_ros.models.weights import Weights
from fixseg_ros.runtime.kernel import kernel
from fixseg_ros.runtime.matmul import product

REGION_WIDTH = 48
BORDER_WIDTH = 32
ROUNDS = 3
FEATURES = ('regions', 'even', 'odd')
OUTLYING = 6.0  # standard deviations at which a feature is clipped

Arrays = tuple[np.ndarray, ...]


@dataclass(frozen=True, eq=False)
class GraphInput:
    """Features of n regions and m borders. Each border is two directed edges, one from either side.

    Attributes:
        regions: (n, ...).
        even: (m, ...) border features that are the same from either side.
        odd: (m, ...) those that change sign, as seen from the first region of the pair.
        pairs: (m, 2).
        area, length: (n,) and (m,), which weigh the messages.
    """

    regions: np.ndarray
    even: np.ndarray
    odd: np.ndarray
    pairs: np.ndarray
    area: np.ndarray
    length: np.ndarray

    @property
    def sizes(self) -> tuple[int, int, int]:
        """How many region, even and odd features there are."""
        return self.regions.shape[1], self.even.shape[1], self.odd.shape[1]

    def extended(
        self, regions: np.ndarray | None, even: np.ndarray, odd: np.ndarray | None = None
    ) -> GraphInput:
        """With further columns of features."""
        more = zip(FEATURES, (regions, even, odd), strict=True)
        wider: dict[str, Any] = {
            name: np.hstack([getattr(self, name), new]) for name, new in more if new is not None
        }
        return replace(self, **wider)

    @cached_property
    def near(self) -> np.ndarray:
        """(2m,) the region that each directed edge leaves."""
        return self.pairs.T.ravel()

    @cached_property
    def far(self) -> np.ndarray:
        """(2m,) the region across the border."""
        return self.pairs.T[::-1].ravel()

    @cached_property
    def shares(self) -> np.ndarray:
        """(2m,) each directed edge's weight among those that leave its region."""
        weights = np.tile(np.sqrt(self.length), 2)
        return (weights / np.bincount(self.near, weights).take(self.near)).astype(np.float32)

    @cached_property
    def area_shares(self) -> np.ndarray:
        """(n,): averages over the whole frame."""
        return (self.area / self.area.sum()).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Logits:
    """The network's answers, as log odds.

    Attributes:
        object: (n,) that the region is part of an object.
        surface: (n,) that it is bare support surface.
        boundary: (m,) that the border is an object's boundary.
        owner: (m,) that the first region of the pair owns it.
    """

    object: np.ndarray
    surface: np.ndarray
    boundary: np.ndarray
    owner: np.ndarray


def parameter_shapes(sizes: Sequence[int]) -> dict[str, tuple[int, ...]]:
    """The arrays of a network with these numbers of region, even and odd features."""
    region, border = REGION_WIDTH, BORDER_WIDTH
    shapes: dict[str, tuple[int, ...]] = {}
    for name, size in zip(FEATURES, sizes, strict=True):
        shapes[f'{name}_mean'] = shapes[f'{name}_scale'] = (size,)
        shapes[f'{name}_in'] = (size, region if name == 'regions' else border)
    shapes |= {'regions_bias': (region,), 'even_bias': (border,)}
    for index in range(ROUNDS + 1):
        shapes[f'near{index}'] = shapes[f'far{index}'] = (region, border)
        shapes |= {f'border{index}': (border, border), f'border_bias{index}': (border,)}
    for index in range(ROUNDS):
        shapes[f'own{index}'] = shapes[f'frame{index}'] = shapes[f'mix{index}'] = (region, region)
        shapes |= {f'inbox{index}': (border, region), f'region_bias{index}': (region,)}
    return shapes | {'region_out': (region, 2), 'border_out': (border, 2)}


@dataclass(frozen=True, eq=False)
class GraphNetwork:
    """In each round, regions send messages to their borders, then borders to their regions."""

    parameters: Mapping[str, np.ndarray]

    @classmethod
    def load(cls, weights: Weights, name: str, inputs: Sequence[Sequence[str]]) -> GraphNetwork:
        """Take the network `name`, for these columns of each of FEATURES."""
        columns, parameters = dict(zip(FEATURES, inputs, strict=True)), {}
        for part, shape in parameter_shapes([len(each) for each in inputs]).items():
            kind, _, role = part.partition('_')
            if kind in columns and role != 'bias':
                listing = f'{name}/{kind}_names'
                array = weights.take_inputs(f'{name}/{part}', listing, columns[kind], shape[1:])
            else:
                array = weights.take(f'{name}/{part}', shape)
            parameters[part] = array
        return cls(parameters)

    def arrays(self, name: str, inputs: Sequence[Sequence[str]]) -> dict[str, np.ndarray]:
        """What `load` reads."""
        names = {
            f'{kind}_names': np.array(each) for kind, each in zip(FEATURES, inputs, strict=True)
        }
        return {f'{name}/{part}': array for part, array in {**self.parameters, **names}.items()}

    def __call__(self, graph: GraphInput) -> Logits:
        """Classify a graph. It is one kernel, so that several fits can run side by side."""
        features = tuple(np.ascontiguousarray(getattr(graph, n), np.float32) for n in FEATURES)
        ends = graph.near, graph.far, graph.shares
        regions, borders = _classify(features, ends, graph.area_shares, *self._layers)
        (objects, surface), (first, second) = regions.T.copy(), borders.reshape(2, -1, 2)
        return Logits(objects, surface, first[:, 0] + second[:, 0], first[:, 1] - second[:, 1])

    @cached_property
    def _layers(self) -> list[tuple[Any, ...]]:
        """The parameters, in the groups that `_classify` takes."""
        p = {name: np.array(each, np.float32, order='C') for name, each in self.parameters.items()}

        def stacked(names: str, count: int) -> tuple[np.ndarray, ...]:
            return tuple(np.array([p[f'{e}{n}'] for n in range(count)]) for e in names.split())

        return [
            tuple((p[f'{name}_mean'], p[f'{name}_scale'], p[f'{name}_in']) for name in FEATURES),
            (p['regions_bias'], p['even_bias']),
            stacked('near far border border_bias', ROUNDS + 1),
            stacked('own inbox frame region_bias mix', ROUNDS),
            (p['region_out'], p['border_out']),
        ]


@kernel
def _classify(
    features: Arrays,
    ends: Arrays,
    area_shares: np.ndarray,
    inputs: tuple[Arrays, ...],
    biases: Arrays,
    to_borders: Arrays,
    to_regions: Arrays,
    outputs: Arrays,
) -> tuple[np.ndarray, np.ndarray]:
    """Two log odds for each region, and two for each directed edge."""
    (near, far, border, border_bias), (own, inbox, frame, region_bias, mix) = to_borders, to_regions
    regions = _rectified(_embedded(features[0], *inputs[0]), biases[0])
    even, odd = _embedded(features[1], *inputs[1]), _embedded(features[2], *inputs[2])
    borders = _both_ways(even, odd, biases[1])
    for n in range(ROUNDS + 1):
        terms = product(borders, border[n]), product(regions, near[n]), product(regions, far[n])
        received = _pass_messages(borders, border_bias[n], *terms, *ends)
        if n < ROUNDS:
            hidden = _added(product(regions, own[n]), product(received, inbox[n]))
            context = product(product(area_shares.reshape(1, -1), regions), frame[n])
            _rectified(hidden, _added(context, region_bias[n : n + 1])[0])
            _added(regions, product(hidden, mix[n]))
    return product(regions, outputs[0]), product(borders, outputs[1])


@kernel
def _added(values: np.ndarray, more: np.ndarray) -> np.ndarray:
    """In place. numba's own `+=` is several times slower."""
    for i in range(len(values)):
        for k in range(values.shape[1]):
            values[i, k] += more[i, k]
    return values


@kernel
def _embedded(
    values: np.ndarray, mean: np.ndarray, scale: np.ndarray, matrix: np.ndarray
) -> np.ndarray:
    """Standardise features, and project them."""
    result, most = np.empty(values.shape, mean.dtype), np.float32(OUTLYING)
    for i in range(len(values)):
        for k in range(len(mean)):
            value = (values[i, k] - mean[k]) * scale[k]
            value = value if value < most else most
            result[i, k] = value if value > -most else -most
    return product(result, matrix)


@kernel
def _rectified(values: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Add a bias and cut off what is negative, in place."""
    for i in range(len(values)):
        for k in range(len(bias)):
            total = values[i, k] + bias[k]
            values[i, k] = total if total > 0 else np.float32(0)
    return values


@kernel
def _both_ways(even: np.ndarray, odd: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """The rectified directed edges from each border's first region, and then from its second."""
    edges = np.empty((2 * len(even), BORDER_WIDTH), even.dtype)
    for side in range(2):
        half, sign = edges[side * len(even) :], np.float32(1 - 2 * side)
        for i in range(len(even)):
            for k in range(len(bias)):
                total = even[i, k] + sign * odd[i, k] + bias[k]
                half[i, k] = total if total > 0 else np.float32(0)
    return edges


@kernel
def _pass_messages(
    borders: np.ndarray,
    bias: np.ndarray,
    messages: np.ndarray,
    near: np.ndarray,
    far: np.ndarray,
    near_of: np.ndarray,
    far_of: np.ndarray,
    shares: np.ndarray,
) -> np.ndarray:
    """Add the terms of its two regions to each directed edge's message, and rectify it.

    The messages are added to `borders`. Returns each region's mean of them.
    """
    received = np.zeros_like(near)
    for i in range(len(messages)):
        a, b, share = np.uint32(near_of[i]), np.uint32(far_of[i]), shares[i]
        for k in range(messages.shape[1]):
            total = messages[i, k] + near[a, k] + far[b, k] + bias[k]
            messages[i, k] = total if total > 0 else np.float32(0)
        for k in range(messages.shape[1]):
            borders[i, k] += messages[i, k]
            received[a, k] += share * messages[i, k]
    return received
