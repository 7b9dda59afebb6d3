"""Which frames are only carried, and that their results are as true as any."""

from dataclasses import replace

import numpy as np
import pytest

from fixseg_ros import Config, Frame, Segmenter
from fixseg_ros.evaluation.behaviours.tabletop import CAMERA, Rig, slide, table, viewpoint
from fixseg_ros.evaluation.metrics import compare
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import box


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
    assert not any(segmenter.process(frame).carried for _ in range(4))
    return segmenter


@pytest.mark.parametrize('source', ['motion', 'depth'])
def test_a_slow_camera_carries_two_frames_in_three_and_their_masks_stay_true(setting, source):
    world, pose = setting
    run = Rig(0, None, source).play(world, slide(pose, 9, 0.002))
    assert [each.result.carried for each in run[3:]] == [False, True, True] * 2
    scores = [compare(each.result.labels, each.truth).overlap_f for each in run[3:]]
    assert min(scores) > 0.95 and min(scores[1:3]) > scores[0] - 0.01
    assert len(run[3].ids) == 3 and all(each.ids == run[3].ids for each in run[3:])


def test_a_carried_frame_has_its_own_depth_and_boxes(setting):
    world, pose = setting
    run = Rig(0, None, 'depth').play(world, slide(pose, 6, 0.003))
    before, after = run[3].result, run[5].result
    moves = np.subtract([o.centre for o in after.objects], [o.centre for o in before.objects])
    assert after.carried and np.median(moves[:, 0]) == pytest.approx(-0.006, abs=0.003)


def test_a_fast_camera_carries_nothing(setting):
    world, pose = setting
    assert not any(each.result.carried for each in Rig(0, None).play(world, slide(pose, 6, 0.035)))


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
    segmenter.process(frame), segmenter.process(frame)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr('fixseg_ros.methods.fused.chain.grow', lambda *_: 1 / 0)
        segmenter.process(frame)
    assert not segmenter.process(frame).carried
