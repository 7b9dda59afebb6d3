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
        CLEAN.replace(' ', ' \t\t'),
        'Run 3, 2 poses\n\n# format: time x y z qx qy qz qw\n' + CLEAN,
        '# My poses, made by SLAM: timestamp tx ty tz qx qy qz qw\n' + CLEAN,
        'timeMs,TransX,TransY,TransZ,OriW,OriX,OriY,OriZ\n'
        '1500,1,2,3,1,0,0,0\n2500,2,2,3,0.8,0,0,0.6\n',
        '# good to 1 cm\nt x y z qx qy qz qw\n' + CLEAN,
        't[min] x y z qx qy qz qw\n0.025 1 2 3 0 0 0 1\n0.041666666666666667 2 2 3 0 0 0.6 0.8\n',
        '# x y z are in metres\nt x y z x y z w\n' + CLEAN,
        ',' + CLEAN.replace(' ', ',').replace('\n', ',\n,'),
        '#t qw qx qy qz x y z\n1.5 1 0 0 0 1 2 3\n2.5 0.8 0 0 0.6 2 2 3\n',
        'time,x,y,z,qx,qy,qz,qw\nms,cm,cm,cm,-,-,-,-\n'
        '1500,100,200,300,0,0,0,1\n2500,200,200,300,0,0,0.6,0.8\n',
        'time (ms) x (mm) y (mm) z (mm) qx qy qz qw\n'
        '1500 1000 2000 3000 0 0 0 1\n2500 2000 2000 3000 0 0 0.6 0.8\n',
        '#timestamp [ns], v_R_x [m s^-1], v_R_y [m s^-1], v_R_z [m s^-1], p_R_x [m], p_R_y [m], '
        'p_R_z [m], q_RS_w [], q_RS_x [], q_RS_y [], q_RS_z []\n'
        '1500000000,9,9,9,1,2,3,1,0,0,0\n2500000000,9,9,9,2,2,3,0.8,0,0,0.6\n',
        ',"stamp.sec","stamp.nanosec",frame_id,Pos X,Pos Y,Pos Z,Rot X,Rot Y,Rot Z,Rot W,note\n'
        '0,1,500000000,odom,1,2,3,0,0,0,1,\n1,2,500000000,,2,2,3,0,0,0.6,0.8,ok\n',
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
        ('t x y z w x y z\n' + CLEAN, 'its heading'),
        ('t t1 t2 t3 q0 q1 q2 q3\n' + CLEAN, 'its heading'),
        ('# time xyz quat_wxyz\n' + CLEAN, 'its heading'),
        ('t x y z q0 q1 q2 q3\n' + CLEAN, 'its heading'),
        ('t;x;y;z;qx;qy;qz;qw\n' + CLEAN.replace(' ', ';').replace('.', ','), 'decimal points'),
        (CLEAN.replace('0.8', '0.1'), 'line 2: .* length 1'),
        (CLEAN.replace('2 2', 'two 2'), 'line 2: `two` is not a number'),
        (CLEAN.replace('1.5', '#N/A'), 'line 1: its stamp is #N/A'),
        (CLEAN.replace('2.5', '#REF!'), 'line 2: its stamp is #REF!'),
        (CLEAN.replace(' 2 3', ' nan 3'), 'no poses'),
        (CLEAN.replace('2.5', '0.5'), 'line 2: .* not later'),
        (CLEAN.replace('2.5', '34.5'), '33 s apart; give their unit'),
        ('stamp[ns] x y z qx qy qz qw\n' + CLEAN, '1e-09 s apart'),
        ('# nothing\n', 'no poses'),
    ],
)
def test_a_faulty_file_is_refused_by_its_line(tmp_path, text, cause):
    (tmp_path / 'a').write_text(text)
    with pytest.raises(InputError, match=cause):
        read_poses(tmp_path / 'a')


@pytest.mark.parametrize('zeros', [0, 3, 6, 9])
def test_unix_times_need_no_stated_unit(tmp_path, zeros):
    stamps = [1_700_000_000, 1_700_000_030]
    (tmp_path / 'a').write_text(''.join(f'{s}{"0" * zeros} 0 0 0 0 0 0 1\n' for s in stamps))
    assert read_poses(tmp_path / 'a').stamps == stamps


@pytest.fixture
def folder(tmp_path):
    for stem in ('0.01', '0.02', '0.03'):
        (tmp_path / f'{stem}.png').write_bytes(encode_image('.png', IMAGE))
    return tmp_path


@pytest.mark.parametrize('more', ['', '0.04,4,0,0,0,0,0,1\n'], ids=['by line', 'by time'])
@pytest.mark.parametrize('lost', ['-inf', 'NaN', '#N/A', 'NA', ''])
def test_a_frame_whose_pose_is_lost_has_none(folder, lost, more):
    lines = f'0.01,1,0,0,0,0,0,1\n0.02{f",{lost}" * 7}\n0.03,3,0,0,0,0,0,1\n{more}'
    (folder / 'poses.txt').write_text(lines)
    warnings = []
    first, second, third = open_recording(folder, warn=warnings.append)
    assert (first.pose[0, 3], second.pose, second.stamp, third.pose[0, 3]) == (1, None, 0.02, 3)
    assert len(warnings) == 1 and 'no pose' in warnings[0]


@pytest.mark.parametrize('text', [CLEAN, 'standing\nsitting\n', '1 0 0 0 0 1 0 0 0 0 1 0\n'])
def test_a_stray_pose_file_stops_a_run_only_if_it_was_asked_for(folder, text):
    (folder / 'poses.txt').write_text(text)
    warnings = []
    assert [frame.pose for frame in open_recording(folder, warn=warnings.append)] == [None] * 3
    assert len(warnings) == 1 and 'poses.txt' in warnings[0]
    with pytest.raises(InputError, match=r'poses\.txt'):
        open_recording(folder, warn=warnings.append, sensors=Sensors(poses=folder / 'poses.txt'))
