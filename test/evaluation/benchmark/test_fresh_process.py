import json

import numpy as np
import pytest

from fixseg_ros import Config
from fixseg_ros.evaluation.benchmark import playback
from fixseg_ros.evaluation.benchmark.crowd import crowd_scene
from fixseg_ros.evaluation.benchmark.fresh_process import Workload, play
from fixseg_ros.evaluation.benchmark.playback import peak_bytes, to_and_fro
from fixseg_ros.io.scene_folder import write_scene


def test_a_short_run_is_played_to_and_fro():
    assert [to_and_fro(step, 3) for step in range(7)] == [0, 1, 2, 1, 0, 1, 2]
    assert to_and_fro(5, 1) == 0


def test_the_peak_counts_memory_that_has_been_freed():
    size = 200_000_000
    np.ones(size, np.uint8)
    assert size < peak_bytes() < 100 * size


def test_each_frame_is_reported_by_this_package_whatever_the_folder_holds(tmp_path, monkeypatch):
    write_scene(tmp_path / 'scene', crowd_scene(0, 2))
    (tmp_path / 'fixseg_ros.py').write_text('raise SystemExit(3)')
    monkeypatch.chdir(tmp_path)
    reports = play(Workload([tmp_path / 'scene'], 'depth', Config()), 3)
    assert [report.objects for report in reports] == [0, 0, 0]
    assert 0 < reports[0].peak_bytes <= reports[-1].peak_bytes


def test_a_process_that_fails_gives_no_figures(tmp_path):
    with pytest.raises(ChildProcessError, match='status 1'):
        play(Workload([tmp_path], 'depth', Config()), 1)


def test_a_long_run_cuts_from_scene_to_scene(tmp_path, monkeypatch, capsys):
    folders = [tmp_path / 'bare', tmp_path / 'laid']
    for folder, count in zip(folders, (0, 5), strict=True):
        write_scene(folder, crowd_scene(count, 1))
    monkeypatch.setattr(playback, 'TAKE', 2)
    playback.main(folders, 'depth', {'persistence': False}, use_surface=True, frames=5)
    counts = [json.loads(line)[0] for line in capsys.readouterr().out.splitlines()]
    assert [count > 0 for count in counts] == [False, False, True, True, False]
