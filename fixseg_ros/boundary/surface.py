"""The colours of the bare surface, from a sample or from the scene.

Colours are binned by log brightness and two log colour ratios. Light and exposure move a colour
along the first axis only. Grey lies in the middle of the other two, where smoothing keeps noise
from scattering it, and brightness still tells a white cup from a grey table.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.kernel import kernel

SHAPE = (16, 28, 28)  # bins of brightness, red against green, and blue against green
BLACK = 14.0  # added before the logarithm, so that noise in dark pixels is not a colour
EXPOSURE_BINS = 0.9  # how far brightness is blurred: about 18%
SHADE_BINS = 5.0  # ... and to reach shadow and glare
HUE_BINS = 0.7
RARE = 1e-5  # added to every bin's share before a logarithm
ALIKE = -2.5  # the log density down to which a colour counts as the surface's
ON_PLANE = 0.012  # the share of its nearness by which a surface pixel may miss the plane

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
    bins = np.empty(image.shape[:2], np.int32)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            blue, green, red = image[y, x, 0], image[y, x, 1], image[y, x, 2]
            level = brightness[(np.int32(blue) + np.int32(green) + np.int32(red)) // 3]
            bins[y, x] = (level * SHAPE[1] + ratio[red, green]) * SHAPE[2] + ratio[blue, green]
    return bins


def halve(image: np.ndarray) -> np.ndarray:
    """The mean of each 2x2 pixels."""
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _blur(size: int, sigma: float) -> np.ndarray:
    return gaussian_filter1d(np.eye(size, dtype=np.float32), sigma, axis=0, mode='reflect')


_HUE_BLUR = _blur(SHAPE[1], HUE_BINS)
_BRIGHTNESS_BLUR = {sigma: _blur(SHAPE[0], sigma) for sigma in (EXPOSURE_BINS, SHADE_BINS)}


def histogram(
    bins: np.ndarray, weights: np.ndarray | None = None, spread: float = EXPOSURE_BINS
) -> np.ndarray:
    """The smoothed, weighted count of each bin, as a flat float32 table."""
    flat = None if weights is None else weights.ravel()
    counts = np.bincount(bins.ravel(), flat, int(np.prod(SHAPE))).astype(np.float32)
    hues = _HUE_BLUR @ counts.reshape(SHAPE) @ _HUE_BLUR.T
    return (_BRIGHTNESS_BLUR[spread] @ hues.reshape(SHAPE[0], -1)).ravel()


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
    def from_bins(cls, bins: np.ndarray, weights: np.ndarray | None = None) -> SurfaceModel:
        """Fit to binned pixels, each weighted by its chance of being surface."""
        tables = []
        for spread in (EXPOSURE_BINS, SHADE_BINS):
            counts = histogram(bins, weights, spread)
            density = counts / (counts.sum() + 1e-6)
            logarithm = np.log(density + RARE)
            tables.append(logarithm - density @ logarithm)
        return cls(*tables)

    @classmethod
    def from_sample(cls, sample: np.ndarray) -> SurfaceModel:
        """Fit to a BGR image of the bare surface."""
        return cls.from_bins(colour_bins(cv2.blur(sample, (3, 3))))

    def likeness(self, image: np.ndarray) -> np.ndarray:
        """How much a BGR image looks like the surface, from 0 to 1, at a quarter of its size."""
        return self._alike[colour_bins(halve(halve(image)))]

    @cached_property
    def _alike(self) -> np.ndarray:
        return 1 / (1 + np.exp(ALIKE - (self.lit + self.shaded) / 2))


def colour_spread(bins: np.ndarray) -> np.ndarray:
    """How widely each bin's colour is spread over the image: 1 is everywhere, 0 one spot."""
    height, width = bins.shape
    y, x = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing='ij')
    count = histogram(bins) + 1e-3
    mean_x, mean_y = histogram(bins, x) / count, histogram(bins, y) / count
    variance = histogram(bins, x * x + y * y) / count - mean_x**2 - mean_y**2
    return np.sqrt(np.maximum(1.5 * variance, 0))


def surface_chance(bins: np.ndarray, geometry: Geometry) -> np.ndarray:
    """Each pixel's chance of being bare surface, with no sample, for `bins` of any resolution.

    The surface's colours are widespread, and common in the lower middle of the view. Where
    nearness is known, it lies on the support plane.
    """
    height, width = bins.shape
    y, x = np.ogrid[:height, :width]
    expected = np.exp(-(((x / width - 0.5) / 0.5) ** 2) - ((y / height - 0.75) / 0.45) ** 2)
    on_plane = np.ones(bins.shape, np.float32)
    if geometry.plane is not None:
        nearness, confidence = (
            cv2.resize(measured, (width, height), interpolation=cv2.INTER_NEAREST)
            for measured in (geometry.nearness, geometry.confidence)
        )
        rows, columns = geometry.nearness.shape
        rays = geometry.camera.scaled(width / columns, height / rows).rays(bins.shape)
        miss = (nearness - geometry.plane.nearness(rays)) / np.maximum(ON_PLANE * nearness, 1e-6)
        on_plane = confidence / (1 + miss * miss) + (1 - confidence) * 0.3
    share = histogram(bins, expected * on_plane) / (histogram(bins) + 1e-3)
    score = (share * colour_spread(bins) ** 2)[bins] * on_plane
    return np.minimum(score / (np.percentile(score, 70) + 1e-9), 1).astype(np.float32)


def infer_surface(image: np.ndarray, geometry: Geometry) -> np.ndarray:
    """Pixels of `image` that are probably bare surface, as an (n, 1, 3) sample."""
    pixels = image[::4, ::4]
    chance = surface_chance(colour_bins(cv2.blur(image, (3, 3))[::4, ::4]), geometry)
    return pixels[chance >= chance.max() / 2][:, None]
