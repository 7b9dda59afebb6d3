"""The detector's verdicts through time, with a scripted detector that knows the truth."""

import subprocess
import sys
import threading

import numpy as np
import pytest
from room_rig import (
    AWAY,
    BLUE,
    CAN,
    CARTON,
    START,
    TOP,
    YELLOW,
    Oracle,
    Robot,
    centre,
    room,
    sliding,
)

from fixseg_ros import Config, InputError, Segmenter
from fixseg_ros.cli.main import main
from fixseg_ros.detector.thing import Thing
from fixseg_ros.evaluation.rendering.world import box, cylinder
from fixseg_ros.evaluation.scoring import checked
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.imaging.working_image import resize_nearest

TAP, KEYS = (
    cylinder(0.03, 0.15, (0, 0.15, TOP), YELLOW),
    box((0.12, 0.08, 0.05), (0.33, 0.05, TOP), BLUE),
)
ROOM, PASS, NAMES = (
    room(CARTON, CAN, TAP, KEYS),
    sliding(7, 0.02),
    ('', 'carton', 'can', '', 'keys'),
)


def spoilt(label):
    """The method's view: the carton in two halves, and the tap for an object."""
    columns = np.flatnonzero((label == 1).any(axis=0))
    return (
        np.where((label == 1) & (np.arange(320) > columns.mean()), 5, label)
        if len(columns)
        else label
    )


class Script:
    name = 'script 1'

    def __init__(self, oracle=None):
        self.oracle, self.looks, self.failing = oracle, 0, False
        self.begun, self.allowed = threading.Event(), threading.Event()
        self.allowed.set()

    def look(self, image, geometry, fast, ignore=None):
        label, self.looks = resize_nearest(self.oracle.truth, image.shape[1::-1]), self.looks + 1
        self.begun.set()
        assert self.allowed.wait(60)
        if self.failing:
            raise RuntimeError('out of luck')
        shown = [n for n in (1, 2, 4) if (label == n).any()]
        return [
            Thing(Segment.from_mask(label == n, (0, 0), 0.9), np.eye(5, dtype='f4')[n])
            for n in shown
        ]

    def names(self, embeddings):
        return [NAMES[each.argmax()] for each in embeddings]

    def scores(self, text, embeddings):
        return (embeddings[:, NAMES.index(text)] > 0) * 0.9 if text in NAMES else embeddings[:, 0]


class Looking(Robot):
    """Its method splits the carton, reports the tap and misses the keys."""

    def __init__(self, **settings):
        oracle = Oracle({4: 0})
        self.script = Script(oracle)
        super().__init__(oracle=oracle, looker=self.script, **settings)

    def see(self, world, pose=START, **fields):
        return super().see(world, pose, relabel=spoilt, **fields)

    def assert_corrected(self):
        assert sorted(each.name for each in self.result.objects) == ['can', 'carton', 'keys']
        for n in (1, 2, 4):
            ours, true = self.result.labels == self.object(n).id, self.label == n
            assert (ours & true).sum() > 0.8 * (ours | true).sum()

    def finish_look(self):
        self.script.allowed.set()
        for thread in threading.enumerate():
            if thread.name == 'fixseg-look':
                thread.join()


@pytest.mark.parametrize(('depth', 'posed'), [(True, True), (True, False), (False, False)])
def test_one_look_joins_refuses_and_finds_for_the_frames_that_follow(depth, posed):
    robot, ids = Looking(depth=depth, posed=posed), set()
    for pose in PASS:
        ids |= {each.id for each in robot.see(ROOM, pose).objects}
        robot.assert_corrected()
    assert len(ids) == 3 and robot.script.looks == 2 - depth  # one camera looks again with parallax
    assert [each.name for each in robot.result.known] == ['carton', 'can', 'keys'] * posed
    assert [each.id for each in robot.segmenter.search('keys')] == [robot.object(4).id]
    assert robot.segmenter.search('violin') == ()


def test_a_mask_that_is_only_carried_on_from_a_look_measures_nothing():
    robot = Looking()
    robot.see(ROOM, PASS[0])
    first = robot.known[robot.object(4).id]
    robot.tour(ROOM, PASS[1:])
    assert robot.known[robot.object(4).id].box == first.box and robot.known[first.id].visible


def test_it_rests_until_something_new_appears_and_lets_go_of_what_has_gone():
    robot = Looking()
    robot.tour(room(CARTON, CAN, TAP), [START] * 15)
    assert robot.script.looks == 1
    robot.oracle.goodness = 0.95
    robot.tour(ROOM, [START] * 15)
    robot.assert_corrected()
    assert robot.script.looks == 2
    assert len(robot.tour(room(CARTON, CAN, TAP), [START] * 2).objects) == 2


def test_a_refusal_lasts_when_the_robot_comes_back_without_another_look():
    robot, world = Looking(), room(CARTON, CAN, TAP)
    robot.tour(world, [START, START, AWAY, AWAY])
    looks, robot.stamp = robot.script.looks, robot.stamp + 60
    result = Robot.see(robot, world)
    assert [each.name for each in result.objects] == ['carton', 'can']
    assert robot.script.looks == looks


