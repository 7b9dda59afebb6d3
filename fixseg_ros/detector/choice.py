"""The small model that says which candidates are whole objects."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fixseg_ros.detector.boxes import cosines
from fixseg_ros.detector.measures import Measures
from fixseg_ros.errors import InputError
from fixseg_ros.models.ensemble import Ensemble
from fixseg_ros.models.network import Network
from fixseg_ros.models.weights import Weights

VERSION = 1  # a change to what it reads needs a new one
SHIPPED = Path(__file__).with_name('choice.npz')
HIDDEN, MEMBERS = (32,), 8
LEAST_GOODNESS = 0.5  # below about half, a mask adds more wrong pixels than right ones
MOST_SHARED = 0.35  # of the smaller of two chosen masks
ALIKE = 0.7  # the IoU from which two candidates are drawings of one thing
WITHIN = 0.8  # the share of a part that lies in its whole


@dataclass(frozen=True, eq=False)
class Choice:
    """Linear probes of the large models' features, then small networks.

    Attributes:
        probes: (probes, inputs), for `probe_inputs`.
        networks: For `network_inputs`.
    """

    probes: np.ndarray
    networks: Ensemble

    @classmethod
    def load(cls, path: Path = SHIPPED) -> Choice:
        """Read what `save` wrote."""
        with np.load(path) as file:
            weights = Weights(dict(file), str(path))
        if (version := weights.arrays['version']) != VERSION:
            raise InputError(f'{path} has version {version}, and this release reads {VERSION}')
        sizes = len(weights.arrays['0/matrix0']), *HIDDEN, 1
        networks = [Network.load(weights, str(index), sizes) for index in range(MEMBERS)]
        return cls(weights.arrays['probes'], Ensemble(networks))

    def save(self, path: Path, command: str) -> None:
        """Write one `.npz`, with a record of the command that fitted it."""
        arrays: dict[str, Any] = {'version': VERSION, 'command': command, 'probes': self.probes}
        for index, network in enumerate(self.networks.members):
            arrays |= network.arrays(str(index))
        with path.open('wb') as file:
            np.savez_compressed(file, **arrays)

    def goodness(self, measures: Measures) -> np.ndarray:
        """(n,) the F that each candidate is expected to have with a whole object."""
        opinions = cosines(probe_inputs(measures), self.probes)
        return self.networks(network_inputs(measures, opinions))


def probe_inputs(measures: Measures) -> np.ndarray:
    """(n, inputs), of which the last is 1."""
    ones = np.ones(len(measures.inside), np.float32)
    return np.column_stack([measures.appearance, measures.embeddings, ones])


def network_inputs(measures: Measures, opinions: np.ndarray) -> np.ndarray:
    """(n, inputs), given (n, 2) probes' opinions of lying on objects, and of being a whole one."""
    columns, inside = measures.columns, measures.inside
    others = ~np.eye(len(inside), dtype=bool)
    iou = others * inside * inside.T / np.maximum(inside + inside.T - inside * inside.T, 1e-6)
    alike, fast, redrawn = iou >= ALIKE, columns['fast'] > 0, columns['redrawn'] > 0
    wholes = (inside > WITHIN) & others & ~alike
    inputs = [*columns.values(), *opinions.T, (inside * fast).sum(axis=1).clip(0, 1)]
    inputs += [(iou * kind).max(axis=1) for kind in (fast, redrawn, ~fast & ~redrawn)]
    inputs += [np.log1p(wholes.T @ fast.astype(np.float32)), (inside * wholes.T * fast).sum(axis=1)]
    for values in (opinions[:, -1], columns['quality'], np.exp(columns['objectness'] / 2)):
        inputs += [(each * values).max(axis=1) for each in (alike, wholes, wholes.T)]
        inputs.append((wholes.T * np.sqrt(inside) * values).max(axis=1))
    return np.column_stack(inputs).astype(np.float32)


def choose(goodness: np.ndarray, inside: np.ndarray, least: float = LEAST_GOODNESS) -> list[int]:
    """The likeliest candidates that are not drawings, parts or wholes of one another."""
    clashes, chosen = np.maximum(inside, inside.T) > MOST_SHARED, list[int]()
    for index in np.argsort(-goodness, kind='stable').tolist():
        if goodness[index] >= least and not clashes[index, chosen].any():
            chosen.append(index)
    return chosen
