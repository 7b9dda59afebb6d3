"""The unit of a depth camera's values, which files and encodings often misstate."""

from __future__ import annotations

import numpy as np

from fixseg_ros.io.ambiguity import AmbiguousInput

MILLIMETRE = 0.001
# A scene in which to pick things up has a tenth of its depth nearer than FARTHEST metres, and a
# tenth farther than NEAREST. In 190 real ones, these tenths reached 1.1 and 0.4 m.
NEAREST, FARTHEST = 0.2, 3.0
_ONCE_DOUBTED = 1.5  # replaces FARTHEST: a camera in tenths of a millimetre is seldom within 15 cm
_SAMPLES = 64  # along the shorter side
_FEWEST = 0.02  # the share of pixels with depth, below which a frame says nothing


class DepthUnits:
    """Turns one camera's depth into metres. The first frame that can be true settles the unit.

    Args:
        scale: Metres for each stored unit. 0 goes by the encoding.
    """

    def __init__(self, scale: float = 0.0) -> None:
        self._scale, self._farthest = scale, FARTHEST
        self._factors: dict[float, float] = {}

    def to_metres(self, depth: np.ndarray, unit: float) -> np.ndarray:
        """Correct float32 depth, 0 where unknown, that was read as `unit` metres a value."""
        factor = self._scale / unit or self._factors.get(unit) or self._judge(depth, unit)
        return depth if factor == 1 else depth * np.float32(factor)

    def _judge(self, depth: np.ndarray, unit: float) -> float:
        step = max(min(depth.shape) // _SAMPLES, 1)
        sample = depth[::step, ::step]
        if np.count_nonzero(sample) < _FEWEST * sample.size:
            return 1.0
        near, middle, far = np.percentile(sample[sample > 0], [10, 50, 90]).tolist()

        def possible(factor: float) -> bool:
            return near * factor <= self._farthest and far * factor >= NEAREST

        if possible(1):
            return self._factors.setdefault(unit, 1.0)
        if unit == 1 and possible(MILLIMETRE) and not possible(10 * MILLIMETRE):
            return self._factors.setdefault(unit, MILLIMETRE)
        self._farthest = _ONCE_DOUBTED
        guess = unit * 10.0 ** -round(np.log10(middle / 0.7))  # which puts it at arm's length
        raise AmbiguousInput(
            f'depth lies mostly {near:.3g} to {far:.3g} m away if its unit is {unit:g} m, which is '
            f'too {"far" if far >= NEAREST else "near"} to trust; set depth_scale (--depth-scale) '
            f'to the metres in one unit: perhaps {guess:g}, or {unit:g} if that is true'
        )
