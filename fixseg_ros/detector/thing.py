"""What a look finds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.imaging.segment import Segment


@dataclass(frozen=True, eq=False)
class Thing:
    """One whole object in one frame.

    Attributes:
        segment: Its `goodness` is the F that it is expected to have with one whole object.
        embedding: (d,) float32, for names and words. A weighted mean over views is one too.
            In a crowded view the least likely things have zeros, which change no such mean.
        fast: The index of the method's mask, if that is the one that was chosen.
    """

    segment: Segment
    embedding: np.ndarray
    fast: int | None = None
