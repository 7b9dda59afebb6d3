"""An object's colours, by which it is recognised."""

from __future__ import annotations

import numpy as np

from fixseg_ros.imaging.segment import Segment
from fixseg_ros.runtime.kernel import kernel

COLOUR_BINS = 6  # for each of blue, green and red
HISTOGRAM_PIXELS = 400  # a large mask is thinned to no fewer


def colour_histogram(image: np.ndarray, segment: Segment, gain: float) -> np.ndarray:
    """The segment's colour histogram at this gain, each pixel shared between the nearest bins."""
    places = np.minimum(gain * (np.arange(256) + 0.5) / 256, 1) ** 0.7 * (COLOUR_BINS - 1.001)
    step = 2 * int((segment.area / HISTOGRAM_PIXELS) ** 0.5 / 2) + 1
    mask = np.ascontiguousarray(segment.mask)
    counts = _count_colours(np.ascontiguousarray(image), mask, *segment.corner, step, places)
    return counts.ravel() / counts.sum()


@kernel
def _count_colours(
    image: np.ndarray, mask: np.ndarray, left: int, top: int, step: int, places: np.ndarray
) -> np.ndarray:
    counts = np.full((COLOUR_BINS, COLOUR_BINS, COLOUR_BINS), 1e-9)
    for y in range(0, mask.shape[0], step):
        for x in range(y // step % step, mask.shape[1], step):
            if mask[y, x]:
                pixel = image[top + y, left + x]
                blue, green, red = places[pixel[0]], places[pixel[1]], places[pixel[2]]
                for corner in range(8):
                    i, j = int(blue) + corner // 4, int(green) + corner // 2 % 2
                    k = int(red) + corner % 2
                    counts[i, j, k] += (
                        (1 - abs(blue - i)) * (1 - abs(green - j)) * (1 - abs(red - k))
                    )
    return counts


def similarity(one: np.ndarray, other: np.ndarray) -> float:
    """The Bhattacharyya coefficient of two histograms: 1 if they are the same."""
    return float(np.sqrt(one * other).sum())
