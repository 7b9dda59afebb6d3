"""Colour and texture edges with eight orientations (Mishra and Aloimonos, IV-A)."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.methods.mishra.boundary.half_discs import ORIENTATIONS, Edges, half_disc_means

# All tuned on rendered scenes at the working size.
BLUR = 0.8  # pixels: the scale at which edges are located
TURN_BLUR = 1.5  # pixels: the scale at which their orientation is measured
CHROMA_GAIN = 2.0  # shading and most surface patterns change lightness far more than colour
MIN_SLOPE = 1.0  # 8-bit Lab levels a pixel; a camera's noise stays under it
MASKING = 0.3  # a ridge under this share of the steepest slope nearby is only its fringe
MASKING_SIZE = 11  # pixels: as wide as the zone in which the discs would mistake one for the other
CONTRAST_RADIUS = 5.0  # pixels
CONTRAST_GAP = 1.0  # pixels
NOISE_VARIANCE = 20.0  # squared 8-bit levels
MIN_CONTRAST = 2.0  # Fisher's ratio

_FIXED_POINT = 32


def find_edges(image: np.ndarray) -> Edges:
    """Find every place where a boundary could lie, in a (height, width, 3) uint8 BGR image.

    Ridges of the colour gradient locate the edges to a pixel. As in the Berkeley detector, a
    ridge counts only if the halves of a disc around it differ in colour or in texture, which
    drops the grain of a textured surface.
    """
    lab = cv2.cvtColor(image, cv2.COLOR_BGR2Lab).astype(np.float32)
    lab = (lab - 128) * np.array([1, CHROMA_GAIN, CHROMA_GAIN], np.float32)
    smooth = cv2.GaussianBlur(lab, (0, 0), BLUR)
    ridges = _ridges(smooth)
    grain = np.abs(lab[..., 0] - cv2.blur(lab[..., 0], (3, 3)))
    keep = _contrast(np.dstack([lab, grain]), ridges) > MIN_CONTRAST
    return Edges(ridges.shape, ridges.pixels[keep], ridges.orientation[keep])


def _ridges(colour: np.ndarray) -> Edges:
    """Local maxima of Di Zenzo's colour gradient, along its direction."""
    dx = cv2.Sobel(colour, cv2.CV_32F, 1, 0, scale=1 / 8)
    dy = cv2.Sobel(colour, cv2.CV_32F, 0, 1, scale=1 / 8)
    total = np.ones((1, 3), np.float32)
    xx, yy, xy = (cv2.transform(product, total) for product in (dx * dx, dy * dy, dx * dy))
    slope = np.sqrt((xx + yy + cv2.magnitude(xx - yy, 2 * xy)) / 2)
    across = cv2.phase(xx - yy, 2 * xy) / 2
    # Canny's own suppression gives lines that are thin and unbroken. It takes 16-bit gradients.
    gradient = [
        np.rint(_FIXED_POINT * part).astype(np.int16) for part in cv2.polarToCart(slope, across)
    ]
    low = _FIXED_POINT * MIN_SLOPE
    ridge = cv2.Canny(gradient[0], gradient[1], low, 2 * low, L2gradient=True)
    steepest = cv2.dilate(slope, np.ones((MASKING_SIZE, MASKING_SIZE), np.uint8))
    y, x = np.nonzero((ridge > 0) & (slope > MASKING * steepest))
    cos2, sin2 = (cv2.GaussianBlur(part, (0, 0), TURN_BLUR)[y, x] for part in (xx - yy, 2 * xy))
    tangent = np.arctan2(sin2, cos2) / 2 + np.pi / 2
    orientation = np.rint(tangent * ORIENTATIONS / np.pi).astype(np.intp) % ORIENTATIONS
    return Edges((ridge.shape[0], ridge.shape[1]), np.stack([x, y], axis=1), orientation)


def _contrast(features: np.ndarray, edges: Edges) -> np.ndarray:
    """Fisher's ratio between the two sides of each edge, summed over the features."""
    moments = np.dstack([features, features * features])
    sides = half_disc_means(moments, edges, CONTRAST_RADIUS, CONTRAST_GAP)
    mean, square = np.split(sides, 2, axis=2)
    variance = (square - mean * mean).sum(axis=1)
    return ((mean[:, 0] - mean[:, 1]) ** 2 / (variance + NOISE_VARIANCE)).sum(axis=1)
