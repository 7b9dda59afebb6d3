"""Dense matching along the direction of parallax, at half the working size."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from fixseg_ros.geometry.motion.semi_global import semi_global
from fixseg_ros.runtime.fast_arrays import percentiles, subsample
from fixseg_ros.runtime.kernel import kernel
from fixseg_ros.runtime.threads import background, parallel_map

STRIPS = 8  # in which the matching is shared between the cores
BLUR = 1.0  # px. It keeps interpolation from favouring half-pixel shifts of noise
WORST = 60  # the cost of no match: grey levels, summed over the three channels
SLOPE_COST = 5.0  # in units of the noise, for a change to the next level if that is 1 px away
JUMP_COST = 20.0  # for any larger change, in units of the noise; less across a colour edge
# The share of its chance mismatch that a neighbourhood sheds at its best level: by luck in plain
# noise, and when the match is beyond doubt.
CHANCE_MARGIN, CERTAIN = 0.12, 0.6
_HALF = 512 * (1 + (1 << 20) + (1 << 40))  # rounds three packed channels that were weighed by 1024


@dataclass(frozen=True, eq=False)
class Sweep:
    """The outcome of trying every level at every pixel. All are (rows, columns, ...) float32.

    Attributes:
        level: The best, from 0 up, between whole levels too.
        costs: (levels, rows, columns) uint8: each pixel's own mismatch at each level.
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
        return np.clip((gain - CHANCE_MARGIN) / (CERTAIN - CHANCE_MARGIN), 0, 1) * self.seen

    def cost_at(self, level: np.ndarray) -> np.ndarray:
        """Each pixel's mismatch at the given level."""
        return _interpolate(self.costs, level)


def soften(image: np.ndarray) -> np.ndarray:
    """Prepare a BGR image for `sweep`."""
    return cv2.GaussianBlur(image, (5, 5), BLUR)


def sweep(
    newest: np.ndarray,
    earlier: np.ndarray,
    start: np.ndarray,
    stride: np.ndarray,
    levels: int,
    usual: float,
) -> Sweep:
    """Match every second pixel of `newest` in `earlier`, both softened.

    Args:
        start: (rows, columns, 2) float32: where level 0 puts each pixel in `earlier`.
        stride: The same shape: how far each further level moves it.
        usual: The level of the dominant plane, at which the two exposures are compared.
    """
    rows, columns = start.shape[:2]
    packing = background(_pack, earlier)
    centre = start + np.float32(usual) * stride
    aligned = _sample(earlier, centre)
    seen = cv2.inRange(centre, (0, 0), (earlier.shape[1] - 1, earlier.shape[0] - 1)) > 0
    target = _relight(subsample(2, newest), aligned, seen)
    costs, packed = np.empty((levels, rows, columns), np.uint8), packing.result()
    chance = np.empty((rows, columns), np.float32)
    strips = pairwise(np.linspace(0, rows, STRIPS + 1).astype(int).tolist())
    parallel_map(
        lambda some: _match(target, packed, start, stride, seen, some, costs, chance), strips
    )
    # The least cost is luckier than the right one, and chance is worse wherever there is texture.
    noise = 1.5 + float(np.mean(np.minimum(costs[:, ::8].min(axis=0), 12)))
    pixels = float(np.hypot(*stride[::16, ::16].T).mean())
    slope = SLOPE_COST * pixels**0.5
    level = semi_global(costs, target, slope * noise, JUMP_COST * noise)
    level = cv2.medianBlur(level, 3)
    return Sweep(level, costs, _interpolate(costs, level), chance, noise, seen)


