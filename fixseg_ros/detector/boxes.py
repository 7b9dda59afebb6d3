"""OWL-ViT's boxes, each with an embedding that words can be compared with."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from fixseg_ros.detector.vocabulary import GROUPS

SAME_BOX = 0.7  # the IoU from which the weaker of two boxes is dropped


@dataclass(frozen=True, eq=False)
class Boxes:
    """One for each patch of the image. Most are of nothing.

    Attributes:
        corners: (n, 4) left, top, right and bottom, in shares of the image.
        embeddings: (n, d) unit vectors.
        logits: (n, groups) log odds of being anything in each of the vocabulary's groups.
    """

    corners: np.ndarray
    embeddings: np.ndarray
    logits: np.ndarray

    @classmethod
    def of(cls, outputs: list[np.ndarray], vocabulary: np.ndarray) -> Boxes:
        """From the network's outputs, and the embedding of each name."""
        boxes, embeddings, shift, scale = outputs
        centres, halves = boxes[:, :2], boxes[:, 2:] / 2
        logits = (cosines(embeddings, vocabulary) + shift) * scale
        groups = np.split(logits, np.cumsum([len(each) for each in GROUPS[:-1]]), axis=1)
        return cls(
            np.hstack([centres - halves, centres + halves]).clip(0, 1),
            embeddings,
            np.column_stack([logsumexp(each, axis=1) for each in groups]),
        )

    @property
    def objectness(self) -> np.ndarray:
        """(n,) log odds of being an object, named or not."""
        return np.logaddexp(self.logits[:, 0], self.logits[:, 1])

    def best(self, count: int) -> list[int]:
        """The likeliest objects, without repeats."""
        order, kept = np.argsort(-self.objectness), list[int]()
        while len(order) and len(kept) < count:
            kept.append(int(order[0]))
            others = order[1:]
            order = others[box_iou(self.corners[order[:1]], self.corners[others])[0] < SAME_BOX]
        return kept


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n, m) for (n, d) and (m, d) unit vectors. BLAS would start threads, which then spin."""
    return np.einsum('nd,md->nm', first, second)


def box_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n, m) for (n, 4) and (m, 4) corners."""
    low = np.maximum(first[:, None, :2], second[:, :2])
    shared = (np.minimum(first[:, None, 2:], second[:, 2:]) - low).clip(0).prod(axis=2)
    ours, theirs = ((each[:, 2:] - each[:, :2]).prod(axis=1) for each in (first, second))
    return shared / np.maximum(ours[:, None] + theirs - shared, np.finfo(np.float32).tiny)
