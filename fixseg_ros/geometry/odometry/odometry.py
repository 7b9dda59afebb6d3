"""The camera's pose in the local frame, which has z up and never jumps.

Boxes, surfaces and the map are kept in it. It has the axes of the caller's fixed frame, until that
jumps. With no pose to believe, the camera is followed by the pictures' corners and their depth.
"""

from __future__ import annotations

import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.geometry.odometry.correspondences import Correspondences
from fixseg_ros.geometry.pose import angle_of, inverse, levelled, rigid, upright

LEVER = 1.5  # metres: a turn's error displaces things about this far away
FEWEST_CORNERS = 6


class Odometry:
    """Follows the camera, a frame at a time.

    Attributes:
        pose: From the optical frame to the local one.
        to_fixed: From the local frame to the caller's; a shift and a turn about z.
        travelled: Metres of travel and turning so far, with which odometry's drift grows.
        anchored: Whether `pose` is in the frame of the map, which a cut without poses leaves.
        continuous: Whether it is in the same frame as the pose before.
    """

    def __init__(self) -> None:
        self.pose, self.to_fixed, self.travelled = np.eye(4), np.eye(4), 0.0
        self.anchored = self.continuous = False
        self._last_given: np.ndarray | None = None

    def follow(self, motion: ImageMotion | None, geometry: Geometry) -> None:
        """Move by the pictures alone."""
        self.continuous = motion is not None
        self.anchored &= self.continuous
        if motion and not motion.still and geometry.ranged and len(motion.after) >= FEWEST_CORNERS:
            self.pose = self.pose @ Correspondences.of(motion, geometry).fit_step(np.eye(4))

    def level(self, up: np.ndarray) -> None:
        """Undo the tilt that `follow` adds up, given up in the optical frame."""
        self.pose = levelled(self.pose, up)

    def take(self, given: np.ndarray) -> None:
        """Move to a pose that is believed."""
        if self._last_given is None:  # far from an origin, as in UTM, float32 would lose decimetres
            self.to_fixed = rigid(np.eye(3), given[:3, 3])
        self.pose = inverse(self.to_fixed) @ given
        if self._last_given is not None:
            step = inverse(self._last_given) @ self.pose
            self.travelled += float(np.linalg.norm(step[:3, 3])) + LEVER * angle_of(step)
        self._last_given, self.continuous, self.anchored = self.pose, self.anchored, True

    def jump(
        self, given: np.ndarray, guess: np.ndarray, motion: ImageMotion, geometry: Geometry
    ) -> None:
        """The fixed frame has moved, while the camera made a step like `guess`."""
        true = self.pose @ Correspondences.of(motion, geometry).fit_step(guess)
        self.to_fixed = upright(given @ inverse(true), true[:3, 3])
        self.take(given)
        self.pose = true  # which has no tilt from a pose that is only a glitch
