"""How often each real scene is shown, and which of two folds it is in.

Scenes whose names start with the same word are a family: they probably share a table, a camera
and objects. A large family is shown less than its size, and a family stays in one fold.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fixseg_ros.io.scene import Scene

FOLDS = 2
VIDEO_WEIGHT = 2.0  # of a run of frames against a still
FAMILIARITY = 0.4  # a scene's weight falls by this power of its family's size


@dataclass(frozen=True, eq=False)
class RealScene:
    """A scene, the indices of its labelled shots, how much it weighs, and its fold."""

    scene: Scene
    labelled: list[int]
    weight: float
    fold: int


def weigh(scenes: Sequence[Scene]) -> list[RealScene]:
    """Give each scene its weight and its fold."""
    families = [re.split(r'(?<=[^\W\d_])[\W\d_]', scene.name.casefold())[0] for scene in scenes]
    sizes = Counter(families)
    weights = [
        (VIDEO_WEIGHT if len(scene.shots) > 1 else 1) / sizes[family] ** FAMILIARITY
        for scene, family in zip(scenes, families, strict=True)
    ]
    # With too few families to share out, scenes take turns.
    groups = families if len(sizes) >= 2 * FOLDS else [str(n) for n in range(len(scenes))]
    totals: Counter[str] = Counter()
    for group, weight in zip(groups, weights, strict=True):
        totals[group] += weight  # type: ignore[assignment]
    loads, folds = np.zeros(FOLDS), {}
    for group, total in totals.most_common():
        folds[group] = int(loads.argmin())
        loads[folds[group]] += total
    labelled = (
        [n for n, shot in enumerate(each.shots) if shot.label is not None] for each in scenes
    )
    rows = zip(scenes, labelled, weights, groups, strict=True)
    return [RealScene(scene, shots, weight, folds[group]) for scene, shots, weight, group in rows]


def turns(weights: Sequence[float], count: int) -> list[int]:
    """`count` indices, each as often as its weight says."""
    if not count:
        return []
    edges = np.cumsum(weights)
    return np.searchsorted(edges, (np.arange(count) + 0.5) / count * edges[-1]).tolist()
