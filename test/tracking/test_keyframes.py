"""Which frames are only carried, and that their results are as true as any."""

import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest
from room_rig import CAN, CARTON, START, Robot, room

from fixseg_ros import Config, Frame, Segmenter
from fixseg_ros.evaluation.behaviours.tabletop import CAMERA, Rig, slide, table, viewpoint
from fixseg_ros.evaluation.metrics import compare
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import box
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.runtime.fast_arrays import halve
from fixseg_ros.tracking.alignment import Template, align


@pytest.fixture(scope='module')
def setting():
    rng = np.random.default_rng(1)
    return table(rng, surface='speckled'), viewpoint(rng)


@pytest.fixture(scope='module')
def frame(setting):
    view = render_view(*setting, CAMERA)
    return Frame(view.image, depth=view.depth, camera=CAMERA)


def settled(frame, config=None):
    """A segmenter that would carry this frame next."""
    segmenter = Segmenter(config)
    assert not any(segmenter.process(frame).carried for _ in range(2))
    return segmenter


@pytest.mark.parametrize('source', ['motion', 'depth'])
def test_a_slow_camera_carries_most_frames_and_their_masks_stay_true(setting, source):
    world, pose = setting
    run = Rig(0, None, source).play(world, slide(pose, 12, 0.001))[3:]
    assert sum(each.result.carried for each in run) >= 7
    scores = [compare(each.result.labels, each.truth).overlap_f for each in run]
    assert min(scores) > max(0.95, scores[0] - 0.01)
    assert len(run[0].ids) == 3 and all(each.ids == run[0].ids for each in run)


@pytest.mark.parametrize('source', ['depth', 'stereo'])
def test_a_carried_frame_has_its_own_depth_and_boxes(setting, source):
    world, pose = setting
    run = Rig(0, None, source).play(world, slide(pose, 5, 0.003))
    before, after = run[2].result, pickle.loads(pickle.dumps(run[4].result))
    moves = np.subtract([o.centre for o in after.objects], [o.centre for o in before.objects])
    assert after.carried and np.median(moves[:, 0]) == pytest.approx(-0.006, abs=0.003)
    own = Rig(0, None, source).play(world, slide(pose, 5, 0.003)[4:])[0].result.depth
    assert (
        np.median(np.abs(after.depth - own)[own > 0]) < 0.01 and (after.depth != before.depth).any()
    )


def test_a_results_depth_is_not_the_callers_array(frame):
    depth = frame.depth.copy()
    result = Segmenter().process(replace(frame, depth=depth))
    depth[:] = 0
    assert np.array_equal(result.depth, frame.depth)


def test_a_fast_camera_without_poses_carries_nothing(setting):
    world, pose = setting
    assert not any(each.result.carried for each in Rig(0, None).play(world, slide(pose, 6, 0.035)))


def driving(period=0.1):
    """A robot that drives and turns past the table: each frame's result and true labels."""
    robot = Robot()
    robot.oracle.may_carry = True
    robot.segmenter.configure(Config())
    for index in range(11):
        pose = START.shifted(0.04 * index).turned(28 - 3.5 * index)
        yield robot.see(room(CARTON, CAN), pose, stamp=period * index), robot.label


def test_a_driving_robot_carries_two_frames_in_three_and_sees_a_new_object_by_its_third():
    run, shown = list(driving()), {1: 0, 2: 0}
    assert [result.carried for result, _ in run[1:10]] == [False, True, True] * 3
    for result, label in run:
        for number in shown:
            true = label == number
            shown[number] += bool(true.sum() > 20)
            if shown[number] >= 3:
                ours = result.labels == np.bincount(result.labels[true]).argmax()
                (found,) = (each for each in result.objects if each.id == result.labels[ours][0])
                assert found.truncated or (ours & true).sum() > 0.88 * (ours | true).sum()
    assert min(shown.values()) >= 3


def test_frames_that_come_slowly_are_all_segmented():
    assert not any(result.carried for result, _ in driving(period=0.35))


