"""Where the tracked objects should be in a new frame."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fixseg_ros.geometry.motion.corners import transform
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.imaging.segment import translation
from fixseg_ros.imaging.working_image import PreprocessedFrame
from fixseg_ros.runtime.fast_arrays import median
from fixseg_ros.tracking.alignment import align
from fixseg_ros.tracking.track import Track, Tracks

EXPOSURE_DECAY = 0.98**30  # the share of a change of exposure that is still undone a second later
FEWEST_CORNERS = 3  # on an object, to tell its own motion
NEAR = 2.0  # px of slip, within which alignment needs no help from the corners
LOST = 0.25  # the share of an object that may look unlike its keyframe
LOST_PIXELS = 400  # ... unless so little of it is left in view


def predict(tracks: Tracks, motion: ImageMotion | None, view: PreprocessedFrame) -> Tracks:
    """Move the tracks into a new frame. No `motion` starts a scene, with none.

    Each goes with the view, and each that is reported is then aligned with its keyframe.
    """
    if motion is None:
        return Tracks()
    gain = tracks.gain ** (EXPOSURE_DECAY**motion.seconds) / motion.brightening
    moved, lost, shape = [], tracks.lost, view.image.shape
    for track in tracks.all:
        shown = track.template if track.id in tracks.reported else None
        rough = _rough(track, motion, own=not shown or motion.slip > NEAR)
        homography, unlike = align(shown, view.half, gain, rough) if shown else (rough, 0.0)
        if unlike > LOST:
            homography = _rough(track, motion, own=True)
        track = replace(
            track,
            homography=homography,
            shape=shape,
            unseen=track.unseen + motion.seconds,
            unlike=unlike,
        )
        if unlike > LOST and (mask := track.predicted):
            lost |= mask.area > LOST_PIXELS or not mask.truncated(shape)
        moved.append(track)
    return replace(tracks, all=tuple(moved), gain=gain, lost=lost)


def _rough(track: Track, motion: ImageMotion, own: bool) -> np.ndarray:
    """Its homography after the view's motion, and if asked after that of its `own` corners."""
    homography = motion.homography @ track.homography
    return (
        translation(_own_shift(track, motion)) @ homography
        if own and not track.missed
        else homography
    )


def _own_shift(track: Track, motion: ImageMotion) -> np.ndarray:
    """How the corners on a visible object moved beyond the view's motion: parallax, or a push."""
    own = track.segment.holds(transform(motion.before, np.linalg.inv(track.homography)))
    if own.sum() < FEWEST_CORNERS:
        return np.zeros(2)
    return median(motion.after[own] - transform(motion.before[own], motion.homography))
