"""The unit of a depth camera's values: as it is stated, or else as their encoding suggests."""

from __future__ import annotations

import numpy as np

MILLIMETRE = 0.001
_METRES_BELOW, _MILLIMETRES_ABOVE = 3.0, 300.0  # for the nearest tenth of float depth
_SAMPLES = 64  # along the shorter side
_FEWEST = 0.02  # the share of pixels with depth, below which a frame says nothing


class DepthUnits:
    """Turns one camera's depth into metres. It remembers whether its floats are millimetres.

    Args:
        scale: Metres for each stored unit. 0 goes by the encoding.
    """

    def __init__(self, scale: float = 0.0) -> None:
        self._scale, self._float_unit = scale, 0.0

    def to_metres(self, depth: np.ndarray, unit: float) -> np.ndarray:
        """Correct float32 depth, 0 where unknown, that was read as `unit` metres a value."""
        floats = unit == 1 and not self._scale
        if floats and not self._float_unit and (span := span_of(depth)):
            if span[0] <= _METRES_BELOW:
                self._float_unit = 1.0
            elif span[0] > _MILLIMETRES_ABOVE:
                self._float_unit = MILLIMETRE
        factor = (self._float_unit if floats else self._scale / unit) or 1
        return depth if factor == 1 else depth * np.float32(factor)


def span_of(depth: np.ndarray) -> tuple[float, float] | None:
    """The depths that a tenth of it is nearer and farther than, unless it has hardly any."""
    step = max(min(depth.shape) // _SAMPLES, 1)
    sample = depth[::step, ::step]
    if np.count_nonzero(sample) < _FEWEST * sample.size:
        return None
    near, far = np.percentile(sample[sample > 0], [10, 90]).tolist()
    return near, far
