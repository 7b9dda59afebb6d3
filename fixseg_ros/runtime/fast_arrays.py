"""Quicker forms of numpy calls that would cost more than the work around them."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np

from fixseg_ros.runtime.kernel import kernel


def subsample(step: int, image: np.ndarray) -> np.ndarray:
    """`image[::step, ::step]` as a contiguous array, which the kernels need to be quick."""
    if image.ndim == 2 or image.shape[0] % step or image.shape[1] % step:
        return np.ascontiguousarray(image[::step, ::step])
    # numpy would copy a colour image one pixel at a time.
    return cv2.resize(image, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_NEAREST)


def halve(image: np.ndarray) -> np.ndarray:
    """The mean of each 2x2 pixels."""
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


@kernel
def relabel(labels: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """`numbers[labels]`, several times faster."""
    result = np.empty(labels.shape, numbers.dtype)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            result[y, x] = numbers[np.uint32(labels[y, x])]
    return result


def median(values: np.ndarray) -> Any:
    """`np.median(values, axis=0)` of a few thousand finite values."""
    ordered = np.sort(values, axis=0)
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def percentiles(values: np.ndarray, *percents: float) -> list[float]:
    """The nearest of a few thousand values to each percentile."""
    ordered = np.sort(values, axis=None)
    return [float(ordered[round(each / 100 * (len(ordered) - 1))]) for each in percents]
