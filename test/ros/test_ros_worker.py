"""The way from messages to the segmenter, which is here a recorder of what it is given."""

import struct
import zlib
from array import array
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from bench import NOTHING, Bench
from messages import camera_info, compressed, image
from sensor_msgs.msg import CameraInfo

from fixseg_ros import Camera, Config
from fixseg_ros.geometry.odometry.trust import PoseFault
from fixseg_ros.result import Object
from fixseg_ros.ros.blank_frames import IN_A_ROW
from fixseg_ros.ros.clicks import Click
from fixseg_ros.ros.reconfigure import setup_changes
from fixseg_ros.ros.worker import MAX_OBJECTS

MILLIMETRES = np.full((32, 32), 700, np.uint16)


def test_the_newest_frame_is_taken_and_the_rest_counted():
    bench = Bench()
    for seconds in range(1, 4):
        bench.put(seconds)
    bench.give(4)
    assert [frame.stamp for frame in bench.frames] == [4] and bench.buffer.skipped == 3


def test_frames_do_not_pile_up_behind_a_busy_worker(monkeypatch):
    bench = Bench(monkeypatch)
    for seconds in range(100):
        bench.now += 0.3
        bench.put(seconds)
    assert len(bench.buffer.wait(None)[1]) == 4 and bench.buffer.skipped == 96


def test_a_jump_restarts_the_scene_even_if_skipped_frames_hid_it():
    bench = Bench()
    for seconds, jumps in [(5, 0), (6, 0), (8, 1), (8.5, 1), (1, 2)]:
        bench.give(seconds=seconds, jumps=jumps)
    assert [frame.stamp for frame in bench.frames] == [5, 6, 8, 8.5, 1]
    assert bench.calls == ['process', 'process', 'restart'] * 2 + ['process']


def test_bad_frames_are_counted_and_warned_of_once(monkeypatch):
    monkeypatch.setattr('time.monotonic', lambda: 100.0)
    bench = Bench()
    for _ in range(3):
        bench.give(image=image(MILLIMETRES, '16UC1'))
    assert bench.health.refused['frame'] == 3 and len(bench.warnings) == 1
    bench.publish.assert_not_called()


def test_an_internal_error_costs_one_frame_and_restarts_the_scene():
    bench = Bench()
    bench.segmenter.process.side_effect = [KeyError('oops'), bench.segmenter.process.return_value]
    bench.give(seconds=5)
    bench.give(seconds=6)
    assert 'oops' in bench.logger.error.call_args.args[0]
    assert bench.publish.call_count == 1 and bench.calls == ['process', 'restart', 'process']


def test_fixations_wait_for_a_good_frame_and_bad_ones_cost_nothing():
    bench = Bench()
    for point in [(3, 4), (32, 4), (np.nan, 1)]:
        bench.buffer.put_click(Click(*point))
    bench.give(image=image(MILLIMETRES, '16UC1'))
    bench.give()
    bench.give()
    assert bench.frames[0].fixations.tolist() == [[3, 4]] and bench.frames[1].fixations is None
    assert bench.health.refused['fixation'] == 2


@pytest.mark.parametrize('info', [CameraInfo(), camera_info(Camera(9, 9, 9, 9), (64, 64))])
def test_a_bad_calibration_costs_no_frame(info):
    bench = Bench(source='depth')
    bench.give(partner=image(MILLIMETRES, '16UC1'), info=info)
    assert bench.frames[0].camera is None and 'calibrat' in bench.warnings[0]
    assert bench.frames[0].depth == pytest.approx(0.7)


@pytest.mark.parametrize(
    ('depth', 'cause'),
    [
        (image(MILLIMETRES[:20], '16UC1'), 'depth is 32x20 but image is 32x32'),
        (image(MILLIMETRES, '16UC1', frame='infrared'), "frame 'infrared' but image in 'eye'"),
    ],
)
def test_unregistered_depth_is_refused_with_the_topic_to_use(depth, cause):
    bench = Bench(source='depth')
    bench.give(partner=depth)
    assert not bench.frames
    assert cause in bench.warnings[0] and 'aligned_depth_to_color' in bench.warnings[0]


def test_depth_in_its_own_frame_is_registered_by_its_calibration_and_tf():
    bench, depth = Bench(source='depth'), MILLIMETRES.copy()
    depth[10:20, 10:20] = 500
    bench.link('eye', 'infrared', (0.05, 0, 0, 0, 0, 0, 1))
    info = camera_info(Camera(40, 40, 15.5, 15.5), (32, 32))
    bench.give(partner=image(depth, '16UC1', frame='infrared'), info=info, depth_info=info)
    near = np.flatnonzero(abs(bench.frames[0].depth[15] - 0.5) < 0.01)
    assert near.tolist() == list(range(14, 24))  # 40 px * 0.05 m / 0.5 m to the right


def test_depth_that_makes_things_too_large_gives_no_metres_until_depth_scale_is_set():
    bench, tenths = Bench(source='depth'), image(10 * MILLIMETRES, '16UC1')
    info = camera_info(Camera(40, 40, 15.5, 15.5), (32, 32))
    thing = Object(1, np.zeros((1, 2)), (0, 0, 8, 8), 64, 1)
    bench.answer(labels=np.ones((32, 32)), objects=(thing,))
    bench.give(partner=tenths, info=info)
    assert bench.reports[0].frame.camera is None and 'depth_scale' in bench.warnings[0]
    bench.buffer.change(**setup_changes(bench.buffer.setup, {'depth_scale': 0.0001}))
    bench.give(partner=tenths, info=info)
    assert bench.frames[1].depth == pytest.approx(0.7) and bench.frames[1].camera
    assert not bench.health.is_missing('believable unit of depth')


