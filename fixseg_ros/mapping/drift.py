"""A correction of the camera's pose, and its share for what was seen on the way."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.geometry.pose import apply, level_move, yaw_of


@dataclass(frozen=True, eq=False)
class Correction:
    """The camera was moved in the map frame, to undo drift that had built up evenly.

    Attributes:
        move: 4x4, a shift and a turn about z.
        position: (3,) the camera's, before that.
        begin, end: The odometer when the drift began and when all of it was there.
    """

    move: np.ndarray
    position: np.ndarray
    begin: float
    end: float

    def share(self, travelled: float) -> float:
        """How much of the drift there was at this reading of the odometer."""
        if travelled >= self.end:
            return 1.0
        return max(travelled - self.begin, 0) / max(self.end - self.begin, 1e-9)

    def at(self, travelled: float) -> np.ndarray:
        """The move for what was seen then."""
        share, shift = self.share(travelled), apply(self.move, self.position) - self.position
        return level_move(share * yaw_of(self.move), self.position, self.position + share * shift)
