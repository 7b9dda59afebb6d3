"""The repeat of the first paper's experiments."""

import re

import cv2
import numpy as np
import pytest

from fixseg_ros.evaluation.figures.mishra import fit_logistic, main, right_ownership
from fixseg_ros.frame import Frame
from fixseg_ros.imaging.boundary_map import BoundaryMap
from fixseg_ros.io.scene import Scene, Shot
from fixseg_ros.io.scene_folder import write_scene
from fixseg_ros.methods.mishra.boundary.cues import Logistic


def test_the_fit_recovers_the_logistic_behind_its_data():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1.5, 20000)
    ones = rng.random(len(x)) < Logistic(4.5, 0.43)(x)
    fit = fit_logistic(x[ones], x[~ones])
    assert (fit.slope, fit.midpoint) == pytest.approx((4.5, 0.43), rel=0.05)


def test_ownership_is_judged_on_true_outlines_only():
    truth = np.zeros((4, 40), np.uint8)
    truth[:, 20:] = 1
    boundary = BoundaryMap(np.zeros((4, 40)), np.zeros((4, 40, 2)))
    boundary.probability[:, [5, 20]] = 1
    boundary.ownership[..., 0] = [[1], [1], [1], [-1]]
    assert right_ownership(boundary, truth).tolist() == [True, True, True, False]


def test_a_plain_scene_scores_full_marks(tmp_path, capsys):
    grain = cv2.resize(np.random.default_rng(0).uniform(0.9, 1.1, (120, 160)), (640, 480))[
        ..., None
    ]
    table = (grain * (60, 110, 170)).astype(np.uint8)  # flow is anyone's guess with no texture
    shots = []
    for index in range(3):
        label = np.zeros((480, 640), np.uint8)
        label[200:300, 250 + 3 * index : 370 + 3 * index] = 1
        image = np.where(
            label[..., None], np.roll(grain, 3 * index, 1) * (200, 80, 30), table
        ).astype(np.uint8)
        shots.append(Shot(Frame(image, index / 30), label))
    write_scene(tmp_path / 'box', Scene('box', shots, table[:50, :50]))
    assert main([str(tmp_path)]) == 0
    table = capsys.readouterr().out
    assert table.count('persistence | 1.00 ± 0.00') == 5
    # DIS spreads so large a step onto the table's grain, where some edges then get a fixation.
    assert float(re.search(r'inside objects \| ([\d.]+)%', table)[1]) >= 85  # the paper's share
    assert 'ownership | 100.0%' in table


def test_a_missing_folder_gets_one_line(tmp_path, capsys):
    assert main([str(tmp_path / 'absent')]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert 'absent' in line
