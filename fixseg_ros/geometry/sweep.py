"""Dense matching along the direction of parallax, at half the working size."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.kernel import kernel

LEVELS = 24
BLUR = 1.0  # px. It keeps interpolation from favouring half-pixel shifts of noise
WORST = 60  # the cost of no match: grey levels, summed over the three channels
SLOPE_COST = 5.0  # in units of the noise, for a change to the next level if that is 1 px away
JUMP_COST = 20.0  # for any larger change, in units of the noise; less across a colour edge
# The share of its chance mismatch that a neighbourhood sheds at its best level: by luck in plain
# noise, and when the match is beyond doubt.
LUCK, CERTAIN = 0.12, 0.6
EDGE = 25.0  # the colour difference that halves JUMP_COST


@dataclass(frozen=True, eq=False)
class Sweep:
    """The outcome of trying every level at every pixel. All are (rows, columns, ...) float32.

    Attributes:
        level: The best, from 0 to LEVELS - 1, between whole levels too.
        costs: (rows, columns, LEVELS) uint8: each pixel's own mismatch at each level.
        best: Its mismatch at `level`.
        chance: Its mean mismatch over the levels: high where there is texture to match.
        noise: The mismatch of a typical right match.
        seen: Whether the earlier view holds the pixel.
    """

    level: np.ndarray
    costs: np.ndarray
    best: np.ndarray
    chance: np.ndarray
    noise: float
    seen: np.ndarray

    def confidence(self) -> np.ndarray:
        """From 0 to 1: how much better each neighbourhood matches at its level than by chance."""
        best, chance = cv2.blur(self.best, (5, 5)), cv2.blur(self.chance, (5, 5))
        gain = (chance - best) / (chance + self.noise)
        return np.clip((gain - LUCK) / (CERTAIN - LUCK), 0, 1) * self.seen

    def cost_at(self, level: np.ndarray) -> np.ndarray:
        """Each pixel's mismatch at the given level."""
        return _interpolate(self.costs, level)


def soften(image: np.ndarray) -> np.ndarray:
    """Prepare a BGR image for `sweep`."""
    return cv2.GaussianBlur(image, (5, 5), BLUR)


def sweep(
    newest: np.ndarray, earlier: np.ndarray, start: np.ndarray, stride: np.ndarray, usual: float
) -> Sweep:
    """Match every second pixel of `newest` in `earlier`, both softened.

    Args:
        start: (rows, columns, 2) float32: where level 0 puts each pixel in `earlier`.
        stride: The same shape: how far each further level moves it.
        usual: The level of the dominant plane, at which the two exposures are compared.
    """
    rows, columns = start.shape[:2]
    centre = start + np.float32(usual) * stride
    aligned = _sample(earlier, centre)
    seen = cv2.inRange(centre, (0, 0), (earlier.shape[1] - 1, earlier.shape[0] - 1)) > 0
    target = _relight(np.ascontiguousarray(newest[::2, ::2]), aligned, seen)
    candidates = _sample(earlier, _positions(start, stride).reshape(rows, -1, 2))
    costs, chance, least = _costs(target, candidates.reshape(rows, columns, LEVELS, 3), seen)
    # The least cost is luckier than the right one, and chance is worse wherever there is texture.
    noise = 1.5 + float(np.mean(np.minimum(least[::4, ::4], 12)))
    pixels = float(np.linalg.norm(stride[::8, ::8], axis=2).mean())
    slope = SLOPE_COST * pixels**0.5
    level = _semi_global(costs, target, int(4 * slope * noise) + 1, 4 * JUMP_COST * noise)
    level = cv2.medianBlur(level, 3)
    return Sweep(level, costs, _interpolate(costs, level), chance, noise, seen)


