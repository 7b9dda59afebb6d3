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
    def load(cls, weights: Weights, name: str, sizes: Sequence[int]) -> Network:
        """Take the network `name`, whose layers must have these sizes, such as (7, 5, 1)."""
        return cls(
            tuple(
                (
                    weights.take(f'{name}/matrix{index}', (inputs, outputs)),
                    weights.take(f'{name}/bias{index}', (outputs,)),
                )
                for index, (inputs, outputs) in enumerate(pairwise(sizes))
            )
        )

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        """What `load` reads."""
        return {
            f'{name}/{part}{index}': array
            for index, layer in enumerate(self.layers)
            for part, array in zip(('matrix', 'bias'), layer, strict=True)
        }

    def activations(self, features: np.ndarray) -> list[np.ndarray]:
        """The input, each hidden layer and the output, for (n, inputs) features."""
        values = [np.asarray(features, np.float32)]
        for index, (matrix, bias) in enumerate(self.layers, start=1):
            squash = np.tanh if index < len(self.layers) else expit
            values.append(squash(matmul(values[-1], matrix) + bias))
        return values

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Predict (n,) values from (n, inputs) features."""
        return self.activations(features)[-1][:, 0]