def test_a_look_behind_the_camera_holds_no_frame_up_and_is_brought_forward():
    robot = Looking(wait=False)
    robot.script.allowed.clear()
    robot.see(ROOM, PASS[0])
    assert robot.script.begun.wait(60)
    assert len(robot.tour(ROOM, PASS[1:5]).objects) == 4
    robot.finish_look()
    robot.tour(ROOM, PASS[5:])
    robot.assert_corrected()
    assert robot.script.looks == 1
    robot.finish_look()


def test_a_look_that_ends_after_the_robot_has_turned_away_still_reaches_the_map():
    robot = Looking(wait=False)
    robot.script.allowed.clear()
    robot.see(ROOM)
    assert robot.script.begun.wait(60)
    robot.see(ROOM, AWAY)
    robot.finish_look()
    assert sorted(each.name for each in robot.see(ROOM, AWAY).known) == ['can', 'carton', 'keys']
    (match,) = robot.segmenter.search('keys')
    assert match.entry.box.centre == pytest.approx(centre(KEYS), abs=0.02)
    robot.finish_look()


def test_a_look_from_before_a_reset_comes_to_nothing():
    robot = Looking(wait=False)
    robot.script.allowed.clear()
    robot.see(ROOM)
    assert robot.script.begun.wait(60)
    robot.segmenter.reset()
    robot.finish_look()
    assert not robot.see(ROOM, AWAY).known
    robot.finish_look()


@pytest.mark.parametrize('wait', [True, False])
def test_a_look_that_fails_is_named_and_stops_nothing(wait):
    robot = Looking(wait=wait)
    robot.script.failing = True
    robot.see(ROOM)
    robot.finish_look()
    result = robot.see(ROOM)
    assert len(result.objects) == 4 and 'out of luck' in result.look_error
    robot.script.failing, robot.stamp = False, robot.stamp + 2
    robot.see(ROOM)
    robot.finish_look()
    assert not robot.see(ROOM).look_error
    robot.assert_corrected()


def test_names_and_search_last_through_the_file_and_a_run_without_the_detector(
    tmp_path, monkeypatch, capsys
):
    robot, plain, path = Looking(), Robot(), tmp_path / 'home.map'
    number = robot.tour(ROOM, PASS[:2]) and robot.object(2).id
    robot.segmenter.save_map(path)
    plain.segmenter.load_map(path)
    assert [each.name for each in plain.see(ROOM, AWAY).known] == ['carton', 'can', 'keys']
    plain.segmenter.save_map(path)

    monkeypatch.setattr('fixseg_ros.detector.detector.Detector', lambda *_: Script())
    assert main(['search', str(path), 'can', '--picture', str(tmp_path / 'can.png')]) == 0
    found, name, place, score = capsys.readouterr().out.rstrip().split('\t')
    assert (int(found), name, float(score)) == (number, 'can', 0.9)
    assert np.array(place.split(), float) == pytest.approx(centre(CAN), abs=0.02)
    assert (tmp_path / 'can.png').stat().st_size > 1000

    photo = tmp_path / 'photo.png'
    photo.write_bytes(b'mine')
    assert main(['search', str(path), 'can', '--picture', str(photo)]) != 0
    assert 'exists' in capsys.readouterr().err and photo.read_bytes() == b'mine'
    assert main(['search', str(path), 'can', '--picture', str(photo), '--overwrite']) == 0
    assert photo.read_bytes() == (tmp_path / 'can.png').read_bytes()

    monkeypatch.setattr(Script, 'name', 'script 2')
    with pytest.raises(InputError, match='made with the models script 1'):
        Looking().segmenter.load_map(path)


def test_without_the_detector_search_is_refused_and_nothing_of_it_is_imported():
    with pytest.raises(InputError, match='needs the detector'):
        Robot().segmenter.search('mug')
    script = (
        'import sys; from fixseg_ros import Segmenter; Segmenter(); '
        "sys.exit(any('detector' in name or name == 'tokenizers' for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, '-c', script]).returncode == 0


def test_missing_models_name_the_command_that_makes_them(tmp_path):
    with pytest.raises(InputError, match='fixseg models'):
        Segmenter(Config(detector=True, models=tmp_path))


def test_a_map_that_was_made_without_the_detector_is_not_searched_in_vain(tmp_path, capsys):
    Robot().segmenter.save_map(path := tmp_path / 'home.map')
    assert main(['search', str(path), 'can', '--models', str(tmp_path)]) == 1
    assert 'made without the detector' in capsys.readouterr().err


def test_without_the_detector_a_loaded_map_s_refusals_drop_no_mask(tmp_path):
    first, plain = Looking(), Robot()
    first.tour(ROOM, PASS[:3])
    first.segmenter.save_map(tmp_path / 'home.map')
    plain.segmenter.load_map(tmp_path / 'home.map')
    assert len(plain.tour(ROOM, PASS[:3]).objects) == 4


def test_a_failed_look_is_never_scored():
    robot = Looking()
    robot.script.failing = True
    with pytest.raises(InputError, match='out of luck'):
        checked(robot.see(ROOM))
