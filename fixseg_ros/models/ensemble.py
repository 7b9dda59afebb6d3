"""Several fits of one model, answering together. They err in different places."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fixseg_ros.models.graph_network import GraphInput, GraphNetwork, Logits
from fixseg_ros.models.network import Network
from fixseg_ros.runtime.threads import parallel_map


@dataclass(frozen=True, eq=False)
class GraphEnsemble:
    """Averages log odds."""

    members: Sequence[GraphNetwork]

    def __call__(self, graph: GraphInput) -> Logits:
        """Classify a graph."""
        answers = (
            vars(each).values() for each in parallel_map(lambda net: net(graph), self.members)
        )
        return Logits(*(np.mean(each, axis=0) for each in zip(*answers, strict=True)))


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Averages predictions."""

    members: Sequence[Network]

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Predict (n,) values from (n, inputs) features."""
        return np.mean([member(features) for member in self.members], axis=0)
