"""Corners of the newest frame, matched in a frame from some time ago."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.geometry.motion.corners import follow, match_exposure, mismatch, transform
from fixseg_ros.geometry.motion.image_motion import dominant_motion

MARGIN = 4  # px within the earlier frame
MAX_CORRECTION = 5.0  # px: a guess this far off lets patterns slip, so the match is made again
WORSE = 1.3  # how many times a match's own mismatch rules another place out
LEAST_MISMATCH = 0.5  # squared grey levels: rounding alone gives this much


@dataclass(frozen=True, eq=False)
class Matches:
    """(n, 2) corners `here` in the newest frame, and `there` in the earlier one.

    Attributes:
        alignment: The homography that lays most of the earlier frame over the newest.
        newest, warped: The newest grey image, and the earlier one roughly aligned with it.
        warp: The homography that made `warped`.
    """

    here: np.ndarray
    there: np.ndarray
    alignment: np.ndarray
    newest: np.ndarray
    warped: np.ndarray
    warp: np.ndarray

    def rule_out(self, elsewhere: np.ndarray) -> np.ndarray:
        """Whether each corner fits clearly worse at another of (n, 2) places in the earlier frame.

        A match may have slid along the grain of wood, or jumped one period of a pattern. It then
        says nothing against the place that it left.
        """
        own, other = (
            mismatch(self.newest, self.here, self.warped, transform(places, self.warp))[0]
            for places in (self.there, elsewhere)
        )
        return other > WORSE * own + LEAST_MISMATCH


def match_corners(
    corners: np.ndarray, newest: np.ndarray, earlier: np.ndarray, guess: np.ndarray
) -> Matches:
    """Follow corners into an earlier grey image, given a `guess` at its alignment."""
    size = np.array(newest.shape[::-1])
    for _ in range(2):
        warp = guess
        warped = cv2.warpPerspective(earlier, warp, size.tolist(), borderMode=cv2.BORDER_REFLECT)
        warped = match_exposure(warped, newest)
        here, nearly = follow(corners, newest, warped, 2)
        there = transform(nearly, np.linalg.inv(warp))
        inside = ((there > MARGIN) & (there < size - 1 - MARGIN)).all(axis=1)
        correction, _ = dominant_motion(nearly[inside], here[inside])
        guess = correction @ warp
        if np.abs(transform(here, correction) - here).max(initial=0) < MAX_CORRECTION:
            break
    # Softened, so that interpolation does not favour half-pixel shifts of noise.
    newest, warped = (cv2.GaussianBlur(each, (3, 3), 0) for each in (newest, warped))
    return Matches(here[inside], there[inside], guess, newest, warped, warp)
