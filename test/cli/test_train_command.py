import shutil

import numpy as np
import pytest

from fixseg_ros import Config, Segmenter
from fixseg_ros.cli.main import main
from fixseg_ros.evaluation.rendering.scenes import render_scene
from fixseg_ros.models.weights import Weights, load_weights
from fixseg_ros.recordings.scene_folder import write_scene


@pytest.fixture
def scenes(tmp_path):
    write_scene(tmp_path / 'scenes' / 'one', render_scene(1, 'pile', 1, size=(320, 240)))
    return tmp_path / 'scenes'


def test_training_refits_every_shipped_array(scenes, tmp_path):
    out = tmp_path / 'new' / 'weights.npz'
    assert main(['train', str(scenes), '--rendered', '4', '--out', str(out)]) == 0
    assert list(out.parent.iterdir()) == [out]
    new, shipped = load_weights(str(out)).arrays, load_weights().arrays
    first = {name: a.shape for name, a in shipped.items() if not name.startswith('joined')}
    assert {name: a.shape for name, a in new.items()} == first
    assert not np.array_equal(new['level0/regions_in'], shipped['level0/regions_in'])
    frame = render_scene(2, 'pile', 1).shots[0].frame
    for method in ('fused', 'kootstra'):
        assert Segmenter(Config(method, weights=out)).process(frame).labels.shape == (480, 640)


def test_a_joined_fit_is_added_to_the_shipped_ones(tmp_path, monkeypatch):
    shipped, out = load_weights(), tmp_path / 'more.npz'
    new = Weights({name: 2 * array for name, array in shipped.fits()[1].arrays.items()})
    monkeypatch.setattr('fixseg_ros.cli.train.train', lambda *_: new)
    assert main(['train', '--join', '--out', str(out)]) == 0
    biases = [fit.arrays['goodness/bias0'].tolist() for fit in load_weights(str(out)).fits()]
    assert biases == [fit.arrays['goodness/bias0'].tolist() for fit in (*shipped.fits(), new)]


def test_a_file_that_cannot_be_joined_is_refused_before_the_fit(tmp_path, capsys):
    Weights({}).save(tmp_path / 'empty.npz')
    assert main(['train', '--join', str(tmp_path / 'empty.npz'), '--out', str(tmp_path / 'w')]) == 1
    assert 'is missing' in capsys.readouterr().err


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
