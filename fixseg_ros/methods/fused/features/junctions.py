"""How borders end: the Gestalt cue of good continuation.

Where a seam of one object meets its outline, the outline runs straight on. Where two objects
touch, there is a notch, and the one in front has the smooth contour. A ring around the junction
shows which, by the shares of it that the regions take.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.imaging.superpixels import Superpixels
from fixseg_ros.methods.fused.features.columns import named
from fixseg_ros.runtime.kernel import kernel

RADII = (5.0, 12.0)  # px
SAMPLES = 20  # on each ring
EVEN = (
    'junctions/weight',
    *named('junctions', 'bend abs_bend least_bend notch abs_notch third', *map(int, RADII)),
)
ODD = named('junctions', 'smoother', *map(int, RADII))
EVEN_COUNT = len(EVEN)
_ANGLES = 2 * np.pi * (np.arange(SAMPLES) + 0.25) / SAMPLES
_RINGS = np.ceil(np.multiply.outer(RADII, np.c_[np.cos(_ANGLES), np.sin(_ANGLES)])).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Junctions:
    """The points where three superpixels meet.

    Attributes:
        meeting: (j, 3) int16: those three.
        rings: (j, len(RADII), SAMPLES) int16: the superpixels around each point.
    """

    meeting: np.ndarray
    rings: np.ndarray

    @classmethod
    def of(cls, superpixels: Superpixels) -> Junctions:
        """Find them."""
        return cls(*_find(superpixels.labels, superpixels.runs))

    def features(
        self, groups: np.ndarray, pairs: np.ndarray, solid: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The even and odd evidence on the borders between groups of superpixels.

        Args:
            groups: Each superpixel's int32 group.
            solid: Each group's float32 chance of being part of an object, as far as is known.
        """
        return _features(self.meeting, self.rings, groups, pairs, solid)


@kernel
def _find(labels: np.ndarray, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    height, width = labels.shape
    points, found = np.empty((2 * len(runs), 5), np.int32), 0
    for run in range(len(runs)):
        x, y = runs[run, 3] - 1, runs[run, 1]
        if x + 1 == width:
            continue
        a, b = labels[y, x], labels[y, x + 1]
        for way in (1, -1):
            row = min(max(y + way, 0), height - 1)
            left, right = labels[row, x], labels[row, x + 1]
            c = right if left in (a, b) else left
            # If the row above is split here too, its own run has seen this junction.
            if c not in (a, b) and (way > 0 or left == right):
                points[found, 0], points[found, 1], points[found, 2] = a, b, c
                points[found, 3], points[found, 4] = x, min(y, row)
                found += 1
    meeting, rings = np.empty((found, 3), np.int16), np.empty((found, *_RINGS.shape[:2]), np.int16)
    for j in range(found):
        for k in range(3):
            meeting[j, k] = points[j, k]
        for ring in range(len(RADII)):
            for k in range(SAMPLES):
                x = min(max(points[j, 3] + _RINGS[ring, k, 0], 0), width - 1)
                y = min(max(points[j, 4] + _RINGS[ring, k, 1], 0), height - 1)
                rings[j, ring, k] = labels[y, x]
    return meeting, rings


@kernel
def _features(
    meeting: np.ndarray, rings: np.ndarray, groups: np.ndarray, pairs: np.ndarray, solid: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Means over each border's junctions. Those with the background count most."""
    border_of = np.zeros((len(solid), len(solid)), np.uint16)
    for border in range(len(pairs)):
        border_of[pairs[border, 0], pairs[border, 1]] = border
    even = np.zeros((len(pairs), EVEN_COUNT), np.float32)
    odd, shares = np.zeros((len(pairs), len(RADII)), np.float32), np.empty(3)
    for j in range(len(meeting)):
        three = groups[meeting[j, 0]], groups[meeting[j, 1]], groups[meeting[j, 2]]
        if three[0] == three[1] or three[1] == three[2] or three[0] == three[2]:
            continue
        for ring in range(len(RADII)):
            first = second = third = 0
            notch = -0.5  # how much more than half of the ring is object
            for k in range(SAMPLES):
                group = groups[rings[j, ring, k]]
                first, second = first + (group == three[0]), second + (group == three[1])
                third, notch = third + (group == three[2]), notch + solid[group] / SAMPLES
            shares[0], shares[1], shares[2] = first / SAMPLES, second / SAMPLES, third / SAMPLES
            for c in range(3):
                a, b = (c + 1) % 3, (c + 2) % 3
                a, b = (a, b) if three[a] < three[b] else (b, a)
                border, weight = border_of[three[a], three[b]], 1.15 - solid[three[c]]
                if pairs[border, 0] != three[a] or pairs[border, 1] != three[b]:
                    continue  # they touch only at a corner
                bend = shares[a] + shares[b] - 0.5
                bend_a, bend_b = abs(shares[a] - 0.5), abs(shares[b] - 0.5)
                values = bend, abs(bend), min(bend_a, bend_b), notch, abs(notch), shares[c]
                for k, value in enumerate(values):
                    even[border, 1 + len(values) * ring + k] += weight * value
                even[border, 0] += weight / len(RADII)
                odd[border, ring] += weight * (bend_b - bend_a)
    for border in range(len(pairs)):
        share = 1 / (even[border, 0] + 0.1)
        for k in range(even.shape[1]):
            even[border, k] *= share
        for k in range(odd.shape[1]):
            odd[border, k] *= share
    return even, odd
