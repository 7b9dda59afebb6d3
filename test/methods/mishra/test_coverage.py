"""Coverage and Algorithm 1, on the cases of the paper's figure 8."""

import cv2
import numpy as np
import pytest

from fixseg_ros.imaging.boundary_map import BoundaryMap
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.methods.mishra.selection import select_objects, trace

Y, X = np.mgrid[:200, :300]


def disc(x, radius):
    return np.hypot(X - x, Y - 100) <= radius


def discs(*circles, sign=1):
    """The boundary map of (x, radius) discs, each in front of those before it."""
    boundary = BoundaryMap(np.zeros(X.shape, np.float32), np.zeros((*X.shape, 2), np.float32))
    for x, radius in circles:
        body = disc(x, radius)
        rim = body & ~cv2.erode(body.view(np.uint8), None).view(bool)
        boundary.probability[body] = 0.9 * rim[body]
        boundary.ownership[rim] = sign * np.dstack([x - X, 100 - Y])[rim] / radius
    return boundary


def segment(mask, x=100, requested=False):
    return Segment.from_mask(mask, (x, 100), requested=requested)


def test_an_object_covers_1_a_hole_minus_1_and_a_bare_patch_0():
    assert trace(segment(disc(100, 40)), discs((100, 40))).coverage == 1
    assert trace(segment(disc(100, 40)), discs((100, 40), sign=-1)).coverage == -1
    assert trace(segment(disc(220, 40)), discs((100, 40))).coverage == 0


def test_half_a_boundary_covers_half():
    boundary = discs((100, 60))
    boundary.probability[100:] = 0
    assert trace(segment(disc(100, 60)), boundary).coverage == pytest.approx(0.5, abs=0.02)


def test_a_hole_is_rejected_with_goodness_0():
    selected, rejected = select_objects([segment(disc(100, 40))], discs((100, 40), sign=-1))
    assert (selected, [s.goodness for s in rejected]) == ((), [0])


def test_the_best_of_duplicates_is_kept():
    bitten = disc(100, 40) & (X < 130)
    selected, rejected = select_objects([segment(bitten), segment(disc(100, 40))], discs((100, 40)))
    assert [s.area for s in selected] == [disc(100, 40).sum()]
    assert len(rejected) == 1


def test_a_second_outline_just_outside_the_first_is_a_duplicate():
    nested = [segment(disc(100, 40)), segment(disc(100, 46))]
    assert len(select_objects(nested, discs((100, 46), (100, 40)))[0]) == 1


def test_an_occluded_object_is_selected_once_its_occluder_is():
    boundary = discs((150, 40), (100, 60))
    behind = segment(disc(150, 40) & ~disc(100, 60), 175)
    assert select_objects([behind], boundary)[0] == ()
    selected, _ = select_objects([behind, segment(disc(100, 60))], boundary)
    assert [s.fixation[0] for s in selected] == [100, 175]
    assert selected[1].goodness > 0.9


def test_a_request_marks_the_object_there_or_else_is_selected_itself():
    found = [segment(disc(100, 10), 100, True), segment(disc(220, 20), 220, True)]
    selected, _ = select_objects([*found, segment(disc(100, 40))], discs((100, 40)))
    assert [(s.area, s.goodness, s.requested) for s in selected] == [
        (disc(100, 40).sum(), 1, True),
        (disc(220, 20).sum(), 0, True),
    ]
