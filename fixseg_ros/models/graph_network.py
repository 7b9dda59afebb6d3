"""A small message-passing network that judges regions and their borders together."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csc_matrix

from fixseg_ros.kernel import kernel
from fixseg_ros.models.products import times
from fixseg_ros.models.weights import Weights

REGION_WIDTH = 48
BORDER_WIDTH = 32
ROUNDS = 3
OUTLYING = 6.0  # standard deviations at which a feature is clipped


@dataclass(frozen=True, eq=False)
class GraphInput:
    """Features of n regions and m borders. Each border is read twice, once from either side.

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

    @cached_property
    def near(self) -> np.ndarray:
        """(2m,) the region from which each reading is taken."""
        return self.pairs.T.ravel()

    @cached_property
    def far(self) -> np.ndarray:
        """(2m,) the region across the border."""
        return self.pairs.T[::-1].ravel()

    @cached_property
    def inbox(self) -> csc_matrix:
        """(n, 2m): averages the readings taken from each region."""
        weights = np.tile(np.sqrt(self.length), 2)
        shares = weights / np.bincount(self.near, weights)[self.near]
        starts = np.arange(len(shares) + 1, dtype=np.int32)
        entries = shares.astype(np.float32), self.near, starts
        return csc_matrix(entries, (len(self.area), len(shares)))

    @cached_property
    def everyone(self) -> np.ndarray:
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
    for name, size in zip(('regions', 'even', 'odd'), sizes, strict=True):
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
    """In each round, borders hear from their two regions, then regions from their borders."""

    parameters: Mapping[str, np.ndarray]

    @classmethod
    def load(cls, weights: Weights, name: str, sizes: tuple[int, int, int]) -> GraphNetwork:
        """Take the network `name`, which must read these numbers of features."""
        shapes = parameter_shapes(sizes)
        return cls({part: weights.take(f'{name}/{part}', shape) for part, shape in shapes.items()})

    def __call__(self, graph: GraphInput, trace: dict[str, np.ndarray] | None = None) -> Logits:
        """Judge a graph. `trace` collects the values that back-propagation needs."""
        p, keep = self.parameters, {} if trace is None else trace
        for name in ('regions', 'even', 'odd'):
            standard = (getattr(graph, name) - p[f'{name}_mean']) * p[f'{name}_scale']
            keep[name] = np.clip(standard, -OUTLYING, OUTLYING, out=standard)
        regions = _relu(times(keep['regions'], p['regions_in']) + p['regions_bias'])
        even, odd = times(keep['even'], p['even_in']), times(keep['odd'], p['odd_in'])
        even += p['even_bias']
        borders = _relu(np.concatenate([even + odd, even - odd]))
        for index in range(ROUNDS + 1):
            keep[f'regions{index}'], keep[f'borders{index}'] = regions, borders
            near = times(regions, p[f'near{index}']) + p[f'border_bias{index}']
            far = times(regions, p[f'far{index}'])
            keep[f'news{index}'] = news = times(borders, p[f'border{index}'])
            _listen(news, near, far, graph.near, graph.far)
            borders = borders + news
            if index < ROUNDS:
                keep[f'heard{index}'] = heard = graph.inbox @ news
                thought = times(regions, p[f'own{index}']) + times(heard, p[f'inbox{index}'])
                thought += graph.everyone @ regions @ p[f'frame{index}'] + p[f'region_bias{index}']
                keep[f'thought{index}'] = _relu(thought)
                regions = regions + times(thought, p[f'mix{index}'])
        keep['borders'] = borders
        first, second = np.split(times(borders, p['border_out']), 2)
        objects, surface = times(regions, p['region_out']).T
        return Logits(objects, surface, first[:, 0] + second[:, 0], first[:, 1] - second[:, 1])


@kernel
def _relu(values: np.ndarray) -> np.ndarray:
    flat = values.ravel()
    for i in range(len(flat)):
        flat[i] = flat[i] if flat[i] > 0 else 0
    return values


@kernel
def _listen(
    news: np.ndarray, near: np.ndarray, far: np.ndarray, near_of: np.ndarray, far_of: np.ndarray
) -> None:
    """Add to each reading what its two regions say, and rectify it."""
    for i in range(len(news)):
        a, b = near_of[i], far_of[i]
        for k in range(news.shape[1]):
            total = news[i, k] + near[a, k] + far[b, k]
            news[i, k] = total if total > 0 else 0
