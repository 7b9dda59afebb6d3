from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.methods.fused.boundary.cascade import POOLING, RegionBoundaries
from fixseg_ros.methods.fused.boundary.temporal_filter import LOYALTY, Memory

DEPTH = SimpleNamespace(source='depth', parallax=11.0)
PARKED = SimpleNamespace(source='motion', parallax=0.0)
GRAPH = SimpleNamespace(
    pairs=np.array([[0, 1]], np.int32),
    length=np.ones(1, np.float32),
    area=np.ones(2, np.float32),
    even=np.zeros((1, 1)),
)
STAYS = ImageMotion(np.eye(3), np.zeros((0, 2)), np.zeros((0, 2)), True)


def see(memory, chance, step=STAYS, x=40, colour=(30, 30, 220), geometry=DEPTH):
    """Show a square that is an object, and has a boundary, with this chance."""
    labels, image = np.zeros((160, 240), np.int32), np.full((160, 240, 3), 128, np.uint8)
    labels[40:120, x : x + 80], image[40:120, x : x + 80] = 1, colour
    chances = np.float32([0, chance]), np.float32([chance]), np.float32([0])
    memory.look(labels, image, step)
    blended = memory.blend(
        RegionBoundaries(GRAPH, labels[::2, ::2], np.arange(2), *chances), geometry
    )
    return float(blended.object[1]), float(blended.boundary[0])


@pytest.fixture
def memory():
    memory = Memory()
    for _ in range(5):
        see(memory, 1.0)
    return memory


def test_one_bad_frame_is_outvoted_and_many_win(memory):
    assert min(see(memory, 0.0)) > 0.6
    assert max([see(memory, 0.0) for _ in range(12)][-1]) < 0.25


def test_memory_moves_with_the_view(memory):
    pan = replace(STAYS, homography=np.array([[1.0, 0, 100], [0, 1, 0], [0, 0, 1]]))
    assert see(memory, 0.0, pan, x=140)[0] > 0.6


def test_a_place_that_has_changed_or_a_new_scene_has_no_past(memory):
    assert max(see(memory, 0.0, colour=(128, 128, 128))) < 0.05
    assert see(memory, 1.0, step=None) == (1, 1)


def test_a_remembered_boundary_is_not_pooled_away_unless_the_place_has_changed(memory):
    level, costs = SimpleNamespace(graph=GRAPH, groups=np.arange(2)), []
    for colour in ((30, 30, 220), (128, 128, 128)):
        labels, image = np.zeros((160, 240), np.int32), np.full((160, 240, 3), 128, np.uint8)
        labels[40:120, 40:120], image[40:120, 40:120] = 1, colour
        memory.look(labels, image, STAYS)
        costs.append(memory.keeps_apart(level)[0])
    assert costs[0] > max(limit for limit, _ in POOLING) and costs[1] == 0


def test_colour_alone_weighs_little_against_geometry(memory):
    assert min(see(memory, 0.0, geometry=PARKED)) > 0.85


def test_loyalty_goes_to_the_last_choice_unless_the_new_frame_knows_more(memory):
    sets, newcomer = np.array([[False, True], [True, True]]), Memory()
    for _ in range(5):
        see(newcomer, 1.0, geometry=PARKED)
    for each in (memory, newcomer):
        each.choose([sets[0]], np.arange(2))
        see(each, 1.0)
    same, larger = memory.loyalty(sets, GRAPH.area)
    assert same > 0.5 * LOYALTY > 3 * larger
    assert newcomer.loyalty(sets, GRAPH.area).max() < 0.1 * LOYALTY


def test_a_wrong_past_heals_even_under_weak_frames(memory):
    assert max([see(memory, 0.0, geometry=PARKED) for _ in range(12)][-1]) < 0.25
