"""Fit a `Network`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch.nn import functional

from fixseg_ros.models.network import Network
from fixseg_ros.training.optimiser import minimise

BATCH = 512
RATE = 0.01
GOING_ON = 0.15  # the share of the rate for weights that are fitted already
# Of a feature's variance: directions with less are not magnified to match the rest. Going on, the
# examples are few, and what hardly varies among them may vary much elsewhere.
RIDGE, RIDGE_GOING_ON = 0.01, 1.0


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

    The features may have any scale, and be strongly correlated, which Adam is slow to untangle.
    So they are whitened, and that is folded into the first layer. What is fitted is the change
    from `start`, so weight decay pulls back towards that.
    """
    rng = np.random.default_rng(seed)
    mean = features.mean(0, np.float64)
    whitening = whiten(features[:: 1 + len(features) // 100_000] - mean, going_on=bool(start))
    changes: list[torch.Tensor] = []
    for inputs, outputs in pairwise((features.shape[1], *hidden, 1)):
        matrix = rng.normal(0, 0 if start else inputs**-0.5, (inputs, outputs))
        changes += [torch.tensor(matrix, dtype=torch.float32), torch.zeros(outputs)]
    given = [torch.zeros_like(each.requires_grad_()) for each in changes]
    if start:
        given = [torch.tensor(each) for layer in start.layers for each in layer]
    centre, basis = (torch.tensor(each, dtype=torch.float32) for each in (mean, whitening))
    rows, answers = (torch.tensor(each, dtype=torch.float32) for each in (features, targets))

    def parameters() -> list[torch.Tensor]:
        first = basis @ changes[0]
        ours = [first, changes[1] - centre @ first, *changes[2:]]
        return [a + b for a, b in zip(ours, given, strict=True)]

    def loss() -> torch.Tensor:
        batch, current = torch.from_numpy(rng.integers(len(rows), size=BATCH)), parameters()
        values = torch.addmm(current[1], rows[batch], current[0])
        for matrix, bias in zip(current[2::2], current[3::2], strict=True):
            values = torch.addmm(bias, values.tanh(), matrix)
        return functional.binary_cross_entropy_with_logits(values[:, 0], answers[batch])

    rate = RATE if start is None else RATE * GOING_ON
    minimise(
        loss, [torch.optim.AdamW(changes, rate, (0.9, 0.99), weight_decay=decay, fused=True)], steps
    )
    fitted = [each.detach().numpy() for each in parameters()]
    return Network(tuple(zip(fitted[::2], fitted[1::2], strict=True)))


def whiten(centred: np.ndarray, going_on: bool) -> np.ndarray:
    """The matrix that makes (n, k) features about uncorrelated. A constant one gets zeros."""
    spread = np.sqrt(np.square(centred).mean(axis=0))
    scale = 1 / np.where(spread > 1e-6, spread, np.inf)
    variances, axes = np.linalg.eigh((centred * scale).T @ (centred * scale) / len(centred))
    return (
        scale[:, None]
        * (axes / np.sqrt(variances + (RIDGE_GOING_ON if going_on else RIDGE)))
        @ axes.T
    )
