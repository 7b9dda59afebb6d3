import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import cv2
import numpy as np
import pytest

from fixseg_ros import Config, Frame, Segmenter
from fixseg_ros.cli.main import main
from fixseg_ros.cli.stopping import signals_as_interrupt
from fixseg_ros.evaluation.figures.adaptation import play_mat_scene
from fixseg_ros.evaluation.rendering.scenes import render_scene
from fixseg_ros.io.images import read_label
from fixseg_ros.io.scene_folder import read_scene, write_scene
from fixseg_ros.models.weights import Weights, load_weights


@pytest.fixture
def scenes(tmp_path):
    write_scene(tmp_path / 'scenes' / 'one', render_scene(1, 'pile', 1, size=(320, 240)))
    return tmp_path / 'scenes'


def shapes(arrays):
    return {name: array.shape for name, array in arrays.items() if name != 'commands'}


def started(arguments, folder, waits_for, stop):
    """Run the command until a file appears in its work folder, stop it, and give its last line."""
    with subprocess.Popen(
        [sys.executable, '-m', 'fixseg_ros', *arguments],
        cwd=Path(__file__).parents[2],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not list(folder.glob(f'.*.training/{waits_for}')):
            time.sleep(0.05)
        process.send_signal(stop)
        _, said = process.communicate(timeout=300)  # a worker that lived on would keep it open
    return process.returncode, said


def test_training_refits_every_shipped_array_with_a_teacher_for_what_has_no_labels(
    scenes, tmp_path, models_folder
):
    write_scene(scenes / 'unlabelled', render_scene(3, 'pile', 2, size=(320, 240)))
    shutil.rmtree(scenes / 'unlabelled/label')
    photos = shutil.copytree(scenes / 'unlabelled/rgb', tmp_path / 'photos')
    out = tmp_path / 'new' / 'weights.npz'
    options = ['--rendered', '4', '--models', str(models_folder), '--out', str(out)]
    assert main(['train', str(scenes), str(photos), *options]) == 0
    assert list(out.parent.iterdir()) == [out]
    new, shipped = load_weights(str(out)).arrays, load_weights().arrays
    assert shapes(new) == shapes(shipped)
    fitted = [name for name in new if name.endswith(('_in', 'matrix0', 'onnx'))]
    assert not [name for name in fitted if np.array_equal(new[name], shipped[name])]
    assert not np.array_equal(new['level0/regions_in'], new['joined1/level0/regions_in'])
    assert new['commands'][0].startswith('fixseg train scenes photos --seed 0 --rendered 4 ')
    frame = render_scene(2, 'pile', 1).shots[0].frame
    for method in ('fused', 'kootstra'):
        assert Segmenter(Config(method, weights=out)).process(frame).labels.shape == (480, 640)


def test_adapting_moves_fused_a_little_and_a_killed_run_resumes_to_the_same_weights(
    scenes, tmp_path, capsys
):
    whole, resumed = tmp_path / 'whole.npz', tmp_path / 'resumed.npz'
    command = ['train', str(scenes), '--from', '--rendered', '4', '--out']
    assert main([*command, str(whole)]) == 0
    new, shipped = load_weights(str(whole)).arrays, load_weights().arrays
    assert shapes(new).items() > shapes(shipped).items() and len(new['commands']) == 2
    kept = [name for name in shipped if name.startswith(('kootstra/', 'rim/'))]
    assert kept and all(np.array_equal(new[name], shipped[name]) for name in kept)
    for name in ('level0/regions_in', 'joined1/level2/even_in', 'joined1/goodness/matrix1'):
        assert 0 < np.abs(new[name] - shipped[name]).mean() < 0.2 * np.abs(shipped[name]).mean()
    assert not np.array_equal(new['image_network/onnx'], shipped['image_network/onnx'])
    familiar, other = read_scene(scenes / 'one'), play_mat_scene(800)
    for scene, as_shipped in ((familiar, False), (other, True)):
        before, after = (
            Segmenter(Config(weights=each)).process(scene.shots[0].frame) for each in ('', whole)
        )
        goodness = [[each.goodness for each in result.objects] for result in (before, after)]
        assert before.objects and (goodness[0] == goodness[1]) == as_shipped != after.familiar
    assert main(['train', '--from', str(whole), '--out', str(resumed)]) == 1
    assert 'is adapted already; name the scenes' in capsys.readouterr().err

    assert started([*command, resumed], tmp_path, 'network.apart0.0', signal.SIGKILL)[0] == -9
    assert main([*command, str(resumed), '--seed', '1']) == 1
    assert 'holds a stopped run with other scenes or options' in capsys.readouterr().err
    (example,) = tmp_path.glob('.*.training/rendered0')
    os.link(example, tmp_path / 'witness')  # a file that is made again would lose this link
    with patch('shutil.rmtree'):
        assert main([*command, str(resumed)]) == 0
    assert example.samefile(tmp_path / 'witness')
    again = load_weights(str(resumed)).arrays
    assert not [name for name in new if not np.array_equal(new[name], again[name])]


def test_a_version_1_file_and_coco_labels_can_be_gone_on_from(scenes, tmp_path):
    image = {'id': 1, 'file_name': 'scenes/one/rgb/0000.jpg'}
    label = read_label(scenes / 'one/label/0000.png')
    outlines = (
        cv2.findContours(np.uint8(label == number), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        for number in np.unique(label[(label > 0) & (label < 255)])
    )
    masks = [
        {'image_id': 1, 'segmentation': [o.ravel().tolist() for o in each]} for each in outlines
    ]
    (tmp_path / 'labels.json').write_text(json.dumps({'images': [image], 'annotations': masks}))
    old, out = Path(__file__).parents[1] / 'models/version1.npz', tmp_path / 'new.npz'
    options = ['--rendered', '4', '--from', str(old), '--out', str(out)]
    assert main(['train', str(tmp_path / 'labels.json'), *options]) == 0
    assert 'image_network/onnx' in load_weights(str(out)).arrays

    def segmented(scene):
        frame = Frame(scene.shots[0].frame.image)  # COCO has no depth
        return [Segmenter(Config(weights=each)).process(frame) for each in (old, out)]

    before, after = segmented(read_scene(scenes / 'one'))
    wrong = [np.mean(((each.labels > 0) != (label > 0))[label < 255]) for each in (before, after)]
    assert after.familiar and wrong[1] < wrong[0] + 0.01
    before, after = segmented(render_scene(2, 'paper', 1))
    assert before.objects and np.mean((before.labels > 0) == (after.labels > 0)) > 0.99


def test_weights_that_are_adapted_twice_know_both_places(scenes, tmp_path, capsys):
    write_scene(tmp_path / 'mat', play_mat_scene(700))
    write_scene(tmp_path / 'shelf', render_scene(3, 'shelf', 1))
    once, twice = str(tmp_path / 'once.npz'), str(tmp_path / 'twice.npz')
    for place, start, out in ((scenes, [], once), (tmp_path / 'mat', [once], twice)):
        assert main(['train', str(place), '--rendered', '4', '--out', out, '--from', *start]) == 0
    assert len(load_weights(twice).arrays['commands']) == 3
    for place, familiar in (
        (scenes / 'one', True),
        (tmp_path / 'mat', True),
        (tmp_path / 'shelf', False),
    ):
        results = tmp_path / f'{place.name}-results'
        assert main(['run', str(place), '--weights', twice, '--out', str(results)]) == 0
        assert ('without that adaptation' in capsys.readouterr().err) != familiar


def test_a_start_that_cannot_be_used_is_refused_before_the_fit(tmp_path, capsys):
    Weights({}).save(tmp_path / 'empty.npz')
    assert main(['train', '--from', str(tmp_path / 'empty.npz'), '--out', str(tmp_path / 'w')]) == 1
    assert 'is missing' in capsys.readouterr().err


def test_a_start_with_no_room_for_more_networks_is_refused_before_the_fit(scenes, tmp_path, capsys):
    full = tmp_path / 'full.npz'
    Weights({**load_weights().arrays, 'more': np.zeros(50 << 20, np.uint8)}).save(full)
    assert main(['train', str(scenes), '--from', str(full), '--out', str(tmp_path / 'w')]) == 1
    assert 'adapted too often' in capsys.readouterr().err


def test_a_folder_after_from_is_explained(scenes, tmp_path, capsys):
    assert main(['train', '--from', str(scenes), '--out', str(tmp_path / 'w.npz')]) == 1
    assert 'put DIR first' in capsys.readouterr().err


@pytest.mark.parametrize('stop', [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_workers_and_says_how_to_go_on(tmp_path, stop):
    command = ['train', '--rendered', '60', '--out', tmp_path / 'w']
    status, said = started(command, tmp_path, 'rendered0', stop)
    assert status == 128 + stop and 'repeat the command to go on' in said
    assert [(each.name, each.stat().st_mode & 0o77) for each in tmp_path.iterdir()] == [
        ('.w.training', 0)
    ]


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


def test_the_models_are_made_only_if_some_picture_has_no_labels(scenes, tmp_path):
    for place, needed in ((scenes, False), (scenes / 'one/rgb', True)):
        with (
            patch('fixseg_ros.cli.models.provide') as provide,
            patch('fixseg_ros.training.schedule.train', return_value=load_weights()),
        ):
            assert main(['train', str(place), '--overwrite', '--out', str(tmp_path / 'w')]) == 0
        assert provide.called == needed


def test_photographs_beside_a_coco_file_are_not_taken_without_its_labels(scenes, tmp_path, capsys):
    (scenes / 'one/rgb/labels.json').touch()
    assert main(['train', str(scenes / 'one/rgb'), '--out', str(tmp_path / 'w.npz')]) == 1
    assert 'holds labels.json; name that file' in capsys.readouterr().err
