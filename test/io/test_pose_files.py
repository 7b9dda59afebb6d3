"""Pose files, and which pose each frame gets."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from fixseg_ros import Frame, InputError
from fixseg_ros.geometry.pose import rigid
from fixseg_ros.io.images import encode_image
from fixseg_ros.io.pose_file import format_pose, read_poses
from fixseg_ros.io.reader import open_recording
from fixseg_ros.io.recording import Sensors
from fixseg_ros.io.scene import Scene, Shot
from fixseg_ros.io.scene_folder import read_scene, write_scene

IMAGE = np.zeros((48, 64, 3), np.uint8)
CLEAN = '1.5 1 2 3 0 0 0 1\n2.5 2 2 3 0 0 0.6 0.8\n'


def circling(time):
    """Steady in position and in angle, so that interpolation is exact."""
    return rigid(Rotation.from_euler('z', 0.5 * time).as_matrix(), (time % 1000, 2, 1))


@pytest.fixture
def play(tmp_path):
    def read(stems, times):
        (tmp_path / 'frames').mkdir()
        for stem in stems:
            (tmp_path / f'frames/{stem}.png').write_bytes(encode_image('.png', IMAGE))
        file, read.warnings = tmp_path / 'tum.txt', []
        file.write_text(''.join(format_pose(time, circling(time)) for time in times))
        sensors = Sensors(poses=file)
        return list(open_recording(tmp_path / 'frames', warn=read.warnings.append, sensors=sensors))

    return read


def test_a_scenes_poses_read_back_with_their_stamps_unless_withheld(tmp_path):
    shots = [Shot(Frame(IMAGE, stamp, pose=circling(stamp))) for stamp in (7, 7.25, 9)]
    write_scene(tmp_path, Scene('any', shots))
    for frames in ([shot.frame for shot in read_scene(tmp_path).shots], open_recording(tmp_path)):
        for frame, shot in zip(frames, shots, strict=True):
            assert frame.stamp == shot.frame.stamp
            assert frame.pose == pytest.approx(shot.frame.pose, abs=1e-8)
    plain = read_scene(tmp_path, poses=False).shots[1].frame
    assert (plain.pose, plain.stamp) == (None, 1 / 30)


@pytest.mark.parametrize(
    ('stems', 'start'),
    [
        (['100.25', '100.5', '101.0'], 100),
        (['1700000000250000000', '1700000000500000000', '1700000001000000000'], 1_700_000_000),
    ],
)
def test_images_named_by_time_get_interpolated_poses(play, stems, start):
    frames = play(stems, start + np.array([0, 0.4, 0.8]))
    assert [frame.stamp - start for frame in frames] == [0.25, 0.5, 1]
    for frame in frames[:2]:
        assert frame.pose == pytest.approx(circling(frame.stamp), abs=1e-6)
    assert frames[2].pose is None and len(play.warnings) == 1


def test_numbered_images_take_a_line_each(play):
    assert [(frame.stamp, frame.pose[0, 3]) for frame in play('012', [5, 6, 9])] == [
        (time, time) for time in (5, 6, 9)
    ]


@pytest.mark.parametrize(
    ('stems', 'times', 'cause'),
    [
        ('0123', [0, 0.1, 0.2], '3 poses for 4 frames'),
        ('012', np.arange(100) / 100, '100 poses for 3 frames'),
        (['9.25', '9.5'], [0, 0.25], r'from 0\.000 to 0\.250 s.* from 9\.250'),
        (['9.25', '9.5'], [5, 15], 'at least once a second'),
    ],
)
def test_poses_that_are_not_the_frames_are_refused(play, stems, times, cause):
    with pytest.raises(InputError, match=cause):
        play(stems, times)


@pytest.mark.parametrize(
    'text',
    [
        '\ufeff' + CLEAN.replace('\n', '\r\n'),
        CLEAN.replace(' ', '\t') + '\n\n',
        'timestamp,tx,ty,tz,qx,qy,qz,qw\n' + CLEAN.replace(' ', ', ') + ',,,,,,,\n',
        '# ground truth\n# timestamp tx ty tz qx qy qz qw\n' + CLEAN.replace('\n', ' # ok\n'),
        CLEAN.replace(' ', ';').replace('2.5', '25e-1'),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_poses(tmp_path, text):
    (tmp_path / 'a').write_bytes(text.encode())
    read = read_poses(tmp_path / 'a')
    assert (read.stamps, read.poses[1]) == ([1.5, 2.5], [2, 2, 3, 0, 0, 0.6, 0.8])


@pytest.mark.parametrize(
    ('text', 'cause'),
    [
        (CLEAN.replace('.', ','), 'line 1: it has 9 numbers'),
        ('#t x y z qw qx qy qz\n' + CLEAN, 'line 1: its columns'),
        ('t qx qy qz qw x y z\n' + CLEAN, 'line 1: its columns'),
        (CLEAN.replace('0.8', '0.1'), 'line 2: .* length 1'),
        (CLEAN.replace('2 2', 'nan 2'), 'line 2: .* finite'),
        (CLEAN.replace('2.5', '0.5'), 'line 2: .* not later'),
        (CLEAN.replace('1.5', '1403636579763555584'), 'in seconds'),
        ('# nothing\n', 'no poses'),
    ],
)
def test_a_faulty_file_is_refused_by_its_line(tmp_path, text, cause):
    (tmp_path / 'a').write_text(text)
    with pytest.raises(InputError, match=cause):
        read_poses(tmp_path / 'a')
