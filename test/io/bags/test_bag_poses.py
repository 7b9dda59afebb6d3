"""A bag's transforms as each frame's pose."""

import numpy as np
import pytest
from recorder import Entry, at, colour, grey, info, make, play, record, tf

from fixseg_ros import Frame, InputError
from fixseg_ros.geometry.pose import rigid
from fixseg_ros.io.bags.writer import write_bag
from fixseg_ros.io.recording import Sensors
from fixseg_ros.io.scene import Scene, Shot

OPTICAL = (0, 0, 1, -0.5, 0.5, -0.5, 0.5)
IMAGES = [Entry('/robot/image', *colour(), at(index)) for index in (3, 6, 9)]


def mount(topic='/tf_static', **options):
    return [tf('base_link', 'optical', OPTICAL, at(20), 0, topic, **options)]


def drive(frame='odom', lag=0.0, speed=1, **options):
    """A metre a frame, stamped between the images."""
    poses = {at(i + 0.5): (speed * (i + 0.5), 0, 0, 0, 0, 0, 1) for i in range(0, 12, 2)}
    return [tf(frame, 'base_link', p, time + lag, time, **options) for time, p in poses.items()]


def places(frames):
    return [None if frame.pose is None else round(frame.pose[0, 3], 4) for frame in frames]


@pytest.mark.parametrize(('name', 'lag'), [('a', -1.5), ('a', 1.5), ('a.bag', 0)])
def test_poses_are_interpolated_whenever_they_were_recorded(tmp_path, name, lag):
    ros1 = name.endswith('.bag')
    entries = IMAGES + mount(ros1=ros1) + drive(lag=lag, ros1=ros1)
    recording, frames, warnings = play(record(tmp_path / name, entries))
    assert (places(frames), warnings, recording.fixed_frame) == ([3, 6, 9], [], 'odom')
    assert frames[0].pose[:3, 2] == pytest.approx([1, 0, 0])
    assert places(recording) == [3, 6, 9]


def test_another_fixed_frame_must_be_named_and_linked(tmp_path):
    bag = record(tmp_path / 'a', IMAGES + mount() + drive('world'))
    recording, frames, warnings = play(bag)
    assert (places(frames), warnings) == ([None] * 3, [])
    assert frames[0].up == pytest.approx([0, -1, 0])
    assert 'only gravity' in recording.about_poses and "under 'world'" in recording.about_poses
    assert places(play(bag, target_frame='/world')[1]) == [3, 6, 9]
    with pytest.raises(InputError, match=r"does not link 'optical' to 'map'.*--target-frame"):
        play(bag, target_frame='map')


def test_frames_that_tf_does_not_cover_get_one_warning(tmp_path):
    _, frames, [warning] = play(record(tmp_path / 'a', IMAGES + mount() + drive()[:3]))
    assert places(frames) == [3, None, None] and 'no pose' in warning


def test_each_run_of_a_looping_bag_gets_its_own_poses(tmp_path):
    entries = mount()
    for run in (0, 1):
        entries += [Entry('/image', *colour(), at(90 * run + i), at(i)) for i in (10, 80)]
        for i in range(90):
            entries.append(
                tf('odom', 'base_link', (100 * run + i, 0, 0, 0, 0, 0, 1), at(90 * run + i), at(i))
            )
    assert places(play(record(tmp_path / 'a', entries))[1]) == [10, 80, 110, 180]


def test_another_robots_tf_is_left_alone(tmp_path):
    ours = mount('/robot/tf_static') + drive(topic='/robot/tf')
    theirs = drive(topic='/other/tf', speed=-1, lag=0.001)
    assert places(play(record(tmp_path / 'a', IMAGES + ours + theirs))[1]) == [3, 6, 9]


def test_poses_in_the_map_come_with_those_in_odom(tmp_path):
    corrections = [tf('map', 'odom', (100 * (i > 6), 0, 0, 0, 0, 0, 1), at(i)) for i in range(12)]
    bag = record(tmp_path / 'a', IMAGES + mount() + drive() + corrections)
    frames = play(bag, target_frame='map')[1]
    assert places(frames) == [3, 6, 109]
    assert [frame.odometry[0, 3] for frame in frames] == pytest.approx([3, 6, 9])
    for target in ('', 'odom', 'base_link'):
        assert all(frame.odometry is None for frame in play(bag, target_frame=target)[1])


