"""Whether anything has changed in a view that has hardly moved."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.geometry.motion.corners import match_exposure
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.imaging.working_image import PreprocessedFrame
from fixseg_ros.runtime.fast_arrays import halve, percentiles, subsample

CELL = 4  # px
COLOUR_CHANGE = (14, 45)  # grey levels that count: for a perfect camera, and for the noisiest
CHANGED_COLOURS = 4  # cells: the smallest object
DEPTH_CHANGE = 0.025  # metres at 1 m; a sensor's noise grows with the square of the range
CHANGED_DEPTHS = 10  # cells amid changed ones, since depth flickers
_NEARBY = np.ones((3, 3), np.uint8)


def has_changed(earlier: PreprocessedFrame, view: PreprocessedFrame, since: ImageMotion) -> bool:
    """Whether colour or depth differs by more than the motion `since` and noise explain."""
    return _recoloured(earlier.half, view.half, since) or _reshaped(
        earlier.depth, view.depth, since
    )


def _recoloured(earlier: np.ndarray, half: np.ndarray, since: ImageMotion) -> bool:
    before, now = (cv2.blur(halve(each), (2, 2)) for each in (earlier, half))
    before = match_exposure(_moved(before, since, cv2.INTER_LINEAR), now)
    blue, green, red = cv2.split(_residual(before, now, 0.3 + since.slip / CELL / 2))
    residual = np.maximum(np.maximum(blue, green), red)[_overlap(since)]
    limit = min(COLOUR_CHANGE[0] + 2.5 * percentiles(residual[::4, ::4], 90)[0], COLOUR_CHANGE[1])
    return bool(np.count_nonzero(residual > limit) >= CHANGED_COLOURS)


def _reshaped(earlier: np.ndarray | None, depth: np.ndarray | None, since: ImageMotion) -> bool:
    if earlier is None or depth is None:
        return False
    before, now = _moved(subsample(CELL, earlier), since, cv2.INTER_NEAREST), subsample(CELL, depth)
    root = np.sqrt(np.maximum(_residual(before, now, 1.0), 0) / DEPTH_CHANGE)
    changed = cv2.erode(((root > now) & (now > 0)).view(np.uint8), _NEARBY)
    return bool(np.count_nonzero(changed[_overlap(since)]) >= CHANGED_DEPTHS)


def _moved(cells: np.ndarray, since: ImageMotion, interpolation: int) -> np.ndarray:
    motion, size = since.at_cells_of(CELL), cells.shape[1::-1]
    return cv2.warpPerspective(cells, motion, size, None, interpolation, cv2.BORDER_REPLICATE)


def _overlap(since: ImageMotion) -> tuple[slice, slice]:
    margin = int(since.travel / CELL) + 2
    return slice(margin, -margin), slice(margin, -margin)


def _residual(before: np.ndarray, now: np.ndarray, slip: float) -> np.ndarray:
    """How much more each cell has changed than a slip by this share of a cell could cause."""
    spread = cv2.morphologyEx(before, cv2.MORPH_GRADIENT, _NEARBY)
    return cv2.addWeighted(cv2.absdiff(before, now), 1, spread, -slip, 0)
