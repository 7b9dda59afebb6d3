"""Adam in the eigenbasis of each matrix's gradients: SOAP, of Vyas et al. (2024).

The networks' features are strongly correlated, which plain Adam is slow to untangle.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

MOMENTUM, MEMORY = 0.95, 0.99
WARM_UP = 0.03  # the share of the steps over which the rate rises
REFRESH = 40  # steps between eigendecompositions


class Soap:
    """With decoupled weight decay. The rate rises, then falls to zero over `steps`."""

    def __init__(
        self, parameters: Sequence[np.ndarray], steps: int, rate: float, decay: float = 0.0
    ) -> None:
        self._parameters, self._steps, self._rate, self._decay = parameters, steps, rate, decay
        self._moments = [_Moments(*np.atleast_2d(each).shape) for each in parameters]
        self._step = 0

    def step(self, gradients: Sequence[np.ndarray]) -> None:
        """Update the vectors and matrices in place."""
        self._step += 1
        progress = self._step / (self._steps + 1)
        rate = self._rate * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
        unbias = (1 - MEMORY**self._step) ** 0.5 / (1 - MOMENTUM**self._step)
        refresh = self._step % REFRESH == 0 or self._step in (1, 4, 12)
        for parameter, gradient, moments in zip(
            self._parameters, gradients, self._moments, strict=True
        ):
            way = moments.direction(np.atleast_2d(gradient), refresh)
            if parameter.ndim > 1:
                parameter *= 1 - rate * self._decay
            parameter -= rate * unbias * way.reshape(parameter.shape)


class _Moments:
    """Running means of one matrix's gradients."""

    def __init__(self, rows: int, columns: int) -> None:
        self._mean, self._square = np.zeros((2, rows, columns), np.float32)
        self._spreads = [np.zeros((side, side), np.float32) for side in (rows, columns)]
        self._bases = [np.eye(side, dtype=np.float32) for side in (rows, columns)]

    def direction(self, gradient: np.ndarray, refresh: bool) -> np.ndarray:
        products = gradient @ gradient.T, gradient.T @ gradient
        for spread, product in zip(self._spreads, products, strict=True):
            spread += (1 - MEMORY) * (product - spread)
        if refresh:
            bases = [np.linalg.eigh(spread)[1] for spread in self._spreads]
            left, right = (
                np.square(new.T @ old) for new, old in zip(bases, self._bases, strict=True)
            )
            self._bases, self._square = bases, left @ self._square @ right.T
        left, right = self._bases
        self._mean += (1 - MOMENTUM) * (gradient - self._mean)
        self._square += (1 - MEMORY) * (np.square(left.T @ gradient @ right) - self._square)
        return left @ (left.T @ self._mean @ right / (np.sqrt(self._square) + 1e-8)) @ right.T
