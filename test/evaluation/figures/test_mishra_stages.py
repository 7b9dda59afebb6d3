import cv2
import numpy as np
import pytest

from fixseg_ros.evaluation.figures import mishra_stages as stages


@pytest.fixture(scope='module')
def case():
    return stages.render_case(0)


def test_the_true_flow_is_what_the_pictures_show(case):
    errors = np.linalg.norm(case.flow - case.true_flow, axis=2)
    assert np.median(errors) < 0.2 * np.median(np.linalg.norm(case.true_flow, axis=2))


def test_true_boundaries_give_the_objects_that_stand_apart(case):
    found = stages.recalled(stages.segment(case, stages.BOTH), case.label)
    apart = ~stages.touching(case.label)
    assert apart.any()
    assert found[apart].all()


def test_only_a_close_match_is_recalled():
    label = np.zeros((60, 120), np.uint8)
    label[10:30, 10:30], label[10:30, 30:50], label[10:30, 80:100] = 1, 2, 3
    merged = np.array([0, 1, 1, 2], np.uint8)[label]
    assert stages.touching(label).tolist() == [True, True, False]
    assert stages.recalled(merged, label).tolist() == [False, False, True]
    assert not stages.recalled(cv2.erode(label, np.ones((3, 3))), label).any()
