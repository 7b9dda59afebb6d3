"""Fit a `Network` by back-propagation."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fixseg_ros.evaluation.training.adam import Adam
from fixseg_ros.models.network import Network

BATCH = 256
RATE = 0.01


def fit_network(
    features: np.ndarray,
    targets: np.ndarray,
    hidden: Sequence[int],
    seed: int,
    steps: int = 4000,
    decay: float = 0.02,
) -> Network:
    """Fit (n, inputs) features to (n,) targets from 0 to 1, by least cross-entropy.

    The features may have any scale: their standardisation is folded into the first layer.
    """
    rng = np.random.default_rng(seed)
    mean, spread = features.mean(axis=0), features.std(axis=0)
    spread = np.where(spread > 1e-6, spread, np.inf)  # a constant input gets no weight
    standard = ((features - mean) / spread).astype(np.float32)
    network = Network(
        tuple(
            (
                rng.normal(0, inputs**-0.5, (inputs, outputs)).astype(np.float32),
                np.zeros(outputs, np.float32),
            )
            for inputs, outputs in pairwise((features.shape[1], *hidden, 1))
        )
    )
    optimiser = Adam([array for layer in network.layers for array in layer], steps, RATE, decay)
    for _ in range(steps):
        batch = rng.integers(len(standard), size=BATCH)
        optimiser.step(_gradients(network, standard[batch], targets[batch]))
    matrix, bias = network.layers[0]
    matrix = (matrix / spread[:, None]).astype(np.float32)
    return Network(((matrix, (bias - mean @ matrix).astype(np.float32)), *network.layers[1:]))


def _gradients(network: Network, features: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
    *inputs, output = network.activations(features)
    error = (output - targets[:, None].astype(np.float32)) / len(features)
    gradients: list[np.ndarray] = []
    for (matrix, _), values in zip(reversed(network.layers), reversed(inputs), strict=True):
        gradients[:0] = values.T @ error, error.sum(axis=0)
        error = (error @ matrix.T) * (1 - values * values)
    return gradients
