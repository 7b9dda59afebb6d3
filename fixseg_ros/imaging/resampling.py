"""A working-size mask in the pixels of the frame as given, with its contour settled there."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from fixseg_ros.imaging.segment import Segment

MARGIN = 6  # working pixels around the mask, from which the outside's colour is taken
SOFTNESS = 1.0  # working pixels: the contour may move about this far
NEARBY = 9  # working pixels across: the window of each side's local colour
HALF_CONTRAST = 25.0  # the colour difference between the sides at which colour has half its weight
COLOUR_WEIGHT = 0.7  # that weight, against 1 for the mask itself


def resample(
    segments: dict[int, Segment], working: np.ndarray, image: np.ndarray
) -> dict[int, Segment]:
    """Resample the segments of the BGR `working` image to the same view at another size.

    In a larger image, each pixel near the contour leans to the side whose colour it has.
    """
    if working.shape == image.shape:
        return segments
    return {number: _resample(each, working, image) for number, each in segments.items()}


def _resample(segment: Segment, working: np.ndarray, image: np.ndarray) -> Segment:
    size, scale = working.shape[1::-1], np.array(image.shape[1::-1]) / working.shape[1::-1]
    low = np.maximum(np.array(segment.corner) - MARGIN, 0)
    high = np.minimum(np.add(segment.corner, segment.mask.shape[::-1]) + MARGIN, size)
    window = np.s_[low[1] : high[1], low[0] : high[0]]
    mask = segment.full(working.shape)[window].astype(np.float32)
    corner, end = np.floor(low * scale).astype(int), np.floor(high * scale).astype(int)
    back = np.column_stack([np.diag(1 / scale), (corner + 0.5) / scale - 0.5 - low])
    enlarging = scale.min() > 1
    share = cv2.warpAffine(
        cv2.GaussianBlur(mask, (0, 0), SOFTNESS) * 0.7 + 0.3 * mask if enlarging else mask,
        back,
        np.maximum(end - corner, 1).tolist(),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    if enlarging:
        y, x = np.nonzero(np.abs(share - 0.5) < 0.45)
        at = (np.column_stack([x, y]) * back.diagonal() + back[:, 2]).round().astype(int)
        column, row = at.clip(0, high - low - 1).T
        inside, outside = (_side(working[window], side)[row, column] for side in (mask, 1 - mask))
        share[y, x] += COLOUR_WEIGHT * _lean(image[y + corner[1], x + corner[0]], inside, outside)
    local = Segment.from_mask(share > 0.5, segment.fixation)
    x, y = (corner + local.corner).tolist()
    return replace(segment, mask=local.mask, corner=(x, y))


def _side(colours: np.ndarray, side: np.ndarray) -> np.ndarray:
    """The mean colour of one side near each pixel, mostly from beyond the blurred contour."""
    weight = (cv2.erode(side, np.ones((3, 3))) + 0.05 * side)[..., None]
    sums = cv2.blur(np.dstack([colours * weight, weight]), (NEARBY, NEARBY))
    return sums[..., :3] / (sums[..., 3:] + 1e-6)


def _lean(colours: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """From -0.5 for the outside's colour to 0.5 for the inside's; less if those are alike."""
    way = inside - outside
    contrast = (way * way).sum(axis=1)
    along = ((colours - (inside + outside) / 2) * way).sum(axis=1)
    return np.clip(along, -contrast / 2, contrast / 2) / (contrast + HALF_CONTRAST**2)
