"""Geometry from a rectified stereo pair."""

from __future__ import annotations

import math

import cv2
import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.disparity import dense_shift
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.support import find_support

USUAL_NEARNESS = 1.25  # given to the scene's median when the baseline is unknown
WIDEST_DISPARITY = 0.4  # of the width: a 12 cm baseline at 0.3 m, through a 53 degree lens
NEAREST_DEPTH = 0.25  # metres
MIN_DISPARITY = 0.25  # pixels; anything less is too far to place
BLOCK = 5  # pixels
SMOOTHNESS = (8, 48)  # SGBM's penalties for a small and a large step, for each pixel of a block
SPECKLE = 1 / 2500  # of the image: a smaller island of disparity is a mismatch
MAX_DISAGREEMENT = 1.0  # pixels between the left and right matches, at the size matched
WINDOW = 7  # pixels, for the sub-pixel step
STEPS = 2
TEXTURE = 1.0  # grey levels a pixel: the gradient, beyond noise, at which confidence is a half
MIN_CONFIDENCE = 0.05


def measure_stereo(
    left: np.ndarray, right: np.ndarray, camera: Camera, likeness: np.ndarray | None, metric: bool
) -> Geometry:
    """Match a rectified pair of (height, width, 3) uint8 BGR images, and find the support plane.

    Args:
        likeness: (height, width), from 0 to 1: how much each pixel looks like the surface sample.
        metric: False if the camera is only nominal. The result is not metric without a baseline.
    """
    metric = metric and camera.baseline > 0
    widest = WIDEST_DISPARITY * left.shape[1]
    if metric:
        widest = min(camera.fx * camera.baseline / NEAREST_DEPTH, 1.5 * widest)
    disparity, confidence = match_pair(left, right, widest)
    measured = disparity[::4, ::4][disparity[::4, ::4] > 0]
    if not len(measured):
        nothing = np.zeros_like(disparity)
        shift = np.zeros((*disparity.shape, 2), np.float32)
        return Geometry('stereo', camera, nothing, nothing, shift, 0.0, None, metric)
    parallax = (
        camera.fx * camera.baseline if metric else float(np.median(measured)) / USUAL_NEARNESS
    )
    nearness = disparity / np.float32(parallax)
    plane = find_support(nearness, confidence, camera, likeness)
    shift = dense_shift(nearness, parallax, camera, plane)
    return Geometry('stereo', camera, nearness, confidence, shift, parallax, plane, metric)


def match_pair(left: np.ndarray, right: np.ndarray, widest: float) -> tuple[np.ndarray, np.ndarray]:
    """The left image's disparity, up to `widest` pixels, and its confidence; both 0 if unknown.

    A match at quarter size finds the scene's range of disparities, one at half size searches that
    range, and gradient steps at full size settle the fraction.
    """
    greys = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in (left, right)]
    halves = [_halve(grey) for grey in greys]
    quarters = [_halve(half) for half in halves]
    rough = _match_both_ways(quarters[0], _expose(quarters[1], _gain(*quarters)), 0, widest / 4)
    found = rough[rough > 0]
    if not len(found):
        return np.zeros(greys[0].shape, np.float32), np.zeros(greys[0].shape, np.float32)
    gain = _gain(quarters[0][rough > 0], _warp(quarters[1], rough)[rough > 0])
    low, high = 2 * np.percentile(found, (0.1, 99.9))
    # Things too small for the rough match may stand in front of all that it found.
    high = min(1.15 * high + 2, widest / 2)
    half = _match_both_ways(halves[0], _expose(halves[1], gain), max(int(low) - 3, 0), high)
    return _settle(greys[0], greys[1].astype(np.float32) * gain, _double(half, greys[0].shape))


