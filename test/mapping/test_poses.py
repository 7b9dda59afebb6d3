"""Poses that are wrong, late, slipping, drifting or corrected."""

from dataclasses import replace

import numpy as np
import pytest
from room_rig import (
    AWAY,
    BLUE,
    CAMERA,
    CAN,
    CARTON,
    PARCEL,
    START,
    TOP,
    YELLOW,
    Oracle,
    Robot,
    centre,
    mottled,
    rendered,
    room,
    sliding,
)

from fixseg_ros import PoseFault
from fixseg_ros.evaluation.rendering import mesh
from fixseg_ros.evaluation.rendering.world import box, cylinder, look_at
from fixseg_ros.geometry.pose import apply, inverse, rigid

ROOM, PASS = room(CARTON, CAN), sliding(7, 0.04)
BODY_AXES = rigid(np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]]), np.zeros(3))
OPENGL_AXES = np.diag([1.0, -1, -1, 1])
CROWD = room(CARTON, CAN, PARCEL, cylinder(0.05, 0.08, (0, 0.15, TOP), YELLOW))


def swing(time):
    """To and fro, so that the camera speeds up and slows down."""
    return START.shifted(0.15 * np.sin(time / 4)).turned(9 * np.sin(time / 3))


SWING = [swing(time) for time in range(30)]
# A lap on the spot: the table, then three other ways, of which the second has two things.
BEHIND = [box((0.2, 0.12, 0.15), (x, -2.6), colour) for x, colour in ((-0.2, BLUE), (0.4, YELLOW))]
HALL = replace(CROWD, objects=(*CROWD.objects, *BEHIND))
LAP = [look_at(START.position, 0, 32, yaw) for yaw in (0, 0, 90, 180, 180, 270)] * 2


def level(x, y, degrees=0):
    return rigid(mesh.turn('z', degrees), np.array([x, y, 0.0]))


def scaled(factor):
    return lambda pose: rigid(pose.rotation, factor * pose.position)


def tilted(degrees):
    return lambda pose: rigid(mesh.turn('x', degrees), 0) @ pose.matrix


def assert_mapped(robot, world, frame=None, within=0.03):
    """Each object has one entry, in its true place or where that is in another `frame`."""
    true = np.array([centre(each) for each in world.objects])
    true = true if frame is None else apply(frame, true)
    mapped = np.array([each.box.centre for each in robot.result.known])
    assert mapped.shape == true.shape
    assert np.linalg.norm(mapped[:, None] - true, axis=2).min(axis=0).max() < within


@pytest.mark.parametrize('depth', [True, False])
def test_a_jump_of_the_pose_is_named_and_takes_the_map_along(depth):
    robot, poses = Robot(depth=depth), sliding(12)
    robot.tour(ROOM, poses[:8])
    ids, jump = list(robot.known), rigid(mesh.turn('z', 25), np.array([0.7, -0.3, 0]))
    faults = [robot.see(ROOM, pose, jump @ pose.matrix).pose_fault for pose in poses[8:]]
    assert faults == [PoseFault.JUMP, None, None, None]
    result = robot.see(ROOM, AWAY, jump @ AWAY.matrix)
    assert list(robot.known) == ids and len(result.known_surfaces) >= 1
    for entry, body in zip(result.known, (CARTON, CAN), strict=True):
        assert entry.box.centre == pytest.approx(apply(jump, centre(body)), abs=0.03)


@pytest.mark.parametrize(
    ('depth', 'told', 'fault'),
    [
        (True, lambda pose: START.matrix, PoseFault.NOT_FIXED),
        (False, lambda pose: START.matrix, PoseFault.NOT_FIXED),
        (True, lambda pose: pose.matrix @ BODY_AXES, PoseFault.WRONG_AXES),
        (False, lambda pose: pose.matrix @ BODY_AXES, PoseFault.WRONG_AXES),
        (True, lambda pose: rigid(pose.rotation, 1000 * pose.position), PoseFault.WRONG_SCALE),
        (False, lambda pose: rigid(pose.rotation, 1000 * pose.position), PoseFault.WRONG_SCALE),
    ],
)
def test_poses_that_contradict_the_pictures_are_named_and_map_nothing(depth, told, fault):
    robot, poses = Robot(depth=depth), sliding(12, 0.03)
    for pose in [*poses, poses[-1]]:
        result = robot.see(ROOM, pose, told(pose))
    assert (result.pose_fault, result.pose, result.known) == (fault, None, ())
    if depth:
        assert robot.place(1, poses[-1]).centre == pytest.approx(centre(CARTON), abs=0.012)
    else:
        assert robot.object(1).box is None


