import cv2
import numpy as np
import pytest

from fixseg_ros.imaging.segment import Segment
from fixseg_ros.methods.fused.segmentation.contour_refinement import (
    CONTOUR,
    REFINER_LAYERS,
    ContourBand,
    refine_contours,
)
from fixseg_ros.models.network import Network
from fixseg_ros.models.weights import load_weights

SHAPE = (120, 160)


@pytest.fixture(scope='module')
def belongs():
    return Network.load(load_weights(), 'rim', REFINER_LAYERS, CONTOUR)


def disc(radius, centre=(80, 60)):
    return cv2.circle(np.zeros(SHAPE, np.uint8), centre, radius, 1, -1) > 0


def picture(mask):
    image = np.where(mask[..., None], (40, 60, 200), (170, 180, 175)).astype(np.uint8)
    noise = np.random.default_rng(0).normal(0, 2, image.shape)
    return (cv2.GaussianBlur(image, (0, 0), 0.7) + noise).astype(np.uint8)


@pytest.mark.parametrize('error', [-2, 2])
@pytest.mark.parametrize('centre', [(80, 60), (5, 4), (155, 115)])
def test_an_outline_moves_onto_the_edge_also_in_a_corner(belongs, error, centre):
    truth, rough = disc(30, centre), disc(30 + error, centre)
    segment = Segment.from_mask(rough, centre, 0.8, requested=True)
    (settled,) = refine_contours([segment], picture(truth), belongs)
    assert np.sum(settled.full(SHAPE) != truth) < 0.5 * np.sum(rough != truth)
    assert (settled.fixation, settled.goodness, settled.requested) == (centre, 0.8, True)


def test_a_thin_thing_is_kept(belongs):
    line = cv2.line(np.zeros(SHAPE, np.uint8), (20, 30), (140, 90), 1, 2) > 0
    (settled,) = refine_contours([Segment.from_mask(line, (80, 60))], picture(line), belongs)
    assert np.mean(settled.full(SHAPE)[line]) > 0.8


def test_a_mask_that_would_vanish_stays_as_it_was():
    segment = Segment.from_mask(disc(3), (80, 60))
    assert refine_contours([segment], picture(disc(3)), lambda rows: np.zeros(len(rows))) == (
        segment,
    )


def test_a_mask_never_leaves_the_callers_fixation(belongs):
    segment = Segment.from_mask(disc(32), (112, 60), requested=True)
    assert refine_contours([segment], picture(disc(30)), belongs)[0].full(SHAPE)[60, 112]


def test_a_mask_that_fills_the_image_has_no_contour_to_move(belongs):
    whole = np.ones(SHAPE, bool)
    segment = Segment.from_mask(whole, (80, 60))
    assert not len(ContourBand.of(segment, picture(whole), whole).features)
    assert refine_contours([segment], picture(whole), belongs)[0].area == whole.size
