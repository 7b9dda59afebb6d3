"""Ids and places that last, through absence, other light and imperfect masks."""

from dataclasses import replace

import cv2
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
    YELLOW,
    Oracle,
    Robot,
    centre,
    mottled,
    rendered,
    room,
    sliding,
)

from fixseg_ros.evaluation.rendering import mesh
from fixseg_ros.evaluation.rendering.world import box, look_at, plane
from fixseg_ros.geometry.pose import apply, rigid
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.mapping import object_map
from fixseg_ros.tracking.track import Tracks

ROOM, PASS = room(CARTON, CAN), sliding(7, 0.04)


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


def test_what_has_gone_is_dropped_and_what_was_moved_keeps_its_id(returning):
    robot, ids = returning
    moved = CAN.pushed(-0.45, -0.17)
    robot.tour(room(moved), PASS)
    (entry,) = robot.result.known
    assert entry.box.centre == pytest.approx(centre(moved), abs=0.03)
    assert entry.id == robot.object(1).id == ids[1]


def test_what_is_seen_to_be_gone_and_turns_up_later_elsewhere_keeps_its_id(returning):
    robot, ids = returning
    assert [each.id for each in robot.tour(room(CARTON), PASS).known] == ids[:1]
    robot.tour(room(CARTON, CAN.pushed(0.1, 0.25)), PASS[::-1])
    assert robot.object(2).id == ids[1] and list(robot.known) == ids


def test_a_moved_object_that_could_be_either_of_two_gets_a_new_id():
    robot = Robot()
    ids = {each.id for each in robot.tour(room(CAN, CAN.pushed(-0.3, 0)), PASS).known}
    robot.see(room(), AWAY)
    robot.tour(room(), PASS)
    (entry,) = robot.tour(room(CAN.pushed(-0.15, 0.28)), PASS[::-1]).known
    assert len(ids) == 2 and entry.id not in ids


@pytest.mark.parametrize('light', [0.5, (0.4, 0.55, 0.7), (0.6, 0.45, 0.4)])
def test_ids_outlast_a_dim_and_coloured_light(returning, light):
    robot, ids = returning
    robot.light = light
    robot.tour(ROOM, PASS)
    assert [robot.object(n).id for n in (1, 2)] == ids == list(robot.known)


@pytest.mark.parametrize('spoilt', ['dark', 'blurred', 'no depth'])
def test_a_picture_that_shows_nothing_is_no_evidence(returning, spoilt):
    robot, ids = returning
    robot.oracle.goodness, robot.light = 0, 0.025 if spoilt == 'dark' else 1
    for pose in PASS * 2:
        fields = {}
        if spoilt == 'blurred':
            fields['image'] = cv2.blur(rendered(ROOM, pose).image, (61, 61))
        elif spoilt == 'no depth' and robot.depth:
            fields['depth'] = np.zeros((240, 320))
        robot.see(ROOM, pose, **fields)
    assert not robot.result.objects and list(robot.known) == ids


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


def test_only_memory_and_a_reset_empty_the_map():
    robot = Robot(memory=5.0)
    for pause, kept in ((4, 2), (6, 0), (-300, 2)):
        robot.see(ROOM)
        robot.stamp += pause
        assert len(robot.see(ROOM, AWAY).known) == kept
    robot.segmenter.reset()
    assert not robot.see(ROOM, AWAY).known


@pytest.mark.parametrize('back', [0.101, 1000])
def test_a_stamp_that_runs_backward_is_a_second_visit(returning, back):
    robot, ids = returning
    robot.stamp -= back
    assert [each.id for each in robot.see(ROOM, AWAY).known] == ids
    robot.tour(ROOM, PASS)
    assert [robot.object(n).id for n in (1, 2)] == ids == list(robot.known)


def test_a_mask_that_is_not_found_again_leaves_no_ghost():
    robot = Robot()
    robot.see(room(CARTON, CAN, PARCEL))
    robot.tour(room(CARTON, CAN, furniture=[PARCEL]), [START] * 15)
    assert len(robot.result.known) == 2


def test_a_near_object_is_seen_to_be_gone_however_far_the_robot_has_travelled():
    robot, near = Robot(), look_at(CARTON.position, 0.6, 40)
    robot.tour(room(CARTON), [near, *[near.turned(150), near] * 3, near.turned(150)])
    assert robot.known and not robot.tour(room(), [near] * 4).known


def test_a_thin_thing_without_a_mask_is_not_gone_when_it_seems_a_little_farther():
    book = box((0.2, 0.02, 0.2), (0, 0, TOP), BLUE)
    robot = Robot()
    robot.tour(room(book), [START] * 4)
    (number,) = robot.known
    robot.oracle.goodness = 0
    robot.tour(room(box((0.2, 0.02, 0.2), (0, 0.045, TOP), BLUE)), [START] * 4)
    assert list(robot.known) == [number]


def test_a_large_box_is_listed_like_any_other():
    crate = box((0.45, 0.3, 0.2), (0, 0, TOP), YELLOW, 20)
    robot = Robot(oracle=Oracle(0.9))
    robot.tour(room(crate), PASS[:3])
    (entry,) = robot.see(room(crate), AWAY).known
    assert entry.box.size == pytest.approx((0.45, 0.3, 0.2), abs=0.02)


def test_a_doubtful_mask_is_listed_only_once_it_has_been_seen_often():
    robot = Robot(oracle=Oracle({2: 0.65}))
    robot.see(ROOM)
    number = robot.object(2).id
    assert number not in [each.id for each in robot.see(ROOM, AWAY).known]
    robot.tour(ROOM, PASS)
    assert number in [each.id for each in robot.see(ROOM, AWAY).known]


