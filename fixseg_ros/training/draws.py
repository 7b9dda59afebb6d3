"""Which scenes the examples are drawn from, and how often."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from fixseg_ros.training.examples import (
    Example,
    misleading_examples,
    real_examples,
    rendered_examples,
)
from fixseg_ros.training.sampling import FOLDS, RealScene, turns

# Draws of each kind, for each rendered scene.
REAL, MISLEADING, SCATTERED = 0.65, 0.22, 0.03
MOST_DRAWS = 30  # of one kind from one real scene: more would only teach it by heart
SEED_STRIDE = 100_000

Draw = Callable[[], Iterator[Example]]


def plan_draws(
    real: Sequence[RealScene], photos: Sequence[RealScene], numbers: Sequence[int], adapting: bool
) -> dict[str, list[tuple[Draw, int]]]:
    """Each kind's draws with their folds, given the `numbers` of the rendered scenes.

    `real` draws go by the weights of scenes and model-labelled `photos`, and `even` ones take all
    scenes alike. `scattered` has many small things. Only the graph networks get `even` and
    `misleading`, and not in adapting.
    """
    count, seed, later = len(numbers), numbers[0], numbers[0] + SEED_STRIDE // 2
    real = [each for each in real if each.labelled]
    further = [] if adapting else real
    alike = [replace(each, weight=1) for each in further]
    return {
        'rendered': _rendered(numbers),
        'real': _real([*real, *photos], real_examples, max(REAL * count, len(real)), seed),
        'scattered': _rendered(numbers[: round(SCATTERED * count)], 'scatter'),
        'even': _real(alike, real_examples, REAL * count, later),
        'misleading': _real(further, misleading_examples, MISLEADING * count, later),
    }


def _rendered(numbers: Sequence[int], kind: str = '') -> list[tuple[Draw, int]]:
    return [(partial(rendered_examples, number, kind), number % FOLDS) for number in numbers]


def _real(
    real: Sequence[RealScene], examples: Callable[..., Iterator[Example]], wanted: float, seed: int
) -> list[tuple[Draw, int]]:
    count = min(round(wanted), MOST_DRAWS * len(real))
    chosen = (real[index] for index in turns([each.weight for each in real], count))
    return [
        (partial(examples, each.scene, each.labelled, seed + index), each.fold)
        for index, each in enumerate(chosen)
    ]
