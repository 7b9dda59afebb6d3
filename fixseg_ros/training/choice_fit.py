"""Fit the detector's choice to candidates whose truth is known."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fixseg_ros.detector.choice import (
    HIDDEN,
    MEMBERS,
    Choice,
    network_inputs,
    probe_inputs,
)
from fixseg_ros.detector.measures import Measures, measure
from fixseg_ros.io.scene import UNJUDGED
from fixseg_ros.models.ensemble import Ensemble
from fixseg_ros.training.choice_examples import Look
from fixseg_ros.training.regression import fit_network

FOLDS = 5
RIDGE = 1e-3  # for each row
STEPS, DECAY = 1500, 1.0  # with less decay, it does worse on families that it has not seen


@dataclass(frozen=True, eq=False)
class Case:
    """One look's candidates.

    Attributes:
        family: Looks of one family share a table, a camera and objects.
        judged: (n,) bool: whether most of a candidate lies on judged pixels.
        truth: (n, 2): the share of it that lies on objects, and its best F with one.
    """

    family: str
    measures: Measures
    judged: np.ndarray
    truth: np.ndarray

    @classmethod
    def of(cls, look: Look, family: str) -> Case:
        """Measure and judge its candidates."""
        segments, size = [each.segment for each in look.candidates], UNJUDGED + 1
        shared = np.array(
            [np.bincount(look.label[s.window][s.mask], minlength=size) for s in segments]
        )
        areas = np.maximum(shared[:, :UNJUDGED].sum(axis=1), 1)
        objects = np.bincount(look.label.ravel(), minlength=size)[1:UNJUDGED]
        f = (2 * shared[:, 1:UNJUDGED] / (areas[:, None] + objects)).max(axis=1)
        truth = np.column_stack([1 - shared[:, 0] / areas, f])
        measures = measure(look.encoding, look.candidates, look.geometry)
        return cls(family, measures, areas > shared[:, UNJUDGED], truth)


def fit_choice(cases: Sequence[Case]) -> Choice:
    """The networks read probes that never saw the family, since in use they will not have."""
    judged = np.concatenate([each.judged for each in cases])
    truth = np.vstack([each.truth for each in cases])
    counts = [len(each.judged) for each in cases]
    families = np.unique([each.family for each in cases], return_inverse=True)[1]
    inputs = np.vstack([probe_inputs(each.measures) for each in cases])
    probes, opinions = _fit_probes(inputs, truth, judged, np.repeat(families % FOLDS, counts))
    shares = zip(cases, np.split(opinions, np.cumsum(counts)[:-1]), strict=True)
    inputs = np.vstack([network_inputs(case.measures, own) for case, own in shares])
    rows = inputs[judged], truth[judged, -1]
    networks = [fit_network(*rows, HIDDEN, seed, STEPS, DECAY) for seed in range(MEMBERS)]
    return Choice(probes, Ensemble(networks))


def _fit_probes(
    inputs: np.ndarray, truth: np.ndarray, judged: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Ridge regression on all, and each row's answers from the folds that it is not in."""
    parts = [judged & (folds == fold) for fold in range(FOLDS)]
    squares = np.array([inputs[each].T @ inputs[each] for each in parts], np.float64)
    products = np.array([inputs[each].T @ truth[each] for each in parts])
    ridge = RIDGE * judged.sum() * np.eye(inputs.shape[1])

    def solve(used: np.ndarray) -> np.ndarray:
        solution = np.linalg.solve(squares[used].sum(axis=0) + ridge, products[used].sum(axis=0))
        return solution.astype(np.float32)

    answers = np.zeros(truth.shape, np.float32)
    for fold in range(FOLDS):
        answers[folds == fold] = inputs[folds == fold] @ solve(np.arange(FOLDS) != fold)
    return solve(np.ones(FOLDS, bool)).T, answers
