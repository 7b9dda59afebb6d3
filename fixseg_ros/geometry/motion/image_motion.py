"""How the picture moved between one frame and the next, for every source."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.geometry.motion.corners import (
    WINDOW,
    colour_change,
    find_corners,
    follow,
    match_exposure,
    transform,
)
from fixseg_ros.geometry.motion.warps import improve_warp
from fixseg_ros.imaging.working_image import PreprocessedFrame
from fixseg_ros.runtime.fast_arrays import halve, percentiles

CORNERS = 300  # for the motion source, whose geometry rests on them
FEWER_CORNERS = 140  # ... and for tracking alone
FEWEST_CORNERS = 4
STILL = 0.12  # px: a view that moves less than this means a parked camera
CUT_DIFFERENCE = 16.0  # grey levels by which a pixel must change to count as new content
CUT_SHARE = 0.25  # of the picture that must be new
CUT_SURVIVORS = 0.1  # a cut also loses all but this share of the corners
DOUBTFUL_SURVIVORS = 0.35  # ... or this share, if most of the view is of another colour too
BLANK = 10.0  # grey levels: a picture with less spread than this shows nothing
LONGEST_BLIND = 2.0  # seconds for which such pictures are no cut
NOMINAL_PERIOD = 1 / 30  # seconds between frames whose stamps do not advance
STAMP_TOLERANCE = 1e-3  # seconds: a span of exactly so many frames must not hang on rounding
_DOUBLE = np.diag([2.0, 2.0, 1.0])
_GENERATORS = np.eye(9)[:8].reshape(8, 3, 3)
_STIFFNESS = np.array([0.3, 0.3, 1e-6, 0.3, 0.3, 1e-6, 3, 3])


@dataclass(frozen=True, eq=False)
class ImageMotion:
    """The motion from the previous frame to the newest, in pixels of the working image.

    Attributes:
        homography: 3x3, from the previous frame to the newest: the motion of most of the view.
        before: (n, 2) corners in the previous frame.
        after: (n, 2) the same corners in the newest.
        still: Whether the camera is parked.
        brightening: The factor by which the exposure rose.
        slip: How far nearly all corners stay from the view's own motion; infinite if unknown.
        seconds: The time that it took.
        survivors: The share of the newest frame's corners that were followed, and move alike.
    """

    homography: np.ndarray
    before: np.ndarray
    after: np.ndarray
    still: bool
    brightening: float = 1.0
    slip: float = np.inf
    seconds: float = NOMINAL_PERIOD
    survivors: float = 0.0

    @property
    def travel(self) -> float:
        """The pixels by which the view has moved."""
        return displacement(self.after, self.homography)

    def at_cells_of(self, size: int) -> np.ndarray:
        """The homography for maps that have a cell every `size` pixels."""
        scale = np.array([size, size, 1])
        return self.homography * scale / scale[:, None]

    def following(self, earlier: ImageMotion) -> ImageMotion:
        """This motion and the one before it as one, with these corners."""
        return ImageMotion(
            self.homography @ earlier.homography,
            transform(self.before, np.linalg.inv(earlier.homography)),
            self.after,
            earlier.still and self.still,
            earlier.brightening * self.brightening,
            earlier.slip + self.slip,
            earlier.seconds + self.seconds,
            self.survivors,
        )


NO_MOTION = ImageMotion(np.eye(3), np.zeros((0, 2)), np.zeros((0, 2)), True, slip=0, seconds=0)


class ImageMotionEstimator:
    """Follows corners from frame to frame, and notices where a scene starts."""

    def __init__(self) -> None:
        self._previous: tuple[np.ndarray, np.ndarray] | None = None
        self._stream: tuple[object, ...] = ()
        self._stamp = 0.0
        self._blind = 0.0

    def estimate(self, view: PreprocessedFrame) -> ImageMotion | None:
        """The motion to this frame from the last.

        None starts a scene: after a cut in the picture, a stamp that runs backward, or a change of
        source or size.
        """
        image, grey = view.image, cv2.pyrDown(cv2.cvtColor(view.image, cv2.COLOR_BGR2GRAY))
        previous, self._previous = self._previous, (image, grey)
        stream, self._stream = self._stream, (view.source, view.original_shape, image.shape)
        seconds, self._stamp = float(view.stamp) - self._stamp or NOMINAL_PERIOD, float(view.stamp)
        blind, self._blind = self._blind, 0.0
        if previous is None or stream != self._stream or seconds < 0:
            return None
        corners = find_corners(grey, CORNERS if view.source == 'motion' else FEWER_CORNERS)
        if view.ignore is not None:  # what moves with the camera says nothing of its motion
            ignored = cv2.dilate(view.ignore[::2, ::2].astype(np.uint8), np.ones(WINDOW))
            corners = corners[ignored[tuple(corners.astype(int).T[::-1])] == 0]
        after, before = follow(corners, grey, match_exposure(previous[1], grey), 4)
        homography, agreeing = dominant_motion(before, after)
        lost = agreeing < max(CUT_SURVIVORS * len(corners), FEWEST_CORNERS)
        # A few corners can agree by chance, as when a like object stands in the same place.
        doubted = agreeing < DOUBTFUL_SURVIVORS * len(corners)
        lost = lost or (doubted and _recoloured(previous[0], image, homography))
        if lost and _replaced(previous[0], image):
            if blind > LONGEST_BLIND - STAMP_TOLERANCE or cv2.meanStdDev(grey)[1].item() > BLANK:
                return None
            # A dropout or a covered lens: compare the next frame with the last one that saw.
            self._previous, self._blind = previous, blind + seconds
            return ImageMotion(np.eye(3), after[:0], after[:0], True, seconds=seconds)
        if lost:
            homography = np.eye(3)
        still = 2 * displacement(before, homography) < STILL
        brightening = 1.0 if lost else _brightening(previous[1], grey, before, after)
        full = _DOUBLE @ homography @ np.linalg.inv(_DOUBLE)
        slips = 2 * np.hypot(*(transform(before, homography) - after).T)
        slip = np.inf if lost else percentiles(slips, 85)[0]
        survivors = 0.0 if lost else agreeing / len(corners)
        return ImageMotion(
            full, 2 * before, 2 * after, still, brightening, slip, seconds, survivors
        )


def displacement(points: np.ndarray, homography: np.ndarray) -> float:
    """How far a homography moves the median of (n, 2) points. It is free of their own noise."""
    moves = np.linalg.norm(transform(points, homography) - points, axis=1)
    return percentiles(moves, 50)[0] if len(points) else 0.0


def dominant_motion(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, int]:
    """The homography that most corners follow, and how many of them roughly do."""
    if len(before) < FEWEST_CORNERS:
        return np.eye(3), 0
    similarity, _ = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=2.0)
    if similarity is None or not 0.5 < np.linalg.det(similarity[:, :2]) < 2:
        return np.eye(3), 0
    motion = np.vstack([similarity, [0, 0, 1]])
    # Corners on a few objects say nothing about perspective, so that part is held near zero.
    (x, y), scale = after.mean(axis=0), 100
    centre = np.array([[1, 0, -x], [0, 1, -y], [0, 0, scale]])
    points, targets, warp = before.astype(float), transform(after, centre), centre @ motion
    for tolerance in (2.0, 1.0, 0.5, 0.5):
        warp, _ = improve_warp(points, targets, warp, _GENERATORS, _STIFFNESS, tolerance / scale, 2)
    motion = np.linalg.inv(centre) @ warp
    near = np.linalg.norm(transform(before, motion) - after, axis=1) < 4
    return motion / motion[2, 2], int(near.sum())


def _brightening(
    older: np.ndarray, newer: np.ndarray, before: np.ndarray, after: np.ndarray
) -> float:
    """The median ratio of brightness around matched corners."""
    then, now = (
        cv2.blur(grey, (5, 5))[
            tuple(points.clip(0, np.array(grey.shape[::-1]) - 1).astype(int).T[::-1])
        ]
        for grey, points in ((older, before + 0.5), (newer, after))
    )
    return percentiles((now + 1.0) / (then + 1.0), 50)[0]


def _replaced(previous: np.ndarray, newest: np.ndarray) -> bool:
    """Whether the picture has changed by more than noise or blur could explain."""
    before, after = (cv2.blur(each, (11, 11))[::8, ::8] for each in (previous, newest))
    difference = cv2.absdiff(before, after).max(axis=2)
    return bool(np.mean(difference > CUT_DIFFERENCE) > CUT_SHARE)


def _recoloured(previous: np.ndarray, newest: np.ndarray, homography: np.ndarray) -> bool:
    """Whether most of the view differs, even with a half-size homography and exposure undone."""
    before, after = (cv2.blur(halve(each), (9, 9)) for each in (previous, newest))
    size = after.shape[1::-1]
    before = cv2.warpPerspective(before, homography, size, borderMode=cv2.BORDER_REPLICATE)
    return bool(np.mean(colour_change(before, after) > CUT_DIFFERENCE) > 0.6)
