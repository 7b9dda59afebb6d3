"""What one keyframe measures of each reported object."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fixseg_ros.geometry.boxes.solid import Solid
from fixseg_ros.geometry.boxes.support import measure_solids
from fixseg_ros.geometry.boxes.triangulation import Outline
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.geometry.pose import apply, inverse
from fixseg_ros.geometry.visibility import Visibility
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.tracking.absence import Keyframe
from fixseg_ros.tracking.appearance import colour_histogram
from fixseg_ros.tracking.recognition import Sighting
from fixseg_ros.tracking.shape import Shape, add_outline, add_solid
from fixseg_ros.tracking.track import Track, Tracks

PARALLAX_DOUBT = 0.15  # of a range by parallax alone, since a plain object's is its background's


@dataclass(frozen=True, eq=False)
class ObjectView:
    """An object in one keyframe. A range sensor gives its `solid`, and one camera its `outline`.

    Attributes:
        origin, direction: (3,) the camera's position, and the unit vector to the object.
        radius: Angular.
    """

    track: Track
    mask: Segment
    truncated: bool
    histogram: np.ndarray
    origin: np.ndarray
    direction: np.ndarray
    radius: float
    solid: Solid | None
    outline: Outline | None

    def sighting(self, shape: Shape | None) -> Sighting:
        """For `recognise`, given what the keyframes before have gathered."""
        ranged = 0.0, math.inf
        if self.solid:
            ranged = math.dist(self.solid.box.centre, self.origin), 0.0
        elif shape and shape.box:
            distance = math.dist(shape.box.centre, self.origin)
            ranged = distance, shape.spread * distance
        elif self.outline and (nearness := self.outline.ranged[0]):
            ranged = 1 / nearness, (self.outline.ranged[1] / nearness + PARALLAX_DOUBT) / nearness
        return Sighting(
            self.origin, self.direction, self.radius, ranged, self.truncated, self.histogram
        )

    def added_to(self, shape: Shape, keyframe: Keyframe) -> Shape:
        """The shape with this view. A mask that only bridges a miss adds nothing."""
        if self.track.missed and shape.box:
            return shape
        if self.solid:
            seen = Visibility.of(apply(inverse(keyframe.pose), shape.points), keyframe.geometry)
            own = self.mask.holds(seen.pixels)
            if keyframe.ignore is not None:
                seen = replace(
                    seen, hidden=seen.hidden | keyframe.ignore[tuple(seen.pixels.T[::-1])]
                )
            return add_solid(shape, self.solid, self.truncated, seen, own, self.origin)
        if self.outline:
            return add_outline(shape, self.outline, self.truncated)
        # With no depth on it, its box holds only while the mask stays there.
        offset = shape.box.centre - self.origin if shape.box else self.direction
        aside = np.linalg.norm(np.cross(offset, self.direction))
        return shape if shape.box and aside < shape.box.radius else Shape()


def view_objects(
    tracks: Tracks, keyframe: Keyframe, surfaces: Sequence[SupportPlane], noise: float
) -> dict[int, ObjectView]:
    """Each reported object, by id."""
    labels, geometry, pose, masks = keyframe.labels, keyframe.geometry, keyframe.pose, tracks.masks
    solids = measure_solids(labels, geometry, surfaces, pose, noise) if geometry.ranged else {}
    centres = np.reshape([mask.centre for mask in masks.values()], (-1, 2))
    rays = (
        np.column_stack([geometry.camera.unproject(centres), np.ones(len(centres))])
        @ pose[:3, :3].T
    )
    directions = dict(zip(masks, rays / np.linalg.norm(rays, axis=1, keepdims=True), strict=True))
    views = {}
    for track in (each for each in tracks.all if each.id in masks):
        mask, direction, outline = masks[track.id], directions[track.id], None
        radius = math.sqrt(mask.area / math.pi) / geometry.camera.fx
        if not geometry.ranged:
            # Of two objects on one surface, the lower in the view is in front.
            in_front = [number for number, other in directions.items() if other[2] < direction[2]]

            def voided(x: np.ndarray, y: np.ndarray, in_front: list[int] = in_front) -> np.ndarray:
                hidden = np.isin(labels[y, x], in_front)
                return hidden if keyframe.ignore is None else hidden | keyframe.ignore[y, x]

            outline = Outline.of(mask, direction, radius, voided, geometry, pose, keyframe.mount)
        truncated, solid = mask.truncated(labels.shape), solids.get(track.id)
        views[track.id] = ObjectView(
            track,
            mask,
            truncated,
            colour_histogram(keyframe.image, mask, keyframe.gain),
            pose[:3, 3],
            direction,
            radius,
            solid,
            outline,
        )
    return views
