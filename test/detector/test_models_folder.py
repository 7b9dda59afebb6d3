"""The models' folder is whole or is refused, and `fixseg models` loses nothing."""

import json
import sys
from types import SimpleNamespace

import pytest
from scripted_models import write_folder

from fixseg_ros import InputError
from fixseg_ros.cli import models
from fixseg_ros.cli.main import main
from fixseg_ros.detector import folder
from fixseg_ros.detector.detector import Detector


@pytest.fixture
def converting(monkeypatch):
    """Puts a function of the folder in place of the conversion."""

    def use(function):
        module = SimpleNamespace(convert=lambda out, report: function(out))
        monkeypatch.setitem(sys.modules, 'fixseg_ros.training.conversion', module)

    monkeypatch.setattr(models, 'LIBRARIES', ())
    return use


def interrupted(out):
    (out / 'boxes.onnx').write_text('half')
    raise KeyboardInterrupt


def test_the_default_folder_is_in_the_cache_and_its_absence_names_the_cure(tmp_path, monkeypatch):
    monkeypatch.setenv('XDG_CACHE_HOME', str(tmp_path))
    with pytest.raises(
        InputError, match=rf'{tmp_path}/fixseg/models-\d holds no .*`fixseg models`'
    ):
        Detector('')


@pytest.mark.parametrize(
    'name, content, problem',
    [
        ('text.onnx', None, 'lacks text.onnx'),
        ('boxes.onnx', 'boxes.on', 'has a damaged boxes.onnx'),
        (folder.MANIFEST, '{"format": "fixseg mo', 'holds no models'),
        (folder.MANIFEST, '[]', 'holds no models'),
        (
            folder.MANIFEST,
            json.dumps({'format': folder.FORMAT, 'version': 0, 'name': '', 'files': {}}),
            'version 0',
        ),
    ],
)
def test_a_folder_that_is_not_whole_is_refused(tmp_path, name, content, problem):
    assert folder.verify(write_folder(tmp_path)) == 'test'
    (tmp_path / name).unlink()
    if content:
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f'{problem}.*`fixseg models`'):
        folder.verify(tmp_path)


def test_a_network_that_cannot_load_and_a_missing_provider_are_named(tmp_path, monkeypatch):
    path = write_folder(tmp_path) / 'boxes.onnx'
    with pytest.raises(InputError, match=r'ONNX Runtime \S+ cannot load .*boxes.onnx'):
        folder.Session(path)
    monkeypatch.setattr(folder.onnxruntime, 'get_available_providers', list)
    with pytest.raises(InputError, match='provider cuda cannot start'):
        folder.Session(path, 'cuda')


def test_the_command_writes_once_over_what_a_kill_left(tmp_path, converting, capsys):
    (tmp_path / models.DRAFT).mkdir()
    (tmp_path / models.DRAFT / 'boxes.onnx').write_text('half')
    converting(write_folder)
    assert main(['models', '--out', str(tmp_path)]) == 0
    assert {each.name for each in tmp_path.iterdir()} == {folder.MANIFEST, *folder.FILES}
    converting(interrupted)
    assert main(['models', '--out', str(tmp_path)]) == 0
    assert 'already' in capsys.readouterr().out


def test_a_stop_leaves_the_old_models_or_none(tmp_path, converting):
    converting(interrupted)
    old, new = write_folder(tmp_path / 'old'), tmp_path / 'new'
    for out in (old, new):
        assert main(['models', '--out', str(out), '--overwrite']) == 130
    assert folder.verify(old) == 'test' and not list(new.iterdir())


def test_damaged_models_are_made_again_and_a_users_file_stays(tmp_path, converting):
    (write_folder(tmp_path) / 'text.onnx').unlink()
    (tmp_path / 'notes.txt').write_text('mine')
    converting(write_folder)
    assert main(['models', '--out', str(tmp_path)]) == 0
    assert folder.verify(tmp_path) == 'test' and (tmp_path / 'notes.txt').read_text() == 'mine'


def test_a_folder_that_is_not_ours_is_left_alone(tmp_path, converting, capsys):
    (tmp_path / folder.MANIFEST).write_text('{"name": "an app"}')
    converting(write_folder)
    for out in (tmp_path, tmp_path / folder.MANIFEST):
        assert main(['models', '--out', str(out), '--overwrite']) == 1
    assert 'holds something other' in capsys.readouterr().err
    assert [each.read_text() for each in tmp_path.iterdir()] == ['{"name": "an app"}']


def test_a_second_command_does_not_write_beside_the_first(tmp_path, converting, capsys):
    def meanwhile(out):
        assert main(['models', '--out', str(tmp_path)]) == 1
        write_folder(out)

    converting(meanwhile)
    assert main(['models', '--out', str(tmp_path)]) == 0
    assert 'another `fixseg models`' in capsys.readouterr().err


def test_the_command_names_its_extra(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, 'torch', None)
    assert main(['models', '--out', str(tmp_path / 'models')]) == 1
    assert "pip install '.[models]'" in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_a_copy_into_the_cache_that_was_cut_short_is_made_again(tmp_path, monkeypatch, converting):
    monkeypatch.setenv('XDG_CACHE_HOME', str(tmp_path))
    (cached := folder.locate('')).mkdir(parents=True)
    (write_folder(cached) / folder.MANIFEST).unlink()
    converting(write_folder)
    assert main(['models']) == 0 and folder.verify(cached) == 'test'
