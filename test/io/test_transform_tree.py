import math

import numpy as np
import pytest

from fixseg_ros.io.trajectory import MissingPose
from fixseg_ros.io.transforms import HISTORY, TransformTree, UnlinkedFrames

OPTICAL = (0.2, 0, 1, -0.5, 0.5, -0.5, 0.5)  # looking along the robot's x (REP 103)


def driven(x, yaw=0.0):
    return (x, 0, 0, 0, 0, math.sin(yaw / 2), math.cos(yaw / 2))


@pytest.fixture
def tree():
    tree = TransformTree()
    tree.add('/base_link', 'eye', OPTICAL)
    return tree


def test_a_chain_is_interpolated_either_way(tree):
    tree.add('odom', 'base_link', driven(2, math.pi), 11)
    tree.add('odom', 'base_link', driven(0, 0.02), 10.5)  # out of order
    tree.add('odom', 'dock', driven(5))
    pose = tree.lookup('dock', 'eye', 10.75)
    assert pose @ (0, 0, 1, 1) == pytest.approx([-4, 1.2, 1, 1], abs=0.02)
    assert tree.lookup('eye', 'dock', 10.75) @ pose == pytest.approx(np.eye(4))


def test_the_camera_gets_a_pose_or_else_gravity(tree):
    place = tree.locate('eye', 1)
    assert (place.pose, place.frame) == (None, 'base_link')
    assert place.up == pytest.approx([0, -1, 0])
    assert "'eye' is under 'base_link', and 'odom' is in no transform" in str(place.missing)
    tree.add('odom', 'base_link', driven(3), 1)
    assert tree.locate('eye', 1).pose[:3, 3] == pytest.approx([3.2, 0, 1])
    assert tree.locate('eye', 1.01).pose is None
    assert tree.locate('eye', 1.01, slack=0.02).frame == 'odom'


def test_a_link_that_is_seldom_published_is_interpolated(tree):
    for stamp, x in ((1, 0), (4, 0), (7, 3)):
        tree.add('odom', 'base_link', driven(x), stamp)
    assert [tree.lookup('odom', 'base_link', stamp)[0, 3] for stamp in (2, 5)] == [0, 1]


@pytest.mark.parametrize('stale', [0, 3.5, 18.5])
def test_one_stale_transform_leaves_the_history(tree, stale):
    for stamp in (*range(1, 21), stale, 21, stale, stale):
        tree.add('odom', 'base_link', driven(stamp), stamp)
    assert tree.lookup('odom', 'base_link', 16.5)[0, 3] == pytest.approx(16.5)


def test_stamp_zero_is_the_latest_that_every_link_has(tree):
    for stamp in (1, 2, 3):
        tree.add('odom', 'base_link', driven(stamp), stamp)
        tree.add('map', 'odom', driven(10), stamp - 0.5)
    place = tree.locate('eye', 0, 'map')
    assert (place.pose[0, 3], place.odometry[0, 3]) == pytest.approx((12.7, 2.7))
    assert tree.lookup('odom', 'base_link', 0)[0, 3] == 3


def test_history_is_bounded_and_starts_afresh_at_a_loop(tree):
    for stamp in range(100):
        tree.add('odom', 'base_link', driven(stamp), stamp)
    with pytest.raises(MissingPose, match='starts'):
        tree.lookup('odom', 'eye', 97 - HISTORY)
    for stamp in (1, 2):
        tree.add('odom', 'base_link', driven(0), stamp)
    assert tree.lookup('odom', 'eye', 1)[0, 3] == pytest.approx(0.2)
    with pytest.raises(MissingPose, match='ends'):
        tree.lookup('odom', 'eye', 99)


def test_a_circle_and_what_is_no_transform_link_nothing(tree):
    tree.add('eye', 'base_link', driven(1))
    tree.add('odom', 'base_link', (0,) * 7)
    tree.add('odom', 'eye', driven(math.nan))
    with pytest.raises(UnlinkedFrames):
        tree.lookup('odom', 'eye', 0)
