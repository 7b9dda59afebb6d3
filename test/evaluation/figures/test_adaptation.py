import cv2
import numpy as np

from fixseg_ros.evaluation.figures.adaptation import SEEDS, play_mat_scene


def test_only_the_drab_things_on_the_mat_are_objects_and_the_test_scenes_are_others():
    (shot,) = play_mat_scene(SEEDS['test'][0]).shots
    saturation = cv2.cvtColor(shot.frame.image, cv2.COLOR_BGR2HSV)[..., 1]
    bright = saturation > np.median(saturation) + 60
    assert np.mean(bright[shot.label == 0]) > 0.05 > np.mean(bright[shot.label > 0])
    assert shot.frame.depth is None and not set(SEEDS['train']) & set(SEEDS['test'])
