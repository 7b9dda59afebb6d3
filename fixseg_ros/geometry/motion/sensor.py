"""Geometry from a moving camera, through a ring buffer of three frames."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.corners import colour_change, transform
from fixseg_ros.geometry.motion.egomotion import (
    FEWEST_MATCHES,
    Egomotion,
    find_egomotion,
    refine_egomotion,
)
from fixseg_ros.geometry.motion.flow import dense_flow
from fixseg_ros.geometry.motion.image_motion import NO_MOTION, ImageMotion, displacement
from fixseg_ros.geometry.motion.matches import Matches, match_corners
from fixseg_ros.geometry.motion.parallax import measure_parallax
from fixseg_ros.geometry.motion.ring_buffer import BufferedFrame, RingBuffer
from fixseg_ros.geometry.motion.rotation import fit_rotation, parallax_beyond
from fixseg_ros.geometry.motion.sweep import soften
from fixseg_ros.geometry.odometry.correspondences import Correspondences
from fixseg_ros.geometry.pose import inverse
from fixseg_ros.runtime.fast_arrays import halve, percentiles

LEAST_PARALLAX = 0.2  # px: less says nothing about shape
LEAST_BASELINE = 0.004  # metres: odometry gives no direction for less
LEAST_SHIFT = 2.0  # px that such a baseline must move the usual corner
ENOUGH_PARALLAX = 14.0  # px against the plane: with more, one view hides too much of the other
MOST_DRIFT = 0.16  # of the image diagonal: how far the view may leave a buffered frame
CELL = 4  # px
CHANGE = 20  # grey levels, over a patch three cells across
SLOW_CHANGE = 1.5  # seconds over which a slow change may add up to that
MOST_PARKED = 100  # frames that are kept for this, however fast they come
MOVED_ON = 2.0  # px
PARKED = 0.2  # px: a view this close to its old place means that the camera is too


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
        self._frames: RingBuffer | None = None
        self._expired = False  # whether the reference's useful life is over
        self._parked: list[tuple[np.ndarray, ImageMotion]] = []  # with the motion since each

    def measure(
        self,
        image: np.ndarray,
        motion: ImageMotion | None,
        camera: Camera,
        likeness: np.ndarray | None,
        pose: np.ndarray | None = None,
        roll: float = 0.0,
    ) -> Geometry:
        """The geometry of a BGR image that came by `motion` from the last one.

        It is metric where the `pose` of a calibrated camera, and the reference's, fit the corners.
        """
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        newest, frames = BufferedFrame(soften(image), grey, np.eye(3), pose), self._frames
        geometry = Geometry.unknown(camera, image.shape)
        if self._scene_changed(newest.soft, motion) or motion is None or frames is None:
            self._frames, self._expired = RingBuffer(newest), False
            return geometry
        frames.push(newest, motion.homography)
        successor = frames.successor if self._expired else None
        if successor and displacement(motion.after, successor.alignment) > MOVED_ON:
            frames.advance()

        reference = frames.reference
        matches = match_corners(motion.after, newest.grey, reference.grey, reference.alignment)
        frames.align_reference(matches.alignment)
        reference = frames.reference
        # Things that move in front of a parked camera are no parallax.
        parked = displacement(matches.here, reference.alignment) < PARKED
        step = None if pose is None or reference.pose is None else inverse(reference.pose) @ pose
        egomotion = None if parked else _egomotion(matches, camera, step)
        if egomotion is not None:
            geometry = measure_parallax(
                newest.soft, reference.soft, egomotion, camera, likeness, roll
            )
        if geometry.metric and step is not None:
            matched = replace(motion, before=matches.there, after=matches.here)
            geometry = replace(geometry, baseline=(Correspondences.of(matched, camera, None), step))
        if self._consecutive:
            frames.advance()
            return replace(geometry, find_shift=partial(dense_flow, newest.grey, reference.grey))

        staleness = _staleness(
            egomotion, reference, lost=len(matches.here) < 0.35 * len(motion.after)
        )
        if staleness >= 0.5:
            frames.keep_newest()
        # Its successor may be where the camera now stops, so it serves until the view moves on.
        self._expired = staleness >= 1 and egomotion is not None
        if staleness >= 1 and not self._expired:
            frames.advance()
        elif frames.successor and staleness < 0.15:  # the camera has come back
            frames.swap()
        return geometry

    def _scene_changed(self, image: np.ndarray, motion: ImageMotion | None) -> bool:
        """Whether something has come, gone or moved in front of a parked camera.

        The buffered frames then show another scene, and matching them would make up a shape.
        """
        now, parked = halve(halve(image)), self._parked
        self._parked = [(now, NO_MOTION)]
        if self._consecutive or motion is None or not motion.still or not parked:
            return False
        # Even a parked camera may creep, so each frame keeps its alignment with the newest.
        moved = [(cells, motion.following(since)) for cells, since in parked[-MOST_PARKED:]]
        moved = [each for each in moved[:-1] if each[1].seconds < SLOW_CHANGE] + moved[-1:]
        oldest, alignment, size = moved[0][0], moved[0][1].at_cells_of(CELL), now.shape[1::-1]
        before = cv2.warpPerspective(oldest, alignment, size, borderMode=cv2.BORDER_REPLICATE)
        changed = colour_change(before, now) > CHANGE
        if cv2.erode(changed.view(np.uint8), np.ones((3, 3))).any():
            return True
        self._parked = moved + self._parked
        return False


def _egomotion(matches: Matches, camera: Camera, step: np.ndarray | None) -> Egomotion | None:
    """The camera's motion, if it has parallax. `step` is what odometry says of it."""
    here, there = matches.here, matches.there
    if len(here) < FEWEST_MATCHES:
        return None
    newest, earlier = camera.unproject(here), camera.unproject(there)
    if step is not None and np.linalg.norm(step[:3, 3]) > LEAST_BASELINE:
        given = refine_egomotion(newest, earlier, step, camera.fx)
        if given and percentiles(given.nearness, 50)[0] * given.pixels > LEAST_SHIFT:
            return given
    turn = fit_rotation(newest, earlier, camera.fx)
    egomotion = find_egomotion(newest, earlier, turn, camera.fx)
    if egomotion is None:
        return None
    turned = camera.project(np.column_stack([newest, np.ones(len(newest))]) @ turn.T)
    stray = (there - turned) * matches.rule_out(turned)[:, None]
    (flow,) = percentiles(np.hypot(*(there - here).T), 50)
    parallax = parallax_beyond(here[egomotion.agree], stray[egomotion.agree], egomotion.noise, flow)
    return egomotion if parallax >= LEAST_PARALLAX else None


def _staleness(egomotion: Egomotion | None, reference: BufferedFrame, lost: bool) -> float:
    """How far the reference is through its useful life, where 1 is the end."""
    if lost:
        return 1.0
    size = np.array(reference.grey.shape[::-1])
    points = size * np.array([[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]])
    drift = np.linalg.norm(transform(points, reference.alignment) - points, axis=1).max()
    parallax = 0.0 if egomotion is None else percentiles(np.abs(egomotion.relief), 97)[0]
    return float(max(parallax / ENOUGH_PARALLAX, drift / np.hypot(*size) / MOST_DRIFT))
