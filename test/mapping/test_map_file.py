"""A map that is saved, loaded, damaged, or of another room."""

import signal
import subprocess
import sys
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pytest
from room_rig import (
    AWAY,
    BLUE,
    CAN,
    CARTON,
    GREEN,
    START,
    TOP,
    YELLOW,
    Robot,
    centre,
    room,
    sliding,
)

from fixseg_ros import InputError, PoseFault
from fixseg_ros.evaluation.rendering.world import box, cylinder
from fixseg_ros.geometry.pose import apply, rigid
from fixseg_ros.mapping.object_map import MOST_OBJECTS

THINGS = (
    CARTON,
    CAN,
    cylinder(0.05, 0.08, (0, 0.15, TOP), YELLOW),
    box((0.1, 0.1, 0.1), (0.33, 0.1, TOP), BLUE),
)
ROOM, PASS = room(*THINGS), sliding(7, 0.04)
OTHER_ROOM = replace(room(box((0.2, 0.1, 0.1), (0.5, 0.2), GREEN)), scenery=())
STORED = Path(__file__).with_name('version1.map')  # ROOM from START, in the frame `map`


@pytest.fixture(params=[True, False], ids=['depth', 'one camera'])
def saved(request, tmp_path):
    """A robot that has mapped the room, its file, and a new robot that has loaded that."""
    before, after, path = Robot(depth=request.param), Robot(depth=request.param), tmp_path / 'home'
    before.stamp = 5000
    before.tour(ROOM, [*PASS, AWAY])
    before.segmenter.save_map(path)
    after.segmenter.load_map(str(path))
    return before, path, after


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / 'home.map').write_bytes(STORED.read_bytes())
    return path


def test_a_loaded_map_is_listed_at_once_and_whole(saved):
    before, path, after = saved
    after.posed = False
    result = after.see(ROOM, AWAY)
    assert [each.name for each in path.parent.iterdir()] == ['home'] and len(result.known) == 4
    for old, new in zip(before.result.known, result.known, strict=True):
        assert (new.id, new.surface, new.last_seen) == (old.id, old.surface, old.last_seen)
        assert np.hstack(astuple(new.box)) == pytest.approx(np.hstack(astuple(old.box)))
        assert new.covariance == pytest.approx(old.covariance)
        assert (new.picture == old.picture).all()
        assert new.points == pytest.approx(old.points, abs=1e-6)
    assert result.known[0].surface in {each.id for each in result.known_surfaces}


def test_after_a_restart_things_have_their_ids_and_new_ids_go_on(saved):
    before, _, after = saved
    after.light = 0.45, 0.55, 0.65
    world = room(*THINGS[1:], cylinder(0.03, 0.2, (-0.02, -0.2, TOP), BLUE))
    for pose in PASS[::-1] * 2:
        result = after.see(world, pose, rigid(np.eye(3), (0.02, -0.02, 0)) @ pose.matrix)
        assert result.map_fits
    old = list(before.known)
    assert [after.object(n).id for n in (1, 2, 3)] == old[1:]
    assert list(after.known) == [*old[1:], after.object(4).id] and after.object(4).id > max(old)


def test_a_map_that_is_a_little_off_is_laid_on_the_room(saved):
    before, _, after = saved
    off = rigid(np.eye(3), (0.25, -0.2, 0))
    for pose in PASS:
        result = after.see(ROOM, pose, off @ pose.matrix)
    assert result.map_fits and list(after.known) == list(before.known)
    assert result.known[0].box.centre == pytest.approx(apply(off, centre(CARTON)), abs=0.03)


def test_another_rooms_map_is_set_aside_never_overwritten_and_taken_up_again(saved):
    before, path, after = saved
    kept = path.read_bytes()
    result = after.tour(OTHER_ROOM, PASS)
    assert not result.map_fits and list(after.known) == [after.object(1).id]
    with pytest.raises(InputError, match='does not fit'):
        after.segmenter.save_map(path)
    after.segmenter.save_map(path.with_name('new'))
    assert path.read_bytes() == kept
    after.segmenter.restart()
    assert after.tour(ROOM, PASS[::-1]).map_fits
    assert [after.object(n).id for n in (1, 2, 3, 4)] == list(before.known)


def test_wrong_poses_take_nothing_from_a_loaded_map(saved):
    before, _, after = saved
    for pose in sliding(12, 0.03):
        result = after.see(ROOM, pose, rigid(pose.rotation, 1000 * pose.position))
    assert result.pose_fault is PoseFault.WRONG_SCALE and list(after.known) == list(before.known)