def _sample(image: np.ndarray, positions: np.ndarray) -> np.ndarray:
    return cv2.remap(image, positions, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def _relight(image: np.ndarray, model: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Give `image` the exposure, white balance and vignetting of the aligned `model`."""
    ours, theirs = (each[::4, ::4].astype(np.float32) + 4 for each in (image, model))
    ratio = theirs / ours
    usual = np.median(ratio.reshape(-1, 3), axis=0)
    ratio = np.where(seen[::4, ::4, None], np.clip(ratio, 0.95 * usual, 1.05 * usual), usual)
    gain = cv2.resize(cv2.blur(ratio, (13, 13)), image.shape[1::-1])
    return cv2.multiply(image, gain, dtype=cv2.CV_8U)


@kernel
def _positions(start: np.ndarray, stride: np.ndarray) -> np.ndarray:
    positions = np.empty((start.shape[0], start.shape[1], LEVELS, 2), np.float32)
    for y in range(start.shape[0]):
        for x in range(start.shape[1]):
            left, top, dx, dy = start[y, x, 0], start[y, x, 1], stride[y, x, 0], stride[y, x, 1]
            for level in range(LEVELS):
                positions[y, x, level, 0] = left + np.float32(level) * dx
                positions[y, x, level, 1] = top + np.float32(level) * dy
    return positions


@kernel
def _costs(
    target: np.ndarray, candidates: np.ndarray, seen: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's mismatch at each level, and their mean and least."""
    rows, columns = seen.shape
    costs = np.zeros((rows, columns, LEVELS), np.uint8)
    mean, least = np.zeros((rows, columns), np.float32), np.zeros((rows, columns), np.float32)
    for y in range(rows):
        for x in range(columns):
            if not seen[y, x]:
                continue
            blue, green = np.int32(target[y, x, 0]), np.int32(target[y, x, 1])
            red, total, lowest = np.int32(target[y, x, 2]), 0, WORST
            for level in range(LEVELS):
                cost = int(abs(np.int32(candidates[y, x, level, 0]) - blue))
                cost += int(abs(np.int32(candidates[y, x, level, 1]) - green))
                cost = min(cost + int(abs(np.int32(candidates[y, x, level, 2]) - red)), WORST)
                costs[y, x, level] = cost
                total += cost
                lowest = min(lowest, cost)
            mean[y, x], least[y, x] = total / LEVELS, lowest
    return costs, mean, least


@kernel
def _semi_global(costs: np.ndarray, image: np.ndarray, slope: int, jump: float) -> np.ndarray:
    """Hirschmüller's semi-global matching on four paths. Penalties are in quarter grey levels."""
    rows, columns, _ = costs.shape
    total = np.zeros((rows, columns, LEVELS), np.int16)
    # Each path's last pixel, between two walls: one along the row, and one for each column.
    paths = np.zeros((columns + 1, LEVELS + 2), np.int16)
    fresh = np.empty(LEVELS, np.int16)
    for way in (1, -1):
        paths[:] = 0
        paths[:, 0] = paths[:, -1] = 8000
        for i in range(rows):
            y = i if way > 0 else rows - 1 - i
            paths[columns, 1:-1] = 0
            for j in range(columns):
                x = j if way > 0 else columns - 1 - j
                for axis in range(2):
                    path = columns if axis == 0 else x
                    y0, x0 = y - way * axis * (i > 0), x - way * (1 - axis) * (j > 0)
                    edge = 0
                    for c in range(3):
                        edge += int(abs(np.int32(image[y, x, c]) - np.int32(image[y0, x0, c])))
                    leap = np.int16(slope + jump * EDGE / (EDGE + edge))
                    lowest = np.int16(8000)
                    for k in range(LEVELS):
                        beside = np.int16(min(paths[path, k], paths[path, k + 2]) + slope)
                        value = np.int16(min(paths[path, k + 1], beside, leap) + 4 * costs[y, x, k])
                        fresh[k] = value
                        lowest = min(lowest, value)
                    for k in range(LEVELS):
                        paths[path, k + 1] = fresh[k] - lowest
                        total[y, x, k] += fresh[k]
    level = np.empty((rows, columns), np.float32)
    for y in range(rows):
        for x in range(columns):
            packed = np.int32(1 << 30)
            for k in range(LEVELS):
                packed = min(packed, np.int32(np.int32(total[y, x, k]) * 32 + k))
            k = int(packed & 31)
            level[y, x] = k
            if 0 < k < LEVELS - 1:
                before, after = (
                    total[y, x, k - 1] - total[y, x, k],
                    total[y, x, k + 1] - total[y, x, k],
                )
                level[y, x] += (before - after) / (2 * (before + after) + 1e-3)
    return level


@kernel
def _interpolate(costs: np.ndarray, level: np.ndarray) -> np.ndarray:
    result = np.empty(level.shape, np.float32)
    for y in range(level.shape[0]):
        for x in range(level.shape[1]):
            place = min(max(level[y, x], 0.0), LEVELS - 1.001)
            k = int(place)
            result[y, x] = (k + 1 - place) * costs[y, x, k] + (place - k) * costs[y, x, k + 1]
    return result
