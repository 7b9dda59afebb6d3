"""The settings that drop an object for where or how large it is."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fixseg_ros.geometry.boxes.shape import Shape
from fixseg_ros.geometry.pose import apply
from fixseg_ros.geometry.surfaces.sampled import surface_is_sampled, surroundings_are_sampled
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.imaging.surface_model import SurfaceSample
from fixseg_ros.mapping.object_map import ObjectMap
from fixseg_ros.mapping.sighting import Keyframe


@dataclass(frozen=True)
class Limits:
    """As `Config` describes them."""

    max_range: float = 0.0
    min_size: float = 0.0
    max_size: float = 0.0
    workspace: tuple[float, ...] = ()
    memory: float = 0.0
    sampled_only: bool = False

    def admit(self, shape: Shape, to_fixed: np.ndarray | None, sure: bool = True) -> bool:
        """Whether a shape may be an object at all. Its size counts only where that is certain.

        Args:
            sure: Whether the pictures have borne out the poses, on which one camera's sizes rest.
        """
        if (box := shape.box) is None:
            return True
        longest, margin = float(box.size.max()), 1 + 3 * shape.spread
        small = shape.whole and longest * margin < self.min_size
        if (sure or not shape.spread) and (small or longest / margin > (self.max_size or math.inf)):
            return False
        if to_fixed is None or not any(self.workspace):
            return True
        centre = apply(to_fixed, box.centre)
        return bool((centre >= self.workspace[:3]).all() and (centre <= self.workspace[3:]).all())

    def reach(self, shape: Shape, origin: np.ndarray) -> bool:
        """Whether a shape is near enough to a camera."""
        return not shape.box or math.dist(shape.box.centre, origin) <= (self.max_range or math.inf)


def unsampled(
    masks: Mapping[int, Segment], known: ObjectMap, keyframe: Keyframe, sample: SurfaceSample
) -> set[int]:
    """The objects that are not on a surface that looks like the sample."""
    labels, geometry, surfaces = (
        keyframe.labels,
        keyframe.geometry,
        known.surfaces.in_view(keyframe.pose),
    )
    likeness = sample.model.likeness(keyframe.view.image)
    sampled = {e.id for e in surfaces if surface_is_sampled(e.plane, geometry, labels, likeness)}
    supports = {n: known.landmarks[n].surface for n in masks if n in known.landmarks}
    measured = {n: each for n, each in supports.items() if each and geometry.ranged}
    return {number for number in measured if measured[number] not in sampled} | {
        number
        for number, mask in masks.items()
        if number not in measured and not surroundings_are_sampled(mask, labels, likeness)
    }
