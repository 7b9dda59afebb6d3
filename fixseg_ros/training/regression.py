"""Fit a `Network` by back-propagation."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fixseg_ros.models.network import Network
from fixseg_ros.training.soap import Soap

BATCH = 256
RATE = 0.01
GOING_ON = 0.15  # the share of the rate for weights that are fitted already


def fit_network(
    features: np.ndarray,
    targets: np.ndarray,
    hidden: Sequence[int],
    seed: int,
    steps: int = 4000,
    decay: float = 0.02,
    start: Network | None = None,
) -> Network:
    """Fit (n, inputs) features to (n,) targets from 0 to 1, by least cross-entropy.

    The features may have any scale: their standardisation is folded into the first layer.
    """
    rng = np.random.default_rng(seed)
    mean, spread = features.mean(0, np.float64), features.std(0, np.float64)
    spread = np.where(spread > 1e-6, spread, np.inf if start is None else 1).astype(np.float32)
    standard = (features - mean.astype(np.float32)).astype(np.float32) / spread
    if start is None:  # a constant input then gets no weight
        layers = [
            (rng.normal(0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs))
            for inputs, outputs in pairwise((features.shape[1], *hidden, 1))
        ]
    else:
        matrix, bias = start.layers[0]
        layers = [(matrix * spread[:, None], bias + mean @ matrix), *start.layers[1:]]
    network = Network(tuple((a.astype(np.float32), b.astype(np.float32)) for a, b in layers))
    rate = RATE if start is None else RATE * GOING_ON
    optimiser = Soap([array for layer in network.layers for array in layer], steps, rate, decay)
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
