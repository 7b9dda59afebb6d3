"""Fixations at centres of local mirror symmetry (Kootstra et al., section III-A)."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.runtime.kernel import kernel

# The saliency model's geometry, in pixels of each pyramid level. The paper does not give it, but
# refers to earlier work.
REDUCTIONS = (4, 8, 16)
NEAREST, FARTHEST = 3, 8  # from a centre to each pixel of a pair
PAIR_SIGMA = 16.0  # of the Gaussian on the distance between the two

# Not published: chosen for the share of training objects that get a fixation.
GRADIENT_UNIT = 8.0  # grey levels a pixel; log(1 + m) is linear below it, so noise counts little
BLOB_LEVEL = 0.7  # a fixation's blob is the connected region above this share of its saliency
INHIBITION = 0.3  # what is left of a maximum's value once its blob has been fixated


def symmetry_saliency(image: np.ndarray) -> np.ndarray:
    """The local symmetry of a BGR image's brightness, summed over three scales.

    Returns:
        (height, width) float32, from 0 to 1 at the most salient pixel; all 0 for a plain image.
    """
    height, width = image.shape[:2]
    level = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    finest = _reduced_size(image.shape, REDUCTIONS[0])
    total = np.zeros(finest[::-1], np.float32)
    for reduction in REDUCTIONS:
        size = _reduced_size(image.shape, reduction)
        level = cv2.resize(level, size, interpolation=cv2.INTER_AREA)
        total += cv2.resize(local_symmetry(level), finest, interpolation=cv2.INTER_LINEAR)
    smooth = cv2.GaussianBlur(total, (0, 0), 1.0)
    saliency = cv2.resize(smooth, (width, height), interpolation=cv2.INTER_LINEAR)
    return saliency / np.float32(max(float(saliency.max()), 1e-6))


def local_symmetry(grey: np.ndarray) -> np.ndarray:
    """The (height, width) float32 symmetry of a grey image, in 0..255, at its own scale.

    Each pair of pixels i, j mirrored about a point adds to it

        (1 - cos(gi + gj)) * (1 - cos(gi - gj)) * log(1 + mi) * log(1 + mj) * Gaussian(|i - j|)

    where m is the gradient's size and g its angle to the line that joins the pair.
    """
    dx = cv2.Sobel(grey, cv2.CV_32F, 1, 0, scale=1 / 8)
    dy = cv2.Sobel(grey, cv2.CV_32F, 0, 1, scale=1 / 8)
    size = np.sqrt(dx * dx + dy * dy) + np.float32(1e-6)
    x, y, strength = (
        np.pad(layer, FARTHEST) for layer in (dx / size, dy / size, np.log1p(size / GRADIENT_UNIT))
    )
    # In the flattened, padded image an offset is one number, and the sum is one long loop.
    total = _sum_pairs(x.ravel(), y.ravel(), strength.ravel(), x.shape[1])
    return total.reshape(x.shape)[FARTHEST:-FARTHEST, FARTHEST:-FARTHEST]


def symmetry_fixations(saliency: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` local maxima of a saliency map, as (n, 2) float (x, y), in the order fixated.

    Each fixation takes the highest maximum left, then devalues the others in its salient blob
    (inhibition of return), so that the next one looks elsewhere.
    """
    size = _reduced_size(saliency.shape, REDUCTIONS[0])  # the map holds no finer detail
    coarse = cv2.resize(np.asarray(saliency, np.float32), size, interpolation=cv2.INTER_AREA)
    rows, columns = np.nonzero((coarse >= cv2.dilate(coarse, np.ones((3, 3)))) & (coarse > 0))
    value = coarse[rows, columns]
    devalued = INHIBITION * value
    chosen: list[int] = []
    while len(chosen) < count and value.any():
        best = int(value.argmax())
        chosen.append(best)
        in_blob = _blob(coarse, int(columns[best]), int(rows[best]))[rows, columns]
        np.minimum(value, devalued, out=value, where=in_blob)
        value[(abs(rows - rows[best]) <= 1) & (abs(columns - columns[best]) <= 1)] = 0  # and ties
    cells = np.column_stack([columns[chosen], rows[chosen]])
    return (cells + 0.5) * np.divide(saliency.shape[::-1], size) - 0.5


def _blob(saliency: np.ndarray, x: int, y: int) -> np.ndarray:
    salient = (saliency >= BLOB_LEVEL * saliency[y, x]).view(np.uint8)
    cv2.floodFill(salient, None, (x, y), (2,))
    return salient == 2


def _reduced_size(shape: tuple[int, ...], reduction: int) -> tuple[int, int]:
    return max(1, round(shape[1] / reduction)), max(1, round(shape[0] / reduction))


@kernel
def _sum_pairs(x: np.ndarray, y: np.ndarray, strength: np.ndarray, stride: int) -> np.ndarray:
    """The product of the two cosine terms equals (cos gi - cos gj)^2, which needs no angles."""
    total = np.zeros(len(x), np.float32)
    margin = FARTHEST * stride + FARTHEST
    centres = total[margin : len(x) - margin]
    for down in range(FARTHEST + 1):
        for right in range(-FARTHEST, FARTHEST + 1):
            reach = np.sqrt(down * down + right * right)
            if reach < NEAREST or reach > FARTHEST or (down == 0 and right < 0):
                continue
            weight = np.float32(np.exp(-0.5 * (2 * reach / PAIR_SIGMA) ** 2))
            along_x, along_y = np.float32(right / reach), np.float32(down / reach)
            i, j = margin + down * stride + right, margin - down * stride - right
            xi, yi, si, xj, yj, sj = x[i:], y[i:], strength[i:], x[j:], y[j:], strength[j:]
            for k in range(len(centres)):
                gap = (xi[k] - xj[k]) * along_x + (yi[k] - yj[k]) * along_y
                centres[k] += weight * gap * gap * si[k] * sj[k]
    return total
