"""A multi-layer perceptron that predicts one number from 0 to 1."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit

from fixseg_ros.models.weights import Weights
from fixseg_ros.runtime.matmul import matmul


@dataclass(frozen=True, eq=False)
class Network:
    """Layers of (matrix, bias), with tanh between them and a logistic output."""

    layers: tuple[tuple[np.ndarray, np.ndarray], ...]

    @classmethod
    def load(
        cls, weights: Weights, name: str, sizes: Sequence[int], inputs: Sequence[str] = ()
    ) -> Network:
        """Take the network `name`, whose layers must have these sizes, such as (7, 5, 1).

        With `inputs`, the file lists which of those columns it reads.
        """
        layers = []
        for index, (rows, columns) in enumerate(pairwise(sizes)):
            key = f'{name}/matrix{index}'
            if inputs and not index:
                matrix = weights.take_inputs(key, f'{name}/names', inputs, (columns,))
            else:
                matrix = weights.take(key, (rows, columns))
            layers.append((matrix, weights.take(f'{name}/bias{index}', (columns,))))
        return cls(tuple(layers))

    def arrays(self, name: str, inputs: Sequence[str] = ()) -> dict[str, np.ndarray]:
        """What `load` reads."""
        arrays = {f'{name}/names': np.array(inputs)} if inputs else {}
        for index, (matrix, bias) in enumerate(self.layers):
            arrays |= {f'{name}/matrix{index}': matrix, f'{name}/bias{index}': bias}
        return arrays

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Predict (n,) values from (n, inputs) features."""
        values = np.asarray(features, np.float32)
        for index, (matrix, bias) in enumerate(self.layers, start=1):
            values = (np.tanh if index < len(self.layers) else expit)(matmul(values, matrix) + bias)
        return values[:, 0]
