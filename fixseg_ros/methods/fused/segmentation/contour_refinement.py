"""Decide each pixel along a mask's outline afresh, with a small perceptron.

A superpixel's border follows the strongest edge. The true outline is often a fainter one a few
pixels off: behind a highlight, a shadow's edge or a camera's halo.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fixseg_ros.imaging.segment import Segment
from fixseg_ros.methods.fused.features.columns import named
from fixseg_ros.methods.fused.segmentation.masks import without_specks
from fixseg_ros.runtime.kernel import kernel
from fixseg_ros.runtime.threads import parallel_map

REACH = 3.5  # px to either side of the outline
MARGIN = 10  # px around the mask
INSIDE, OUTSIDE = (2.0, 4.0), (-4.0, -7.0)  # px from the outline: where each side's colour is read
ALONG = (-4.0, 0.0, 4.0)  # ... and px along it
PROFILE = (-4.0, -2.0, -1.0, 1.0, 2.0, 4.0)  # px inwards from the pixel itself
CONTOUR = (
    *named('contour', 'inward near wide steepness down other_object size others_nearby'),
    *named('contour', 'lighter lightness hue lightness_spread hue_spread', 'inside', 'outside'),
    *named('contour', 'contrast lean', 'lightness', 'hue'),
    *named('contour', 'lighter lightness hue', -4, -2, -1, 1, 2, 4),
)
REFINER_LAYERS = (len(CONTOUR), 24, 12, 1)
SMOOTHING = 1.0  # px
LEAST_KEPT = 0.5  # of a mask's area: a thin one that would lose more stays as it was


@dataclass(frozen=True, eq=False)
class ContourBand:
    """The pixels near a mask's outline.

    Attributes:
        window: The rows and columns of the image around the mask.
        mask: uint8, in that window.
        pixels: bool, in that window.
        features: (pixels, RIM_SIZES[0]) float32, in reading order.
    """

    window: tuple[slice, slice]
    mask: np.ndarray
    pixels: np.ndarray
    features: np.ndarray

    @classmethod
    def of(cls, segment: Segment, image: np.ndarray, taken: np.ndarray) -> ContourBand:
        """Describe them in a BGR image, whose `taken` pixels belong to some object."""
        rows, columns = (slice(max(s.start - MARGIN, 0), s.stop + MARGIN) for s in segment.window)
        colours = cv2.cvtColor(image[rows, columns], cv2.COLOR_BGR2YCrCb)
        mask = segment.full(image.shape)[rows, columns].astype(np.uint8)
        within, beyond = (cv2.distanceTransform(each, cv2.DIST_L2, 3) for each in (mask, 1 - mask))
        depth, band = within - beyond, (within < REACH) & (beyond < REACH)
        near = cv2.GaussianBlur(mask.astype(np.float32), (9, 9), 1.8)
        wide = cv2.blur(near, (13, 13))
        others = (taken[rows, columns] > mask).view(np.uint8)
        y, x = (each.astype(np.int32) for each in np.nonzero(band))
        size = np.float32(np.log(segment.area))
        features = _describe(y, x, colours, mask, others, depth, near, wide, size)
        return cls((rows, columns), mask, band, features)


def refine_contours(
    segments: Sequence[Segment], image: np.ndarray, belongs: Callable[[np.ndarray], np.ndarray]
) -> tuple[Segment, ...]:
    """Redraw the segments of a BGR image, given a pixel's chance of belonging from its features."""
    taken = occupied(segments, image.shape)
    return tuple(parallel_map(lambda segment: _settled(segment, image, taken, belongs), segments))


def occupied(segments: Sequence[Segment], shape: tuple[int, ...]) -> np.ndarray:
    """Whether each pixel is in any of the segments."""
    taken = np.zeros(shape[:2], bool)
    for segment in segments:
        taken[segment.window] |= segment.mask
    return taken


def _settled(
    segment: Segment,
    image: np.ndarray,
    taken: np.ndarray,
    belongs: Callable[[np.ndarray], np.ndarray],
) -> Segment:
    band = ContourBand.of(segment, image, taken)
    chance = band.mask.astype(np.float32)
    chance[band.pixels] = belongs(band.features)
    mask = cv2.GaussianBlur(chance, (3, 3), SMOOTHING) > 0.5
    local = Segment.from_mask(without_specks(mask.view(np.uint8)) > 0, segment.fixation)
    corner = (local.corner[0] + band.window[1].start, local.corner[1] + band.window[0].start)
    settled, asked = replace(segment, mask=local.mask, corner=corner), np.array([segment.fixation])
    strays = segment.requested and not settled.holds(asked)[0]
    return segment if strays or local.area < LEAST_KEPT * segment.area else settled


