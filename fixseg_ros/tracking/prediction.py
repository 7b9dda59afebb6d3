"""Where the tracked objects should be in a new frame."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fixseg_ros.geometry.motion.corners import transform
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.imaging.segment import translation
from fixseg_ros.imaging.working_image import PreprocessedFrame
from fixseg_ros.tracking.alignment import align
from fixseg_ros.tracking.track import Track, Tracks

EXPOSURE_DECAY = 0.98**30  # the share of a change of exposure that is still undone a second later
FEWEST_CORNERS = 3  # on an object, to tell its own motion
LOST = 0.25  # the share of an object that may look unlike its keyframe
LOST_PIXELS = 400  # ... unless so little of it is left in view


def predict(tracks: Tracks, motion: ImageMotion | None, view: PreprocessedFrame) -> Tracks:
    """Move the tracks into a new frame. No `motion` starts a scene, with none.

    Each goes with the view, and each that is reported is then aligned with its keyframe.
    """
    if motion is None:
        return Tracks(last_id=tracks.last_id)
    gain = tracks.gain ** (EXPOSURE_DECAY**motion.seconds) / motion.brightening
    moved, lost, shape = [], False, view.image.shape
    for track in tracks.all:
        homography, unlike = motion.homography @ track.homography, 0.0
        if not track.missed:
            homography = translation(_own_shift(track, motion)) @ homography
        keyframe = track.keyframe if track.id in tracks.reported else None
        if keyframe:
            earlier, brightening = keyframe[0], keyframe[1] / gain
            aligned, unlike = align(track.segment, earlier, view.half, homography, brightening)
            homography = homography if unlike > LOST else aligned
        unseen = track.unseen + motion.seconds
        track = replace(track, homography=homography, shape=shape, keyframe=keyframe, unseen=unseen)
        if unlike > LOST and (mask := track.predicted):
            lost |= mask.area > LOST_PIXELS or not mask.truncated(shape)
        moved.append(track)
    return replace(tracks, all=tuple(moved), gain=gain, lost=lost)


def _own_shift(track: Track, motion: ImageMotion) -> np.ndarray:
    """How the corners on a visible object moved beyond the view's motion: parallax, or a push."""
    own = track.segment.holds(transform(motion.before, np.linalg.inv(track.homography)))
    if own.sum() < FEWEST_CORNERS:
        return np.zeros(2)
    return np.median(motion.after[own] - transform(motion.before[own], motion.homography), axis=0)
