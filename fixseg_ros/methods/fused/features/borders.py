"""What lies on either side of each border between superpixels."""

from __future__ import annotations

import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.imaging.superpixels import Superpixels
from fixseg_ros.methods.fused.features.columns import named, places
from fixseg_ros.methods.fused.features.graph import MOMENTS
from fixseg_ros.methods.fused.features.regions import DARKEST
from fixseg_ros.methods.fused.features.shape_maps import ShapeMaps
from fixseg_ros.runtime.kernel import kernel

EVERY = 3  # of a short border's pixel sides are looked at
MOST_PROBES = 6  # ... and about this many of a long one's
# Half-size pixels to either side. Depth edges lie a few pixels off colour edges, so look far too.
SPANS = (1, 3, 6)
COLOUR_SPANS = (0, 2, 5)  # full-size pixels

_COLOUR_EVEN = (
    *named('moments', 'x y xx xy yy'),
    *named('borders', 'lightness_step', *COLOUR_SPANS),
    *named('borders', 'chroma_step', *COLOUR_SPANS),
    *named('borders', 'dark_line bright_line relative_step'),
    *named('borders', 'not_shadow', *COLOUR_SPANS[1:]),
)
_SHAPE_EVEN = (
    *named('borders', 'trust jump convex concave bend groove', *SPANS),
    *named('borders', 'trust lift height mismatch_best mismatch_flat mismatch_chance'),
    *named('borders', 'jump_in_noise', *SPANS[:2]),
    *named('borders', 'mismatch_gain nearness'),
)
_SHAPE_ODD = (*named('borders', 'more_trusted nearer higher', *SPANS), 'borders/occluded')
EVEN = _COLOUR_EVEN[MOMENTS:] + _SHAPE_EVEN[:-1]  # a range says nothing about a boundary
ODD = named('borders', 'lighter', *COLOUR_SPANS[:2]) + _SHAPE_ODD

COLOUR_COLUMNS, EVEN_COLUMNS, ODD_COLUMNS = map(len, (_COLOUR_EVEN, _SHAPE_EVEN, _SHAPE_ODD))
LIGHTNESS, CHROMA, NOT_SHADOW = places(_COLOUR_EVEN, 'lightness_step@0 chroma_step@0 not_shadow@2')
DARK_LINE, BRIGHT_LINE, RELATIVE = places(_COLOUR_EVEN, 'dark_line bright_line relative_step')
JUMP, CONVEX, CONCAVE, BEND, GROOVE, EVEN_PER_SPAN = places(
    _SHAPE_EVEN, 'jump@1 convex@1 concave@1 bend@1 groove@1 trust@3'
)
TRUST, LIFT, HEIGHT, MISMATCH, JUMP_IN_NOISE, GAIN, NEARNESS = places(
    _SHAPE_EVEN, 'trust lift height mismatch_best jump_in_noise@1 mismatch_gain nearness'
)
NEARER, HIGHER, ODD_PER_SPAN, OCCLUDED = places(
    _SHAPE_ODD, 'nearer@1 higher@1 more_trusted@3 occluded'
)


