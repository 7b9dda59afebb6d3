import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from fixseg_ros import Config, Segmenter
from fixseg_ros.cli.main import main
from fixseg_ros.cli.stopping import signals_as_interrupt
from fixseg_ros.evaluation.rendering.scenes import render_scene
from fixseg_ros.io.scene_folder import write_scene
from fixseg_ros.models.weights import Weights, load_weights


@pytest.fixture
def scenes(tmp_path):
    write_scene(tmp_path / 'scenes' / 'one', render_scene(1, 'pile', 1, size=(320, 240)))
    return tmp_path / 'scenes'


def shapes(arrays):
    return {name: array.shape for name, array in arrays.items()}


def test_training_refits_every_shipped_array(scenes, tmp_path):
    out = tmp_path / 'new' / 'weights.npz'
    assert main(['train', str(scenes), '--rendered', '4', '--out', str(out)]) == 0
    assert list(out.parent.iterdir()) == [out]
    new, shipped = load_weights(str(out)).arrays, load_weights().arrays
    assert shapes(new) == shapes(shipped)
    assert not np.array_equal(new['level0/regions_in'], new['joined1/level0/regions_in'])
    assert not np.array_equal(new['level0/regions_in'], shipped['level0/regions_in'])
    frame = render_scene(2, 'pile', 1).shots[0].frame
    for method in ('fused', 'kootstra'):
        assert Segmenter(Config(method, weights=out)).process(frame).labels.shape == (480, 640)


def test_going_on_from_the_shipped_weights_moves_fused_a_little_and_keeps_the_rest(
    scenes, tmp_path
):
    out = tmp_path / 'more.npz'
    assert main(['train', str(scenes), '--from', '--rendered', '4', '--out', str(out)]) == 0
    new, shipped = load_weights(str(out)).arrays, load_weights().arrays
    assert shapes(new) == shapes(shipped)
    assert all(
        np.array_equal(new[name], shipped[name]) for name in new if name.startswith(('koo', 'rim'))
    )
    for name in ('level0/regions_in', 'joined1/level2/even_in', 'joined1/goodness/matrix1'):
        assert 0 < np.abs(new[name] - shipped[name]).mean() < 0.2 * np.abs(shipped[name]).mean()


def test_a_start_that_cannot_be_used_is_refused_before_the_fit(tmp_path, capsys):
    Weights({}).save(tmp_path / 'empty.npz')
    assert main(['train', '--from', str(tmp_path / 'empty.npz'), '--out', str(tmp_path / 'w')]) == 1
    assert 'is missing' in capsys.readouterr().err


def test_a_folder_after_from_is_explained(scenes, tmp_path, capsys):
    assert main(['train', '--from', str(scenes), '--out', str(tmp_path / 'w.npz')]) == 1
    assert 'put DIR first' in capsys.readouterr().err


@pytest.mark.parametrize('stop', [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_workers_and_removes_the_examples(tmp_path, stop):
    with subprocess.Popen(
        [sys.executable, '-m', 'fixseg_ros', 'train', '--rendered', '60', '--out', tmp_path / 'w'],
        cwd=Path(__file__).parents[2],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not list(tmp_path.glob('.fixseg-*/*')):
            time.sleep(0.05)
        process.send_signal(stop)
        process.communicate(timeout=300)  # a worker that lived on would keep the pipe open
    assert process.returncode == 128 + stop and not list(tmp_path.iterdir())


def test_a_hangup_stays_ignored_under_nohup():
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with signals_as_interrupt():
        during = signal.getsignal(signal.SIGHUP)
    signal.signal(signal.SIGHUP, before)
    assert during == signal.SIG_IGN


def test_a_disk_too_small_for_the_examples_is_named_before_the_fit(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(shutil, 'disk_usage', lambda _: SimpleNamespace(free=10**9))
    assert main(['train', '--out', str(tmp_path / 'w.npz')]) == 1
    assert f'in {tmp_path}, which has 1.0 GB free' in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_an_existing_file_is_kept(tmp_path, capsys):
    out = tmp_path / 'weights.npz'
    out.write_text('precious')
    assert main(['train', '--out', str(out)]) == 1
    assert '--overwrite' in capsys.readouterr().err and out.read_text() == 'precious'


def test_a_scene_without_labels_is_named(scenes, tmp_path, capsys):
    shutil.rmtree(scenes / 'one' / 'label')
    assert main(['train', str(scenes), '--out', str(tmp_path / 'w.npz')]) == 1
    assert 'scene one has no labels' in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [scenes]
