"""The optimiser that fits every model."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

MOMENTUM, MEMORY = 0.9, 0.99
WARM_UP = 0.03  # the share of the steps over which the rate rises


class Adam:
    """Adam with decoupled weight decay. The rate rises, then falls to zero over `steps`."""

    def __init__(
        self, parameters: Sequence[np.ndarray], steps: int, rate: float, decay: float = 0.0
    ) -> None:
        self._parameters, self._steps, self._rate, self._decay = parameters, steps, rate, decay
        self._means = [np.zeros_like(parameter) for parameter in parameters]
        self._squares = [np.zeros_like(parameter) for parameter in parameters]
        self._step = 0

    def step(self, gradients: Sequence[np.ndarray]) -> None:
        """Update the parameters in place."""
        self._step += 1
        progress = self._step / (self._steps + 1)
        rate = self._rate * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
        unbias = math.sqrt(1 - MEMORY**self._step) / (1 - MOMENTUM**self._step)
        for parameter, gradient, mean, square in zip(
            self._parameters, gradients, self._means, self._squares, strict=True
        ):
            mean += (1 - MOMENTUM) * (gradient - mean)
            square += (1 - MEMORY) * (gradient * gradient - square)
            if parameter.ndim > 1:
                parameter *= 1 - rate * self._decay
            parameter -= rate * unbias * mean / (np.sqrt(square) + 1e-8)
