"""The statistics behind Table I and Figure 6."""

import numpy as np
import pytest

from fixseg_ros.evaluation.figures.kootstra import COUNTS, Run, chosen_and_best, correlations, main
from fixseg_ros.evaluation.rendering.scenes import render_scene
from fixseg_ros.io.scene_folder import write_scene


def test_the_chosen_segment_is_the_one_of_highest_goodness_so_far():
    goodness, f1 = np.array([0.2, 0.9, 0.5]), np.array([0.1, 0.6, 0.8])
    run = Run(np.array([1, 2, 2]), np.ones(3, bool), np.zeros((3, 7)), goodness, f1)
    assert [chosen_and_best(run, count) for count in (1, 2, 3)] == [(0, 0), (0.1, 0.1), (0.6, 0.8)]


def test_two_measures_that_sum_to_f1_each_explain_half_and_together_all():
    measures = np.random.default_rng(0).normal(size=(5000, 7))
    f1 = measures[:, 0] + measures[:, 1]
    run = Run(np.zeros(5000), np.zeros(5000, bool), measures, -f1, f1)
    expected = [0.5**0.5, 0.5**0.5, 0, 0, 0, 0, 0, 1, -1]
    np.testing.assert_allclose(correlations([run]), expected, atol=0.05)
    assert np.isnan(correlations([run], objects_only=True)).all()


def test_the_command_prints_both_tables_for_a_rendered_scene(tmp_path, capsys):
    write_scene(tmp_path / 'scene', render_scene(3, 'paper', frames=1))
    main([str(tmp_path)])
    lines = capsys.readouterr().out.splitlines()
    rows = {cells[0]: cells[1:] for cells in (line.strip('| ').split(' | ') for line in lines)}
    assert float(rows['network'][0]) > 0.7
    best = [float(rows[str(count)][-1]) for count in COUNTS]
    assert best == sorted(best)
    assert best[-1] > 0.8


def test_a_folder_with_no_scene_is_named(tmp_path):
    with pytest.raises(SystemExit, match='no scene folder'):
        main([str(tmp_path)])