def border_features(
    superpixels: Superpixels, lab: np.ndarray, maps: ShapeMaps, geometry: Geometry
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The graph's `even` and `odd`, then the `edges` and `probes` of `RegionFeatures`."""
    probes = _probes(
        superpixels.crossings, superpixels.labels, superpixels.pairs, superpixels.lengths
    )
    count = len(superpixels.pairs)
    even, odd = _colour(probes, count, lab)
    if geometry.parallax:
        mismatch = maps.normal[:0] if geometry.mismatch is None else geometry.mismatch
        arrays = maps.nearness, maps.weight, maps.rays, maps.normal, maps.slope, maps.rise
        scales = geometry.camera.fx, maps.noise, maps.pixels
        shape = _shape(probes, count, *arrays, mismatch, *scales)
    else:
        shape = (
            np.zeros((count, EVEN_COLUMNS), np.float32),
            np.zeros((count, ODD_COLUMNS), np.float32),
        )
    samples = np.bincount(probes[:, 0], minlength=count).astype(np.float32)[:, None]
    trust, near = shape[0][:, TRUST], shape[0][:, NEARNESS]
    return (
        np.hstack([even, shape[0][:, :NEARNESS]]) / samples,
        np.hstack([odd, shape[1]]) / samples,
        np.array([trust / samples[:, 0], near / (trust + 1e-6)]),
        probes[:, :3].astype(np.int16),
    )


@kernel
def _probes(
    crossings: np.ndarray, labels: np.ndarray, pairs: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """Rows (border, x, y, dx, dy): a pixel of the first region, and the step into the second."""
    spacing, wait = np.empty(len(pairs), np.int32), np.empty(len(pairs), np.int32)
    for border in range(len(pairs)):
        spacing[border] = max(EVERY, int(lengths[border]) // MOST_PROBES)
        wait[border] = min(spacing[border], int(lengths[border])) // 2
    chosen, count = np.empty(len(crossings) + 1, np.int32), 0
    for crossing in range(len(crossings)):
        border = crossings[crossing, 0]
        chosen[count], due = crossing, wait[border] == 0
        wait[border] += due * spacing[border] - 1
        count += due
    probes = np.empty((count, 5), np.int32)
    for i in range(count):
        border, axis = crossings[chosen[i], 0], crossings[chosen[i], 3]
        x, y = crossings[chosen[i], 1], crossings[chosen[i], 2]
        behind, dx, dy = labels[y, x] != pairs[border, 0], 1 - axis, axis
        probes[i, 0], probes[i, 1], probes[i, 2] = border, x + behind * dx, y + behind * dy
        probes[i, 3], probes[i, 4] = dx * (1 - 2 * behind), dy * (1 - 2 * behind)
    return probes


@kernel
def _soft(value: float | np.float32) -> np.float32:
    """Linear near zero, and like a square root beyond."""
    single = np.float32(value)
    return single / np.sqrt(np.float32(1) + abs(single))


@kernel
def _within(index: int, size: int) -> np.uint64:
    """The nearest valid index. Unsigned ones spare numba its check for negative ones."""
    return np.uint64(min(max(index, 0), size - 1))


@kernel
def _colour(probes: np.ndarray, count: int, lab: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sums of the border's moments, its contrast at three spans, and any line along it."""
    (height, width, _), grey = lab.shape, np.float32(128)
    even, odd = np.zeros((count, COLOUR_COLUMNS), np.float32), np.zeros((count, 2), np.float32)
    for i in range(len(probes)):
        border, x, y, dx, dy = probes[i, 0], probes[i, 1], probes[i, 2], probes[i, 3], probes[i, 4]
        across, down = x - width / 2, y - height / 2
        for k, value in enumerate((across, down, across * across, across * down, down * down)):
            even[border, k] += value
        darkest, brightest = np.float32(255), np.float32(0)
        for k, span in enumerate(COLOUR_SPANS):
            x0, y0 = _within(x - span * dx, width), _within(y - span * dy, height)
            x1, y1 = _within(x + (span + 1) * dx, width), _within(y + (span + 1) * dy, height)
            ours, theirs = np.float32(lab[y0, x0, 0]), np.float32(lab[y1, x1, 0])
            a0, b0 = np.float32(lab[y0, x0, 1]) - grey, np.float32(lab[y0, x0, 2]) - grey
            a1, b1 = np.float32(lab[y1, x1, 1]) - grey, np.float32(lab[y1, x1, 2]) - grey
            a, b = a0 - a1, b0 - b1
            contrast = _soft(ours - theirs)
            even[border, LIGHTNESS + k] += abs(contrast)
            even[border, CHROMA + k] += _soft(np.sqrt(a * a + b * b))
            if k:  # the change of colour that a shadow would not explain
                dimming = (ours - theirs) / (ours + theirs + np.float32(2 * DARKEST))
                a, b = a - dimming * (a0 + a1), b - dimming * (b0 + b1)
                even[border, NOT_SHADOW + k - 1] += _soft(np.sqrt(a * a + b * b))
            if k < 2:
                darkest, brightest = min(darkest, ours, theirs), max(brightest, ours, theirs)
                odd[border, k] += contrast
            else:
                even[border, DARK_LINE] += _soft(min(ours, theirs) - darkest)
                even[border, BRIGHT_LINE] += _soft(brightest - max(ours, theirs))
                even[border, RELATIVE] += abs(ours - theirs) / (ours + theirs + 40)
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
    (rows, columns), zero = nearness.shape, np.float32(0)
    even, odd = (
        np.zeros((count, EVEN_COLUMNS), np.float32),
        np.zeros((count, ODD_COLUMNS), np.float32),
    )
    for i in range(len(probes)):
        border, dx, dy = probes[i, 0], probes[i, 3], probes[i, 4]
        x = min((probes[i, 1] + (dx > 0)) // 2, columns - 1)
        y = min((probes[i, 2] + (dy > 0)) // 2, rows - 1)
        even[border, TRUST] += weight[y, x]
        even[border, NEARNESS] += weight[y, x] * nearness[y, x]
        even[border, LIFT] += weight[y, x] * _soft(min(max(rise[y, x] / noise, -20.0), 20.0))
        even[border, HEIGHT] += weight[y, x] * _soft(rise[y, x] * pixels / 4)
        for k in range(len(mismatch)):
            even[border, MISMATCH + k] += np.sqrt(mismatch[k, y, x])
        if len(mismatch):  # whether the edge itself moves against the plane
            even[border, GAIN] += (mismatch[1, y, x] - mismatch[0, y, x]) / (mismatch[2, y, x] + 1)
        for k, span in enumerate(SPANS):
            x0, y0 = _within(x - span * dx, columns), _within(y - span * dy, rows)
            x1, y1 = _within(x + span * dx, columns), _within(y + span * dy, rows)
            at, odd_at = EVEN_PER_SPAN * k, ODD_PER_SPAN * k  # where this span's trust is
            odd[border, odd_at] += weight[y0, x0] - weight[y1, x1]
            if k == 1 and len(mismatch):  # what one view hides from the other is on the far side
                odd[border, OCCLUDED] += _soft(mismatch[0, y0, x0] - mismatch[0, y1, x1])
            trust = np.sqrt(weight[y0, x0] * weight[y1, x1])
            if trust == 0:
                continue
            ours, theirs = nearness[y0, x0], nearness[y1, x1]
            # At a crease, the step lies between what the two sides' slopes would give.
            step, run = theirs - ours, np.float32(2 * span * (dx + dy))
            run0, run1 = run * slope[abs(dy), y0, x0], run * slope[abs(dy), y1, x1]
            jump = step - min(max(step, min(run0, run1)), max(run0, run1))
            unit, fold, turn, distance = np.float32(focal) / (ours + theirs), zero, zero, zero
            for c in range(3):
                apart = rays[y0, x0, c] * theirs - rays[y1, x1, c] * ours
                change = normal[c, y1, x1] - normal[c, y0, x0]
                fold, turn = fold + change * apart, turn + change * change
                distance += apart * apart
            fold /= np.sqrt(distance) + np.float32(1e-12)
            sunk = (ours + theirs - 2 * nearness[y, x]) * unit * (nearness[y, x] > 0)
            drop = _soft(min(max(jump * unit, -50.0), 50.0))
            even[border, at] += trust
            even[border, at + JUMP] += trust * abs(drop)
            even[border, at + CONVEX] += trust * max(fold, zero)
            even[border, at + CONCAVE] += trust * min(fold, zero)
            even[border, at + BEND] += trust * np.sqrt(turn)
            even[border, at + GROOVE] += trust * _soft(min(max(sunk, -10.0), 10.0))
            odd[border, odd_at + NEARER] += trust * drop
            climb = min(max((rise[y1, x1] - rise[y0, x0]) / noise, -30.0), 30.0)
            odd[border, odd_at + HIGHER] += trust * _soft(climb)
            if k < 2:
                even[border, JUMP_IN_NOISE + k] += trust * _soft(min(abs(jump) / noise, 30.0))
    return even, odd
