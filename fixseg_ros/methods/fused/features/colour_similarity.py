"""Whether two regions show the same colours. The parts of one printed thing usually do."""

from __future__ import annotations

import numpy as np

from fixseg_ros.imaging.surface_model import SHAPE
from fixseg_ros.methods.fused.features.columns import named
from fixseg_ros.methods.fused.features.surface_contrast import ColourMap
from fixseg_ros.runtime.kernel import kernel

NAMES = named('colour_similarity', 'variety')
EVEN = named('colour_similarity', 'colours hues shared')
ODD = named('colour_similarity', 'more_shared')

LEVELS = 4  # of brightness
RATIOS = SHAPE[1] // 2 + 1  # bins of each colour ratio, with grey in the middle of one
PRESENT = 0.01  # the share from which a region has a colour at all

_LEVEL, _RED, _BLUE = np.indices(SHAPE).reshape(3, -1)
_HUE = (_RED + 1) // 2 * RATIOS + (_BLUE + 1) // 2
_COARSE = (_LEVEL * LEVELS // SHAPE[0] * RATIOS**2 + _HUE).astype(np.int16)


def colour_similarity(
    colours: ColourMap, groups: np.ndarray, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The features of groups of superpixels, and the even and odd ones of `pairs` of them.

    A group's is how many hues it has. A pair's are how alike their colours and their hues are,
    and how much of each is in colours that the other has too.
    """
    roots, hue_roots = _histograms(colours.labels, colours.bins, groups, _COARSE)
    variety = np.log(np.maximum(hue_roots.sum(axis=1, keepdims=True), 1))
    alike, ours, theirs = _compare(roots, pairs)
    even = np.column_stack([alike, _compare(hue_roots, pairs)[0], ours + theirs])
    return variety, even, (ours - theirs)[:, None]


@kernel
def _histograms(
    labels: np.ndarray, bins: np.ndarray, groups: np.ndarray, coarse: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The square roots of each group's shares of the colours, and of the hues."""
    count, size = groups.max() + 1, RATIOS**2
    colours, hues = (
        np.zeros((count, LEVELS * size), np.float32),
        np.zeros((count, size), np.float32),
    )
    total = np.zeros(count, np.float32)
    for y in range(labels.shape[0]):
        for x in range(y % 2, labels.shape[1], 2):
            here = np.uint32(groups[np.uint32(labels[y, x])])
            colours[here, np.uint32(coarse[np.uint32(bins[y, x])])] += 1
            total[here] += 1
    for group in range(count):
        share, hue = np.float32(1) / max(total[group], np.float32(1)), hues[group]
        for level in range(LEVELS):
            colour = colours[group, level * size :]
            for k in range(size):
                hue[k] += share * colour[k]
                colour[k] = np.sqrt(share * colour[k])
        for k in range(size):
            hue[k] = np.sqrt(hue[k])
    return colours, hues


@kernel
def _compare(roots: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """(3, m): the Bhattacharyya coefficient, and each side's share that the other has too."""
    results, least = np.empty((3, len(pairs)), np.float32), np.float32(PRESENT**0.5)
    for pair in range(len(pairs)):
        one, other = roots[pairs[pair, 0]], roots[pairs[pair, 1]]
        alike = ours = theirs = np.float32(0)
        for k in range(len(one)):
            a, b = one[k], other[k]
            alike += a * b
            ours += a * a * (b if b < least else least)
            theirs += b * b * (a if a < least else least)
        results[0, pair], results[1, pair], results[2, pair] = alike, ours / least, theirs / least
    return results
