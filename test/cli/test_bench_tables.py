"""The tables of `fixseg bench`, cut down to a few frames. No time is judged."""

import pytest

from fixseg_ros.cli import bench, bench_tables
from fixseg_ros.cli.main import main
from fixseg_ros.evaluation.benchmark import fresh_process
from fixseg_ros.evaluation.benchmark.fresh_process import Report


@pytest.fixture
def rows(capsys):
    def call(*arguments):
        assert main(['bench', *arguments]) == 0
        return [line.split() for line in capsys.readouterr().out.splitlines()[2:]]

    return call


@pytest.fixture
def scripted(monkeypatch):
    """Frame n of a new process comes after n seconds and takes n MB. Imports take half a second."""

    def play(workload, frames, on_frame=None):
        assert workload.scenes and all((folder / 'rgb').is_dir() for folder in workload.scenes)
        return [Report(n, objects=n // 3, peak_bytes=n * 10**6) for n in range(1, frames + 1)]

    monkeypatch.setattr(bench_tables, '_SHORT_SCENE', 1)
    monkeypatch.setattr(fresh_process, 'play', play)
    monkeypatch.setattr(fresh_process, '_timed_lines', lambda *_: [(0.5, '')])


def test_sizes_are_set_against_the_smallest(rows, monkeypatch):
    monkeypatch.setattr(bench_tables, 'SIZES', ((320, 240), (960, 720)))
    small, large = rows('--measure', 'sizes', '--source', 'depth', '--frames', '1')
    assert (small[:2], small[-2:]) == (['depth', '320x240'], ['1.00', '1'])
    assert (large[:2], large[-1]) == (['depth', '960x720'], '9')


def test_objects_are_counted_against_the_truth(rows, monkeypatch):
    monkeypatch.setattr(bench_tables, 'COUNTS', (5,))
    (row,) = rows('--measure', 'objects', '--source', 'depth', '--frames', '2')
    placed, reported, found = map(int, row[1:4])
    assert placed == 5
    assert 3 <= found <= min(placed, reported)


def test_memory_is_given_early_and_late(rows, scripted):
    peaks = ['2', '20', '100', '200']
    assert rows('--measure', 'memory', '--frames', '200') == [['motion', *peaks], ['depth', *peaks]]


def test_the_start_is_set_against_the_imports(rows, scripted):
    expected = ['motion', '1.00', '3.00', '0.50', '2.0']
    assert rows('--measure', 'start', '--source', 'motion') == [expected]


def test_open3d_has_a_row_on_depth(rows, monkeypatch):
    given = []
    monkeypatch.setattr(bench, 'Open3DRecipe', lambda: given.append)
    assert rows('--source', 'depth', '--frames', '1')[-1][:2] == ['Open3D', 'plane']
    assert {frame.source for frame in given} == {'depth'}


def test_an_open3d_that_cannot_load_costs_one_line(rows, monkeypatch):
    def broken():
        raise OSError('libGL.so.1: cannot open\nshared object file')

    monkeypatch.setattr(bench, 'Open3DRecipe', broken)
    *_, flow, remark = rows('--source', 'depth', '--frames', '1')
    assert flow[0] == 'DIS'
    assert ' '.join(remark).startswith('Open3D does not load (libGL.so.1')
