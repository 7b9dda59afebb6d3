"""How well a label image matches the truth.

Overlap F, boundary F and the share found at F over 0.75 are the usual figures of unseen-object
instance segmentation. Precision and recall at IoU over 0.9 are Mishra and Aloimonos's.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, fields

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from fixseg_ros.errors import InputError
from fixseg_ros.io.scene import UNJUDGED

FOUND_F = 0.75
EXACT_IOU = 0.9
OUTLINE_TOLERANCE = 0.003  # image diagonals, rounded up to whole pixels: 3 at 640x480


@dataclass(frozen=True)
class Score:
    """Shares from 0 to 1, with objects matched one to one for the greatest total F.

    Attributes:
        overlap_f: F of the matched pixels, against all predicted and all true object pixels.
        boundary_f: The same for outline pixels, within `OUTLINE_TOLERANCE`.
        found_75: True objects that are matched at F over 0.75.
        precision_75: Predictions that are matched at F over 0.75.
        precision_90: Predictions that are matched at IoU over 0.9.
        recall_90: True objects that are matched at IoU over 0.9.
    """

    overlap_f: float
    boundary_f: float
    found_75: float
    precision_75: float
    precision_90: float
    recall_90: float


FIGURES = tuple(figure.name for figure in fields(Score))


@dataclass(frozen=True, eq=False)
class Contingency:
    """`counts[i, j]` pixels have the true label `true[i]` and the predicted id `predicted[j]`."""

    true: np.ndarray
    predicted: np.ndarray
    counts: np.ndarray

    @property
    def objects(self) -> np.ndarray:
        """Which rows are true objects."""
        return (self.true != 0) & (self.true != UNJUDGED)


def contingency(predicted: np.ndarray, truth: np.ndarray) -> Contingency:
    """Count the pixels of each pair of labels in two integer images of one shape."""
    if predicted.shape != truth.shape:
        raise InputError(f'the labels have shape {predicted.shape}, the truth {truth.shape}')
    # Label images are long runs of one value, so there are far fewer runs than pixels to sort.
    ours, theirs = predicted.ravel(), truth.ravel()
    changes = (ours[1:] != ours[:-1]) | (theirs[1:] != theirs[:-1])
    starts = np.append(0, np.flatnonzero(changes) + 1)
    true, row = np.unique(theirs[starts], return_inverse=True)
    ids, column = np.unique(ours[starts], return_inverse=True)
    lengths = np.diff(starts, append=ours.size)
    counts = np.bincount(row * len(ids) + column, lengths, len(true) * len(ids))
    return Contingency(true, ids, counts.reshape(len(true), len(ids)))


def compare(predicted: np.ndarray, truth: np.ndarray) -> Score:
    """Score a (height, width) label image. 0 is background in both.

    True pixels of value `UNJUDGED` count for nothing. A prediction that lies mostly on them is
    not counted as an object, and only its other pixels are held against the overlap F.
    """
    table = contingency(predicted, truth)
    judged_area = table.counts[table.true != UNJUDGED].sum(axis=0) * (table.predicted != 0)
    rows, columns = table.objects, 2 * judged_area >= table.counts.sum(axis=0)
    true_ids, our_ids = table.true[rows], table.predicted[columns]
    if not len(true_ids) or not len(our_ids):
        return Score(*[float(len(true_ids) == len(our_ids))] * len(FIGURES))

    true_area = table.counts[rows].sum(axis=1)
    shared = table.counts[np.ix_(rows, columns)]
    summed = np.add.outer(true_area, judged_area[columns])
    row, column = linear_sum_assignment(-2 * shared / summed)
    shared, summed = shared[row, column], summed[row, column]
    found = int(np.sum(2 * shared / summed > FOUND_F))
    exact = int(np.sum(shared / (summed - shared) > EXACT_IOU))

    true_outlines = _outlines(truth, true_ids)
    our_outlines = _outlines(predicted * (truth != UNJUDGED), our_ids)
    matches = [(our_outlines[j], true_outlines[i]) for i, j in zip(row, column, strict=True)]
    radius = math.ceil(OUTLINE_TOLERANCE * math.hypot(*truth.shape))
    near = np.sum([_count_near(ours, theirs, radius) for ours, theirs in matches], axis=0)
    precision, recall = near / [max(1, sum(map(len, o))) for o in (our_outlines, true_outlines)]
    return Score(
        overlap_f=float(2 * shared.sum() / (judged_area.sum() + true_area.sum())),
        boundary_f=float(2 * precision * recall / (precision + recall)) if near.any() else 0.0,
        found_75=found / len(true_ids),
        precision_75=found / len(our_ids),
        precision_90=exact / len(our_ids),
        recall_90=exact / len(true_ids),
    )


def mean_score(scores: Sequence[Score]) -> Score:
    """Each figure's mean."""
    return Score(*np.mean([astuple(score) for score in scores], axis=0).tolist())


def leading_ids(predicted: np.ndarray, truth: np.ndarray) -> dict[int, int]:
    """For each true object, the id on most of its pixels. It is left out if background leads."""
    table = contingency(predicted, truth)
    leaders = table.predicted[table.counts.argmax(axis=1)]
    kept = table.objects & (leaders != 0)
    return dict(zip(table.true[kept].tolist(), leaders[kept].tolist(), strict=True))


def id_switches(frames: Iterable[dict[int, int]]) -> int:
    """How many ids the true objects had beyond their first, given each frame's `leading_ids`."""
    pairs = {pair for frame in frames for pair in frame.items()}
    return len(pairs) - len(dict(pairs))


def _outlines(labels: np.ndarray, ids: np.ndarray) -> list[np.ndarray]:
    """For each id, the (n, 2) top left pixels (x, y) of the 2x2 blocks that it partly fills."""
    grown = np.pad(labels, ((0, 1), (0, 1)), 'edge')
    flat, stride = grown.ravel(), grown.shape[1]
    mixed = (labels != grown[:-1, 1:]) | (labels != grown[1:, :-1]) | (labels != grown[1:, 1:])
    places = np.column_stack(np.divmod(np.flatnonzero(mixed), labels.shape[1])[::-1])
    blocks = flat[np.add.outer((0, 1, stride, stride + 1), places @ (1, stride))]
    return [places[(blocks == id).any(axis=0)] for id in ids]


def _count_near(first: np.ndarray, second: np.ndarray, radius: int) -> tuple[int, int]:
    """How many pixels of each set lie within `radius` of the other set."""
    if not len(first) or not len(second):
        return 0, 0
    x, y, width, height = cv2.boundingRect(np.vstack([first, second]).astype(np.int32))
    a, b = tuple((first - (x, y)).T[::-1]), tuple((second - (x, y)).T[::-1])
    squares = np.arange(-radius, radius + 1) ** 2
    disc = (np.add.outer(squares, squares) <= radius**2).astype(np.uint8)

    def count(these: tuple[np.ndarray, ...], those: tuple[np.ndarray, ...]) -> int:
        canvas = np.zeros((height, width), np.uint8)
        canvas[those] = 1
        return int(np.count_nonzero(cv2.dilate(canvas, disc)[these]))

    return count(a, b), count(b, a)