def test_a_far_wall_is_no_fault_and_has_metres_after_a_near_view():
    bench, info = Bench(source='depth'), camera_info(Camera(40, 40, 15.5, 15.5), (32, 32))
    for factor in (9, 4, 1, 9):
        bench.give(partner=image(factor * MILLIMETRES, '16UC1'), info=info)
    assert [bool(frame.camera) for frame in bench.frames] == [False, False, True, True]
    assert not bench.warnings


def test_a_pose_in_the_map_comes_with_that_in_odom():
    bench = Bench(target_frame='map')
    bench.link('map', 'odom', (5, 0, 0, 0, 0, 0, 1))
    bench.link('odom', 'eye', (1, 0, 0, 0, 0, 0, 1))
    bench.give()
    assert (bench.frames[0].pose[0, 3], bench.frames[0].odometry[0, 3]) == (6, 1)


def test_the_frame_check_can_be_turned_off():
    bench = Bench(source='depth', check_depth_frame=False)
    bench.give(partner=image(MILLIMETRES, '16UC1', frame='infrared'))
    assert len(bench.frames) == 1


def test_an_oversized_picture_is_refused_before_it_is_decoded(monkeypatch):
    message = compressed(np.zeros((32, 32, 3), np.uint8), suffix='.png')
    message.data[16:24] = array('B', struct.pack('>II', 30000, 20000))
    message.data[29:33] = array('B', struct.pack('>I', zlib.crc32(message.data[12:29])))
    decode = Mock()
    monkeypatch.setattr('cv2.imdecode', decode)
    bench = Bench()
    bench.give(image=message)
    assert 'image is 30000x20000' in bench.warnings[0] and not decode.called


def test_too_many_objects_are_refused():
    bench = Bench()
    for count in (MAX_OBJECTS, MAX_OBJECTS + 1):
        bench.segmenter.process.return_value = replace(NOTHING, objects=(None,) * count)
        bench.give()
    assert bench.publish.call_count == 1 and f'the limit is {MAX_OBJECTS}' in bench.warnings[0]


def test_a_new_method_is_compiled_at_once_and_keeps_the_map():
    bench, ready_meanwhile = Bench(source='depth'), []
    bench.segmenter.warm_up.side_effect = lambda source: ready_meanwhile.append(
        (source, bench.worker.ready.is_set(), bench.worker.lock.locked())
    )
    bench.buffer.change(**setup_changes(bench.buffer.setup, {'method': 'mishra'}))
    bench.worker.step()
    bench.segmenter.configure.assert_called_once_with(Config('mishra'), reload=False)
    assert ready_meanwhile == [('depth', False, False)] and bench.worker.ready.is_set()
    assert not bench.calls


def test_a_weights_file_is_read_again_under_its_old_name():
    bench = Bench()
    weights = str(Path(__file__).parents[1] / 'models' / 'version1.npz')
    for _ in range(2):
        bench.buffer.change(**setup_changes(bench.buffer.setup, {'weights': weights}))
        bench.worker.step()
    assert [call.kwargs for call in bench.segmenter.configure.mock_calls] == [{'reload': True}] * 2


@pytest.mark.parametrize(
    ('colour', 'depth', 'warning'),
    [(16, 700, 'no picture: the image is black'), (128, 0, 'no known depth: depth is zero')],
)
def test_frames_that_show_nothing_are_named_while_they_last(colour, depth, warning):
    bench = Bench(source='depth')

    def give(colour, depth):
        pixels = image(np.full((32, 32, 3), colour, np.uint8))
        bench.give(image=pixels, partner=image(np.full((32, 32), depth, np.uint16), '16UC1'))
        return bench.health.problems()

    *first, (problem,) = (give(colour, depth) for _ in range(IN_A_ROW))
    assert not any(first) and problem.startswith(warning) and not give(128, 700)


def test_a_map_that_loses_all_its_objects_at_once_is_named():
    bench = Bench()
    for count in (1, 0, 5):
        bench.answer(known=(None,) * count)
        bench.give()
    assert not bench.health.problems()
    bench.answer(pose_fault=PoseFault.WRONG_AXES)
    bench.give()
    assert 'the map has lost all its 5 objects: ' in str(bench.health.problems())


def test_a_task_that_fails_costs_no_frame():
    bench = Bench()
    bench.buffer.put_task(lambda _: 1 / 0)
    bench.give()
    assert bench.publish.call_count == 1 and bench.health.refused == {'request': 1}


def test_a_surface_image_is_read_and_emptying_it_drops_the_sample(tmp_path):
    cv2.imwrite(str(tmp_path / 'table.png'), np.full((4, 4, 3), 7, np.uint8))
    setup = Bench().buffer.setup
    setup = replace(setup, **setup_changes(setup, {'surface_image': str(tmp_path / 'table.png')}))
    assert setup.surface.max() == 7
    assert setup_changes(setup, {'surface_image': ''})['surface'] is None


def test_setting_what_is_already_set_loses_neither_the_sample_nor_the_ids():
    setup = Bench().buffer.setup
    same = {'surface_image': '', 'weights': '', 'method': 'fused', 'use_sim_time': True}
    assert setup_changes(setup, same) == {'settings': setup.settings, 'config': setup.config}


def test_only_another_fixed_frame_forgets_the_map():
    bench = Bench()
    for values in ({'memory': 5.0}, {'target_frame': 'odom'}, {'target_frame': 'map'}):
        assert not bench.calls
        bench.buffer.change(**setup_changes(bench.buffer.setup, values))
        bench.worker.step()
    bench.segmenter.configure.assert_called_once_with(Config(memory=5), reload=False)
    assert bench.calls == ['reset']
