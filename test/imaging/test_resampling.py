import cv2
import numpy as np
import pytest

from fixseg_ros.imaging.resampling import resample
from fixseg_ros.imaging.segment import Segment


def views(centre):
    """A disc at four times the working size, and its mask there, which is a pixel off."""
    truth = cv2.circle(np.zeros((480, 640), np.uint8), centre, 90, 1, -1) > 0
    image = np.where(truth[..., None], (40, 40, 200), (170, 190, 205)).astype(np.uint8)
    working = cv2.resize(image, (160, 120), interpolation=cv2.INTER_AREA)
    return truth, image, working, Segment.from_mask(truth[::4, ::4], (0, 0))


@pytest.mark.parametrize('centre', [(301, 222), (20, 470)])
def test_colour_settles_the_contour_closer_than_interpolation_does(centre):
    truth, image, working, segment = views(centre)
    settled, blind = (
        np.count_nonzero(resample({1: segment}, small, large)[1].full(truth.shape) != truth)
        for small, large in ((working, image), (0 * working, 0 * image))
    )
    assert settled < blind / 4


def test_a_smaller_frame_gets_the_mask_that_covers_most_of_each_pixel():
    truth, image, working, _ = views((301, 222))
    mask = resample({1: Segment.from_mask(truth, (0, 0))}, image, working)[1].full(working.shape)
    assert np.count_nonzero(mask != (working[..., 0] < 105)) < 15
