"""Fragments and fixations of drawn boundaries."""

import numpy as np

from fixseg_ros.imaging.boundary_map import BoundaryMap
from fixseg_ros.methods.mishra.fixation import find_fragments, fixate


def lines(*strokes, probability=0.9):
    boundary = BoundaryMap(np.zeros((200, 200), np.float32), np.zeros((200, 200, 2), np.float32))
    for where, inward in strokes:
        boundary.probability[where], boundary.ownership[where] = probability, inward
    return boundary


def fixations(boundary):
    return sorted(map(tuple, fixate(find_fragments(boundary), boundary).tolist()))


def test_each_side_of_a_square_is_fixated_20_px_inside():
    square = lines(
        (np.s_[50, 51:150], (0, 1)),
        (np.s_[150, 51:150], (0, -1)),
        (np.s_[51:150, 50], (1, 0)),
        (np.s_[51:150, 150], (-1, 0)),
    )
    assert fixations(square) == [(70, 100), (100, 70), (100, 130), (130, 100)]


def test_a_junction_parts_fragments_and_the_longest_comes_first():
    fragments = find_fragments(lines((np.s_[50, 20:61], (0, 1)), (np.s_[51:152, 40], (1, 0))))
    assert fragments.tolist() == [[40, 101], [40, 50]]


def test_a_pen_is_fixated_on_its_axis():
    pen = lines((np.s_[50, 20:121], (0, 1)), (np.s_[60, 20:121], (0, -1)))
    assert [(x, abs(y - 55) <= 0.5) for x, y in fixations(pen)] == [(70, True)] * 2


def test_a_fixation_stays_in_the_image():
    assert fixations(lines((np.s_[190, 20:121], (0, 1)))) == [(70, 195)]


def test_specks_and_unlikely_edges_are_not_fixated():
    assert fixations(lines((np.s_[50, 20:24], (0, 1)))) == []
    assert fixations(lines((np.s_[50, 20:120], (0, 1)), probability=0.5)) == []
