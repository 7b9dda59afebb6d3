"""These run only where Open3D is installed."""

from dataclasses import replace

import numpy as np
import pytest

from fixseg_ros.evaluation.benchmark.crowd import crowd_scene
from fixseg_ros.evaluation.benchmark.open3d_recipe import Open3DRecipe
from fixseg_ros.evaluation.metrics import compare


@pytest.fixture(scope='module')
def shot():
    return crowd_scene(5, 1).shots[0]


def test_separate_objects_are_found_despite_unknown_depth(shot):
    depth = shot.frame.depth.astype(np.float64)
    depth[:4] = np.array([[np.nan], [np.inf], [-1], [50]])
    score = compare(Open3DRecipe()(replace(shot.frame, depth=depth)), shot.label)
    assert score.found_75 == score.precision_75 == 1


@pytest.mark.parametrize('metres', [0.0, 1.0])
def test_no_depth_or_a_bare_wall_has_no_objects(shot, metres):
    frame = replace(shot.frame, depth=np.full((480, 640), metres), camera=None)
    assert not Open3DRecipe()(frame).any()
