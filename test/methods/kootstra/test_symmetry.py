"""Symmetry saliency and fixations, on figures whose centres are known."""

import cv2
import numpy as np
import pytest

from fixseg_ros.methods.kootstra import fixation as symmetry
from fixseg_ros.methods.kootstra.fixation import (
    local_symmetry,
    symmetry_fixations,
    symmetry_saliency,
)


def discs(centres, radius=24, ground=200, figure=40):
    image = np.full((480, 640, 3), ground, np.uint8)
    for centre in centres:
        cv2.circle(image, centre, radius, (figure,) * 3, -1)
    return image


def bumps(*peaks):
    y, x = np.mgrid[:240, :320]
    return sum(top * np.exp(-((x - a) ** 2 + (y - b) ** 2) / (2 * 10**2)) for a, b, top in peaks)


def test_the_fast_sum_equals_the_published_formula():
    grey = np.random.default_rng(0).integers(0, 256, (21, 23), dtype=np.uint8)
    dx, dy = (cv2.Sobel(grey, cv2.CV_64F, *order) / 8 for order in ((1, 0), (0, 1)))
    angle, strength = np.arctan2(dy, dx), np.log1p(np.hypot(dx, dy) / symmetry.GRADIENT_UNIT)
    expected = 0.0
    for down, right in np.mgrid[-8:9, -8:9].reshape(2, -1).T:
        if 3 <= (reach := np.hypot(down, right)) <= 8:
            i, j = (10 + down, 11 + right), (10 - down, 11 - right)
            gi, gj = angle[i] - np.arctan2(down, right), angle[j] - np.arctan2(down, right)
            term = (1 - np.cos(gi + gj)) * (1 - np.cos(gi - gj)) * strength[i] * strength[j]
            expected += term * np.exp(-0.5 * (2 * reach / symmetry.PAIR_SIGMA) ** 2) / 2
    assert local_symmetry(grey)[10, 11] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize('radius', [16, 40, 90])
@pytest.mark.parametrize(('ground', 'figure'), [(200, 40), (40, 200)])
def test_the_first_fixation_is_a_discs_centre_at_any_size_and_polarity(radius, ground, figure):
    saliency = symmetry_saliency(discs([(300, 210)], radius, ground, figure))
    assert np.hypot(*(symmetry_fixations(saliency, 1)[0] - (300, 210))) < max(6, radius / 5)


def test_each_disc_is_fixated_before_any_is_fixated_twice():
    centres = [(100, 100), (500, 120), (320, 380)]
    fixations = symmetry_fixations(symmetry_saliency(discs(centres)), 3)
    assert np.linalg.norm(fixations[:, None] - centres, axis=2).min(axis=0).max() < 8


def test_a_straight_edge_is_not_symmetric():
    grey = np.zeros((40, 40), np.uint8)
    grey[:, 20:] = 200
    assert local_symmetry(grey).max() < 1e-3


def test_a_fixation_devalues_the_other_maxima_of_its_blob():
    saliency = bumps((60, 60, 1.0), (86, 60, 0.97), (240, 180, 0.6))
    fixations = symmetry_fixations(saliency, 5)
    np.testing.assert_allclose(fixations, [(60, 60), (240, 180), (86, 60)], atol=5)


@pytest.mark.parametrize('shape', [(480, 640), (1, 1), (3, 700)])
def test_a_plain_image_has_no_fixations(shape):
    saliency = symmetry_saliency(np.full((*shape, 3), 90, np.uint8))
    assert saliency.shape == shape
    assert saliency.dtype == np.float32
    assert symmetry_fixations(saliency, 10).shape == (0, 2)
