"""The colours of the bare surface.

Colours are binned by log brightness and two log colour ratios. Light and exposure move a colour
along the first axis only. Grey lies in the middle of the other two, where smoothing keeps noise
from scattering it, and brightness still tells a white cup from a grey table.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from fixseg_ros.imaging.working_image import WORKING_PIXELS
from fixseg_ros.runtime.fast_arrays import halve
from fixseg_ros.runtime.kernel import kernel

SHAPE = (16, 28, 28)  # bins of brightness, red against green, and blue against green
BLACK = 14.0  # added before the logarithm, so that noise in dark pixels is not a colour
EXPOSURE_BINS = 0.9  # how far brightness is blurred: about 18%
SHADE_BINS = 5.0  # ... and to reach shadow and glare
HUE_BINS = 0.7
RARE = 1e-5  # added to every bin's share before a logarithm
ALIKE = -2.5  # the log density down to which a colour counts as the surface's

_LOG = np.log(np.arange(256) + BLACK).astype(np.float32)
_BRIGHTNESS = np.minimum((_LOG - _LOG[0]) / (_LOG[-1] - _LOG[0]) * SHAPE[0], SHAPE[0] - 1)
# Ratio bins are 0.05 wide around grey and widen with saturation.
_RATIO = np.arcsinh((_LOG[:, None] - _LOG) / 0.22) * 4.4 + SHAPE[1] / 2
_TABLES = _BRIGHTNESS.astype(np.int32), np.clip(_RATIO, 0, SHAPE[1] - 1).astype(np.uint8)


def colour_bins(image: np.ndarray) -> np.ndarray:
    """Each pixel's bin, for a (height, width, 3) uint8 BGR image."""
    return _bins(np.ascontiguousarray(image), *_TABLES)


@kernel
def _bins(image: np.ndarray, brightness: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    bins = np.empty(image.shape[:2], np.int16)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            blue, green, red = image[y, x, 0], image[y, x, 1], image[y, x, 2]
            level = brightness[(np.int32(blue) + np.int32(green) + np.int32(red)) // 3]
            bins[y, x] = (level * SHAPE[1] + ratio[red, green]) * SHAPE[2] + ratio[blue, green]
    return bins


def _blur(size: int, sigma: float) -> np.ndarray:
    """The matrix of a Gaussian blur that is reflected at both ends."""
    return cv2.GaussianBlur(
        np.eye(size, dtype=np.float32), (1, 0), 0, sigmaY=sigma, borderType=cv2.BORDER_REFLECT
    )


_HUE_BLUR = _blur(SHAPE[1], HUE_BINS)
_EXPOSURE_BLUR, _SHADE_BLUR = _blur(SHAPE[0], EXPOSURE_BINS), _blur(SHAPE[0], SHADE_BINS)


def histogram(bins: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The smoothed, weighted count of each bin, as a flat float32 table."""
    weights = np.ones(bins.shape, np.float32) if weights is None else weights
    counts = _count(bins.ravel(), weights.astype(np.float32, copy=False).ravel())
    hues = _HUE_BLUR @ counts.reshape(SHAPE) @ _HUE_BLUR.T
    return (_EXPOSURE_BLUR @ hues.reshape(SHAPE[0], -1)).ravel()


@kernel
def _count(bins: np.ndarray, weights: np.ndarray) -> np.ndarray:
    counts = np.zeros(SHAPE[0] * SHAPE[1] * SHAPE[2], np.float32)
    for i in range(len(bins)):
        counts[bins[i]] += weights[i]
    return counts


@dataclass(frozen=True, eq=False)
class SurfaceModel:
    """How usual each colour bin is on the surface: 0 is typical, and negative is rarer.

    Attributes:
        lit: The log density, at about the brightness that was seen.
        shaded: The same in any light.
    """

    lit: np.ndarray
    shaded: np.ndarray

    @classmethod
    def from_histogram(cls, counts: np.ndarray) -> SurfaceModel:
        """Fit to the `histogram` of the surface's pixels."""
        lit = counts / (counts.sum() + np.float32(1e-6))
        tables = []
        for density in (lit, (_SHADE_BLUR @ lit.reshape(SHAPE[0], -1)).ravel()):
            logarithm = np.log(density + np.float32(RARE))
            tables.append(logarithm - (density * logarithm).sum())
        return cls(*tables)

    def likeness(self, image: np.ndarray) -> np.ndarray:
        """How much a BGR image looks like the surface, from 0 to 1, at a quarter of its size."""
        return self._alike[colour_bins(halve(halve(image)))]

    @cached_property
    def _alike(self) -> np.ndarray:
        return 1 / (1 + np.exp(ALIKE - (self.lit + self.shaded) / 2))


@dataclass(frozen=True, eq=False)
class SurfaceSample:
    """The caller's (rows, columns, 3) uint8 BGR picture of the bare surface, and its model.

    Attributes:
        shares: Of each colour bin, as a flat table.
    """

    pixels: np.ndarray
    shares: np.ndarray
    model: SurfaceModel

    @classmethod
    def of(cls, image: np.ndarray) -> SurfaceSample:
        """Thin an image of any size to about the working size, and fit the model to it."""
        step = max(round((image.shape[0] * image.shape[1] / WORKING_PIXELS) ** 0.5), 1)
        pixels = image[::step, ::step].copy()
        counts = histogram(colour_bins(cv2.blur(pixels, (3, 3))))
        return cls(pixels, counts / counts.sum(), SurfaceModel.from_histogram(counts))
