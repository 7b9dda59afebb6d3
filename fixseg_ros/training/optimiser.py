"""The loop that fits every PyTorch model."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch

WARM_UP = 30  # steps over which the rate rises
LARGEST_GRADIENT = 1.0


def device() -> torch.device:
    """A GPU if there is one."""
    return torch.device('cuda' if torch.cuda.is_available() else 'cpu')


def minimise(
    loss: Callable[[], torch.Tensor],
    optimisers: Sequence[torch.optim.Optimizer],
    steps: int,
    rates: tuple[float, float] = (1.0, 0.0),
) -> None:
    """Step on a fresh `loss` each time.

    Args:
        rates: The shares of each optimiser's own rate at the first step and after the last.
    """

    def share(step: int) -> float:
        return min((step + 1) / WARM_UP, 1) * (rates[0] + (rates[1] - rates[0]) * step / steps)

    schedules = [torch.optim.lr_scheduler.LambdaLR(each, share) for each in optimisers]
    parameters = [p for each in optimisers for group in each.param_groups for p in group['params']]
    for _ in range(steps):
        loss().backward()
        torch.nn.utils.clip_grad_norm_(parameters, LARGEST_GRADIENT)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