def _sample(image: np.ndarray, positions: np.ndarray) -> np.ndarray:
    return cv2.remap(image, positions, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def _relight(image: np.ndarray, model: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Give `image` the exposure, white balance and vignetting of the aligned `model`."""
    ours, theirs = (subsample(4, each).astype(np.float32) + 4 for each in (image, model))
    ratio = theirs / ours
    usual = np.array([percentiles(ratio[::2, ::2, c], 50)[0] for c in range(3)], np.float32)
    ratio = usual * (1 + np.clip(ratio / usual - 1, -0.05, 0.05) * seen[::4, ::4, None])
    gain = cv2.resize(cv2.blur(ratio, (13, 13)), image.shape[1::-1])
    return cv2.multiply(image, gain, dtype=cv2.CV_8U)


@kernel
def _pack(image: np.ndarray) -> np.ndarray:
    """Each pixel's channels, 20 bits apart in one integer, so that one product weighs all three."""
    height, width, _ = image.shape
    packed = np.zeros((height + 1, width + 1), np.int64)
    for y in range(height):
        for x in range(width):
            blue, green, red = image[y, x, 0], image[y, x, 1], image[y, x, 2]
            packed[y, x] = np.int64(blue) | np.int64(green) << 20 | np.int64(red) << 40
    return packed


@kernel
def _match(
    target: np.ndarray,
    packed: np.ndarray,
    start: np.ndarray,
    stride: np.ndarray,
    seen: np.ndarray,
    rows: tuple[int, int],
    costs: np.ndarray,
    chance: np.ndarray,
) -> None:
    """Fill these rows of `costs` and their mean, interpolating to a 32nd of a pixel."""
    pixels, pitch = packed.ravel(), np.uint64(packed.shape[1])
    right, bottom = np.float32(32 * (packed.shape[1] - 2)), np.float32(32 * (packed.shape[0] - 2))
    zero, half, one = np.float32(0), np.float32(0.5), np.uint64(1)
    # Short loops over plain rows, of which all but the look-up vectorise.
    columns, wide = seen.shape[1], np.int32(packed.shape[1])
    place, across, down = (
        np.empty(columns, np.int32),
        np.empty(columns, np.int32),
        np.empty(columns, np.int32),
    )
    colours = np.empty(columns, np.int64)
    for y in range(rows[0], rows[1]):
        left, top = start[y, :, 0] * np.float32(32), start[y, :, 1] * np.float32(32)
        dx, dy = stride[y, :, 0] * np.float32(32), stride[y, :, 1] * np.float32(32)
        blue, green, red = target[y, :, 0].copy(), target[y, :, 1].copy(), target[y, :, 2].copy()
        worst, mean = seen[y] * np.int32(WORST), chance[y]
        mean[:] = 0
        for level in range(len(costs)):
            steps, row = np.float32(level), costs[level, y]
            for x in range(columns):
                u, v = left[x] + steps * dx[x] + half, top[x] + steps * dy[x] + half
                u, v = u if u > zero else zero, v if v > zero else zero  # NaN becomes 0 too
                i, j = np.int32(u if u < right else right), np.int32(v if v < bottom else bottom)
                place[x], across[x], down[x] = (j >> 5) * wide + (i >> 5), i & 31, j & 31
            for x in range(columns):
                at, a, d = np.uint64(place[x]), across[x], down[x]
                upper = (pixels[at] << 5) + (pixels[at + one] - pixels[at]) * a
                at += pitch
                lower = (pixels[at] << 5) + (pixels[at + one] - pixels[at]) * a
                colours[x] = (upper << 5) + (lower - upper) * d + _HALF
            for x in range(columns):
                cost = abs((colours[x] >> 10 & 255) - blue[x])
                cost += abs((colours[x] >> 30 & 255) - green[x])
                cost += abs((colours[x] >> 50 & 255) - red[x])
                row[x] = min(cost, worst[x])
            for x in range(columns):
                mean[x] += np.float32(row[x]) / np.float32(len(costs))


@kernel
def _interpolate(costs: np.ndarray, level: np.ndarray) -> np.ndarray:
    result = np.empty(level.shape, np.float32)
    for y in range(level.shape[0]):
        for x in range(level.shape[1]):
            place = min(max(level[y, x], 0.0), len(costs) - 1.001)
            k = int(place)
            result[y, x] = (k + 1 - place) * costs[k, y, x] + (place - k) * costs[k + 1, y, x]
    return result