def test_a_doubtful_mask_once_a_day_is_never_listed():
    robot = Robot(oracle=Oracle({2: 0.7}))
    for _ in range(8):
        robot.stamp += 86400
        robot.tour(ROOM, [START, AWAY])
    assert len(robot.known) == 1


def test_a_mask_that_is_often_missing_keeps_its_id_and_its_entry(returning):
    robot, ids = returning
    for index, pose in enumerate(PASS * 2):
        robot.oracle.goodness = {2: 0.95 * (index % 6 == 5)}
        robot.see(ROOM, pose)
        assert list(robot.known) == ids
        assert (robot.object(2) and robot.object(2).id) == (ids[1] if index % 6 == 5 else None)


def test_a_mask_that_splits_once_leaves_one_entry():
    def split(label):
        columns = np.flatnonzero((label == 1).any(axis=0))
        return np.where((label == 1) & (np.arange(320) > columns.mean()), 3, label)

    robot = Robot(oracle=Oracle({3: 0.7}))
    ids = [each.id for each in robot.tour(ROOM, PASS[:4]).known]
    robot.see(ROOM, PASS[4], relabel=split)
    robot.tour(ROOM, [*PASS[5:], AWAY])
    assert list(robot.known) == ids
    assert robot.known[ids[0]].box.size == pytest.approx((0.14, 0.07, 0.12), abs=0.015)


def test_sunlight_that_blinds_the_depth_is_no_object_but_a_dark_flat_thing_is():
    view, robot = rendered(ROOM, START), Robot()
    patch = np.zeros(view.label.shape, np.uint8)
    cv2.fillConvexPoly(patch, np.array([[110, 115], [150, 115], [125, 130], [85, 130]]), 1)
    for gain, count in ((1.9, 2), (0.3, 3)):
        image = np.where(patch[..., None], view.image * gain, view.image).clip(0, 255)
        fields = {'image': image.astype(np.uint8), 'depth': view.depth * (1 - patch)}
        result = robot.see(ROOM, relabel=lambda label: label + 3 * patch, **fields)
        assert len(result.objects) == len(result.known) == count


@pytest.mark.parametrize('depth', [True, False])
def test_an_entry_has_its_covariance_points_picture_and_surface(depth):
    robot = Robot(depth=depth)
    entry = robot.tour(ROOM, sliding(12, 0.05)).known[0]
    error = entry.box.centre - centre(CARTON)
    assert error @ np.linalg.solve(entry.covariance, error) < 2**2
    assert 0.003 < np.sqrt(np.diag(entry.covariance)).max() < 0.05
    assert max(entry.picture.shape) <= 64 and np.median(entry.picture, axis=(0, 1)).argmax() == 2
    surface = next(each for each in robot.result.known_surfaces if each.id == entry.surface)
    assert surface.outline[:, 2] == pytest.approx(TOP, abs=0.03)
    assert (200 < len(entry.points) <= 1000) if depth else entry.points.shape == (0, 3)
    on_box = (entry.points - centre(CARTON)) @ CARTON.rotation
    assert (np.abs(on_box) < np.array([0.07, 0.035, 0.06]) + 0.015).all()


def test_points_are_gathered_from_all_sides():
    robot, back = Robot(), look_at((0, 0, TOP), 0.9, 45, 180)
    robot.tour(ROOM, [START, START, back, back])
    across = ((robot.result.known[0].points - centre(CARTON)) @ CARTON.rotation)[:, 1:]
    sides = across[across[:, 1] < 0.03, 0]
    assert (sides < -0.03).sum() > 20 and (sides > 0.03).sum() > 20


def test_a_late_finding_is_entered_where_it_was_and_undoes_nothing_since():
    robot, keyframes = Robot(oracle=Oracle({2: 0})), []
    integrate = (inside := robot.segmenter._room).integrate
    inside.integrate = lambda frame, *rest: keyframes.append(frame) or integrate(frame, *rest)
    robot.see(ROOM)
    label = robot.label.repeat(2, 0).repeat(2, 1)
    masks = [Segment.from_mask(label == n, (0, 0), 0.95) for n in (1, 2)]
    robot.oracle.goodness = 0
    robot.tour(room(CAN), [*PASS, AWAY])
    assert not robot.known
    inside.integrate_late(keyframes[0], masks, (), Tracks())
    robot.see(ROOM, AWAY)
    (can,) = robot.known
    assert robot.known[can].box.centre == pytest.approx(centre(CAN), abs=0.015)
    robot.oracle.goodness = 0.95
    robot.see(room(CAN))
    assert robot.object(1).id == can


def test_a_full_map_drops_the_doubtful_first_and_then_the_longest_unseen(monkeypatch):
    monkeypatch.setattr(object_map, 'MOST_OBJECTS', 3)
    robot, cans = Robot(), [CAN.pushed(x, 0) for x in (-0.5, -0.35, -0.2, -0.05, 0.1)]
    for shown in range(1, 6):
        robot.oracle.goodness = dict.fromkeys(range(1, 6), 0) | {shown: 0.6 if shown == 3 else 0.99}
        robot.see(room(*cans))
    assert list(robot.known) == [2, 4, 5]


def test_memory_does_not_count_the_time_until_a_loaded_map_s_first_frame(tmp_path):
    first, second = Robot(), Robot(memory=3600)
    first.tour(ROOM, PASS)
    first.segmenter.save_map(tmp_path / 'home.map')
    second.see(ROOM, AWAY)
    second.segmenter.load_map(tmp_path / 'home.map')
    second.stamp += 1e5
    assert len(second.see(ROOM, AWAY).known) == 2
