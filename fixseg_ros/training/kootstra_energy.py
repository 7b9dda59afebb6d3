"""Fit the weights of the superpixel cut's energy, which the paper does not publish.

Two logistic regressions weigh the cues. Then real cuts set the balance between the two.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from fixseg_ros.evaluation.labelled_patches import LabelledPatches
from fixseg_ros.methods.kootstra.boundary.patch_borders import border_terms
from fixseg_ros.methods.kootstra.segmentation.superpixel_cut import (
    Energy,
    build_field,
    cut_from,
    region_terms,
)
from fixseg_ros.training.regression import fit_network

OBJECTS_A_FRAME = 3
ROWS_A_TABLE = 200  # drawn from each table of terms, so that all frames and objects weigh alike
NEIGHBOURHOOD = 250  # px around a fixation: what is farther off is too easy to learn from
TRIAL_CUTS = 200
SMOOTHNESSES = (10.0, 30.0, 90.0)  # pixels of area that one pixel of border is worth
OFFSETS = (0.0, 0.7, 1.4)  # log odds, which make up for the cut's bias to short outlines


class _Trial(NamedTuple):
    """A fixated superpixel on a true object."""

    frame: LabelledPatches
    fixated: int


def fit_energy(frames: Sequence[LabelledPatches], rng: np.random.Generator) -> Energy:
    """Fit to frames in each of which some superpixel is mostly object."""
    trials = [trial for frame in frames for trial in _trials(frame, rng)]
    border = _regress([_border_rows(frame, rng) for frame in frames], rng)
    region = _regress([rows for trial in trials for rows in _region_rows(trial, rng)], rng)
    constant = np.arange(len(region)) == 0
    candidates = [
        Energy(border, region + offset * constant, smoothness)
        for smoothness, offset in product(SMOOTHNESSES, OFFSETS)
    ]
    some = [trials[index] for index in rng.permutation(len(trials))[:TRIAL_CUTS]]
    return max(candidates, key=lambda energy: sum(_f1(trial, energy) for trial in some))


def _trials(frame: LabelledPatches, rng: np.random.Generator) -> list[_Trial]:
    owner = frame.owner
    objects = rng.permutation(np.unique(owner[owner > 0]))[:OBJECTS_A_FRAME]
    areas = (frame.patches.area * (owner == number) for number in objects)
    return [_Trial(frame, int(rng.choice(len(area), p=area / area.sum()))) for area in areas]


def _border_rows(frame: LabelledPatches, rng: np.random.Generator) -> np.ndarray:
    """Borders in and around objects. A cut never has to decide on the others."""
    partition = frame.patches.superpixels
    sides = frame.owner[partition.pairs]
    matters = (sides.min(axis=1) >= 0) & (sides.max(axis=1) > 0)
    terms, boundary = border_terms(frame.patches), sides[:, 0] != sides[:, 1]
    return _draw(terms, boundary, partition.lengths * matters, rng)


def _region_rows(trial: _Trial, rng: np.random.Generator) -> list[np.ndarray]:
    """The terms as the cut meets them: with one superpixel, half the object, and all of it."""
    patches, owner = trial.frame.patches, trial.frame.owner
    figure = owner == owner[trial.fixated]
    distance = np.linalg.norm(patches.centre - patches.centre[trial.fixated], axis=1)
    weight = patches.area * (owner >= 0) * (distance < NEIGHBOURHOOD)
    grown = (figure & (distance <= reach) for reach in np.quantile(distance[figure], (0, 0.5, 1)))
    return [
        _draw(region_terms(patches, part, trial.fixated), figure, weight, rng) for part in grown
    ]


def _draw(
    terms: np.ndarray, truth: np.ndarray, weight: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Rows of terms with their truth as a last column, drawn in proportion to `weight`."""
    rows = np.column_stack([terms, truth])
    if not weight.any():
        return rows[:0]
    return rng.choice(rows, ROWS_A_TABLE, p=weight.astype(float) / weight.sum(dtype=float))


def _regress(tables: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Logistic regression, which is a network with no hidden layer. Term 0 is the constant."""
    rows = np.vstack(tables)
    network = fit_network(rows[:, 1:-1], rows[:, -1], (), int(rng.integers(1 << 31)), decay=0.0)
    matrix, bias = network.layers[0]
    return np.concatenate([bias, matrix[:, 0]])


def _f1(trial: _Trial, energy: Energy) -> float:
    members = cut_from(build_field(trial.frame.patches, energy), trial.fixated)
    return float(trial.frame.f1(members)[trial.frame.owner[trial.fixated]])
