"""Which pose a frame gets, and how long it waits for one, on a clock that the test turns."""

import numpy as np
import pytest
from bench import DOWN, Bench

from fixseg_ros.geometry.odometry.trust import PoseFault
from fixseg_ros.ros.lateness import MAX_LATE, SILENCE


@pytest.fixture
def bench(monkeypatch):
    return Bench(monkeypatch)


def drive(bench, *stamps):
    """The robot is x = stamp metres along, and its camera looks down from 1 m."""
    bench.tree.add('base_link', 'eye', (0, 0, 1, *DOWN))
    for stamp in stamps:
        bench.tree.add('odom', 'base_link', (stamp, 0, 0, 0, 0, 0, 1), stamp)


def test_with_no_tf_there_is_no_pose_and_no_warning(bench):
    bench.give()
    assert (bench.frames[0].pose, bench.frames[0].up) == (None, None) and not bench.warnings
    assert bench.health.pose.startswith("none, as TF does not link 'eye' to 'odom'")


def test_the_pose_is_that_at_the_images_stamp(bench):
    drive(bench, 4.9, 5.1)
    bench.give(seconds=5.05)
    assert bench.frames[0].pose[:3, 3] == pytest.approx((5.05, 0, 1))
    assert bench.health.pose == 'in odom' and bench.reports[0].fixed_frame == 'odom'
    assert 'one camera needs a calibration' in bench.warnings[0]


def test_a_robot_with_no_odom_gives_gravity(bench):
    drive(bench)
    bench.give()
    assert bench.frames[0].pose is None and bench.frames[0].up == pytest.approx((0, 0, -1))
    assert bench.health.pose.startswith('only gravity, from base_link') and not bench.warnings


def test_frames_that_do_not_connect_are_named(bench):
    bench.tree.add('odom', 'base_link', (0, 0, 0, 0, 0, 0, 1), 5)
    bench.tree.add('camera_link', 'eye', (0, 0, 0, *DOWN))
    bench.give()
    (problem,) = bench.health.problems()
    assert all(name in problem for name in ("'eye'", "'camera_link'", "'odom'"))


def test_a_target_frame_that_is_not_there_is_a_problem(monkeypatch):
    bench = Bench(monkeypatch, target_frame='world')
    drive(bench, 4.9, 5.1)
    bench.give()
    assert bench.frames[0].pose is None and "'world'" in bench.health.problems()[0]


def test_a_frame_waits_for_a_transform_that_comes_just_after_it(bench):
    drive(bench, 4.9)
    bench.give(seconds=5)
    assert not bench.frames
    drive(bench, 5.1)
    bench.worker.step()
    assert bench.frames[0].pose[0, 3] == pytest.approx(5)


@pytest.mark.parametrize('late', [0.1, 0.7])
def test_steadily_late_tf_costs_no_frame_and_no_pose(bench, late):
    for stamp in 5 + np.arange(20) / 10:
        bench.now += 0.1
        drive(bench, stamp - late + 0.01)
        bench.give(seconds=stamp)
    assert len(bench.frames) == 20 - round(10 * late)
    assert all(frame.pose[0, 3] == pytest.approx(frame.stamp) for frame in bench.frames[1:])


def test_tf_that_stops_holds_the_frames_up_once_and_briefly(bench):
    drive(bench, 5)
    for stamp in 5.1 + np.arange(20) / 10:
        bench.give(seconds=stamp)
        bench.now += 0.1
    assert bench.frames[0].stamp <= 5.2 + SILENCE and len(bench.frames) >= 17
    assert bench.frames[-1].stamp == pytest.approx(7) and bench.frames[-1].up is not None
    assert "'odom' to 'base_link' ends 2.000 s earlier" in str(bench.health.problems())


def test_tf_on_another_clock_holds_up_nothing(bench):
    for stamp in (5, 6):
        drive(bench, stamp - 2 * MAX_LATE)
        bench.give(seconds=stamp)
    assert [frame.pose for frame in bench.frames] == [None, None]


def test_poses_come_again_when_a_bag_loops(bench):
    for jumps, stamp in enumerate((100, 5)):
        drive(bench, stamp - 0.1, stamp + 0.1)
        bench.give(seconds=stamp, jumps=jumps)
    assert [frame.pose[0, 3] for frame in bench.frames] == pytest.approx([100, 5])


def test_a_pose_that_contradicts_the_picture_is_a_problem(bench):
    bench.answer(pose_fault=PoseFault.WRONG_AXES)
    bench.give()
    assert 'optical frame' in bench.health.problems()[0]
