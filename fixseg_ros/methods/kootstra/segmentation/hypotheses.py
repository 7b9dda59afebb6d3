"""One segment for each fixation and each setting of the cut (Kootstra et al., section III)."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fixseg_ros.imaging.segment import Segment
from fixseg_ros.methods.kootstra.segmentation.superpixel_cut import Field, cut_from

# The paper's "multiple parameter settings": a cautious cut, which keeps touching things apart,
# and an eager one, which crosses the prints and folds of one thing. In log odds; the best of
# four sets tried on training scenes, where two settings found more objects than one.
EAGERNESS = (-0.5, 0.75)


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A segment, and the same as (n,) bool superpixels."""

    members: np.ndarray
    segment: Segment


def hypotheses_at(field: Field, fixations: np.ndarray) -> list[Hypothesis]:
    """The distinct segments that grow from (k, 2) fixations (x, y)."""
    found: dict[bytes, Hypothesis] = {}
    for fixation in fixations:
        for eagerness in EAGERNESS:
            members = cut_from(field, field.patches.at(fixation), eagerness)
            if (key := members.tobytes()) not in found:
                found[key] = Hypothesis(members, field.patches.segment(members, fixation))
    return list(found.values())


def requested_at(field: Field, fixations: np.ndarray) -> list[Hypothesis]:
    """The same for the caller's fixations, each of which gets segments of its own."""
    found = (one for point in fixations for one in hypotheses_at(field, point[None]))
    return [replace(one, segment=replace(one.segment, requested=True)) for one in found]
