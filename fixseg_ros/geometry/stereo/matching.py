"""Disparity between a rectified pair, from coarse to fine."""

from __future__ import annotations

import math

import cv2
import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.geometry.stereo.subpixel import settle
from fixseg_ros.runtime.kernel import kernel

MIN_MATCHED = 0.02  # of the image
WELL_MATCHED = 0.5  # most true pairs match 80% of the image, and swapped ones under 30%
BLOCK = 5  # pixels
SMOOTHNESS = (14, 60)  # SGBM's penalties for a small and a large step, for each pixel of a block
UNIQUENESS = 10  # percent by which the best match must beat the next
SPECKLE = 1 / 2500  # of the image: a smaller island of disparity is a mismatch
MAX_DISAGREEMENT = 1.0  # pixels between the left and right matches, at the size matched
SHEAR = 0.75  # the share of the surface's slant that is taken out; upright faces get as much


def match_pair(left: np.ndarray, right: np.ndarray, widest: float) -> tuple[np.ndarray, np.ndarray]:
    """The left image's disparity, up to about `widest` pixels, and its confidence.

    A rough match finds the scene's range of disparities, one at half size searches that
    range, and gradient steps at full size settle the fraction.

    Args:
        left, right: (height, width, 3) uint8 BGR.

    Returns:
        Two (height, width) float32 images, both 0 where there is no match.

    Raises:
        InputError: If the images are clearly swapped.
    """
    greys = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.float32) for image in (left, right)]
    # Dim the brighter exposure to the other, so that nothing is clipped.
    means = [cv2.mean(grey)[0] + 1 for grey in greys]
    greys = [grey * (min(means) / mean) for grey, mean in zip(greys, means, strict=True)]
    halves = [_halve(grey) for grey in greys]
    quarters = [_thin(_halve(half)) for half in halves]
    rough = _match_both_ways(quarters[0], quarters[1], widest / 4)
    matched = float(np.mean(rough > 0))
    if matched < WELL_MATCHED:
        swapped = np.mean(_match_both_ways(quarters[1], quarters[0], widest / 4) > 0)
        if swapped > WELL_MATCHED + matched / 2:
            raise InputError('the stereo pair matches only the other way: swap left and right')
    if matched < MIN_MATCHED:
        return np.zeros_like(greys[0]), np.zeros_like(greys[0])
    (least, slant), span = _search_range(rough, widest / 4)
    rows = (np.arange(len(halves[0])) - 1.5) / 4  # as the rough match counts them
    start = 2 * (least + slant * rows[:, None]).astype(np.float32)
    half = _match_from(halves[0], halves[1], start, 2 * span)
    return settle(greys[0], greys[1], half)


def _search_range(rough: np.ndarray, widest: float) -> tuple[tuple[float, float], float]:
    """The least disparity to try, as (in row 0, more for each row), and how many beyond it.

    SGBM expects surfaces that face the camera, which a table does not. Letting the range follow
    the table down the image takes that slant out of the match.
    """
    lag = 3
    upper, lower = rough[len(rough) // 4 : -lag], rough[len(rough) // 4 + lag :]
    steps = (lower - upper)[(upper > 0) & (lower > 0)]
    slant = SHEAR * float(np.clip(np.median(steps) / lag, 0, 1)) if len(steps) else 0.0
    row, column = np.nonzero(rough)
    found = rough[row, column]
    low, high = np.percentile(found - slant * row, (0.2, 99.8))
    # Things too small for the rough match may stand in front of all that it found.
    high += 0.15 * np.median(found) + 1
    return (low - 2, slant), min(high - low + 2, 1.5 * widest)


def _halve(image: np.ndarray) -> np.ndarray:
    height, width = image.shape
    even = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _thin(image: np.ndarray) -> np.ndarray:
    """Halve the rows, which leaves disparities as they are."""
    height, width = image.shape
    return cv2.resize(image, (width, (height + 1) // 2), interpolation=cv2.INTER_AREA)


def _warp(right: np.ndarray, disparity: np.ndarray) -> np.ndarray:
    """The right image's value at each left pixel's match."""
    height, width = right.shape
    x = np.arange(width, dtype=np.float32) - disparity
    y = np.repeat(np.arange(height, dtype=np.float32)[:, None], width, axis=1)
    return cv2.remap(right, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _pad(image: np.ndarray, columns: int) -> np.ndarray:
    return cv2.copyMakeBorder(image, 0, 0, columns, 0, cv2.BORDER_REPLICATE)


def _match(left: np.ndarray, right: np.ndarray, span: float) -> np.ndarray:
    """SGBM's float32 disparity from 0 to at least `span`, and 0 where it finds none."""
    count = 16 * math.ceil((span + 1) / 16)
    small, large = (penalty * BLOCK**2 for penalty in SMOOTHNESS)
    matcher = cv2.StereoSGBM.create(
        0,
        count,
        BLOCK,
        small,
        large,
        disp12MaxDiff=count,
        preFilterCap=63,
        uniquenessRatio=UNIQUENESS,
        speckleWindowSize=int(SPECKLE * left.size),
        speckleRange=1,
        mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )
    # SGBM skips as many columns as its largest disparity, so give it that many to skip.
    sixteenths = matcher.compute(_pad(left, count), _pad(right, count))[:, count:]
    return np.maximum(sixteenths, 0).astype(np.float32) / 16


def _match_both_ways(
    left: np.ndarray, right: np.ndarray, span: float, thin_check: bool = False
) -> np.ndarray:
    """Keep the matches that the right image makes too: the left-right check.

    Args:
        thin_check: Match back on half the rows, which is enough to find the occlusions.
    """
    left, right = cv2.convertScaleAbs(left), cv2.convertScaleAbs(right)
    forward = _match(left, right, span)
    if thin_check:
        left, right = _thin(left), _thin(right)
    backward = cv2.flip(_match(cv2.flip(right, 1), cv2.flip(left, 1), span), 1)
    return _agreed(forward, backward)


@kernel
def _agreed(forward: np.ndarray, backward: np.ndarray) -> np.ndarray:
    """The matches that lead back to where they began.

    Where `backward` has fewer rows, either of the two rows that a pixel lies between will do.
    """
    height, width = forward.shape
    agreed = np.zeros((height, width), np.float32)
    for y in range(height):
        between = max((y + 0.5) * len(backward) / height - 0.5, 0.0)
        for row in range(int(between + 1e-6), min(math.ceil(between - 1e-6) + 1, len(backward))):
            for x in range(width):
                there = x - forward[y, x]
                if 0 <= there < x:
                    column = int(there)
                    before, after = backward[row, column], backward[row, column + 1]
                    back = before + (there - column) * (after - before)
                    if abs(back - forward[y, x]) <= MAX_DISAGREEMENT:
                        agreed[y, x] = forward[y, x]
    return agreed


def _match_from(left: np.ndarray, right: np.ndarray, start: np.ndarray, span: float) -> np.ndarray:
    """Match two float images over `span` disparities from each row's (height, 1) `start`."""
    margin = max(math.ceil(-start.min()), 0)  # room for the rows that slide to the left
    sheared = _warp(_pad(right, margin), start)
    beyond = _match_both_ways(_pad(left, margin), sheared, span, thin_check=True)[:, margin:]
    disparity = beyond + start
    return disparity * ((beyond > 0) & (disparity > 0) & (disparity <= np.arange(left.shape[1])))
