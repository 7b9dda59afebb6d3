"""How much a view is like the pictures that some weights were adapted to."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.models.image_network import SUMMARY
from fixseg_ros.models.weights import Weights

NAME = 'familiarity'


@dataclass(frozen=True, eq=False)
class Familiarity:
    """Compares the image network's summaries, which are means over whole pictures.

    Attributes:
        mean, scale: (SUMMARY,) which standardise the summaries of all kinds of scenes.
        pictures: (n, SUMMARY) the summaries of those that the weights were adapted to.
    """

    mean: np.ndarray
    scale: np.ndarray
    pictures: np.ndarray

    @classmethod
    def of(cls, pictures: np.ndarray, others: np.ndarray) -> Familiarity:
        """From the summaries of the pictures, and of varied other scenes."""
        return cls(others.mean(axis=0), 1 / (others.std(axis=0) + 1e-3), pictures)

    @classmethod
    def load(cls, weights: Weights) -> Familiarity:
        """Take it from adapted weights."""
        count = max(np.size(weights.arrays.get(f'{NAME}/pictures', [])) // SUMMARY, 1)
        shapes = {'mean': (SUMMARY,), 'scale': (SUMMARY,), 'pictures': (count, SUMMARY)}
        return cls(*(weights.take(f'{NAME}/{part}', shape) for part, shape in shapes.items()))

    def arrays(self) -> dict[str, np.ndarray]:
        """What `load` reads."""
        return {f'{NAME}/{part}': array for part, array in vars(self).items()}

    def __call__(self, summary: np.ndarray) -> float:
        """The cosine to the most alike picture: 1 for that picture, and about 0 for any scene."""
        view, pictures = ((each - self.mean) * self.scale for each in (summary, self.pictures))
        lengths = np.linalg.norm(pictures, axis=1) * np.linalg.norm(view)
        return float(np.max(pictures @ view / (lengths + 1e-9)))
