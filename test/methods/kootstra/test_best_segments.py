"""Greedy selection by goodness."""

import numpy as np

from fixseg_ros.imaging.segment import Segment
from fixseg_ros.methods.kootstra.selection.best_segments import select_best

SHAPE = (10, 100)


def strip(left, right, goodness, requested_at=None):
    fixation = (left if requested_at is None else requested_at, 5)
    mask = np.ones((10, right - left), bool)
    return Segment(mask, (left, 0), fixation, goodness, requested_at is not None)


def test_the_best_of_each_object_is_kept_in_order_of_goodness():
    copy, best, other = strip(2, 22, 0.8), strip(0, 20, 0.9), strip(19, 40, 0.7)
    part, poor = strip(25, 30, 0.6), strip(60, 80, 0.2)
    assert select_best([poor, other, copy, part, best], SHAPE) == (
        (best, other),
        (copy, part, poor),
    )


def test_a_requested_segment_comes_first_and_displaces_its_duplicate():
    found, asked = strip(0, 20, 0.9), strip(0, 18, 0.1, requested_at=5)
    assert select_best([found, asked], SHAPE) == ((asked,), (found,))


def test_a_request_is_dropped_only_if_its_fixation_is_already_answered():
    first = strip(0, 20, 0.9, requested_at=5)
    same, beside = strip(0, 22, 0.8, requested_at=15), strip(0, 24, 0.7, requested_at=23)
    assert select_best([first, same, beside], SHAPE) == ((first, beside), (same,))


def test_nothing_from_nothing():
    assert select_best([], SHAPE) == ((), ())