def test_something_large_that_passes_a_parked_camera_loses_nothing():
    robot, look = Robot(), mottled(6, (200, 120, 160))
    robot.tour(ROOM, [START] * 2)
    ids = list(robot.known)
    for step in range(4):
        robot.see(room(CARTON, CAN, furniture=[box((3, 0.02, 2), (0.03 * step, -0.5), look)]))
    assert robot.result.pose_fault is PoseFault.NOT_FIXED
    robot.tour(ROOM, [START] * 2)
    robot.stamp += 3
    assert robot.see(ROOM).pose_fault is None and list(robot.known) == ids


@pytest.mark.parametrize('glitch', ['stall', 'tilt'])
def test_a_glitch_of_the_poses_leaves_the_map_where_it_was(glitch):
    robot, poses = Robot(), [START.turned(-2 * step) for step in range(12)]
    told = [each.matrix for each in poses]
    told[3:7] = [told[2]] * 4 if glitch == 'stall' else [poses[3].turned(0, 10).matrix, *told[4:7]]
    for pose, given in zip(poses, told, strict=True):
        robot.see(ROOM, pose, given)
    entry, _ = robot.see(ROOM, AWAY).known
    assert entry.box.centre == pytest.approx(centre(CARTON), abs=0.02)


def test_looking_up_at_things_against_a_wall_is_no_wrong_up():
    shelf = box((1.2, 0.1, 0.02), (0, 1.15, 1.48), mottled(3, (120, 170, 120)))
    things = [box((0.15, 0.03, 0.2), (x, 1.135, 1.5), BLUE) for x in (-0.2, 0.2)]
    result = Robot().see(room(*things, furniture=[shelf]), look_at((0, 1.15, 1.5), 1.1, -20))
    assert result.pose_fault is None and len(result.known) == 2


def test_a_fixed_frame_on_its_side_is_noticed_though_a_wall_is_level_in_it():
    result = Robot().see(ROOM, START, rigid(mesh.turn('x', -90), np.zeros(3)) @ START.matrix)
    assert result.pose_fault is PoseFault.WRONG_UP


@pytest.mark.parametrize('phase', range(3))
def test_the_map_keeps_up_when_only_some_frames_have_a_pose(phase):
    robot = Robot(oracle=Oracle(may_carry=True))
    robot.see(ROOM)
    for index in range(13):
        robot.posed = index % 3 == phase
        robot.see(room(CAN))
    assert len(robot.known) == 1


def test_a_glance_at_a_blank_wall_is_no_jump():
    robot, blank = Robot(), np.full((240, 320, 3), 30, np.uint8)
    robot.tour(ROOM, [START] * 2)
    robot.see(room(), AWAY, image=blank)
    assert robot.see(ROOM).pose_fault is None and len(robot.known) == 2


def test_a_parked_camera_notices_the_wrong_axes_by_its_surfaces():
    robot = Robot()
    result = robot.see(ROOM, START, START.matrix @ BODY_AXES)
    assert result.pose_fault is PoseFault.WRONG_UP and not result.known
    assert robot.place(1).size == pytest.approx((0.14, 0.07, 0.12), abs=0.015)


def test_a_fixed_frame_whose_origin_is_far_away_costs_no_precision():
    robot, utm = Robot(), rigid(np.eye(3), np.array([6e5, 5e6, 300]))
    entry, _ = robot.see(ROOM, START, utm @ START.matrix).known
    assert entry.box.centre - utm[:3, 3] == pytest.approx(centre(CARTON), abs=0.012)


def test_frames_without_a_pose_lose_nothing():
    robot = Robot()
    robot.tour(ROOM, PASS[:3])
    ids = list(robot.known)
    robot.posed = False
    assert robot.see(ROOM, PASS[3]).pose is None
    assert robot.place(1, PASS[3]).centre == pytest.approx(centre(CARTON), abs=0.012)
    robot.tour(ROOM, [AWAY, START])
    robot.posed = True
    robot.see(ROOM)
    assert list(robot.known) == ids == [robot.object(n).id for n in (1, 2)]


@pytest.mark.parametrize('stride', [1, 3])
@pytest.mark.parametrize(
    ('depth', 'told', 'fault'),
    [
        *((depth, lambda pose: pose.matrix @ OPENGL_AXES, 'WRONG_AXES') for depth in (True, False)),
        *((depth, lambda pose: inverse(pose.matrix), 'WRONG_AXES') for depth in (True, False)),
        *((depth, tilted(angle), 'WRONG_UP') for depth in (True, False) for angle in (-90, 30)),
        (True, scaled(0.6), 'WRONG_SCALE'),
        (True, scaled(1.5), 'WRONG_SCALE'),
    ],
)
def test_wrong_poses_are_named_and_leave_no_trace(depth, told, fault, stride, tmp_path):
    robot, bare = Robot(depth=depth), Robot(depth=depth, posed=False)
    for pose in SWING[::stride]:
        result = robot.see(CROWD, pose, told(pose))
    assert (result.pose_fault, result.known, result.known_surfaces) == (PoseFault[fault], (), ())
    assert ((result.labels > 0) == (bare.see(CROWD, pose).labels > 0)).all()
    robot.segmenter.save_map(tmp_path / 'map')
    bare.segmenter.load_map(tmp_path / 'map')
    assert not bare.see(CROWD, AWAY).known


