"""Where the camera is and which way is up, from the caller's word and from the pictures."""

from __future__ import annotations

import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.geometry.odometry.odometry import Odometry
from fixseg_ros.geometry.odometry.pose_check import PoseChecker, PoseFault
from fixseg_ros.geometry.surfaces.gravity import LEVEL, find_gravity
from fixseg_ros.geometry.surfaces.grid import Grid
from fixseg_ros.imaging.working_image import PreprocessedFrame


class Localiser:
    """Believes a frame's `pose` and `up` unless its pictures contradict them.

    Attributes:
        fault: That of the last frame.
        believed: Whether it had a pose, and that was taken.
        pose: If so that pose, less the error of the mount.
        doubted: Whether it casts doubt on all the poses so far.
        up: In its optical frame. None if nothing has told it, so that there can be no boxes.
    """

    def __init__(self) -> None:
        self.odometry = Odometry()
        self.fault: PoseFault | None = None
        self.believed = self.doubted = False
        self.pose: np.ndarray | None = None
        self.up: np.ndarray | None = None
        self._checker = PoseChecker()
        self._up_confirmed = self._up_denied = False

    @property
    def mount(self) -> np.ndarray:
        """The 3x3 correction that `pose` has."""
        return self._checker.mount.correction[:3, :3]

    def update(
        self,
        view: PreprocessedFrame,
        motion: ImageMotion | None,
        geometry: Geometry,
        cells: tuple[Grid, np.ndarray] | None,
    ) -> None:
        """Take a frame. A range sensor's keyframe comes with its grid, and the cells' labels."""
        pose, odometry, checker = (
            view.pose if view.calibrated else None,
            self.odometry,
            self._checker,
        )
        fault = checker.check(pose, motion, geometry)
        given = None if fault is PoseFault.WRONG_AXES else view.up
        was_level = self.up is not None and motion is not None
        up = given
        if cells is not None:
            before = self.up if was_level else None
            gravity = find_gravity(*cells, geometry.plane, given, before, self._up_confirmed)
            if gravity is not None:
                self._up_confirmed |= gravity.confirms
                self._up_denied = gravity.denies or (self._up_denied and not gravity.confirms)
                silent = self._up_denied and given is not None and not gravity.denies
                up = before if silent else gravity.up
        elif self._up_denied:
            up = None
        if self._up_denied and given is not None:
            fault = PoseFault.WRONG_UP

        self.fault, self.believed = fault, pose is not None and fault in (None, PoseFault.JUMP)
        proven = checker.confirmed and fault is not PoseFault.WRONG_UP
        self.doubted = pose is not None and not self.believed and not proven
        self.pose = pose @ checker.mount.correction if pose is not None and self.believed else None
        if self.pose is not None:
            if fault and motion:
                odometry.jump(self.pose, checker.step, motion, geometry)
            else:
                odometry.take(self.pose)
        else:
            odometry.follow(motion, geometry)
            if pose is not None and odometry.anchored:
                odometry.anchored = odometry.continuous = False
            if up is not None and not odometry.anchored:
                odometry.continuous &= was_level and bool(up @ odometry.pose[2, :3] > LEVEL)
                odometry.level(up)
        self.up = odometry.pose[2, :3] if up is None and was_level else up