@pytest.mark.parametrize('plain', [True, False])
def test_alignment_finds_an_object_that_moved_against_its_background(plain):
    rng, guess = np.random.default_rng(0), np.eye(3)
    ground, skin = (
        cv2.resize(rng.integers(60, 130, (60, 80, 3), np.uint8), (640, 480)) for _ in 'ab'
    )
    mask = cv2.ellipse(np.zeros((480, 640), np.uint8), (300, 200), (50, 30), 20, 0, 360, 1, -1) > 0
    earlier = np.where(mask[..., None], np.uint8(220) if plain else skin + 120, ground)
    move = np.vstack(
        [cv2.getRotationMatrix2D((300, 200), 2, 1.04) + np.outer((6, -5), (0, 0, 1)), [0, 0, 1]]
    )
    segment = Segment.from_mask(mask, (0, 0))
    true = segment.warped(move, mask.shape)
    later = np.where(
        true.full(mask.shape)[..., None], cv2.warpPerspective(earlier, move, (640, 480)), ground
    )
    template = Template.of(segment, halve(earlier), 1)
    found, unlike = align(template, halve(later), 1, guess)
    assert unlike < 0.1 and segment.warped(found, mask.shape).iou(true) > 0.96
    assert align(template, halve(ground), 1, guess)[1] > 0.5


def test_a_small_new_thing_or_a_push_is_never_carried_over(setting, frame):
    world, pose = setting
    die = box((0.02, 0.02, 0.02), (0.1, 0.15), (30, 30, 220))
    first, *others = world.objects
    for objects in ([*world.objects, die], [first.pushed(0.008, 0), *others], others):
        view = render_view(replace(world, objects=objects), pose, CAMERA)
        assert not settled(frame).process(replace(frame, image=view.image)).carried


def test_a_change_that_only_depth_shows_is_never_carried_over(frame):
    depth = frame.depth.copy()
    depth[400:450, 100:150] -= 0.05
    assert settled(frame).process(frame).carried
    assert not settled(frame).process(replace(frame, depth=depth)).carried


def test_a_fixation_a_sample_or_a_reset_has_the_frame_segmented(frame):
    assert not settled(frame).process(replace(frame, fixations=[(50, 50)])).carried
    for act in (Segmenter.reset, lambda segmenter: segmenter.set_surface(frame.image[:40, :40])):
        segmenter = settled(frame)
        act(segmenter)
        assert not segmenter.process(frame).carried


@pytest.mark.parametrize('config', [Config(persistence=False), Config(method='kootstra')])
def test_stills_and_the_papers_methods_segment_every_frame(frame, config):
    assert not settled(frame, config).process(frame).carried


def test_asking_for_stages_changes_no_result(frame):
    plain, staged = settled(frame).process(frame), settled(frame).process(frame, stages=True)
    assert np.array_equal(plain.labels, staged.labels)
    assert len(staged.stages.selected) == len(staged.objects) == 3


@pytest.mark.parametrize('carried', range(3))
def test_a_change_has_three_frames_segmented_whenever_it_comes(setting, frame, carried):
    world, pose = setting
    segmenter, view = settled(frame), render_view(replace(world, objects=[]), pose, CAMERA)
    assert all(segmenter.process(frame).carried for _ in range(carried))
    bare = replace(frame, image=view.image, depth=view.depth)
    assert [segmenter.process(bare).carried for _ in range(4)] == [False, False, False, True]


def test_a_late_calibration_gives_boxes_at_once(frame):
    result = settled(replace(frame, camera=None)).process(frame)
    assert len([each.box.size for each in result.objects]) == 3


def test_drawing_on_the_stages_changes_no_later_result(frame):
    segmenter = settled(frame)
    first = segmenter.process(frame, stages=True)
    assert len(first.stages.selected) == len(first.objects) == 3
    first.stages.image[:] = 0
    for segment in first.stages.selected:
        segment.mask[:] = False
    second = segmenter.process(frame)
    assert second.carried and np.array_equal(first.labels, second.labels)


def test_nothing_is_carried_from_a_frame_that_failed(frame, monkeypatch):
    segmenter = settled(frame)
    assert all(segmenter.process(frame).carried for _ in range(6))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr('fixseg_ros.methods.fused.chain.grow', lambda *_: 1 / 0)
        segmenter.process(frame)
    assert not segmenter.process(frame).carried
