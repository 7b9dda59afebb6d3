"""A small message-passing network that classifies regions and their borders together."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fixseg_ros.models.weights import Weights
from fixseg_ros.runtime.kernel import kernel
from fixseg_ros.runtime.matmul import matmul

REGION_WIDTH = 48
BORDER_WIDTH = 32
ROUNDS = 3
FEATURES = ('regions', 'even', 'odd')
OUTLYING = 6.0  # standard deviations at which a feature is clipped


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


def parameter_shapes(sizes: tuple[int, int, int]) -> dict[str, tuple[int, ...]]:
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
    def load(cls, weights: Weights, name: str, sizes: tuple[int, int, int]) -> GraphNetwork:
        """Take the network `name`, which must read these numbers of features."""
        shapes = parameter_shapes(sizes)
        return cls({part: weights.take(f'{name}/{part}', shape) for part, shape in shapes.items()})

    def __call__(self, graph: GraphInput, trace: dict[str, np.ndarray] | None = None) -> Logits:
        """Classify a graph. `trace` collects the values that back-propagation needs."""
        p, keep = self.parameters, {} if trace is None else trace
        for name in FEATURES:
            values = np.ascontiguousarray(getattr(graph, name), np.float32)
            keep[name] = _standardised(values, p[f'{name}_mean'], p[f'{name}_scale'])
        regions = _rectified(matmul(keep['regions'], p['regions_in']), p['regions_bias'])
        even, odd = matmul(keep['even'], p['even_in']), matmul(keep['odd'], p['odd_in'])
        borders = _both_ways(even, odd, p['even_bias'])
        for index in range(ROUNDS + 1):
            keep[f'regions{index}'], keep[f'borders{index}'] = regions, borders
            near = matmul(regions, p[f'near{index}']) + p[f'border_bias{index}']
            far = matmul(regions, p[f'far{index}'])
            keep[f'messages{index}'] = messages = matmul(borders, p[f'border{index}'])
            borders = borders if trace is None else borders.copy()
            received = _pass_messages(
                borders, messages, near, far, graph.near, graph.far, graph.shares
            )
            if index < ROUNDS:
                hidden = matmul(regions, p[f'own{index}']) + matmul(received, p[f'inbox{index}'])
                context = (
                    graph.area_shares @ regions @ p[f'frame{index}'] + p[f'region_bias{index}']
                )
                keep[f'received{index}'], keep[f'hidden{index}'] = (
                    received,
                    _rectified(hidden, context),
                )
                regions = regions + matmul(hidden, p[f'mix{index}'])
        keep['borders'] = borders
        first, second = matmul(borders, p['border_out']).reshape(2, -1, 2)
        objects, surface = matmul(regions, p['region_out']).T.copy()
        return Logits(objects, surface, first[:, 0] + second[:, 0], first[:, 1] - second[:, 1])


@kernel
def _standardised(values: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    result, most = np.empty(values.shape, mean.dtype), np.float32(OUTLYING)
    for i in range(len(values)):
        for k in range(len(mean)):
            value = (values[i, k] - mean[k]) * scale[k]
            value = value if value < most else most
            result[i, k] = value if value > -most else -most
    return result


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
            total = messages[i, k] + near[a, k] + far[b, k]
            messages[i, k] = total if total > 0 else np.float32(0)
        for k in range(messages.shape[1]):
            borders[i, k] += messages[i, k]
            received[a, k] += share * messages[i, k]
    return received
