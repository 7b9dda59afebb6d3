from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from fixseg_ros.geometry.motion.image_motion import NO_MOTION
from fixseg_ros.methods.fused.boundary.cascade import POOLING, _remembered_cost
from fixseg_ros.methods.fused.boundary.history import warp_history
from fixseg_ros.methods.fused.boundary.region_boundaries import RegionBoundaries
from fixseg_ros.methods.fused.boundary.temporal_filter import filter_boundaries
from fixseg_ros.methods.fused.selection.goodness import HYSTERESIS, hysteresis

DEPTH = SimpleNamespace(source='depth', parallax=11.0)
PARKED = SimpleNamespace(source='motion', parallax=0.0)
GRAPH = SimpleNamespace(
    pairs=np.array([[0, 1]], np.int32),
    length=np.ones(1, np.float32),
    area=np.ones(2, np.float32),
    even=np.zeros((1, 1)),
)
RED, GREY = (30, 30, 220), (128, 128, 128)


def square(x=40, colour=RED):
    """The superpixel at every second pixel, and the thumbnail."""
    labels, image = np.zeros((160, 240), np.int32), np.full((160, 240, 3), 128, np.uint8)
    labels[40:120, x : x + 80], image[40:120, x : x + 80] = 1, colour
    return labels[::2, ::2], image[::4, ::4].copy()


def see(history, chance, times=1, motion=NO_MOTION, geometry=DEPTH, **look):
    """The history after a square that is an object, and has a boundary, with this chance."""
    labels, thumbnail = square(**look)
    chances = np.float32([0, chance]), np.float32([chance]), np.float32([0])
    boundaries = RegionBoundaries(GRAPH, labels, np.arange(2), *chances)
    image = SimpleNamespace(thumbnail=thumbnail)
    for _ in range(times):
        prior = warp_history(history, thumbnail, motion)
        blended, history = filter_boundaries(boundaries, prior, image, geometry)
    assert (blended.object[1], blended.boundary[0]) == belief(history)
    return history


def belief(history):
    return history.object[1], history.apart[0, 1]


@pytest.fixture
def sure():
    return see(None, 1.0, times=5)


def test_one_bad_frame_is_outvoted_and_many_win(sure):
    assert min(belief(see(sure, 0.0))) > 0.6
    assert max(belief(see(sure, 0.0, times=6))) < 0.25


def test_the_history_moves_with_the_view(sure):
    pan = replace(NO_MOTION, homography=np.array([[1.0, 0, 100], [0, 1, 0], [0, 0, 1]]))
    assert see(sure, 0.0, motion=pan, x=140).object[1] > 0.6
    assert see(sure, 0.0, x=140).object[1] == 0


def test_a_place_that_has_changed_or_a_new_scene_has_no_past(sure):
    assert belief(see(sure, 0.0, colour=GREY)) == (0, 0)
    assert belief(see(sure, 0.0, motion=None)) == (0, 0)


def test_a_remembered_boundary_is_not_pooled_away_unless_the_place_has_changed(sure):
    costs = []
    for labels, thumbnail in (square(), square(colour=GREY)):
        level = SimpleNamespace(graph=GRAPH, labels=labels, groups=np.arange(2))
        costs.append(_remembered_cost(level, warp_history(sure, thumbnail, NO_MOTION))[0])
    assert costs[0] > max(limit for limit, _ in POOLING) and costs[1] == 0


def test_colour_alone_weighs_little_against_geometry(sure):
    after_depth, after_colour = (
        see(history, 0.0) for history in (sure, see(None, 1.0, times=5, geometry=PARKED))
    )
    assert min(belief(after_depth)) > 0.6 and max(belief(after_colour)) < 0.05
    # The past outweighs a frame fourfold at most, so log odds of 3.48 (97%) fall to 3/5 of that.
    assert belief(see(sure, 0.0, geometry=PARKED)) == pytest.approx((0.8895, 0.8895), abs=1e-3)


def test_hysteresis_favours_the_last_choice_unless_the_new_frame_knows_more(sure):
    sets, chosen = np.array([[False, True], [True, True]]), np.float32([[0], [1]])
    (same, larger), (outdated, _) = (
        hysteresis(sets, GRAPH.area, see(replace(history, selected=chosen), 1.0)) / HYSTERESIS
        for history in (sure, see(None, 1.0, times=5, geometry=PARKED))
    )
    assert same > 0.75 and larger < same / 5
    # The bonus is the past's share of the evidence. Five frames of colour, at a hundredth each
    # and fading by a tenth a frame, weigh 0.0369 against depth's 1.
    assert outdated == pytest.approx(0.0369 / 1.0369, abs=1e-4)


def test_a_wrong_past_heals_even_under_weak_frames(sure):
    assert max(belief(see(sure, 0.0, times=12, geometry=PARKED))) < 0.25
