"""Disparity between a rectified pair, from coarse to fine."""

from __future__ import annotations

import math

import cv2
import numpy as np

from fixseg_ros.errors import InputError

MIN_DISPARITY = 0.25  # pixels; anything less is too far to place
MIN_MATCHED = 0.02  # of the image
WELL_MATCHED = 0.5  # most true pairs match 80% of the image, and swapped ones under 30%
BLOCK = 5  # pixels
SMOOTHNESS = (14, 60)  # SGBM's penalties for a small and a large step, for each pixel of a block
UNIQUENESS = 10  # percent by which the best match must beat the next
SPECKLE = 1 / 2500  # of the image: a smaller island of disparity is a mismatch
MAX_DISAGREEMENT = 1.0  # pixels between the left and right matches, at the size matched
SHADING = 31  # pixels: changes of brightness wider than this may differ between the cameras
SHEAR = 0.75  # the share of the surface's slant that is taken out; upright faces get as much
WINDOW = 7  # pixels, for the sub-pixel steps
STEPS = 2
DAMPING = 4.0  # squared grey levels a pixel: a fainter gradient takes less than half a step
TEXTURE = 0.3  # squared grey levels a pixel: a fainter gradient earns little confidence
MIN_CONFIDENCE = 0.1


def match_pair(left: np.ndarray, right: np.ndarray, widest: float) -> tuple[np.ndarray, np.ndarray]:
    """The left image's disparity, up to about `widest` pixels, and its confidence.

    A match at quarter size finds the scene's range of disparities, one at half size searches that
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
    quarters = [_halve(half) for half in halves]
    rough = _match_both_ways(quarters[0], quarters[1], widest / 4)
    matched = float(np.mean(rough > 0))
    if matched < WELL_MATCHED:
        swapped = np.mean(_match_both_ways(quarters[1], quarters[0], widest / 4) > 0)
        if swapped > WELL_MATCHED + matched / 2:
            raise InputError('the stereo pair matches only the other way: swap left and right')
    if matched < MIN_MATCHED:
        return np.zeros_like(greys[0]), np.zeros_like(greys[0])
    (least, slant), span = _search_range(rough, widest / 4)
    rows = (np.arange(len(halves[0])) - 0.5) / 2
    start = 2 * (least + slant * rows[:, None]).astype(np.float32)
    half = _match_from(halves[0], halves[1], start, 2 * span)
    return _settle(greys[0], greys[1], _double(half, greys[0].shape))


def _search_range(rough: np.ndarray, widest: float) -> tuple[tuple[float, float], float]:
    """The least disparity to try, as (in row 0, more for each row), and how many beyond it.

    SGBM expects surfaces that face the camera, which a table does not. Letting the range follow
    the table down the image takes that slant out of the match.
    """
    lag = 6
    upper, lower = rough[len(rough) // 4 : -lag], rough[len(rough) // 4 + lag :]
    steps = (lower - upper)[(upper > 0) & (lower > 0)]
    slant = SHEAR * float(np.clip(np.median(steps) / lag, 0, 0.5)) if len(steps) else 0.0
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


def _double(disparity: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Interpolate within surfaces, but not across depth edges or holes."""
    smooth = cv2.resize(2 * disparity, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR)
    blocky = cv2.resize(2 * disparity, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    within = (cv2.absdiff(smooth, blocky) < 0.5) & (blocky > 0)
    return np.where(within, smooth, blocky)[: shape[0], : shape[1]]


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


def _match_both_ways(left: np.ndarray, right: np.ndarray, span: float) -> np.ndarray:
    """Keep the matches that the right image makes too: the left-right check."""
    left, right = cv2.convertScaleAbs(left), cv2.convertScaleAbs(right)
    forward = _match(left, right, span)
    backward = cv2.flip(_match(cv2.flip(right, 1), cv2.flip(left, 1), span), 1)
    agree = cv2.absdiff(forward, _warp(backward, forward)) <= MAX_DISAGREEMENT
    return forward * (agree & (forward <= np.arange(left.shape[1])))


def _match_from(left: np.ndarray, right: np.ndarray, start: np.ndarray, span: float) -> np.ndarray:
    """Match two float images over `span` disparities from each row's (height, 1) `start`."""
    margin = max(math.ceil(-start.min()), 0)  # room for the rows that slide to the left
    sheared = _warp(_pad(right, margin), start)
    beyond = _match_both_ways(_pad(left, margin), sheared, span)[:, margin:]
    disparity = beyond + start
    return disparity * ((beyond > 0) & (disparity > 0) & (disparity <= np.arange(left.shape[1])))


def _settle(
    left: np.ndarray, right: np.ndarray, disparity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Lucas-Kanade steps along the rows, which undo SGBM's pull towards whole disparities."""
    known = (disparity > 0).astype(np.float32)
    window = (WINDOW, WINDOW)
    left, right = (cv2.GaussianBlur(grey, (3, 3), 0.8) for grey in (left, right))
    slope = cv2.Sobel(left, -1, 1, 0, ksize=1, scale=0.5) * known
    energy = cv2.blur(slope * slope, window) + DAMPING
    share = np.maximum(cv2.blur(known, window), 1e-3)
    for _ in range(STEPS):
        mean = cv2.blur(disparity * known, window) / share
        disparity = np.where(cv2.absdiff(mean, disparity) < 0.75, mean, disparity)
        warped = _warp(right, disparity)
        error = (warped - left) * known
        error -= cv2.blur(error, (SHADING, SHADING))
        step = cv2.blur(error * slope, window) / energy
        disparity = disparity + np.clip(step, -1, 1)
    # Noise is independent between the cameras, so only real texture is shared.
    other = cv2.Sobel(warped, -1, 1, 0, ksize=1, scale=0.5) * known
    window = (2 * WINDOW + 1, 2 * WINDOW + 1)
    shared = 2 * cv2.blur(slope * other, window)
    total = cv2.blur(slope * slope + other * other, window)
    known *= disparity >= MIN_DISPARITY
    confidence = np.clip(shared / (total + TEXTURE), MIN_CONFIDENCE, 1)
    return np.maximum(disparity, 0) * known, confidence * known
