import os
import sys

from fixseg_ros.runtime.second_compiler import compiling_beside


def test_the_other_process_has_made_its_call_when_the_block_ends(tmp_path):
    with compiling_beside(os.makedirs, str(tmp_path / "it's made")):
        pass
    assert (tmp_path / "it's made").is_dir()


def test_the_block_runs_where_no_process_can_start(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, 'executable', '')
    with compiling_beside(os.makedirs, str(tmp_path / 'theirs')):
        (tmp_path / 'ours').mkdir()
    assert [each.name for each in tmp_path.iterdir()] == ['ours']
