"""The polar cut, the pixel cut after it, and the bound on their number."""

import cv2
import numpy as np
import pytest

from fixseg_ros.imaging.boundary_map import BoundaryMap
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.methods.mishra.segmentation.colour_odds import colour_cells
from fixseg_ros.methods.mishra.segmentation.contours import BATCH, MAX_CUTS, close_contours
from fixseg_ros.methods.mishra.segmentation.pixel_cut import cut_pixels
from fixseg_ros.methods.mishra.segmentation.polar import crossing_costs, polar_cut

SHAPE = (240, 320)
Y, X = np.mgrid[: SHAPE[0], : SHAPE[1]]


def disc(x, y, radius):
    return np.hypot(X - x, Y - y) <= radius


def outline(mask, probability=0.9):
    return np.float32(probability) * (mask & ~cv2.erode(mask.view(np.uint8), None).view(bool))


def picture(mask):
    return np.where(mask[..., None], (40, 40, 200), (150, 150, 150)).astype(np.uint8)


def cut(probability, fixation, coloured=None):
    colours = colour_cells(picture(X < 0 if coloured is None else coloured))
    return polar_cut(crossing_costs(probability), colours, np.array(fixation)).full(SHAPE)


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


@pytest.mark.parametrize('fixation', [(160, 120), (80, 120), (200, 190)])
def test_any_fixation_inside_gives_the_same_contour(fixation):
    body = disc(160, 120, 100)
    assert iou(cut(outline(body), fixation), body) > 0.94


def test_a_long_likely_contour_beats_a_short_unlikely_one():
    body = disc(160, 120, 100)
    assert iou(cut(outline(body) + outline(disc(160, 120, 8), 0.6), (160, 120)), body) > 0.94


def test_gaps_are_closed():
    body = disc(160, 120, 60)
    assert iou(cut(outline(body) * (X % 20 > 5), (150, 110)), body) > 0.9


def test_a_region_need_not_be_star_shaped():
    horseshoe = disc(160, 120, 90) & ~disc(160, 120, 40) & (Y < 150)
    assert iou(cut(outline(horseshoe), (160, 55), horseshoe), horseshoe) > 0.85


@pytest.mark.parametrize('fixation', [(20, 20), (0, 0)])
def test_the_border_closes_a_cropped_object(fixation):
    body = disc(10, 10, 70)
    assert iou(cut(outline(body), fixation), body) > 0.9


def test_colour_finds_the_corner_that_the_edges_lack():
    box = (np.abs(X - 160) < 60) & (np.abs(Y - 120) < 60)
    broken = outline(box) * ~disc(219, 179, 30)
    assert cut(broken, (150, 110), box).sum() > cut(broken, (150, 110)).sum() + 30


@pytest.mark.parametrize('rough', [(160, 120, 38), (160, 120, 42), (162, 119, 40)])
def test_settling_finds_the_exact_pixels(rough):
    body = disc(160, 120, 40.5)
    image = picture(body)
    settled = cut_pixels(Segment.from_mask(disc(*rough), (160, 120)), image, colour_cells(image))
    assert np.array_equal(settled.full(SHAPE), body)


@pytest.mark.parametrize('mask', [X >= 0, disc(0, 0, 0)])
def test_settling_keeps_the_whole_image_and_a_single_pixel(mask):
    image = picture(X < 0)
    settled = cut_pixels(Segment.from_mask(mask, (0, 0)), image, colour_cells(image))
    assert np.array_equal(settled.full(SHAPE), mask)


def test_the_work_is_bounded_and_requests_come_on_top():
    body = disc(160, 120, 60)
    boundary = BoundaryMap(outline(body), np.zeros((*SHAPE, 2), np.float32))
    fixations, asked = np.full((100, 2), (160.0, 120.0)), np.array([[150.0, 100.0]])
    for origin, cuts in (((220, 120), BATCH), ((170, 120), MAX_CUTS)):  # on the contour, and off
        found = close_contours(picture(body), boundary, fixations, np.full((100, 2), origin), asked)
        assert [segment.requested for segment in found] == [True] + [False] * cuts
