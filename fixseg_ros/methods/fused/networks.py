"""The networks of `fused`, and which of them answer when a file has several sets.

Twenty pictures cannot teach a network one place without costing it some of what it knew of others.
So adapted weights keep those that they started from, and leave unfamiliar views to them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fixseg_ros.methods.fused.boundary.cascade import load_cascade
from fixseg_ros.methods.fused.selection.goodness import load_goodness
from fixseg_ros.models.ensemble import Ensemble, GraphEnsemble
from fixseg_ros.models.familiarity import Familiarity
from fixseg_ros.models.image_network import ARRAY, ImageNetwork
from fixseg_ros.models.weights import Weights

# The familiarity from which adapted networks answer: if they did for the last keyframe, and if not.
# About one picture in twenty of other real places reaches the second.
FAMILIAR = {True: 0.35, False: 0.43}
CLOSE = 0.1  # of two sets whose familiarities differ by less, the newer answers


@dataclass(frozen=True, eq=False)
class Networks:
    """One set. Version 1 has no `image` network, and only an adapted set has a `familiarity`."""

    image: ImageNetwork | None
    cascade: Sequence[GraphEnsemble]
    goodness: Ensemble
    familiarity: Familiarity | None


def load_networks(weights: Weights, provider: str = 'cpu') -> list[Networks]:
    """Every set in a file, newest first."""
    image, earlier = ImageNetwork.load(weights, provider), weights.earlier()
    if earlier and not image:
        raise weights.refusal(ARRAY, 'is missing')
    familiarity = Familiarity.load(weights) if earlier else None
    newest = Networks(image, load_cascade(weights), load_goodness(weights), familiarity)
    return [newest, *(load_networks(earlier, provider) if earlier else [])]


def choose_networks(sets: Sequence[Networks], image: np.ndarray, last: Networks | None) -> Networks:
    """The set that was adapted to views most like this BGR image, or else the oldest."""
    margins = [
        each.familiarity(each.image.summary(image)) - FAMILIAR[each is last]
        for each in sets
        if each.image and each.familiarity
    ]
    least = max(max(margins, default=0) - CLOSE, 0)
    return next((each for each, m in zip(sets, margins, strict=False) if m >= least), sets[-1])
