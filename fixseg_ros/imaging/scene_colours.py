"""The colours of one image, and which of them are probably the surface's, with no sample."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.imaging.surface_model import colour_bins, histogram
from fixseg_ros.runtime.fast_arrays import percentiles, subsample

ON_PLANE = 0.012  # the share of its nearness by which a surface pixel may miss the plane
UNMEASURED = 0.3  # the chance of lying on the plane, for a pixel with no nearness
BARE = 0.3  # at least this share of a view is taken to be surface


@dataclass(frozen=True, eq=False)
class SceneColours:
    """An image's colour bins, and two flat tables about them.

    Attributes:
        bins, coarse: The bin of every second pixel, and of every fourth.
        counts: The `histogram` of `coarse`.
        spread: How widely each colour lies over the image: 1 is everywhere, 0 one spot.
    """

    bins: np.ndarray
    coarse: np.ndarray
    counts: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray) -> SceneColours:
        """Read a BGR image."""
        bins = colour_bins(subsample(2, cv2.blur(image, (3, 3))))
        coarse = subsample(2, bins)
        counts, (x, y, _) = histogram(coarse), _places(*coarse.shape)
        mean_x, mean_y, square = (
            histogram(coarse, each) / (counts + np.float32(1e-3)) for each in (x, y, x * x + y * y)
        )
        variance = square - mean_x * mean_x - mean_y * mean_y
        return cls(bins, coarse, counts, np.sqrt(np.maximum(1.5 * variance, 0)))

    def surface_chance(self, geometry: Geometry) -> np.ndarray:
        """Every fourth pixel's chance of being bare surface.

        The surface's colours are widespread, and common in the lower middle of the view. Where
        nearness is known, it lies on the support plane.
        """
        on_plane = np.ones(self.coarse.shape, np.float32)
        if geometry.plane is not None:
            nearness = subsample(4, geometry.nearness)
            confidence = subsample(4, geometry.confidence)
            level = geometry.plane.nearness(geometry.camera.rays(geometry.nearness.shape, 4))
            miss = (nearness - level) / (ON_PLANE * nearness + np.float32(1e-6))
            on_plane = confidence / (1 + miss * miss) + (1 - confidence) * UNMEASURED
        expected = _places(*self.coarse.shape)[2]
        share = histogram(self.coarse, expected * on_plane) / (self.counts + np.float32(1e-3))
        score = (share * self.spread**2).take(self.coarse) * on_plane
        (sure,) = percentiles(score[::3, ::3], 100 * (1 - BARE))
        return np.minimum(score / np.float32(sure + 1e-9), 1)


def infer_surface(image: np.ndarray, geometry: Geometry) -> np.ndarray:
    """Pixels of `image` that are probably bare surface, as an (n, 1, 3) sample."""
    chance = SceneColours.of(image).surface_chance(geometry)
    return image[::4, ::4][chance >= chance.max() / 2][:, None]


@lru_cache(maxsize=4)
def _places(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's x and y, from -1 to 1, and how much the surface is expected there."""
    x, y = np.meshgrid(*(np.linspace(-1, 1, n, dtype=np.float32) for n in (columns, rows)))
    return x, y, np.exp(-(x**2) - ((y - 0.5) / 0.9) ** 2)
