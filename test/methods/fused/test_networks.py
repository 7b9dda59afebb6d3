from types import SimpleNamespace

import numpy as np
import pytest

from fixseg_ros.methods.fused.networks import Networks, choose_networks
from fixseg_ros.models.familiarity import Familiarity
from fixseg_ros.models.image_network import SUMMARY
from fixseg_ros.models.weights import Weights

AXES = np.eye(SUMMARY, dtype=np.float32)
GENERAL = Networks(None, [], None, None)


def adapted(*axes):
    """To pictures whose summaries lie along these axes. A view is its own summary."""
    familiarity = Familiarity(np.zeros(SUMMARY), np.ones(SUMMARY), AXES[list(axes)])
    return Networks(SimpleNamespace(summary=lambda view: view), [], None, familiarity)


def test_the_newest_set_that_knows_a_view_answers_and_the_oldest_otherwise():
    sets = [adapted(0, 1), adapted(1, 2), GENERAL]
    chosen = [sets.index(choose_networks(sets, AXES[axis], None)) for axis in range(4)]
    assert chosen == [0, 0, 1, 2]


def test_an_older_set_keeps_the_views_that_it_knows_far_better():
    sets = [adapted(0), adapted(1), GENERAL]
    assert choose_networks(sets, 0.5 * AXES[0] + 0.87 * AXES[1], None) is sets[1]
    assert choose_networks(sets, 0.69 * AXES[0] + 0.72 * AXES[1], None) is sets[0]


def test_a_view_at_the_edge_of_the_familiar_stays_with_the_last_set():
    sets, view = [adapted(0), GENERAL], 0.4 * AXES[0] + 0.92 * AXES[5]
    assert [choose_networks(sets, view, last) for last in sets] == sets


def test_what_all_scenes_share_or_differ_much_in_makes_no_view_familiar():
    rng = np.random.default_rng(0)
    scenes = np.float32(50 + rng.normal(size=(203, SUMMARY)) * (1 + 100 * AXES[0]))
    fitted = Familiarity.of(scenes[:2], scenes[3:])
    familiarity = Familiarity.load(Weights(fitted.arrays()))
    assert familiarity(scenes[1]) == pytest.approx(1) and familiarity(scenes[2]) < 0.2