def rewritten(path, **changes):
    with np.load(path) as file:
        arrays = {**file, **changes}
    with path.open('wb') as file:
        np.savez(file, **{name: each for name, each in arrays.items() if each is not None})


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :]


@pytest.mark.parametrize(
    ('spoil', 'cause'),
    [
        (lambda path: path.write_bytes(b''), 'damaged, or is not a map'),
        (lambda path: path.write_text('{"version": 1, "objects": []}'), 'not a map'),
        (lambda path: path.write_bytes(path.read_bytes()[:-50]), 'damaged'),
        (lambda path: path.write_bytes(flipped(path.read_bytes(), 9000)), 'damaged'),
        (lambda path: rewritten(path, fixseg_map=None), 'not a map that fixseg saved'),
        (lambda path: rewritten(path, fixseg_map=2), 'version 2, and this release reads 1'),
        (lambda path: rewritten(path, points=np.zeros(3, 'f4')), 'do not agree'),
        (lambda path: rewritten(path, corners=np.full(2, np.nan, 'f4')), 'not finite'),
        (lambda path: rewritten(path, objects=np.array([print])), 'cannot load'),
        (lambda path: rewritten(path, frame_id='odom'), "fixed frame is 'odom', not 'map'"),
    ],
)
def test_a_file_that_cannot_be_used_gets_one_line_and_is_left_as_it_is(spoil, cause, file):
    spoil(file)
    robot, spoilt = Robot(), file.read_bytes()
    ids = [each.id for each in robot.see(ROOM).known]
    with pytest.raises(InputError, match=cause) as error:
        robot.segmenter.load_map(file, 'map')
    assert str(file) in str(error.value) and '\n' not in str(error.value)
    with pytest.raises(InputError, match='could not be loaded'):
        robot.segmenter.save_map(file)
    assert file.read_bytes() == spoilt and [e.id for e in robot.see(ROOM, AWAY).known] == ids


def test_a_missing_file_or_folder_is_named(tmp_path):
    segmenter = Robot().segmenter
    for call in (segmenter.load_map, segmenter.save_map):
        with pytest.raises(InputError, match=r'nowhere/home\.map: No such file'):
            call(tmp_path / 'nowhere/home.map')


def test_a_kill_while_saving_loses_nothing_and_the_next_save_tidies_up(file):
    script = (
        'import os, sys, numpy; from fixseg_ros import Config, Segmenter; '
        "numpy.savez = lambda f, **_: (f.write(b'PK'), f.flush(), os.kill(os.getpid(), 9)); "
        "Segmenter(Config('mishra')).save_map(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, '-c', script, file]).returncode == -signal.SIGKILL
    assert file.read_bytes() == STORED.read_bytes()
    (mine := file.with_name('.home.map.mine.part')).touch()
    Robot().segmenter.save_map(file)
    assert set(file.parent.iterdir()) == {file, mine}


def test_saving_keeps_a_link_and_the_files_permissions(file):
    file.chmod(0o600)
    (link := file.with_name('link')).symlink_to(file)
    Robot().segmenter.save_map(link)
    assert link.is_symlink() and file.read_bytes() != STORED.read_bytes()
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_map_of_version_1_opens_whole():
    robot = Robot()
    robot.segmenter.load_map(STORED)
    first = robot.see(ROOM, AWAY).known
    assert [each.id for each in first] == [1, 2, 3, 4]
    assert all(len(each.points) > 100 and each.picture.size and each.surface for each in first)
    assert first[0].box.centre == pytest.approx(centre(CARTON), abs=0.012)
    robot.see(ROOM, START)
    assert [robot.object(n).id for n in (1, 2, 3, 4)] == [1, 2, 3, 4]


def test_the_fixed_frames_name_outlasts_a_caller_who_gives_none(file):
    segmenter = Robot().segmenter
    segmenter.load_map(file)
    segmenter.save_map(file)
    with pytest.raises(InputError, match="fixed frame is 'map', not 'odom'"):
        Robot().segmenter.load_map(file, 'odom')


def test_a_map_that_was_saved_just_over_full_opens(file):
    with np.load(file) as arrays:
        rows = arrays['objects']
    more = np.zeros(MOST_OBJECTS, rows.dtype)
    more['id'], more['size'] = 100 + np.arange(MOST_OBJECTS), 0.1
    rewritten(file, objects=np.hstack([rows, more]))
    segmenter = Robot().segmenter
    segmenter.load_map(file)
    assert len(segmenter.known) == len(rows)


def test_a_name_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Robot().segmenter.save_map('~home.map')
    Robot().segmenter.load_map('~home.map')
    assert (tmp_path / '~home.map').exists()