def _halve(image: np.ndarray) -> np.ndarray:
    height, width = image.shape
    even = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _double(disparity: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Interpolate within surfaces, but not across depth edges or holes."""
    smooth = cv2.resize(disparity, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR)
    blocky = cv2.resize(disparity, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    within = (cv2.absdiff(smooth, blocky) < 0.25) & (blocky > 0)
    return 2 * np.where(within, smooth, blocky)[: shape[0], : shape[1]]


def _gain(left: np.ndarray, right: np.ndarray) -> float:
    """What the right camera's grey levels must be multiplied by to equal the left's."""
    return (float(left.mean()) + 1) / (float(right.mean()) + 1)


def _expose(image: np.ndarray, gain: float) -> np.ndarray:
    return cv2.convertScaleAbs(image, alpha=gain)


def _warp(right: np.ndarray, disparity: np.ndarray) -> np.ndarray:
    """The right image's value at each left pixel's match."""
    height, width = disparity.shape
    x = np.arange(width, dtype=np.float32) - disparity
    y = np.repeat(np.arange(height, dtype=np.float32)[:, None], width, axis=1)
    return cv2.remap(right, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _match(left: np.ndarray, right: np.ndarray, low: int, high: float) -> np.ndarray:
    """SGBM's float32 disparity from `low` to at least `high`, 0 where it finds none."""
    count = 16 * max(math.ceil((high + 1 - low) / 16), 1)
    small, large = (penalty * BLOCK**2 for penalty in SMOOTHNESS)
    matcher = cv2.StereoSGBM.create(
        low,
        count,
        BLOCK,
        small,
        large,
        disp12MaxDiff=count,
        preFilterCap=31,
        uniquenessRatio=5,
        speckleWindowSize=int(SPECKLE * left.size),
        speckleRange=1,
        mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )
    # SGBM skips as many columns as its largest disparity, so give it that many to skip.
    margin = low + count
    padded = [cv2.copyMakeBorder(v, 0, 0, margin, 0, cv2.BORDER_REPLICATE) for v in (left, right)]
    sixteenths = matcher.compute(padded[0], padded[1])[:, margin:]
    return np.maximum(sixteenths, 0).astype(np.float32) / 16 * (sixteenths >= 16 * low)


def _match_both_ways(left: np.ndarray, right: np.ndarray, low: int, high: float) -> np.ndarray:
    """Keep the matches that the right image makes too: the left-right check."""
    forward = _match(left, right, low, high)
    backward = cv2.flip(_match(cv2.flip(right, 1), cv2.flip(left, 1), low, high), 1)
    agree = cv2.absdiff(forward, _warp(backward, forward)) <= MAX_DISAGREEMENT
    return forward * (agree & (forward <= np.arange(left.shape[1])))


def _settle(
    left: np.ndarray, right: np.ndarray, disparity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Lucas-Kanade steps along the rows, which undo SGBM's pull towards whole disparities."""
    known = (disparity > 0).astype(np.float32)
    window = (WINDOW, WINDOW)
    left, right = _detail(left), _detail(right)
    slope = cv2.Sobel(left, -1, 1, 0, ksize=1, scale=0.5) * known
    energy = cv2.blur(slope * slope, window)
    start = disparity
    share = np.maximum(cv2.blur(known, window), 1e-3)
    for _ in range(STEPS):
        mean = cv2.blur(disparity * known, window) / share
        disparity = np.where(cv2.absdiff(mean, disparity) < 0.75, mean, disparity)
        warped = _warp(right, disparity)
        step = cv2.blur((warped - left) * slope, window) / (energy + TEXTURE**2)
        disparity = np.clip(disparity + step, start - 1, start + 1)
    # Noise is independent between the cameras, so only real texture is shared.
    shared = cv2.blur(slope * cv2.Sobel(warped, -1, 1, 0, ksize=1, scale=0.5), window)
    shared = np.maximum(shared, 0)
    known *= disparity >= MIN_DISPARITY
    confidence = np.maximum(shared / (shared + TEXTURE**2), MIN_CONFIDENCE)
    return np.maximum(disparity, 0) * known, confidence * known


def _detail(grey: np.ndarray) -> np.ndarray:
    """Without the finest noise, and the shading that differs between two cameras."""
    image = grey.astype(np.float32)
    return cv2.GaussianBlur(image, (3, 3), 0.7) - cv2.blur(image, (9, 9))
