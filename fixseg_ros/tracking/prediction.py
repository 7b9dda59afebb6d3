"""Where the tracked objects should be in a new frame."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from fixseg_ros.geometry.motion.corners import transform
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.tracking.track import Track, Tracks

EXPOSURE_DECAY = 0.98**30  # the share of a change of exposure that is still undone a second later
FEWEST_CORNERS = 3  # on an object, to tell its own motion


def predict(tracks: Tracks, motion: ImageMotion | None, shape: tuple[int, ...]) -> Tracks:
    """Move the tracks into a new image of this shape. No `motion` starts a scene, with none."""
    if motion is None:
        return Tracks(last_id=tracks.last_id)
    gain = tracks.gain ** (EXPOSURE_DECAY**motion.seconds) / motion.brightening
    return replace(tracks, all=tuple(_moved(each, motion, shape) for each in tracks.all), gain=gain)


def _moved(track: Track, motion: ImageMotion, shape: tuple[int, ...]) -> Track:
    homography = _translation(_own_shift(track, motion)) @ motion.homography @ track.homography
    predicted, unseen = _warp(track.segment, homography, shape), track.unseen + motion.seconds
    return replace(track, homography=homography, predicted=predicted, unseen=unseen)


def _own_shift(track: Track, motion: ImageMotion) -> np.ndarray:
    """How the corners on a visible object moved beyond the view's motion: parallax, or a push."""
    if track.missed:
        return np.zeros(2)
    own = track.segment.holds(transform(motion.before, np.linalg.inv(track.homography)))
    if own.sum() < FEWEST_CORNERS:
        return np.zeros(2)
    return np.median(motion.after[own] - transform(motion.before[own], motion.homography), axis=0)


def _warp(segment: Segment, homography: np.ndarray, shape: tuple[int, ...]) -> Segment | None:
    (x, y), (height, width) = segment.corner, segment.mask.shape
    box = np.array([[x, y], [x + width, y], [x, y + height], [x + width, y + height]])
    if (box @ homography[2, :2] + homography[2, 2] <= 0).any():
        return None
    moved = transform(box, homography)
    low = np.floor(moved.min(axis=0).clip(0, shape[1::-1])).astype(int)
    size = np.ceil(moved.max(axis=0).clip(0, shape[1::-1])).astype(int) - low
    if size.min() < 1:
        return None
    local = _translation(-low) @ homography @ _translation(np.array([x, y]))
    pixels = segment.mask.astype(np.uint8) * np.uint8(255)
    mask = cv2.warpPerspective(pixels, local, (int(size[0]), int(size[1]))) > 127
    return replace(segment, mask=mask, corner=(int(low[0]), int(low[1]))) if mask.any() else None


def _translation(shift: np.ndarray) -> np.ndarray:
    return np.array([[1.0, 0, shift[0]], [0, 1, shift[1]], [0, 0, 1]])
