"""What lies on either side of each border between superpixels."""

from __future__ import annotations

import numpy as np

from fixseg_ros.boundary.learned.relief import Relief
from fixseg_ros.boundary.superpixels import Superpixels
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.kernel import kernel

EVERY = 3  # of a border's pixel sides are looked at
# Half-size pixels to either side. Depth edges lie a few pixels off colour edges, so look far too.
SPANS = (1, 3, 6)


def border_evidence(
    parts: Superpixels, lab: np.ndarray, relief: Relief, geometry: Geometry
) -> tuple[np.ndarray, np.ndarray]:
    """The `even` and `odd` evidence of a `RegionGraph`."""
    probes, count = _probes(parts.crossings, parts.labels, parts.pairs), len(parts.pairs)
    even, odd = _colour(probes, count, lab)
    if geometry.parallax:
        mismatch = np.zeros_like(relief.normal) if geometry.mismatch is None else geometry.mismatch
        maps = relief.nearness, relief.weight, relief.rays, relief.normal, relief.slope, relief.rise
        scales = geometry.camera.fx, relief.noise, relief.pixels
        shape = _shape(probes, count, *maps, mismatch, *scales)
    else:
        shape = np.zeros((count, 26), np.float32), np.zeros((count, 10), np.float32)
    samples = np.bincount(probes[:, 0], minlength=count).astype(np.float32)[:, None]
    return np.hstack([even, shape[0]]) / samples, np.hstack([odd, shape[1]]) / samples


@kernel
def _probes(crossings: np.ndarray, labels: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Rows (border, x, y, dx, dy): a pixel of the first region, and the step into the second."""
    passed = np.zeros(len(pairs), np.int32)
    probes = np.empty((len(crossings), 5), np.int32)
    count = 0
    for border, x, y, axis in crossings:
        passed[border] += 1
        if passed[border] % EVERY == 1:
            dx, dy = 1 - axis, axis
            if labels[y, x] != pairs[border, 0]:
                x, y, dx, dy = x + dx, y + dy, -dx, -dy
            for k, value in enumerate((np.int64(border), np.int64(x), np.int64(y), dx, dy)):
                probes[count, k] = value
            count += 1
    return probes[:count]


@kernel
def _soft(value: float) -> float:
    """Linear near zero, and like a square root beyond."""
    return value / np.sqrt(1 + abs(value))


@kernel
def _colour(probes: np.ndarray, count: int, lab: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sums of the border's moments, its contrast at three spans, and any line along it."""
    height, width, _ = lab.shape
    even, odd = np.zeros((count, 14), np.float32), np.zeros((count, 2), np.float32)
    for border, x, y, dx, dy in probes:
        across, down = x - width / 2, y - height / 2
        for k, value in enumerate((across, down, across * across, across * down, down * down)):
            even[border, k] += value
        darkest = brightest = 0.0
        for k, span in enumerate((0, 2, 5)):
            x0, y0 = min(max(x - span * dx, 0), width - 1), min(max(y - span * dy, 0), height - 1)
            x1 = min(max(x + (span + 1) * dx, 0), width - 1)
            y1 = min(max(y + (span + 1) * dy, 0), height - 1)
            ours, theirs = float(lab[y0, x0, 0]), float(lab[y1, x1, 0])
            a, b = float(lab[y0, x0, 1]) - lab[y1, x1, 1], float(lab[y0, x0, 2]) - lab[y1, x1, 2]
            even[border, 5 + k] += _soft(abs(ours - theirs))
            even[border, 8 + k] += _soft(np.sqrt(a * a + b * b))
            if k < 2:
                darkest = min(ours, theirs) if k == 0 else min(darkest, ours, theirs)
                brightest = max(brightest, ours, theirs)
                odd[border, k] += _soft(ours - theirs)
            else:
                even[border, 11] += _soft(min(ours, theirs) - darkest)
                even[border, 12] += _soft(brightest - max(ours, theirs))
                even[border, 13] += abs(ours - theirs) / (ours + theirs + 40)
    return even, odd


@kernel
def _shape(
    probes: np.ndarray,
    count: int,
    nearness: np.ndarray,
    weight: np.ndarray,
    rays: np.ndarray,
    normal: np.ndarray,
    slope: np.ndarray,
    rise: np.ndarray,
    mismatch: np.ndarray,
    focal: float,
    noise: float,
    pixels: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Sums of the jump, fold and holes across the border at each span, and of what lies on it."""
    rows, columns = nearness.shape
    even, odd = np.zeros((count, 26), np.float32), np.zeros((count, 10), np.float32)
    for border, full_x, full_y, dx, dy in probes:
        x, y = min((full_x + (dx > 0)) // 2, columns - 1), min((full_y + (dy > 0)) // 2, rows - 1)
        even[border, 18] += weight[y, x]
        even[border, 19] += weight[y, x] * _soft(min(max(rise[y, x] / noise, -20.0), 20.0))
        even[border, 20] += weight[y, x] * _soft(rise[y, x] * pixels / 4)
        for k in range(3):
            even[border, 21 + k] += np.sqrt(mismatch[y, x, k])
        for k, span in enumerate(SPANS):
            x0, y0 = min(max(x - span * dx, 0), columns - 1), min(max(y - span * dy, 0), rows - 1)
            x1, y1 = min(max(x + span * dx, 0), columns - 1), min(max(y + span * dy, 0), rows - 1)
            odd[border, 3 * k] += weight[y0, x0] - weight[y1, x1]
            if k == 1:  # what one view hides from the other lies on the farther side
                odd[border, 9] += _soft(mismatch[y0, x0, 0] - mismatch[y1, x1, 0])
            trust = np.sqrt(weight[y0, x0] * weight[y1, x1])
            if trust == 0:
                continue
            ours, theirs = nearness[y0, x0], nearness[y1, x1]
            # At a crease, the step lies between what the two sides' slopes would give.
            step = theirs - ours
            run0 = 2 * span * (slope[y0, x0, 0] * dx + slope[y0, x0, 1] * dy)
            run1 = 2 * span * (slope[y1, x1, 0] * dx + slope[y1, x1, 1] * dy)
            jump = step - min(max(step, min(run0, run1)), max(run0, run1))
            unit = focal / (ours + theirs)
            fold = turn = distance = 0.0
            for c in range(3):
                apart = rays[y0, x0, c] / ours - rays[y1, x1, c] / theirs
                fold += (normal[y1, x1, c] - normal[y0, x0, c]) * apart
                turn += (normal[y1, x1, c] - normal[y0, x0, c]) ** 2
                distance += apart * apart
            fold /= np.sqrt(distance) + 1e-9
            sunk = (ours + theirs - 2 * nearness[y, x]) * unit if nearness[y, x] > 0 else 0.0
            even[border, 6 * k] += trust
            even[border, 6 * k + 1] += trust * _soft(min(abs(jump) * unit, 50.0))
            even[border, 6 * k + 2] += trust * max(fold, 0.0)
            even[border, 6 * k + 3] += trust * min(fold, 0.0)
            even[border, 6 * k + 4] += trust * np.sqrt(turn)
            even[border, 6 * k + 5] += trust * _soft(min(max(sunk, -10.0), 10.0))
            odd[border, 3 * k + 1] += trust * _soft(min(max(jump * unit, -50.0), 50.0))
            climb = min(max((rise[y1, x1] - rise[y0, x0]) / noise, -30.0), 30.0)
            odd[border, 3 * k + 2] += trust * _soft(climb)
            if k < 2:
                even[border, 24 + k] += trust * _soft(min(abs(jump) / noise, 30.0))
    return even, odd
