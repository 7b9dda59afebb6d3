"""`fixseg run --map`, from one day to the next."""

import json
from dataclasses import replace

import cv2
import pytest

from fixseg_ros.cli.main import main
from fixseg_ros.evaluation.rendering.scenes import render_scene
from fixseg_ros.io.scene_folder import write_scene


@pytest.fixture(scope='module')
def days(tmp_path_factory):
    """The first seconds of two rooms' tours."""
    folder = tmp_path_factory.mktemp('days')
    for name, seed in (('home', 4), ('elsewhere', 5)):
        scene = render_scene(seed, 'tour', frames=48, size=(320, 240))
        write_scene(folder / name, replace(scene, shots=scene.shots[::3]))
    return folder


def run(recording, out, file):
    status = main(['run', str(recording), '--out', str(out), '--map', str(file)])
    listed = out / 'map.json'
    return status, listed.exists() and json.loads(listed.read_text())['objects']


def test_a_second_run_doubles_nothing_and_another_room_leaves_the_file_alone(
    days, tmp_path, capsys
):
    file = tmp_path / 'home.map'
    (first, monday), (second, friday) = (run(days / 'home', tmp_path / day, file) for day in 'mf')
    assert (first, second) == (0, 0) and len(monday) >= 4
    assert [each['id'] for each in friday] == [each['id'] for each in monday]
    assert len(friday[0]['covariance']) == 3 and cv2.imread(str(tmp_path / 'f/map.png')).any()

    kept = file.read_bytes()
    (tmp_path / 'home.new1.map').write_text('an earlier one')
    assert run(days / 'elsewhere', tmp_path / 'away', file)[0] == 0
    printed = capsys.readouterr()
    assert 'does not fit' in printed.err and f'saved map: {tmp_path}/home.new2.map' in printed.out
    assert file.read_bytes() == kept and (tmp_path / 'home.new2.map').stat().st_size > 1000


@pytest.mark.parametrize(
    ('name', 'cause'),
    [('notes.txt', 'not a map'), ('nowhere/home.map', 'no folder'), ('out/map.json', 'results')],
)
def test_a_file_that_cannot_be_the_map_stops_the_run_at_once(name, cause, days, tmp_path, capsys):
    (tmp_path / 'notes.txt').write_text('mine')
    assert run(days / 'home', tmp_path / 'out', tmp_path / name) == (1, False)
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and (tmp_path / 'notes.txt').read_text() == 'mine'


def test_a_run_that_fails_at_once_does_not_blame_the_poses(days, tmp_path, capsys):
    options = ['--out', str(tmp_path / 'out'), '--map', str(tmp_path / 'home.map')]
    assert main(['run', str(days / 'home'), *options, '--source', 'stereo']) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert 'no right image' in line
