"""Which pose a frame gets, and how long it waits for one, on a clock that the test turns."""

import numpy as np
import pytest
from bench import DOWN, Bench

from fixseg_ros import InputError
from fixseg_ros.geometry.odometry.trust import PoseFault
from fixseg_ros.ros.lateness import MAX_LATE, SILENCE


@pytest.fixture
def bench(monkeypatch):
    return Bench(monkeypatch)


def drive(bench, *stamps):
    """The robot is x = stamp metres along, and its camera looks down from 1 m."""
    bench.link('base_link', 'eye', (0, 0, 1, *DOWN))
    for stamp in stamps:
        bench.link('odom', 'base_link', (stamp, 0, 0, 0, 0, 0, 1), stamp)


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
    bench.link('odom', 'base_link', (0, 0, 0, 0, 0, 0, 1), 5)
    bench.link('camera_link', 'eye', (0, 0, 0, *DOWN))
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


def posed(bench):
    return [frame.pose is not None for frame in bench.frames]


def test_a_mount_that_is_republished_slowly_costs_no_frame_until_it_stops(bench):
    for index, stamp in enumerate(5 + np.arange(-30, 300) / 30):
        bench.now += 1 / 30
        if index % 15 == 0 and index < 270:
            bench.link('base_link', 'eye', (0, 0, 1, *DOWN), stamp - 0.001)
        bench.link('odom', 'base_link', (stamp + 0.01, 0, 0, 0, 0, 0, 1), stamp + 0.01)
        if index >= 30:
            bench.give(seconds=stamp)
    assert all(posed(bench)[:240]) and len(bench.frames) == 300
    assert all(each.pose[0, 3] == pytest.approx(each.stamp) for each in bench.frames[:240])
    assert not posed(bench)[-1] and "'base_link' to 'eye' ends" in str(bench.health.problems())


def test_a_slow_link_that_moves_is_waited_for(bench):
    drive(bench, 4.5, 4.7, 4.9)
    bench.give(seconds=5)
    assert not bench.frames


def test_a_localiser_that_corrects_once_a_second_costs_no_frame(monkeypatch):
    bench = Bench(monkeypatch, target_frame='map')
    for seconds in (3, 4):
        bench.link('map', 'odom', (0, seconds, 0, 0, 0, 0, 1), seconds)
    drive(bench, 4.8, 5)
    bench.give(seconds=4.9)
    assert bench.frames[0].pose[:2, 3] == pytest.approx((4.9, 4))
    assert bench.frames[0].odometry[:2, 3] == pytest.approx((4.9, 0))


@pytest.mark.parametrize('stray', [1, 98.5, 5000])
def test_one_stray_stamp_costs_no_pose(bench, stray):
    drive(bench, 99.8, 99.9, stray, 100, 100.1)
    bench.give(seconds=100.05 if stray > 100 else 99.85)
    assert bench.frames[0].pose[0, 3] == pytest.approx(bench.frames[0].stamp)


def test_every_link_comes_back_after_a_loop(bench):
    for start in (100, 5):
        for stamp in start + np.arange(12) / 10:
            bench.link('odom', 'base_link', (stamp, 0, 0, 0, 0, 0, 1), stamp)
            bench.link('base_link', 'head', (0, stamp, 0, 0, 0, 0, 1), stamp)
            if stamp == 100:
                bench.link('head', 'eye', (0, 0, 1, *DOWN))
        bench.give(seconds=start + 0.25)
        assert bench.frames[-1].pose[:3, 3] == pytest.approx((start + 0.25, start + 0.25, 1))


def test_an_image_with_no_stamp_gets_the_latest_pose_and_a_negative_one_none(bench):
    drive(bench, 4.9, 5.1)
    bench.give(seconds=0)
    bench.give(seconds=-3)
    assert bench.frames[0].pose[0, 3] == pytest.approx(5.1) and posed(bench) == [True, False]


def test_the_robots_own_tf_wins_over_the_global_one(bench):
    for stamp in (4.9, 5.0, 5.1):
        drive(bench, stamp)
        bench.link('odom', 'base_link', (-7, stamp, 0, 0, 0, 0, 1), stamp + 0.01, rank=1)
    bench.give(seconds=5)
    assert bench.frames[0].pose[:2, 3] == pytest.approx((-7, 4.99))


@pytest.mark.parametrize(
    'bad',
    [
        ('odom', 'eye', (np.inf, 0, 0, *DOWN), 5),
        ('odom', 'eye', (0,) * 7, 5),
        ('eye', '/eye', (0, 0, 0, *DOWN), 5),
        ('', 'eye', (0, 0, 0, *DOWN), 5),
        ('odom', 'eye', (0, 0, 0, *DOWN), -5),
    ],
)
def test_a_bad_transform_is_refused_and_changes_nothing(bench, bad):
    drive(bench, 4.9, 5.1)
    with pytest.raises(InputError, match="to 'eye'"):
        bench.link(*bad)
    bench.give()
    assert posed(bench) == [True]
