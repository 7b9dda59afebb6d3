import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fixseg_ros.imaging.cells import find_cells
from fixseg_ros.imaging.superpixels import smooth_lab, superpixels


def noisy(image, seed=0):
    noise = np.random.default_rng(seed).normal(0, 2, image.shape)
    return np.clip(image + noise, 0, 255).astype(np.uint8)


def best_mask(parts, mask):
    area = np.bincount(parts.labels.ravel())
    return (2 * np.bincount(parts.labels[mask], minlength=len(area)) > area)[parts.labels]


def best_iou(parts, mask):
    chosen = best_mask(parts, mask)
    return (chosen & mask).sum() / (chosen | mask).sum()


def test_borders_follow_a_disc_and_keep_a_thin_line():
    disc, line = np.zeros((2, 240, 320), np.uint8)
    cv2.circle(disc, (90, 120), 50, 1, -1)
    cv2.line(line, (200, 30), (280, 210), 1, 4)
    image = np.full((240, 320, 3), 150.0)
    image[disc > 0], image[line > 0] = (110, 140, 190), (40, 40, 40)
    parts = superpixels(smooth_lab(noisy(image)))
    assert best_iou(parts, disc > 0) > 0.97
    assert best_iou(parts, line > 0) > 0.8


@pytest.mark.parametrize('seed', range(3))
def test_geometry_parts_what_colour_cannot_as_well_as_the_colour_cells_allow(seed):
    """Cells are cut by colour before the geometry is known, and are only ever merged.

    Where colour shows nothing, a border of cells about 10 px across misses the true one by a
    quarter of that on average. That is an IoU of 0.81 to 0.88 on this block, by the noise's luck,
    so the bounds are the cells' own best and the 3 px that the docs state.
    """
    lab = smooth_lab(noisy(np.full((240, 320, 3), 200.0), seed))
    block = np.zeros((240, 320), bool)
    block[83:137, 111:173] = True
    cells, parts = find_cells(lab), superpixels(lab, 80 * np.float32(block[::2, ::2, None]))
    assert best_iou(parts, block) > best_iou(cells, block) - 0.02
    assert (best_mask(parts, block) != block).sum() / (2 * (54 + 62)) < 3
    assert best_iou(superpixels(lab), block) < 0.6


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(8, 90), st.integers(8, 90), st.sampled_from([1, 30, 256]))
def test_every_description_agrees_with_the_labels(seed, height, width, levels):
    image = np.random.default_rng(seed).integers(levels, size=(height, width, 3), dtype=np.uint8)
    parts = superpixels(smooth_lab(image), max_count=12)
    labels = parts.labels
    assert np.array_equal(np.unique(labels), np.arange(parts.count)) and parts.count <= 12

    sides = [(labels[:, :-1], labels[:, 1:]), (labels[:-1], labels[1:])]
    touching = np.sort(np.vstack([np.column_stack([a[a != b], b[a != b]]) for a, b in sides]))
    pairs, lengths = np.unique(touching, axis=0, return_counts=True)
    assert dict(zip(map(tuple, pairs), lengths, strict=True)) == dict(
        zip(map(tuple, parts.pairs), parts.lengths, strict=True)
    )
    assert np.array_equal(parts.at(parts.centres), np.arange(parts.count))
    for number, (left, top, right, bottom) in enumerate(parts.bounds):
        box = cv2.boundingRect((labels == number).view(np.uint8))
        assert box == (left, top, right - left, bottom - top)


def test_every_crossing_lies_between_the_two_superpixels_of_its_pair():
    image = np.random.default_rng(0).integers(256, size=(60, 80, 3), dtype=np.uint8)
    parts = superpixels(smooth_lab(image), max_count=30)
    pair, x, y, axis = parts.crossings.T
    sides = np.sort([parts.labels[y, x], parts.labels[y + axis, x + 1 - axis]], axis=0)
    assert np.array_equal(sides.T, parts.pairs[pair])
    assert len(np.unique(parts.crossings, axis=0)) == parts.lengths.sum()
