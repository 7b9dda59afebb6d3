"""What the node does with `map_file`. None of it needs ROS."""

import errno
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pytest
from room_rig import BLUE, CAN, CARTON, GREEN, TOP, YELLOW, Robot, room, sliding

from fixseg_ros import InputError, Segmenter
from fixseg_ros.evaluation.rendering.world import box, cylinder
from fixseg_ros.ros.health import Health
from fixseg_ros.ros.map_keeper import SUBJECTS, MapKeeper

TIN, CUBE = cylinder(0.05, 0.08, (0, 0.15, TOP), YELLOW), box((0.1,) * 3, (0.33, 0.1, TOP), BLUE)
ROOM, PASS = room(CARTON, CAN, TIN, CUBE), sliding(7, 0.04)
OTHER_ROOM = replace(room(box((0.2, 0.1, 0.1), (0.5, 0.2), GREEN)), scenery=())
STORED = Path(__file__).with_name('version1.map').read_bytes()  # ROOM, in the frame `map`


class Keeping(Robot):
    def __init__(self, path, frame_id='map'):
        super().__init__()
        self.health = Health(Mock())
        self.keeper = MapKeeper(str(path), self.segmenter, frame_id, self.health)
        self.loaded = self.keeper.load()

    def see(self, *arguments, **options):
        self.keeper.note(result := super().see(*arguments, **options))
        return result

    @property
    def warnings(self):
        return ' '.join(self.health.missing(SUBJECTS))


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / 'home.map').write_bytes(STORED)
    return path


def count(path):
    (segmenter := Segmenter()).load_map(path)
    return len(segmenter.known)


def names(path):
    return sorted(each.name for each in path.parent.iterdir())


def test_only_a_map_that_has_changed_is_saved(file):
    robot, first = Keeping(file), file.stat().st_ino
    robot.posed = False
    robot.see(ROOM)
    robot.keeper.save_changes()
    assert robot.loaded and robot.keeper.count == 4 and file.stat().st_ino == first
    robot.posed = True
    robot.tour(ROOM, PASS)
    robot.keeper.save_changes()
    assert file.read_bytes() != STORED and count(file) == 4
    assert names(file) == ['home.map'] and not robot.warnings


def test_with_no_poses_no_file_is_made(tmp_path):
    robot = Keeping(tmp_path / 'home.map')
    robot.posed = False
    robot.tour(ROOM, PASS)
    robot.keeper.save_changes()
    assert not (robot.loaded or list(tmp_path.iterdir()))


@pytest.mark.parametrize(
    ('contents', 'frame_id', 'cause'),
    [(STORED[:5000], 'map', 'damaged'), (b'', 'map', 'damaged'), (STORED, 'odom', "is 'map'")],
    ids=['cut', 'empty', 'frame'],
)
def test_a_file_that_cannot_be_loaded_is_named_and_outlasts_a_reset(
    file, contents, frame_id, cause
):
    file.write_bytes(contents)
    robot = Keeping(file, frame_id)
    for number in (1, 2):
        robot.tour(ROOM, PASS)
        beside = file.with_name(f'home.new{number}.map')
        assert {robot.keeper.save() for _ in range(2)} == {f'saved 4 objects in {beside}'}
        robot.keeper.reset(frame_id)
    assert file.read_bytes() == contents and cause in robot.warnings
    assert names(file) == ['home.map', 'home.new1.map', 'home.new2.map']


def test_a_file_that_was_refused_for_its_frame_is_loaded_once_that_is_set(file):
    robot = Keeping(file, 'odom')
    robot.keeper.reset('map')
    assert robot.keeper.count == 4 and not robot.warnings and file.read_bytes() == STORED


def test_another_rooms_map_is_left_as_it_was_even_if_a_save_came_before_that_showed(file):
    robot = Keeping(file)
    assert robot.see(OTHER_ROOM, PASS[0]).map_fits
    robot.keeper.save()
    assert file.read_bytes() != STORED
    assert not robot.tour(OTHER_ROOM, PASS).map_fits and file.read_bytes() == STORED
    assert f'{file} is not of the room in view' in robot.warnings
    assert robot.keeper.save() == f'saved 1 objects in {file.with_name("home.new1.map")}'
    robot.segmenter.restart()
    assert robot.tour(ROOM, PASS[::-1]).map_fits and not robot.warnings
    assert robot.keeper.save().endswith('home.map')
    assert names(file) == ['home.map', 'home.new1.map']


