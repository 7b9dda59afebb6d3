"""A frame's superpixels beside its true labels, to score the segments made of them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.io.scene import UNJUDGED
from fixseg_ros.methods.kootstra.boundary.patches import Patches, find_patches


@dataclass(frozen=True, eq=False)
class LabelledPatches:
    """One labelled frame.

    Attributes:
        overlap: (n, 1 + objects) each superpixel's pixels of the background, then of each object.
    """

    image: np.ndarray
    patches: Patches
    overlap: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray, geometry: Geometry, label: np.ndarray) -> LabelledPatches:
        """Pre-segment a BGR image, and count its uint8 labels in each superpixel."""
        patches = find_patches(image, geometry)
        partition, values = patches.superpixels, UNJUDGED + 1
        cells = (partition.labels * values + label).ravel()
        counts = np.bincount(cells, minlength=partition.count * values).reshape(-1, values)
        objects = 1 + np.flatnonzero(counts[:, 1:UNJUDGED].any(axis=0))
        # Training holds hundreds of frames at once, and draws none.
        lean = replace(
            partition, runs=partition.runs[:0].copy(), crossings=partition.crossings[:0].copy()
        )
        return cls(image, replace(patches, superpixels=lean), counts[:, [0, *objects]])

    @property
    def owner(self) -> np.ndarray:
        """(n,) the column of `overlap` that holds most of each superpixel; -1 if not judged."""
        judged = 2 * self.overlap.sum(axis=1) >= self.patches.area
        return np.where(judged, self.overlap.argmax(axis=1), -1)

    def judges(self, members: np.ndarray) -> bool:
        """Whether at least half of a segment, as (n,) bool superpixels, is judged."""
        return bool(2 * self.overlap[members].sum() >= self.patches.area[members].sum())

    def f1(self, members: np.ndarray) -> np.ndarray:
        """A segment's F1 against each column of `overlap`. Against the background it is 0."""
        common = self.overlap[members].sum(axis=0)
        scores = 2 * common / np.maximum(common.sum() + self.overlap.sum(axis=0), 1)
        scores[0] = 0
        return scores

    def random_fixations(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """(count, 2) points (x, y), uniform over the judged superpixels, or none if none is."""
        rows, columns = np.nonzero((self.owner >= 0).take(self.patches.superpixels.labels))
        chosen = rng.choice(len(rows), min(count, len(rows)), replace=False)
        return np.column_stack([columns[chosen], rows[chosen]]).astype(float)
