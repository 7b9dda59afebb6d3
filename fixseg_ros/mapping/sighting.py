"""What one keyframe measures of each mask."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fixseg_ros.geometry.boxes.box import MIN_SIDE
from fixseg_ros.geometry.boxes.shape import Shape, add_outline, add_solid
from fixseg_ros.geometry.boxes.solid import Solid
from fixseg_ros.geometry.boxes.support import measure_solids
from fixseg_ros.geometry.boxes.triangulation import ANYWHERE, Outline
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.geometry.pose import apply, inverse
from fixseg_ros.geometry.visibility import Visibility, project
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.imaging.working_image import PreprocessedFrame
from fixseg_ros.mapping.look import is_bright, is_sharp, light_of, look_of
from fixseg_ros.mapping.parameters import MODEL
from fixseg_ros.mapping.surfaces import SurfaceMap


@dataclass(frozen=True, eq=False)
class Keyframe:
    """A frame that was segmented, and where it was taken. It may be kept for a later finding.

    Attributes:
        number: Counts the keyframes through the map's life.
        labels: The place of each pixel's mask among the masks, from 1.
        pose: In the map frame, which allows for this tilt of the `mount`.
        travelled: The odometer.
        planes: The surfaces in view, and the `noise` of the nearness that they were found in.
    """

    number: int
    view: PreprocessedFrame
    geometry: Geometry
    labels: np.ndarray
    pose: np.ndarray
    mount: np.ndarray
    travelled: float
    planes: Sequence[SupportPlane] = ()
    noise: float = 0.0

    @cached_property
    def to_optical(self) -> np.ndarray:
        """From the map frame."""
        return inverse(self.pose)

    @cached_property
    def light(self) -> np.ndarray:
        """The view's median colour; NaN in the dark."""
        return light_of(self.view.image)

    @cached_property
    def legible(self) -> bool:
        """Whether it is bright and sharp enough for a mask's absence to mean anything."""
        return not math.isnan(self.light[0]) and is_sharp(self.view.half)

    def look_at(self, segment: Segment) -> np.ndarray:
        """The look of some of its pixels."""
        return look_of(segment, self.view.image, self.labels, self.light)

    def sees(self, points: np.ndarray) -> Visibility:
        """What it shows at (n, 3) points of the map frame. The robot's own body hides them."""
        seen = Visibility.of(apply(self.to_optical, points), self.geometry)
        if (ignore := self.view.ignore) is None:
            return seen
        return replace(seen, hidden=seen.hidden | ignore[tuple(seen.pixels.T[::-1])])


@dataclass(frozen=True, eq=False)
class Estimate:
    """Where an object is, how large it is and how it looks: by one view, or by all of them.

    Attributes:
        origin: (3,) the camera's position.
        radius: That of a ball of about its size, if it is at `centre`.
        spread: The noise of its range from `origin`, as a share. It is large for a bare bearing.
        whole: False if it may be larger, since the image's border cut it.
    """

    centre: np.ndarray
    origin: np.ndarray
    radius: float
    spread: float
    whole: bool
    look: np.ndarray


@dataclass(frozen=True, eq=False)
class Sighting:
    """A mask in the map frame. A range sensor gives its `solid`, and one camera its `outline`.

    It is `free` unless depth shows that something goes on above it, of which it may be a part.
    One camera also has the `heights` of the surfaces that it may stand on.
    """

    mask: Segment
    estimate: Estimate
    solid: Solid | None
    outline: Outline | None
    free: bool
    heights: Sequence[float]

    @property
    def glare(self) -> bool:
        """Whether it has no depth and is all brighter than what is around it, as sunlight is."""
        blind = not self.outline and not (self.solid and self.solid.measured)
        return blind and is_bright(self.estimate.look) and not self.mask.requested

    @property
    def sunlight(self) -> bool:
        """Whether it is glare that lies flat on a surface, and so no object at all."""
        return bool(self.solid and self.solid.box.size[2] <= MIN_SIDE and self.glare)

    def evidence(self, chosen: bool) -> float:
        """The log odds that it gives for an object. Darkness and glare give none.

        Args:
            chosen: Whether the detector has just taken it for a whole object.
        """
        goodness = self.mask.goodness
        if not (self.solid or self.outline) or self.glare or math.isnan(self.estimate.look[0, 0]):
            return 0.0
        odds = math.log((goodness + 0.02) / (1.02 - goodness)) - MODEL.doubt
        odds *= MODEL.looked if chosen else 1
        odds *= MODEL.one_camera if self.outline else 1
        return odds if self.estimate.whole and (self.free or chosen) else odds * MODEL.partial

    def added_to(self, shape: Shape, keyframe: Keyframe, watched: bool) -> Shape:
        """The shape with this view."""
        estimate, truncated = self.estimate, not self.estimate.whole
        if self.solid and (self.solid.measured or not len(shape.points)):
            seen = keyframe.sees(shape.points)
            own = self.mask.holds(seen.pixels)
            return add_solid(shape, self.solid, truncated, seen, own, estimate.origin, watched)
        if self.outline:
            return add_outline(shape, self.outline, truncated, watched, self.heights)
        # With no depth on it, its box holds only while the mask stays there.
        if shape.box and (truncated or aside(estimate, shape.box.centre) < shape.box.radius):
            return shape
        return Shape()


