"""Poses, up, ignore masks and limits that cannot be used are refused by name."""

import numpy as np
import pytest

from fixseg_ros import Config, Frame, InputError

IMAGE = np.zeros((48, 64, 3), np.uint8)
SHIFTED = np.eye(4) + np.eye(4, k=3)


@pytest.mark.parametrize(
    ('fields', 'cause'),
    [
        ({'pose': np.eye(3)}, r'shape \(4, 4\)'),
        ({'pose': 'odom'}, 'array of numbers'),
        ({'pose': SHIFTED.T}, 'transposed'),
        ({'pose': np.diag([2, 2, 2, 1])}, 'scales or mirrors'),
        ({'pose': np.diag([1, 1, -1, 1])}, 'scales or mirrors'),
        ({'pose': np.full((4, 4), np.nan)}, 'finite'),
        ({'odometry': SHIFTED.T}, "odometry's last row"),
        ({'up': (0, 0, 0)}, 'direction'),
        ({'up': (0, 1)}, r'shape \(3,\)'),
        ({'ignore': np.zeros((48, 64), np.uint8)}, 'mask > 0'),
        ({'ignore': np.zeros((64, 48), bool)}, 'ignore has shape'),
    ],
)
def test_a_frame_names_what_is_wrong(fields, cause):
    with pytest.raises(InputError, match=cause):
        Frame(IMAGE, **fields)


def test_a_pose_of_few_digits_is_made_rigid_and_is_the_frames_own():
    given = np.array([[0.707, -0.707, 0, 1], [0.707, 0.707, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]])
    pose = Frame(IMAGE, pose=given).pose
    given[:] = 0
    assert pose[:3, :3] @ pose[:3, :3].T == pytest.approx(np.eye(3))
    assert pose[:3, 3].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ('settings', 'cause'),
    [
        ({'workspace': (0, 1, 0, 1, 0, 1)}, 'its y runs from 1 to 0'),
        ({'workspace': (0, 0, 0, 1, 1)}, 'six numbers'),
        ({'workspace': (0, 0, 0, 1, 1, float('nan'))}, 'its z'),
        ({'min_size': 0.5, 'max_size': 0.1}, 'more than max_size'),
        ({'max_range': -1}, 'from 0'),
        ({'surfaces': 'table'}, 'all, sampled'),
    ],
)
def test_a_limit_names_what_is_wrong(settings, cause):
    with pytest.raises(InputError, match=cause):
        Config(**settings)
