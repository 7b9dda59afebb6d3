"""Ids and places that last, and poses that cannot be believed."""

from dataclasses import replace

import numpy as np
import pytest
from room_rig import (
    AWAY,
    BLUE,
    CAN,
    CARTON,
    PARCEL,
    START,
    TOP,
    Robot,
    centre,
    mottled,
    room,
    sliding,
)

from fixseg_ros import PoseFault
from fixseg_ros.evaluation.rendering import mesh
from fixseg_ros.evaluation.rendering.world import box, look_at, plane
from fixseg_ros.geometry.boxes.box import UprightBox
from fixseg_ros.geometry.pose import apply, rigid
from fixseg_ros.tracking.object_map import MOST_OBJECTS, Entry, ObjectMap
from fixseg_ros.tracking.shape import Shape

ROOM, PASS = room(CARTON, CAN), sliding(7, 0.04)
BODY_AXES = rigid(np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]]), np.zeros(3))


@pytest.fixture(params=['depth', 'one camera'])
def returning(request):
    """A robot that has mapped the room and then looked away for a minute, and the two ids."""
    robot = Robot(depth=request.param == 'depth')
    robot.tour(ROOM, PASS)
    ids = [robot.object(n).id for n in (1, 2)]
    robot.stamp += 60
    robot.see(ROOM, AWAY)
    return robot, ids


def test_objects_out_of_view_stay_in_the_map_and_return_with_their_ids_despite_drift(returning):
    robot, ids = returning
    assert [(e.id, e.visible) for e in robot.result.known] == [(n, False) for n in sorted(ids)]
    assert robot.known[ids[0]].last_seen == pytest.approx(0.7)
    assert robot.known[ids[0]].box.centre == pytest.approx(centre(CARTON), abs=0.025)
    drift = rigid(mesh.turn('z', 2), np.array([0.08, -0.04, 0]))
    robot.segmenter.restart()
    for pose in PASS:
        robot.see(ROOM, pose, drift @ pose.matrix)
        assert [robot.object(n).id for n in (1, 2)] == ids
    assert list(robot.known) == sorted(ids) and robot.known[ids[1]].visible
    assert robot.known[ids[1]].box.centre == pytest.approx(apply(drift, centre(CAN)), abs=0.03)


def test_what_has_gone_is_dropped_and_what_was_moved_leaves_no_ghost(returning):
    robot, _ = returning
    moved = CAN.pushed(-0.45, -0.17)
    robot.tour(room(moved), PASS)
    (entry,) = robot.result.known
    assert entry.box.centre == pytest.approx(centre(moved), abs=0.03)


def test_what_is_only_hidden_stays(returning):
    robot, ids = returning
    screen = box((0.45, 0.02, 0.4), (-0.2, -0.22, TOP), mottled(5, (220, 220, 220)))
    robot.tour(room(CARTON, CAN, furniture=[screen]), PASS)
    assert not (robot.label == 1).any() and list(robot.known) == sorted(ids)


def test_another_object_in_the_same_place_gets_another_id(returning):
    robot, ids = returning
    robot.tour(room(box((0.14, 0.07, 0.12), CARTON.position, BLUE, 30), CAN), PASS)
    assert list(robot.known) == [ids[1], robot.object(1).id] and robot.object(1).id not in ids


def test_look_alikes_keep_their_own_ids_when_the_picture_pairs_them_wrongly():
    row = [CAN.pushed(x, 0) for x in (-0.4, -0.2, 0)]
    world, robot = replace(room(*row), surface=plane((150,) * 3), scenery=()), Robot()
    world = replace(world, scenery=[box((9, 9, 0.03), (0, 0, TOP - 0.03), (90, 140, 200))])
    robot.tour(world, [START] * 3)
    ids = [robot.object(n).id for n in (1, 2, 3)]
    robot.segmenter.restart()
    robot.see(world, START.shifted(-0.2))
    assert [robot.object(n).id for n in (1, 2, 3)] == ids


def test_memory_a_reset_and_a_backward_stamp_empty_the_map():
    robot = Robot(memory=5.0)
    for spoil, kept in ((4, 2), (6, 0), (-3, 0)):
        robot.see(ROOM)
        robot.stamp += spoil
        assert len(robot.see(ROOM, AWAY).known) == kept
    robot.see(ROOM)
    robot.segmenter.reset()
    assert not robot.see(ROOM, AWAY).known


def test_a_mask_that_is_not_found_again_leaves_no_ghost():
    robot = Robot()
    robot.see(room(CARTON, CAN, PARCEL))
    robot.tour(room(CARTON, CAN, furniture=[PARCEL]), [START] * 3)
    assert len(robot.result.known) == 2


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
        (True, lambda pose: rigid(pose.rotation, 1000 * pose.position), PoseFault.WRONG_AXES),
        (False, lambda pose: rigid(pose.rotation, 1000 * pose.position), PoseFault.WRONG_AXES),
    ],
)
def test_poses_that_contradict_the_pictures_are_named_and_map_nothing(depth, told, fault):
    robot, poses = Robot(depth=depth), sliding(8, 0.03)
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


def test_a_near_object_is_seen_to_be_gone_however_far_the_robot_has_travelled():
    robot, near = Robot(), look_at(CARTON.position, 0.6, 40)
    robot.tour(room(CARTON), [near, *[near.turned(150), near] * 3, near.turned(150)])
    assert robot.known and not robot.tour(room(), [near] * 4).known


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
    robot = Robot()
    robot.oracle.may_carry = True
    robot.segmenter.configure(robot.segmenter.config)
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


def test_a_full_map_drops_the_doubtful_first_and_then_the_longest_unseen():
    known, nothing = ObjectMap(), np.zeros(3)
    shape = Shape(UprightBox(nothing, np.full(3, 0.1), 0.0))
    for number in range(1, MOST_OBJECTS + 3):
        entry = Entry(shape, nothing, nothing, nothing, first=number)
        entry.sighted(0.6 if number == 7 else 0.99, nothing, number, 0.0)
        known.put(number, entry)
        known.age([number], float(number), 0.0)
    listed = {each.id for each in known.known([], np.eye(4))}
    assert set(range(1, MOST_OBJECTS + 3)) - listed == {1, 7}