def test_wrong_axes_are_named_when_frames_are_too_far_apart_to_follow():
    robot = Robot()
    for index in range(5):
        pose = START.turned(0, 0, 30 * (index % 2)).shifted(0.05 * index)
        robot.see(CROWD, pose, pose.matrix @ OPENGL_AXES)
    assert robot.result.pose_fault is PoseFault.WRONG_AXES


def test_an_uncertain_box_that_is_too_large_drops_no_mask():
    robot = Robot(depth=False)
    for pose in sliding(6, 0.02):
        result = robot.see(ROOM, pose, scaled(20)(pose))
        assert len(result.objects) == 2
    assert max(robot.object(1).box.size) > robot.segmenter.config.max_size


@pytest.mark.parametrize('depth', [True, False])
@pytest.mark.parametrize('delay', [0, 0.6, -0.5])
def test_a_steady_delay_is_named_and_allowed_for(depth, delay):
    robot = Robot(depth=depth)
    for index, pose in enumerate(SWING):
        result = robot.see(ROOM, pose, swing(index - delay).matrix)
    assert result.pose_fault is (PoseFault.LATE if delay else None)
    assert result.pose == pytest.approx(pose.matrix, abs=0.008)
    assert_mapped(robot, ROOM)


@pytest.mark.parametrize('depth', [True, False])
@pytest.mark.parametrize(
    'error', [(0, 0.5, 0), (0.1, 0, 0), (0, 0, 3)], ids=['far', 'near', 'gyro']
)
def test_poses_that_move_while_the_picture_stands_take_the_map_along(depth, error):
    robot, about = Robot(depth=depth), level(*PASS[-1].position[:2])
    ids = [each.id for each in robot.tour(ROOM, PASS).known]
    for share in np.linspace(0.1, 1, 10):
        frame = about @ level(*share * np.array(error)) @ inverse(about)
        result = robot.see(ROOM, PASS[-1], frame @ PASS[-1].matrix)
        assert len(result.objects) == 2
    assert result.pose_fault is PoseFault.SLIP
    for pose in [*PASS[-2:2:-1], AWAY]:
        result = robot.see(ROOM, pose, frame @ pose.matrix)
    assert list(robot.known) == ids and result.pose_fault is None
    assert_mapped(robot, ROOM, frame)


def test_a_camera_that_creeps_is_not_slipping():
    robot = Robot()
    for pose in sliding(40, 0.0002):
        result = robot.see(ROOM, pose)
        assert result.pose_fault is None
    assert result.pose == pytest.approx(pose.matrix, abs=0.002)


@pytest.mark.parametrize('closed', [True, False])
def test_a_lap_of_drift_is_shared_out_when_slam_or_the_landmarks_close_the_loop(closed):
    robot, odometer = Robot(), np.array([0, 0, 1, 2, 2, 3, 4, 4]) / 4
    for index, (pose, share) in enumerate(zip(LAP, odometer, strict=False)):
        odometry = level(0.3 * share, -0.2 * share) @ pose.matrix
        told = pose.matrix if closed and index >= 6 else odometry
        result = robot.see(HALL, pose, told, odometry=odometry)
        if index == 5:
            ids = list(robot.known)
    assert list(robot.known) == ids and result.pose_fault is None
    assert_mapped(robot, HALL, None if closed else level(0.3, -0.2), 0.04)


def test_a_localisers_corrections_leave_alone_what_was_right():
    robot = Robot()
    for index, pose in enumerate(LAP[:6]):
        odometry = level(0.05 * max(index - 1, 0), 0) @ pose.matrix
        robot.see(HALL, pose, pose.matrix, odometry=odometry)
    assert_mapped(robot, HALL, within=0.02)


def test_depth_along_the_rays_is_converted():
    robot, lengths = Robot(), np.linalg.norm(CAMERA.rays((240, 320)), axis=2)
    for pose in PASS:
        result = robot.see(ROOM, pose, depth=(true := rendered(ROOM, pose).depth) * lengths)
    assert result.radial_depth and not Robot().see(ROOM).radial_depth
    assert result.depth == pytest.approx(true, rel=0.01)
    assert_mapped(robot, ROOM, within=0.012)
