"""Matches between frames that are too far apart for their corners to be followed."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.geometry.motion.image_motion import ImageMotion

FEATURES = 500
DISTINCT = 0.75  # Lowe's ratio of the best match's distance to the next one's
FEWEST_MATCHES = 25


def match_features(earlier: np.ndarray, half: np.ndarray, seconds: float) -> ImageMotion | None:
    """The ORB matches between two half-size images that fit one motion of the camera, if enough."""
    orb = cv2.ORB.create(FEATURES, nlevels=4, edgeThreshold=16, fastThreshold=10)
    (there, old), (here, new) = (orb.detectAndCompute(each, None) for each in (earlier, half))  # type: ignore[call-overload]
    if min(len(there), len(here)) < FEWEST_MATCHES:
        return None
    matches = [
        (there[best.trainIdx].pt, here[best.queryIdx].pt)
        for best, rival in cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(new, old, 2)
        if best.distance < DISTINCT * rival.distance
    ]
    if len(matches) < FEWEST_MATCHES:
        return None
    before, after = 2 * np.array(matches).transpose(1, 0, 2)
    matrix, inliers = cv2.findFundamentalMat(before, after, cv2.FM_RANSAC, 3.0)
    if matrix is None or np.count_nonzero(inliers) < FEWEST_MATCHES:
        return None
    kept = inliers.ravel() > 0
    return ImageMotion(
        np.eye(3), before[kept], after[kept], False, seconds=seconds, survivors=float(kept.mean())
    )
