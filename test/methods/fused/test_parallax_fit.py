from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from fixseg_ros.evaluation.observations import observe
from fixseg_ros.evaluation.rendering.scenes import render_scene
from fixseg_ros.geometry.motion.image_motion import NO_MOTION
from fixseg_ros.methods.fused.chain import Fused
from fixseg_ros.methods.fused.features.parallax_fit import parallax_fits
from fixseg_ros.models.weights import load_weights
from fixseg_ros.runtime.stopwatch import Stopwatch


@pytest.fixture(scope='module')
def views():
    """One picture: alone, after a glide, and after a view of which a third has nothing to match."""
    first, last = (
        replace(shot.frame, depth=None, right=None) for shot in render_scene(2, 'paper', 2).shots
    )
    spoilt = first.image.copy()
    spoilt[-160:] = 255 - spoilt[-160:]
    runs = [last], [first, last], [replace(first, image=spoilt), last]
    return [list(observe(run))[-1] for run in runs]


def goodness(view, weights=''):
    method = Fused(load_weights(weights))
    findings = method.find(view, method.describe(view.image), Stopwatch())
    return [each.goodness for each in findings.selected]


def test_parallax_that_leaves_much_unmatched_is_set_aside(views):
    alone, good, bad = views
    assert good.geometry.parallax and bad.geometry.parallax
    assert [parallax_fits(each.geometry, None) for each in views] == [True, True, False]
    assert [] != goodness(bad) == goodness(alone) != goodness(good)


def test_what_is_ignored_need_not_match(views):
    alone, _, bad = views
    ignore = np.zeros(bad.image.shape[:2], bool)
    ignore[-160:] = True
    assert goodness(replace(bad, ignore=ignore)) != goodness(alone)
    assert parallax_fits(bad.geometry, ignore | True)


def test_the_past_keeps_its_weight_through_such_a_keyframe(views):
    _, good, bad = views
    method, weights = Fused(load_weights()), []
    for view in (good, replace(bad, motion=NO_MOTION)):
        method.find(view, method.describe(view.image), Stopwatch())
        weights.append(np.median(method._history.weight))
    assert weights[1] >= weights[0] > 0.1


def test_version_1_weights_use_it_as_they_did(views):
    alone, _, bad = views
    old = str(Path(__file__).parents[2] / 'models/version1.npz')
    assert goodness(bad, old) != goodness(alone, old)
