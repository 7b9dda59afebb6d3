"""Fit the perceptron that refines contours, to the masks that `fused` gives without it.

Only rendered scenes teach it: real labels are often further off than it may move an outline.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.io.scene import UNJUDGED
from fixseg_ros.methods.fused.chain import Fused
from fixseg_ros.methods.fused.segmentation.contour_refinement import (
    CONTOUR,
    REFINER_LAYERS,
    ContourBand,
    occupied,
)
from fixseg_ros.models.weights import Weights
from fixseg_ros.runtime.stopwatch import Stopwatch
from fixseg_ros.training.checkpoints import OnDisk
from fixseg_ros.training.examples import rendered_examples
from fixseg_ros.training.regression import fit_network
from fixseg_ros.training.workers import Workers

LEAST_F = 0.55  # a mask that fits no object this well has no right outline
PIXELS = 800  # the most from one mask, so that small objects count
STEPS = 12_000


def fit_contour_refiner(
    weights: Weights, scenes: Sequence[int], seed: int, workers: Workers
) -> dict[str, np.ndarray]:
    """The arrays `rim/...`, from the rendered scenes with these numbers."""
    stored = OnDisk.of(weights, workers.folder / 'unrefined')
    tables = workers.run('contours', _rows, {f'contours{n}': (stored, n) for n in scenes})
    return workers.run('contour refiner', _fit, {'refiner': (tables, seed)})[0]()


def _fit(tables: Sequence[OnDisk[np.ndarray]], seed: int) -> dict[str, np.ndarray]:
    rows = np.vstack([each() for each in tables])
    if not len(rows):
        raise InputError('the fit finds no object in its own scenes; raise --rendered')
    steps = min(STEPS, len(rows) // 32 + 100)
    refiner = fit_network(rows[:, :-1], rows[:, -1], REFINER_LAYERS[1:-1], seed, steps)
    return refiner.arrays('rim', CONTOUR)


def _rows(weights: OnDisk[Weights], scene: int) -> np.ndarray:
    """For pixels near outlines: their features, then whether they belong."""
    rows = [np.zeros((0, REFINER_LAYERS[0] + 1), np.float32)]
    for example in islice(rendered_examples(scene), 1):
        image, label = example.observation.image, example.truth.label
        method = Fused(weights(), refine=False)
        findings = method.find(example.observation, method.describe(image), Stopwatch())
        found = findings.selected or findings.rejected()  # a very short fit trusts nothing
        taken = occupied(found, label.shape)
        for segment in found:
            under = label[segment.window][segment.mask]
            number = np.bincount(under).argmax()
            f = 2 * np.sum(under == number) / (np.sum(label == number) + segment.area)
            if 0 < number < UNJUDGED and f > LEAST_F:
                band = ContourBand.of(segment, image, taken)
                table = np.column_stack([band.features, label[band.window][band.pixels] == number])
                rows.append(table[:: 1 + len(table) // PIXELS])
    return np.vstack(rows)
