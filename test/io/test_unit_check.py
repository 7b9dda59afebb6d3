"""A far view is told from a wrong unit by the things found, and by the poses."""

import numpy as np
import pytest

from fixseg_ros import Camera, Frame, Result, Status
from fixseg_ros.geometry.pose import rigid
from fixseg_ros.io.unit_check import UnitCheck
from fixseg_ros.result import Object

CAMERA = Camera(100, 100, 63.5, 47.5)


def wall(metres, ahead=None, aside=0.0):
    pose = None if ahead is None else rigid(np.eye(3), (aside, 0, ahead))
    depth = np.full((96, 128), metres, np.float32)
    return Frame(np.zeros((96, 128, 3), np.uint8), depth=depth, camera=CAMERA, pose=pose)


def judged(frames, pixels=0):
    """With one object of so many pixels a side in each frame."""
    check, labels = UnitCheck(), np.zeros((96, 128), np.uint16)
    labels[:pixels, :pixels] = 1
    things = (Object(1, np.zeros((1, 2)), (0, 0, pixels, pixels), pixels**2, 1),) * bool(pixels)
    for frame in frames:
        check.add_view(frame)
        check.add_things(frame, Result(labels, things, Status.DEPTH))
    return check


def test_a_far_wall_says_nothing_and_a_near_view_settles_it():
    far = judged([wall(6), wall(2.5)])
    assert not far.confirmed and far.doubt is None
    near = judged([wall(0.1), wall(6), wall(1)], pixels=30)
    assert near.confirmed and near.doubt is None


@pytest.mark.parametrize('metres', [2.5, 5])
def test_things_too_large_to_pick_up_show_a_wrong_unit(metres):
    assert judged([wall(metres)] * 10, pixels=4).confirmed
    wrong = judged([wall(metres)] * 10, pixels=30)
    assert not wrong.confirmed and f'{0.3 * metres:g} m long' in wrong.doubt


def test_poses_bear_out_a_far_view_though_large_things_are_in_it():
    assert judged([wall(6 - ahead, ahead) for ahead in (0, 0.2, 0.4)], pixels=30).confirmed


@pytest.mark.parametrize('factor', [4, 5, 10])
def test_poses_show_a_wrong_unit_though_small_things_are_in_view(factor):
    check = judged([wall(factor * (0.6 - ahead), ahead) for ahead in (0, 0.05, 0.15)], pixels=3)
    assert not check.confirmed and 'poses' in check.doubt


def test_poses_say_nothing_along_a_wall_or_while_the_wheels_spin():
    for frames in ([wall(6, 0, x / 10) for x in range(9)], [wall(6, z / 10) for z in range(20)]):
        check = judged(frames)
        assert not check.confirmed and check.doubt is None
