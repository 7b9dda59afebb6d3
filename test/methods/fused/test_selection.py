"""Growth, coverage and selection, on graphs small enough to work out by hand."""

import numpy as np
import pytest

from fixseg_ros.methods.fused.boundary.region_boundaries import RegionBoundaries
from fixseg_ros.methods.fused.features.appearance import VECTOR
from fixseg_ros.methods.fused.features.graph import RegionGraph
from fixseg_ros.methods.fused.features.hulls import DIRECTIONS
from fixseg_ros.methods.fused.features.regions import HEIGHT
from fixseg_ros.methods.fused.segmentation.growth import grow
from fixseg_ros.methods.fused.selection.goodness import (
    Candidate,
    Selection,
    coverage,
    select_candidates,
)
from fixseg_ros.methods.fused.selection.requests import add_requested

# Region 0 is the table. 1 and 2 are two faces of a box, and 3 is a can in front of face 2.
OBJECT = (0.0, 1.0, 1.0, 1.0)
BORDERS = [  # regions, length, boundary, the chance that the first owns it
    (0, 1, 100, 1.0, 0.0),
    (0, 2, 60, 1.0, 0.0),
    (0, 3, 80, 1.0, 0.0),
    (1, 2, 40, 0.3, 0.5),
    (2, 3, 40, 0.8, 0.0),
]


def boundaries(borders=BORDERS, objects=OBJECT, bridges=0):
    rows, count = np.array(borders, np.float32), len(objects)
    even = np.zeros((len(rows), 6), np.float32)
    even[len(rows) - bridges :, -1] = 1
    regions = np.zeros((count, HEIGHT + 2), np.float32)
    regions[:, 0] = 50 * np.arange(count)
    graph = RegionGraph(
        np.array([90_000] + [1000] * (count - 1), np.float32),
        np.zeros((count, 5), np.float32),
        np.full((count, DIRECTIONS), 20, np.float32),
        np.zeros((count, 3), np.float32),
        regions,
        rows[:, :2].astype(np.int32),
        rows[:, 2],
        even,
        even[:, :0],
        1.0,
        np.ones(1, np.float32),
        np.zeros((count, VECTOR.stop), np.float32),
        even[:, :2],
    )
    chances = np.array(objects, np.float32), rows[:, 3], rows[:, 4]
    return RegionBoundaries(graph, np.zeros((20, 20), np.int16), np.arange(count), *chances)


def sets(members):
    return [set(np.flatnonzero(row)) for row in members]


def mask(*regions):
    return np.isin(np.arange(4), regions)


def test_growth_offers_nested_hypotheses_and_never_takes_the_table():
    assert sets(grow(boundaries(), np.array([1])).members) == [{1}, {1, 2}, {1, 2, 3}]


def test_nothing_grows_without_a_fixation_on_an_object():
    assert not len(grow(boundaries(), np.array([0])).members)
    assert not len(grow(boundaries(), np.zeros(0, int)).members)


def test_each_hypothesis_is_offered_once_and_names_a_fixation_inside_it():
    seeds = np.array([0, 3, 1, 1, 2])
    grown = grow(boundaries(), seeds)
    assert len(grown.members) == len(np.unique(grown.members, axis=0))
    assert grown.members[np.arange(len(grown.origin)), seeds[grown.origin]].all()


@pytest.mark.parametrize(('boundary', 'joined'), [(0.1, True), (0.6, False)])
def test_a_bridge_joins_parts_that_do_not_touch(boundary, joined):
    borders = [*BORDERS[:3], (1, 2, 40, 1, 0), (2, 3, 40, 1, 1), (1, 3, 1, boundary, 0.5)]
    assert ({1, 3} in sets(grow(boundaries(borders, bridges=1), np.array([1])).members)) == joined


def test_coverage_is_one_for_an_object_even_when_occluded_and_minus_one_for_a_hole():
    borders = [*BORDERS[:4], (2, 3, 40, 1.0, 0.0)]
    assert coverage(np.array([mask(1, 2), mask(3)]), boundaries(borders)) == pytest.approx(
        1, abs=1e-3
    )
    hole = boundaries([(0, 1, 50, 1.0, 1.0)], (0.0, 1.0))
    assert coverage(np.array([[False, True]]), hole) == pytest.approx(-1, abs=1e-3)


def test_selection_takes_the_best_that_do_not_overlap():
    found = boundaries()
    closure_less_inner_boundary = lambda measures: measures[:, 3] - measures[:, 6] ** 4  # noqa: E731
    selection = select_candidates(grow(found, np.arange(4)), found, closure_less_inner_boundary)
    selected, rejected = selection.selected, selection.rejected
    assert sets(selection.regions.T) == sets(f.members for f in selected)
    assert sorted(sets(f.members for f in selected), key=len) == [{3}, {1, 2}]
    assert {1, 2, 3} in sets(f.members for f in rejected)


def test_a_hole_is_rejected_however_good_it_looks():
    hole = boundaries([(0, 1, 50, 1.0, 1.0)], (0.0, 1.0))
    selection = select_candidates(grow(hole, np.array([1])), hole, lambda m: np.ones(len(m)))
    assert not selection.selected and len(selection.rejected) == 1


def test_requests_mark_the_selected_or_revive_the_rejected_or_take_a_patch():
    graph, can, face = boundaries().graph, Candidate(mask(3), 0, 0.9), Candidate(mask(2, 3), 0, 0.2)
    chosen = add_requested(Selection([can], [face], None), np.array([3, 2, 1]), graph)
    assert sets(f.members for f in chosen) == [{3}, {2}, {1}]
    assert [(f.requested, f.goodness) for f in chosen] == [(True, 0.9), (True, 0.2), (True, 0)]