def test_a_map_that_never_came_into_view_is_kept_as_it_was_until_it_does(file):
    robot = Keeping(file)
    for pose in PASS:
        elsewhere = pose.matrix.copy()
        elsewhere[0, 3] += 20
        assert robot.see(OTHER_ROOM, pose, elsewhere).map_fits
        robot.keeper.save_changes()
    assert names(file) == ['home.map', 'home.old1.map'] and count(file) == 5
    assert file.with_name('home.old1.map').read_bytes() == STORED
    assert 'home.old1.map' in robot.warnings
    robot.segmenter.restart()
    robot.tour(ROOM, PASS)
    robot.keeper.save()
    assert names(file) == ['home.map'] and not robot.warnings


@pytest.mark.parametrize('frame_id', ['map', 'odom'])
def test_a_reset_keeps_a_copy_with_all_that_was_seen(tmp_path, frame_id):
    robot = Keeping(file := tmp_path / 'home.map')
    robot.tour(ROOM, PASS)
    robot.keeper.reset(frame_id)
    assert f'4 objects was reset, and a copy is in {tmp_path}/home.old1.map' in str(
        robot.health.problems()
    )
    robot.keeper.reset(frame_id)
    robot.tour(room(CAN), PASS)
    robot.keeper.save_changes()
    assert {name: count(tmp_path / name) for name in names(file)} == {
        'home.map': 1,
        'home.old1.map': 4,
    }
    assert Keeping(file, frame_id).loaded


def test_a_saved_map_that_refused_poses_take_back_is_not_overwritten(tmp_path):
    robot, path = Keeping(tmp_path / 'home.map'), sliding(16, 0.04)
    robot.tour(ROOM, path[:1] * 3)
    robot.keeper.save_changes()
    for pose in path:
        told = pose.matrix.copy()
        told[:3, 3] += told[:3, 3] - path[0].matrix[:3, 3]  # twice as far as it went
        robot.see(ROOM, pose, told)
    robot.keeper.save_changes()
    assert not robot.known and f'A copy is in {tmp_path}/home.old1.map' in str(
        robot.health.problems()
    )
    assert count(tmp_path / 'home.old1.map') == 4


def test_a_file_that_another_program_has_written_is_not_overwritten(tmp_path):
    robot = Keeping(file := tmp_path / 'home.map')
    robot.tour(room(CAN), PASS)
    robot.keeper.save()
    file.write_bytes(STORED)
    assert robot.keeper.save().endswith('home.new1.map') and file.read_bytes() == STORED
    assert 'another program has written' in robot.warnings


def test_a_full_disk_is_named_costs_no_file_and_is_tried_again(file, monkeypatch):
    robot = Keeping(file)
    robot.tour(ROOM, PASS)
    with monkeypatch.context() as patch:
        patch.setattr('os.fsync', Mock(side_effect=OSError(errno.ENOSPC, 'No space left')))
        robot.keeper.save_changes()
        assert 'No space left' in robot.warnings
        with pytest.raises(InputError, match='No space left'):
            robot.keeper.save()
    assert names(file) == ['home.map'] and file.read_bytes() == STORED
    robot.keeper.save_changes()
    assert file.read_bytes() != STORED and not robot.warnings


@pytest.mark.parametrize('name', ['nowhere/home.map', '.', 'circle', 'x' * 300])
def test_a_name_that_cannot_be_a_map_is_named_at_the_start(tmp_path, name):
    (folder := tmp_path / 'maps').mkdir()
    (folder / 'circle').symlink_to('circle')
    robot = Keeping(folder / name)
    assert 'the map' in robot.warnings
    robot.tour(ROOM, PASS[:3])
    robot.keeper.save_changes()
    robot.keeper.reset('map')
    assert robot.warnings and folder.is_dir()
