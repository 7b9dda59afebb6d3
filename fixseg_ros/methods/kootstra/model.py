"""What the `kootstra` method has learned: the cut's energy and the goodness network."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.methods.kootstra.boundary.patch_borders import BORDER_TERMS
from fixseg_ros.methods.kootstra.segmentation.superpixel_cut import REGION_TERMS, Energy
from fixseg_ros.models.network import Network
from fixseg_ros.models.weights import Weights

# Section III-D. Unlike the paper's, the network learns from symmetry fixations as well as random
# ones, since it meets those in use. It is fitted by cross-entropy with weight decay, for a fixed
# number of steps: its 46 weights see thousands of segments, so it needs no early stopping.
LAYERS = (7, 5, 1)

# The 3D cues deserve much trust from a depth camera or a stereo pair, less from flow, and mean
# something else with no dominant plane. So each of the three has its own model. The paper has one,
# as it always has stereo and a plane. With no nearness, colour and shape decide alone.
CONDITIONS = ('depth', 'motion', 'planeless')


def condition_of(geometry: Geometry) -> str:
    """Which of `CONDITIONS` a frame is in."""
    if geometry.plane is None or not geometry.confidence.any():
        return 'planeless'
    return 'motion' if geometry.source == 'motion' else 'depth'


@dataclass(frozen=True, eq=False)
class KootstraModel:
    """The model for one condition."""

    energy: Energy
    network: Network

    @classmethod
    def load(cls, weights: Weights, condition: str) -> KootstraModel:
        """Take the arrays named `kootstra/<condition>/...`."""
        name = f'kootstra/{condition}'
        energy = Energy(
            weights.take(f'{name}/border', (len(BORDER_TERMS),)),
            weights.take(f'{name}/region', (len(REGION_TERMS),)),
            float(weights.take(f'{name}/smoothness', (1,))[0]),
        )
        if energy.smoothness < 0:
            raise weights.refusal(f'{name}/smoothness', 'is negative')
        return cls(energy, Network.load(weights, name, LAYERS))

    def arrays(self, condition: str) -> dict[str, np.ndarray]:
        """What `load` reads."""
        name = f'kootstra/{condition}'
        return {
            f'{name}/border': self.energy.border.astype(np.float32),
            f'{name}/region': self.energy.region.astype(np.float32),
            f'{name}/smoothness': np.array([self.energy.smoothness], np.float32),
            **self.network.arrays(name),
        }
