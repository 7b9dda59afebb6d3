"""Surfaces, gravity, and boxes that stand on the right thing and keep still."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from room_rig import (
    BLUE,
    CAN,
    CARTON,
    PARCEL,
    RED,
    START,
    TOP,
    YELLOW,
    Robot,
    centre,
    mottled,
    room,
    sliding,
)
from scipy.spatial.transform import Rotation

from fixseg_ros.evaluation.rendering.world import box, look_at

CARTON_SIZE = (0.14, 0.07, 0.12)


def assert_box(found, body, size, within=0.012):
    assert np.linalg.norm(found.centre - centre(body)) < within
    assert found.size == pytest.approx(size, abs=1.5 * within)


def heights(result, pose=START):
    return {
        e.id: float((e.outline @ pose.rotation[2]).mean() + pose.position[2])
        for e in result.surfaces
    }


@pytest.mark.parametrize('posed', [True, False])
def test_each_object_stands_on_its_own_surface(posed):
    robot = Robot(posed=posed)
    result = robot.see(room(CARTON, CAN, PARCEL))
    levels = heights(result)
    assert [levels[robot.object(n).surface] for n in (1, 2, 3)] == pytest.approx(
        [TOP, TOP, 0], abs=0.01
    )
    assert len(levels) == 2
    assert result.plane is next(e.plane for e in result.surfaces if e.id == robot.object(1).surface)
    assert result.plane.area == pytest.approx(0.9 * 0.6, rel=0.15)
    assert_box(robot.place(1), CARTON, CARTON_SIZE)
    assert_box(robot.place(3), PARCEL, (0.2, 0.15, 0.12), 0.02)
    assert bool(result.known) == posed


def test_a_shelf_is_the_support_and_not_its_back():
    look = mottled(3, (120, 170, 120))
    boards = [box((0.9, 0.3, 0.02), (0, 0.1, z - 0.02), look) for z in (0.95, 1.3)]
    things = [box(CARTON_SIZE, (x, 0.08, z), RED) for x, z in ((-0.2, 0.95), (0.2, TOP))]
    pose, robot = look_at((0, 0, 0.85), 1.2, 18), Robot(posed=False)
    robot.see(room(*things, furniture=[*boards, box((0.9, 0.02, 1.5), (0, 0.26), look)]), pose)
    levels = heights(robot.result, pose)
    assert [levels[robot.object(n).surface] for n in (1, 2)] == pytest.approx([0.95, TOP], abs=0.01)
    assert_box(robot.place(1, pose), things[0], CARTON_SIZE, 0.02)


@pytest.mark.parametrize('roll', [50, 90, 180, -90])
@pytest.mark.parametrize('told', [False, True])
def test_a_rolled_camera_stands_its_objects_upright(roll, told):
    pose, robot = START.turned(0, 0, roll), Robot(posed=False)
    result = robot.see(room(CARTON, CAN), pose, up=9.8 * pose.rotation[2] if told else None)
    assert_box(robot.place(1, pose), CARTON, CARTON_SIZE)
    assert Rotation.from_quat(robot.place(1, pose).orientation).as_matrix()[2, 2] > 0.999
    assert result.pose_fault is None and result.status == 'depth'
    robot.see(room(CARTON, CAN), pose)  # from now on, the method measures heights from a surface
    assert robot.oracle.observation.geometry.plane.normal @ pose.rotation[2] > 0.999


def test_a_held_object_stands_on_nothing_and_a_stacked_one_on_its_support():
    held, stacked = (
        CARTON.pushed(0.45, 0, 0.2),
        box((0.08, 0.05, 0.07), (-0.2, 0, TOP + 0.12), BLUE, 30),
    )
    robot = Robot()
    robot.see(room(CARTON, held, stacked))
    assert_box(robot.place(2), held, CARTON_SIZE)
    assert_box(robot.place(3), stacked, (0.08, 0.05, 0.07))
    assert robot.object(2).surface is None
    assert robot.object(3).surface == robot.object(1).surface is not None


def test_the_border_marks_an_object_and_does_not_shrink_a_box_that_was_seen_whole():
    robot, poses = Robot(), [START.turned(pan) for pan in range(0, 19, 2)]
    robot.see(room(CARTON, CAN))
    assert not robot.object(1).truncated
    robot.tour(room(CARTON, CAN), poses)
    assert robot.object(1).truncated and not robot.object(2).truncated
    assert_box(robot.place(1, poses[-1]), CARTON, CARTON_SIZE)


@pytest.mark.parametrize('posed', [True, False])
def test_still_boxes_are_steady_through_noise_and_bad_masks(posed):
    def spoilt(label):
        rows = np.flatnonzero((label == 1).any(axis=1))
        return np.where((np.arange(len(label)) < rows.mean())[:, None] & (label == 1), 0, label)

    robot, boxes, surfaces = Robot(posed=posed, noise=0.004), [], set()
    for index, pose in enumerate(sliding(12)):
        robot.see(room(CARTON, CAN), pose, relabel=spoilt if index in (5, 8) else None)
        boxes.append([robot.place(n, pose) for n in (1, 2)])
        surfaces |= {robot.object(n).surface for n in (1, 2)}
    for before, after in pairwise(boxes):
        for a, b in zip(before, after, strict=True):
            assert np.abs(np.subtract(a.size, b.size)).max() < 0.01
            assert np.linalg.norm(np.subtract(a.centre, b.centre)) < 0.012
        turn = (
            Rotation.from_quat(after[1].orientation)
            * Rotation.from_quat(before[1].orientation).inv()
        )
        assert abs(np.sin(2 * turn.magnitude())) < 0.05  # a quarter turn is the same square
    assert_box(boxes[-1][0], CARTON, CARTON_SIZE, 0.015)
    assert len(surfaces) == 1 and None not in surfaces


@pytest.mark.parametrize(
    ('moved', 'size'),
    [
        (CARTON.pushed(0.05, 0), CARTON_SIZE),
        (CARTON.pushed(0, 0, 0.08), CARTON_SIZE),
        (box((0.14, 0.12, 0.03), (-0.2, 0, TOP), RED, 30), (0.14, 0.12, 0.03)),
    ],
)
def test_a_box_follows_at_once_when_its_object_is_pushed_lifted_or_laid_flat(moved, size):
    robot = Robot()
    robot.tour(room(CARTON, CAN), [START] * 6)
    number = robot.object(1).id
    robot.see(room(moved, CAN))
    assert robot.object(1).id == number
    assert_box(robot.place(1), moved, size)
    assert robot.known[number].box.centre == pytest.approx(centre(moved), abs=0.012)


def test_a_box_that_was_never_seen_whole_does_not_shrink_as_it_leaves():
    robot = Robot()
    sizes = [
        robot.see(room(CARTON), START.turned(pan)).objects[0].box.size[0] for pan in (15, 17, 19)
    ]
    assert robot.object(1).truncated and min(sizes) > sizes[0] - 0.01


def test_an_object_that_moves_with_no_depth_on_it_loses_its_box():
    robot, blind = Robot(), np.zeros((240, 320))
    robot.see(room(CARTON))
    assert robot.see(room(CARTON), depth=blind).objects[0].box
    for lift in (0.06, 0.12):
        result = robot.see(room(CARTON.pushed(0, 0, lift)), depth=blind)
    assert result.objects[0].box is None and not result.known


def test_without_persistence_a_box_is_its_own_frames():
    robot, larger = Robot(persistence=False), box((0.14, 0.07, 0.19), CARTON.position, RED, 30)
    robot.tour(room(CARTON), [START] * 2)
    robot.see(room(larger))
    assert_box(robot.place(1), larger, (0.14, 0.07, 0.19))


def test_one_camera_with_poses_gives_boxes_once_it_has_moved():
    robot, poses = Robot(depth=False), sliding(12, 0.03)
    first = robot.see(room(CARTON, CAN, PARCEL), poses[0])
    assert first.objects and not any(each.box for each in first.objects) and not first.known
    result = robot.tour(room(CARTON, CAN, PARCEL), poses[1:])
    for label, body in enumerate((CARTON, CAN), 1):
        assert np.linalg.norm(robot.place(label, poses[-1]).centre - centre(body)) < 0.02
    assert robot.place(2, poses[-1]).size == pytest.approx((0.08, 0.08, 0.13), abs=0.025)
    assert heights(result, poses[-1])[robot.object(1).surface] == pytest.approx(TOP, abs=0.03)
    assert len(result.known) == 3 and result.depth is None


@pytest.mark.parametrize(
    ('settings', 'kept'),
    [
        ({}, [1, 2, 3]),
        ({'max_range': 1.5}, [1, 2]),
        ({'min_size': 0.17}, [3]),
        ({'max_size': 0.17}, [1, 2]),
        ({'workspace': (-1, -1, 0.5, 0, 1, 1)}, [1]),
        ({'surfaces': 'sampled'}, [1, 2]),
    ],
)
def test_limits_drop_objects_from_the_labels_and_the_map(settings, kept):
    robot = Robot(**settings)
    robot.segmenter.set_surface(mottled(1, (90, 140, 200)).texture)
    result = robot.see(room(CARTON, CAN, PARCEL))
    assert [n for n in (1, 2, 3) if robot.object(n)] == kept
    assert set(np.unique(result.labels)) - {0} == set(robot.known) == {e.id for e in result.objects}


def test_without_metres_the_sample_is_sought_around_each_object():
    robot = Robot(depth=False, posed=False, surfaces='sampled')
    robot.segmenter.set_surface(mottled(1, (90, 140, 200)).texture)
    robot.see(room(CARTON, CAN, PARCEL))
    assert [n for n in (1, 2, 3) if robot.object(n)] == [1, 2]


def test_new_limits_keep_the_map_but_for_what_they_rule_out():
    robot = Robot()
    robot.see(room(CARTON, CAN, PARCEL))
    ids = [robot.object(n).id for n in (1, 2)]
    robot.segmenter.configure(replace(robot.segmenter.config, max_size=0.17))
    robot.see(room(), START.turned(150))
    assert list(robot.known) == ids


def test_ignored_pixels_are_no_object_but_what_they_touch_is():
    gripper = box((0.1, 0.07, 0.12), (-0.09, 0.06, TOP), YELLOW, 30)
    robot, world = Robot(), room(CARTON, CAN, gripper)
    robot.see(world)
    ignore = robot.label == 3
    inexact = ignore & np.roll(ignore, 2, axis=1)
    robot = Robot()
    assert len(robot.see(world, ignore=inexact).objects) == 2
    result = robot.see(world, ignore=ignore, relabel=lambda label: np.where(label == 3, 1, label))
    assert not result.labels[ignore].any() and len(result.objects) == 2
    assert robot.object(1).area == pytest.approx(np.count_nonzero(robot.label == 1), rel=0.15)


def test_a_round_thing_is_as_deep_as_it_is_wide_through_a_noisy_sensor():
    robot = Robot(noise=0.004)
    robot.tour(room(CARTON, CAN), sliding(4, 0.005))
    assert robot.object(2).box.size[:2] == pytest.approx((0.08, 0.08), abs=0.007)
    assert robot.object(1).box.size[1] < 0.09


@pytest.mark.parametrize('pitch', [0, 0.012, -0.012])
def test_one_camera_learns_how_far_its_mount_is_tilted(pitch):
    robot, mount = Robot(depth=False), np.eye(4)
    mount[:3, :3] = Rotation.from_rotvec([pitch, 0, 0]).as_matrix()
    for index in range(30):
        pose = START.shifted(0.01 * index).turned(14 * np.sin(index / 3))
        result = robot.see(room(CARTON, CAN), pose, told=pose.matrix @ mount)
    assert Rotation.from_matrix(pose.rotation.T @ result.pose[:3, :3]).magnitude() < 0.004