@kernel
def _root(square: np.float32) -> np.float32:
    """The fourth root, which is about as even-handed as a logarithm and much quicker."""
    return np.sqrt(np.sqrt(square + np.float32(0.25)))


@kernel
def _describe(
    ys: np.ndarray,
    xs: np.ndarray,
    colours: np.ndarray,
    mask: np.ndarray,
    others: np.ndarray,
    depth: np.ndarray,
    near: np.ndarray,
    wide: np.ndarray,
    size: np.float32,
) -> np.ndarray:
    """Each pixel's place on the outline, and its colour against both sides and along the normal."""
    (height, width), zero, half = mask.shape, np.float32(0), np.float32(0.5)
    features = np.empty((len(ys), REFINER_LAYERS[0]), np.float32)
    means = np.empty((2, 3), np.float32)  # of each side's colour, less the pixel's own

    def place(y: np.float32, x: np.float32) -> tuple[np.uint32, np.uint32]:
        row, column = int(y + half), int(x + half)
        return np.uint32(min(max(row, 0), height - 1)), np.uint32(min(max(column, 0), width - 1))

    for i in range(len(ys)):
        y, x, out = ys[i], xs[i], features[i]
        down = near[min(y + 1, height - 1), x] - near[max(y - 1, 0), x]
        across = near[y, min(x + 1, width - 1)] - near[y, max(x - 1, 0)]
        steepness = np.sqrt(down * down + across * across) + np.float32(1e-6)
        down, across, inward = down / steepness, across / steepness, depth[y, x]
        light, red, blue = (
            np.float32(colours[y, x, 0]),
            np.float32(colours[y, x, 1]),
            np.float32(colours[y, x, 2]),
        )
        out[0], out[1], out[2], out[3], out[4] = inward, near[y, x], wide[y, x], steepness, down
        out[5], out[6], out[7] = others[y, x], size, zero
        for side in range(2):
            total = lights = reds = blues = light2 = hue2 = zero
            for step in OUTSIDE if side else INSIDE:
                for shift in ALONG:
                    t, s = np.float32(step) - inward, np.float32(shift)
                    v, u = place(
                        np.float32(y) + t * down + s * across, np.float32(x) + t * across - s * down
                    )
                    weight = np.float32(mask[v, u] != side) + np.float32(0.03)
                    a, b, c = (
                        colours[v, u, 0] - light,
                        colours[v, u, 1] - red,
                        colours[v, u, 2] - blue,
                    )
                    total, lights = total + weight, lights + weight * a
                    reds, blues = reds + weight * b, blues + weight * c
                    light2, hue2 = light2 + weight * a * a, hue2 + weight * (b * b + c * c)
                    out[7] += others[v, u]
            a, b, c = lights / total, reds / total, blues / total
            means[side, 0], means[side, 1], means[side, 2], k = a, b, c, 8 + 5 * side
            out[k], out[k + 1], out[k + 2] = a / _root(a * a), _root(a * a), _root(b * b + c * c)
            out[k + 3] = _root(max(light2 / total - a * a, zero))
            out[k + 4] = _root(max(hue2 / total - b * b - c * c, zero))
        for k, (first, last) in enumerate(((0, 1), (1, 3))):  # how it leans, in light and in hue
            contrast = lean = zero
            for channel in range(first, last):
                way = means[0, channel] - means[1, channel]
                contrast += way * way
                lean -= way * (means[0, channel] + means[1, channel]) * half
            out[18 + 2 * k] = _root(contrast)
            out[19 + 2 * k] = min(max(lean / (contrast + np.float32(9)), -1.5), 1.5)
        for k, step in enumerate(PROFILE):
            t = np.float32(step)
            v, u = place(np.float32(y) + t * down, np.float32(x) + t * across)
            a, b, c = colours[v, u, 0] - light, colours[v, u, 1] - red, colours[v, u, 2] - blue
            out[22 + 3 * k], out[23 + 3 * k] = a / _root(a * a), _root(a * a)
            out[24 + 3 * k] = _root(b * b + c * c)
    return features
