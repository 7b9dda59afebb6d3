"""Labels for real pictures that have none, or that leave the room unjudged, from the detector.

Furniture, handles, taps and sinks are what the labelled scenes lack, and what it knows best.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from pathlib import Path

import numpy as np
from scipy.special import logsumexp

from fixseg_ros.detector.boxes import Boxes
from fixseg_ros.detector.candidates import Candidate, Proposer
from fixseg_ros.detector.choice import Choice
from fixseg_ros.detector.detector import settle
from fixseg_ros.detector.measures import measure
from fixseg_ros.evaluation.observations import observe
from fixseg_ros.imaging.working_image import resize_nearest
from fixseg_ros.io.scene import UNJUDGED, Scene, Shot, StoredShots
from fixseg_ros.methods.fused.chain import Fused
from fixseg_ros.models.weights import load_weights
from fixseg_ros.training.checkpoints import OnDisk
from fixseg_ros.training.choice_examples import fast_masks

SURE = (0.3, 0.65)  # the goodness under which a mask is no object, and from which it is one
MOST_BOXES = 150  # of OWL-ViT's. Few of them get a mask, but none that is likely is background
LIKELY, LEAD = -2.3, 1.2  # the log odds of such a box, and their lead on all names of no object
LARGEST_BOX = 0.08  # of the picture: a larger one is a shelf's contents, or has a mask
EXPLAINED = 0.45  # of a box or a mask: an object fills about this much of its own box


@dataclass(frozen=True, eq=False)
class TaughtShot(StoredShots):
    """A still with the teacher's label."""

    shots: Sequence[Shot]
    label: OnDisk[np.ndarray]

    def __len__(self) -> int:
        return 1

    def _read(self, index: int) -> Shot:
        return Shot(self.shots[index].frame, self.label())


def teach(scene: Scene, index: int, models: Path) -> np.ndarray:
    """A shot's label image, with its unjudged pixels labelled where the detector is sure."""
    shot, (proposer, choice, method) = scene.shots[index], _detector(models)
    seen = next(observe([shot.frame], scene.surface))
    encoding = proposer.encode(seen.image)
    label = np.zeros(seen.image.shape[:2], np.uint8)
    if candidates := proposer.candidates(encoding, fast_masks(method, seen)):
        measures = measure(encoding, candidates, seen.geometry)
        paint_verdicts(label, candidates, measures.inside, choice.goodness(measures))
    for corners in _likely_boxes(encoding.boxes):
        left, top, right, bottom = (corners * (2 * label.shape[::-1])).astype(int)
        window = label[top:bottom, left:right]
        _doubt(window, np.ones(window.shape, bool))
    return filled(shot.label, resize_nearest(label, shot.frame.image.shape[1::-1]))


def paint_verdicts(
    label: np.ndarray, candidates: Sequence[Candidate], inside: np.ndarray, goodness: np.ndarray
) -> None:
    """Number the sure objects, and leave the doubtful ones unjudged."""
    for number, each in enumerate(settle(candidates, inside, goodness, label.shape), 1):
        sure = each.segment.goodness >= SURE[1]
        label[each.segment.window][each.segment.mask] = number if sure else UNJUDGED
    for each in compress(candidates, goodness >= SURE[0]):
        _doubt(label[each.segment.window], each.segment.mask)


def filled(given: np.ndarray | None, taught: np.ndarray) -> np.ndarray:
    """The `given` label image, with the taught one's objects and background where it has none."""
    if given is None:
        return taught
    free = np.setdiff1d(np.arange(1, UNJUDGED), given)
    numbers = np.full(UNJUDGED + 1, UNJUDGED, np.uint8)
    numbers[: 1 + len(free)] = 0, *free
    numbers[np.setdiff1d(taught[given != UNJUDGED], 0)] = UNJUDGED  # it is partly labelled already
    return np.where(given == UNJUDGED, numbers[taught], given)


def _likely_boxes(boxes: Boxes) -> np.ndarray:
    """The (n, 4) corners of those that may hold one object."""
    least = np.maximum(logsumexp(boxes.logits[:, 2:], axis=1) + LEAD, LIKELY)
    small = (boxes.corners[:, 2:] - boxes.corners[:, :2]).prod(axis=1) < LARGEST_BOX
    likely = small & (boxes.objectness > least)
    return boxes.corners[[n for n in boxes.best(MOST_BOXES) if likely[n]]]


def _doubt(label: np.ndarray, mask: np.ndarray) -> None:
    """Leave the background under a mask unjudged, unless it only draws sure objects again."""
    if np.count_nonzero(mask & (label > 0) & (label < UNJUDGED)) < EXPLAINED * mask.sum():
        label[mask & (label == 0)] = UNJUDGED


@lru_cache(maxsize=1)
def _detector(models: Path) -> tuple[Proposer, Choice, Fused]:
    return Proposer(models, 'cpu', threads=1), Choice.load(), Fused(load_weights())