def aside(estimate: Estimate, point: np.ndarray) -> float:
    """How far a point lies from the line of sight to an estimate."""
    ray, offset = estimate.centre - estimate.origin, point - estimate.origin
    return math.dist(offset, ray * max(offset @ ray, 0) / (ray @ ray))


def sight(masks: Sequence[Segment], keyframe: Keyframe, surfaces: SurfaceMap) -> list[Sighting]:
    """Measure the masks that a keyframe's labels were painted from."""
    labels, geometry, pose = keyframe.labels, keyframe.geometry, keyframe.pose
    solids, origin, ignore = {}, pose[:3, 3], keyframe.view.ignore
    if geometry.ranged:
        solids = measure_solids(labels, geometry, keyframe.planes, pose, keyframe.noise)
    centres = geometry.camera.unproject(np.reshape([mask.centre for mask in masks], (-1, 2)))
    directions = np.column_stack([centres, np.ones(len(centres))]) @ pose[:3, :3].T
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    sightings = []
    under = surfaces.met_by(origin, directions) if not geometry.ranged else [()] * len(masks)
    for number, (mask, direction, heights) in enumerate(
        zip(masks, directions, under, strict=True), 1
    ):
        angle = math.sqrt(mask.area / math.pi) / geometry.camera.fx
        solid, outline, (nearness, noise) = solids.get(number), None, ANYWHERE
        if not geometry.ranged:
            # Of two objects on one surface, the lower in the view is in front.
            in_front = np.append(False, directions[:, 2] < direction[2])

            def hidden(x: np.ndarray, y: np.ndarray, in_front: np.ndarray = in_front) -> np.ndarray:
                return in_front[labels[y, x]] | (ignore is not None and ignore[y, x])

            when = keyframe.mount, keyframe.travelled
            outline = Outline.of(mask, direction, angle, hidden, geometry, pose, *when)
        if solid and solid.measured:
            centre, radius, spread = solid.box.centre, solid.box.radius, 0.0
        else:
            centre, radius, spread = (
                origin + direction / nearness,
                angle / nearness,
                noise / nearness,
            )
        whole, look = not mask.truncated(labels.shape), keyframe.look_at(mask)
        estimate = Estimate(centre, origin, radius, spread, whole, look)
        sightings.append(
            Sighting(
                mask, estimate, solid, outline, not solid or _is_free(solid, keyframe), heights
            )
        )
    return sightings


def _is_free(solid: Solid, keyframe: Keyframe) -> bool:
    """Whether the camera sees past the space just over a solid, or sees another object there."""
    box, gap = solid.box, MODEL.height_noise
    above = box.centre + np.outer(box.size[2] / 2 + gap * np.array([1, 1.75, 2.5]), (0, 0, 1))
    points = apply(keyframe.to_optical, above)
    pixels, in_view = project(points, keyframe.geometry)
    x, y = np.rint(pixels).astype(int).T
    filled = keyframe.geometry.nearness[y, x] * (points[:, 2] + gap) > 1
    return bool((in_view & filled & (keyframe.labels[y, x] == 0)).mean() < 0.5)