def odometry(topic='/base/odom', child='base_link', frame='odom', speed=1):
    """The same drive as nav_msgs/Odometry."""
    rest, level = (
        make('geometry_msgs/Vector3', 0, 0, 0),
        make('geometry_msgs/Quaternion', 0, 0, 0, 1),
    )
    twist = make('geometry_msgs/Twist', rest, rest)
    twist, entries = make('geometry_msgs/TwistWithCovariance', twist, np.zeros(36)), []
    for index in np.arange(0.5, 12, 2):
        pose = make('geometry_msgs/Pose', make('geometry_msgs/Point', speed * index, 0, 0), level)
        pose = make('geometry_msgs/PoseWithCovariance', pose, np.zeros(36))
        fields = {'child_frame_id': child, 'pose': pose, 'twist': twist}
        entries.append(Entry(topic, 'nav_msgs/msg/Odometry', fields, at(index), frame=frame))
    return entries


def fixed(parent, child, x):
    return [tf(parent, child, (x, 0, 0, 0, 0, 0, 1), topic='/tf_static')]


@pytest.mark.parametrize(
    ('entries', 'target'),
    [
        (mount() + odometry(), ''),
        (odometry(child='optical'), ''),
        (mount() + odometry() + fixed('base_footprint', 'base_link', 0.2), ''),
        (mount() + odometry() + fixed('map', 'odom', 0), 'map'),
        (mount() + odometry(frame='world'), 'world'),
        (mount() + odometry('/robot/odom') + odometry('/other/odom', speed=-1), ''),
        (mount() + odometry('/odometry/filtered') + odometry('/odom', speed=2), ''),
    ],
)
def test_an_odometry_topic_gives_the_poses_that_tf_lacks(tmp_path, entries, target):
    recording, frames, warnings = play(
        record(tmp_path / 'a', IMAGES + entries), target_frame=target
    )
    assert (places(frames), warnings) == ([3, 6, 9], []) and 'odometry' in recording.topics


def test_tf_wins_over_an_odometry_topic(tmp_path):
    bag = record(tmp_path / 'a', IMAGES + mount() + drive() + odometry(speed=2))
    assert places(play(bag)[1]) == [3, 6, 9]
    with pytest.raises(InputError, match='already'):
        play(bag, {'odometry': '/base/odom'})


def test_an_odometry_topic_may_be_named_and_an_unlinked_one_is(tmp_path):
    bag = record(tmp_path / 'a', IMAGES + mount() + odometry('/a') + odometry('/b', speed=2))
    assert places(play(bag, {'odometry': 'b'})[1]) == [6, 12, 18]
    with pytest.raises(InputError, match='it takes /a or /b'):
        play(bag, {'odometry': 'c'})
    recording, frames, _ = play(record(tmp_path / 'b', IMAGES + odometry()))
    assert places(frames) == [None] * 3
    assert "/base/odom is not used: it moves 'base_link'" in recording.about_poses


def test_a_pose_file_wins_over_tf_if_it_is_on_the_bags_clock(tmp_path):
    bag = record(
        tmp_path / 'a', [*IMAGES, *mount(), *drive(), Entry('/robot/camera_info', *info())]
    )
    file = tmp_path / 'poses.txt'
    file.write_text(f'{at(0)} 0 0 0 0 0 0 1\n{at(10)} 1 0 0 0 0 0 1\n')
    assert places(play(bag, sensors=Sensors(poses=file))[1]) == [0.3, 0.6, 0.9]
    file.write_text(''.join(f'{index} 0 0 0 0 0 0 1\n' for index in range(3)))
    with pytest.raises(InputError, match='no pose for any frame'):
        play(bag, sensors=Sensors(poses=file))


def test_a_written_bag_keeps_its_poses(tmp_path):
    poses = [rigid(np.eye(3)[[1, 2, 0]], (index, 2, 3)) for index in range(3)]
    shots = [Shot(Frame(grey(0), index / 15, pose=pose)) for index, pose in enumerate(poses)]
    write_bag(tmp_path, Scene('any', shots))
    _, frames, warnings = play(tmp_path)
    assert np.allclose([frame.pose for frame in frames], poses) and not warnings
