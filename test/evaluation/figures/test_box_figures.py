import numpy as np
import pytest

from fixseg_ros.evaluation.figures import boxes
from fixseg_ros.evaluation.rendering.depth_sensor import DepthSensor
from fixseg_ros.evaluation.rendering.filming import shoot
from fixseg_ros.evaluation.rendering.staging import Staging
from fixseg_ros.evaluation.rendering.world import World, ball, box, look_at, plane
from fixseg_ros.geometry.boxes.box import Box
from fixseg_ros.geometry.camera import Camera

POSE = look_at()
THINGS = [
    box((0.06, 0.12, 0.15), (0, 0), (40, 40, 200), yaw=70),
    ball(0.04, (0, 0.13), (200, 40, 40)),  # behind the box
    ball(0.04, (0.46, 0), (40, 200, 40)),  # cut by the border
    ball(0.04, (-0.2, 0), (40, 200, 200)),
]
STAGING = Staging(
    World(plane((150, 150, 150)), THINGS),
    lambda index: POSE,
    Camera(560, 560, 319.5, 239.5),
    sensor=DepthSensor(),
)


def test_only_whole_objects_are_judged_against_their_upright_boxes():
    label = shoot(STAGING, 0).label
    truths = boxes.unoccluded(STAGING, label)
    assert np.unique(label).tolist() == [0, 1, 2, 3, 4]
    assert list(truths) == [1, 4]
    assert truths[1].size == pytest.approx((0.12, 0.06, 0.15), abs=1e-4)
    assert truths[1].centre == pytest.approx(POSE.to_camera(np.array([0, 0, 0.075])), abs=1e-4)


def test_boxes_are_close_under_sensor_noise():
    pairs = list(boxes.box_pairs(STAGING, 'true'))
    assert len(pairs) == 2
    for truth, fitted in pairs:
        assert np.linalg.norm(truth.centre - fitted.centre) < 0.01
        assert np.mean(np.abs(fitted.size / truth.size - 1)) < 0.1


def test_a_row_counts_missed_objects_and_measures_the_rest():
    truth = boxes.Truth(np.zeros(3), np.ones(3))
    fitted = Box((0.003, 0, 0.004), (1.1, 0.8, 1.0), (0, 0, 0, 1))
    row = boxes.summarise('cups', [(truth, fitted), (truth, None)])
    assert row == '| cups | 2 | 1 | 5.0, 5.0 | 10.0%, 20.0%, 0.0% | 67% |'
