"""The contour measures, on shapes whose ranking is known."""

import cv2
import numpy as np
import pytest

from fixseg_ros.imaging.segment import Segment
from fixseg_ros.methods.kootstra.selection.gestalt_contour import contour_measures, curvature


def polygon(corners):
    return cv2.fillPoly(np.zeros((300, 400), np.uint8), [np.int32(np.rint(corners))], 1) > 0


def star(points, depth, radius=80):
    angle = np.linspace(0, 2 * np.pi, 720, endpoint=False)
    reach = radius + depth * np.sin(points * angle)
    return polygon(np.column_stack([200 + reach * np.cos(angle), 150 + reach * np.sin(angle)]))


def measure(mask, colour=(200, 200, 200)):
    return contour_measures(mask, np.where(mask[..., None], colour, 0).astype(np.uint8))


DISC = star(0, 0)
BAR = polygon([(100, 130), (300, 130), (300, 170), (100, 170)])
WEDGE = polygon([(100, 220), (300, 220), (170, 60)])


def test_curvature_is_zero_along_a_side_and_a_right_angle_at_a_corner():
    contour = cv2.findContours(BAR.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0][0]
    turn = curvature(contour[:, 0])
    assert turn[0] == pytest.approx(np.pi / 2)
    assert np.count_nonzero(turn) == 4 * 3


def test_smooth_contours_continue_better_than_ragged_ones():
    ragged = DISC & (cv2.blur(np.random.default_rng(0).random(DISC.shape), (3, 3)) > 0.4)
    bar, disc, worst = (measure(mask).good_continuation for mask in (BAR, DISC, ragged))
    assert np.pi > bar > disc > worst


@pytest.mark.parametrize(('channel', 'weight'), [(0, 0.11), (1, 0.59), (2, 0.3)])
def test_colour_contrast_weights_the_channels_as_published(channel, weight):
    contrast = measure(DISC, 100 * np.eye(3)[channel]).colour_contrast
    assert contrast == pytest.approx(100 * weight**0.5, rel=0.01)


def test_a_contour_off_the_objects_edge_has_little_contrast():
    image = np.where(DISC[..., None], (200, 200, 200), 0).astype(np.uint8)
    assert contour_measures(np.roll(DISC, 25, axis=1), image).colour_contrast < 30
    assert contour_measures(star(0, 0, radius=50), image)[1:] == (0, 0, 0)


def test_a_disc_is_more_symmetric_than_a_wedge_or_a_star():
    assert measure(DISC).symmetry > 1.3 * max(measure(WEDGE).symmetry, measure(star(7, 20))[2])


def test_a_bar_is_more_parallel_than_a_wedge():
    assert measure(BAR).parallelism > 1.5 * measure(WEDGE).parallelism


def test_a_disc_is_symmetric_rather_than_parallel_and_a_bar_the_reverse():
    assert measure(DISC).symmetry > measure(DISC).parallelism
    assert measure(BAR).symmetry < measure(BAR).parallelism


def test_a_discs_symmetry_is_the_mean_of_sine_to_the_fourth():
    """Every chord meets a circle at equal angles, and the mean of sin^4 is 3/8."""
    assert measure(DISC).symmetry == pytest.approx(3 / 8 * np.log1p(200) ** 2, rel=0.08)


def test_parallel_sides_with_ground_between_them_do_not_count():
    rails = np.zeros_like(BAR)
    rails[100:104, 100:300] = rails[140:144, 100:300] = True
    assert measure(rails).parallelism < 0.05 * measure(BAR).parallelism


def test_a_cropped_mask_measures_the_same():
    image = np.random.default_rng(1).integers(0, 256, (300, 400, 3), dtype=np.uint8)
    segment = Segment.from_mask(WEDGE, (0, 0))
    assert contour_measures(segment.mask, image, segment.corner) == contour_measures(WEDGE, image)


@pytest.mark.parametrize('window', [np.s_[:0], np.s_[:1, :1], np.s_[5:6], np.s_[:]])
def test_degenerate_masks_give_finite_measures(window):
    mask = np.zeros_like(BAR)
    mask[window] = True
    assert np.isfinite(measure(mask)).all()
