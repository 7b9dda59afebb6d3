"""Geometry from a moving camera, through a buffer of three frames."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.corners import colour_change, transform
from fixseg_ros.geometry.motion.egomotion import FEWEST_MATCHES, Egomotion, find_egomotion
from fixseg_ros.geometry.motion.flow import dense_flow
from fixseg_ros.geometry.motion.image_motion import ImageMotion, displacement
from fixseg_ros.geometry.motion.matches import Matches, match_corners
from fixseg_ros.geometry.motion.parallax import measure_parallax
from fixseg_ros.geometry.motion.rotation import fit_rotation, parallax_beyond
from fixseg_ros.geometry.motion.sweep import soften
from fixseg_ros.runtime.fast_arrays import halve, percentiles

LEAST_PARALLAX = 0.2  # px: less says nothing about shape
ENOUGH_PARALLAX = 14.0  # px against the plane: with more, one view hides too much of the other
MOST_DRIFT = 0.16  # of the image diagonal: how far the view may leave a buffered frame
CELL = 4  # px
CHANGE = 20  # grey levels, over a patch three cells across
WATCHED = 15  # frames over which a slow change may add up to that
MOVED_ON = 2.0  # px
PARKED = 0.2  # px: a view this close to its old place means that the camera is too


@dataclass(frozen=True, eq=False)
class _Buffered:
    """An earlier frame, and the homography that lays it roughly over the newest."""

    soft: np.ndarray
    grey: np.ndarray
    alignment: np.ndarray

    def moved(self, homography: np.ndarray) -> _Buffered:
        return replace(self, alignment=homography @ self.alignment)


class MotionSensor:
    """Compares the newest frame with a reference, and keeps a successor ready to take over.

    Hand-held video has a fraction of a pixel of parallax a frame, so the buffered frames are
    chosen by parallax, not by time. A camera that stops keeps its reference, and so its geometry,
    until the scene changes.
    With `consecutive`, the reference is always the previous frame and the shift is plain optical
    flow, as in the first paper.
    """

    def __init__(self, consecutive: bool = False) -> None:
        self._consecutive = consecutive
        self._reference: _Buffered | None = None
        self._successor: _Buffered | None = None
        self._spent = False  # whether the reference's useful life is over
        self._parked: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=WATCHED)

    def measure(
        self,
        image: np.ndarray,
        step: ImageMotion | None,
        camera: Camera,
        likeness: np.ndarray | None,
    ) -> Geometry:
        """The geometry of a BGR image that came by `step` from the last one."""
        newest = _Buffered(soften(image), cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.eye(3))
        geometry = Geometry.unknown(camera, image.shape)
        if self._disturbed(newest.soft, step) or step is None or self._reference is None:
            self._reference, self._successor, self._spent = newest, None, False
            return geometry
        reference = self._reference.moved(step.homography)
        successor = self._successor and self._successor.moved(step.homography)
        if self._spent and successor and displacement(step.after, successor.alignment) > MOVED_ON:
            reference, successor = successor, None

        matches = match_corners(step.after, newest.grey, reference.grey, reference.alignment)
        reference = replace(reference, alignment=matches.alignment)
        # Things that move in front of a parked camera are no parallax.
        parked = displacement(matches.here, reference.alignment) < PARKED
        motion = None if parked else _egomotion(matches, camera)
        if motion is not None:
            geometry = measure_parallax(newest.soft, reference.soft, motion, camera, likeness)
        if self._consecutive:
            self._reference = newest
            return replace(geometry, find_shift=partial(dense_flow, newest.grey, reference.grey))

        wear = _wear(motion, reference, lost=len(matches.here) < 0.35 * len(step.after))
        if successor is None and wear >= 0.5:
            successor = newest
        # Its successor may be where the camera now stops, so it serves until the view moves on.
        self._spent = wear >= 1 and motion is not None
        if wear >= 1 and not self._spent:
            reference, successor = successor or newest, None
        elif successor is not None and wear < 0.15:  # the camera has come back
            reference, successor = successor, reference
        self._reference, self._successor = reference, successor
        return geometry

    def _disturbed(self, image: np.ndarray, step: ImageMotion | None) -> bool:
        """Whether something has come, gone or moved in front of a parked camera.

        The buffered frames then show another scene, and matching them would make up a shape.
        """
        now, parked = halve(halve(image)), self._parked
        self._parked = deque([(now, np.eye(3))], WATCHED)
        if self._consecutive or step is None or not step.still or not parked:
            return False
        # Even a parked camera may creep, so each frame keeps its alignment with the newest.
        moved = [(cells, step.at_cells_of(CELL) @ alignment) for cells, alignment in parked]
        (oldest, alignment), size = moved[0], now.shape[1::-1]
        before = cv2.warpPerspective(oldest, alignment, size, borderMode=cv2.BORDER_REPLICATE)
        changed = colour_change(before, now) > CHANGE
        if cv2.erode(changed.view(np.uint8), np.ones((3, 3))).any():
            return True
        self._parked = deque([*moved, *self._parked], WATCHED)
        return False


def _egomotion(matches: Matches, camera: Camera) -> Egomotion | None:
    """The camera's motion, if it has parallax."""
    here, there = matches.here, matches.there
    if len(here) < FEWEST_MATCHES:
        return None
    newest, earlier = camera.unproject(here), camera.unproject(there)
    turn = fit_rotation(newest, earlier, camera.fx)
    motion = find_egomotion(newest, earlier, turn, camera.fx)
    if motion is None:
        return None
    turned = camera.project(np.column_stack([newest, np.ones(len(newest))]) @ turn.T)
    stray = (there - turned) * matches.rule_out(turned)[:, None]
    (flow,) = percentiles(np.hypot(*(there - here).T), 50)
    parallax = parallax_beyond(here[motion.agree], stray[motion.agree], motion.noise, flow)
    return motion if parallax >= LEAST_PARALLAX else None


def _wear(motion: Egomotion | None, reference: _Buffered, lost: bool) -> float:
    """How far the reference is through its useful life, where 1 is the end."""
    if lost:
        return 1.0
    size = np.array(reference.grey.shape[::-1])
    points = size * np.array([[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]])
    drift = np.linalg.norm(transform(points, reference.alignment) - points, axis=1).max()
    parallax = 0.0 if motion is None else percentiles(np.abs(motion.relief), 97)[0]
    return float(max(parallax / ENOUGH_PARALLAX, drift / np.hypot(*size) / MOST_DRIFT))
