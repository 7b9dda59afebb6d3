"""The settings that drop an object for where or how large it is."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.geometry.boxes.box import UprightBox
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.geometry.pose import apply
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.imaging.surface_model import SurfaceSample
from fixseg_ros.runtime.fast_arrays import subsample
from fixseg_ros.tracking.absence import Keyframe
from fixseg_ros.tracking.surface_map import Surface

CELL = 4  # px: a likeness has one value for so many
ON_SURFACE = 0.015  # of the range
SURFACE_ALIKE = 0.4  # a surface's mean likeness to the sample
AROUND_ALIKE = 0.25  # ... and that of an object's surroundings, which a wall may share

_AROUND = np.ones((7, 7), np.uint8)


@dataclass(frozen=True)
class Limits:
    """As `Config` describes them."""

    max_range: float = 0.0
    min_size: float = 0.0
    max_size: float = 0.0
    workspace: tuple[float, ...] = ()
    memory: float = 0.0
    sampled_only: bool = False

    def admit(self, box: UprightBox, whole: bool, to_fixed: np.ndarray | None) -> bool:
        """Whether a box may be an object at all. One that is not `whole` may be larger."""
        longest = float(box.size.max())
        if (whole and longest < self.min_size) or longest > (self.max_size or math.inf):
            return False
        if to_fixed is None or not any(self.workspace):
            return True
        centre = apply(to_fixed, box.centre)
        return bool((centre >= self.workspace[:3]).all() and (centre <= self.workspace[3:]).all())

    def reach(self, box: UprightBox, origin: np.ndarray) -> bool:
        """Whether a box is near enough to a camera."""
        return math.dist(box.centre, origin) <= (self.max_range or math.inf)


def unsampled(
    masks: Mapping[int, Segment],
    supports: Mapping[int, int | None],
    surfaces: Sequence[Surface],
    keyframe: Keyframe,
    sample: SurfaceSample,
) -> set[int]:
    """The objects that are not on a surface that looks like the sample."""
    likeness, labels, geometry = (
        sample.model.likeness(keyframe.image),
        keyframe.labels,
        keyframe.geometry,
    )
    sampled = {e.id for e in surfaces if _surface_is_sampled(e.plane, geometry, labels, likeness)}
    measured = {n: each for n, each in supports.items() if each and geometry.ranged}
    return {number for number in measured if measured[number] not in sampled} | {
        number
        for number, mask in masks.items()
        if number not in measured and not _surroundings_are_sampled(mask, labels, likeness)
    }


def _surface_is_sampled(
    plane: SupportPlane, geometry: Geometry, labels: np.ndarray, likeness: np.ndarray
) -> bool:
    """Whether the bare part of a surface looks like the sample."""
    nearness, rays = subsample(CELL, geometry.nearness), geometry.camera.rays(labels.shape, CELL)
    level = plane.nearness(rays)
    on = (np.abs(nearness - level) < ON_SURFACE * level) & (plane.reach(rays) > 0)
    on &= subsample(CELL, labels) == 0
    return bool(on.any() and cv2.resize(likeness, on.shape[::-1])[on].mean() > SURFACE_ALIKE)


def _surroundings_are_sampled(segment: Segment, labels: np.ndarray, likeness: np.ndarray) -> bool:
    """Without surfaces: whether much of what is around an object looks like the sample."""
    near = cv2.dilate(subsample(CELL, segment.full(labels.shape)).view(np.uint8), _AROUND) > 0
    near &= subsample(CELL, labels) == 0
    return not near.any() or cv2.resize(likeness, near.shape[::-1])[near].mean() > AROUND_ALIKE
