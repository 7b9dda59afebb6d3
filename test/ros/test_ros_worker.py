"""The way from messages to the segmenter, which is here a recorder of what it is given."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from messages import blank, camera_info, image
from sensor_msgs.msg import CameraInfo

from fixseg_ros import Camera, Result, Segmenter, Status
from fixseg_ros.ros.health import Health
from fixseg_ros.ros.mailbox import Capture, Mailbox
from fixseg_ros.ros.settings import NodeSettings
from fixseg_ros.ros.worker import Worker

CAPTURE = Capture(blank(), None, None, None, seconds=5.0, jumps=0)
MILLIMETRES = np.full((32, 32), 700, np.uint16)


class Bench:
    def __init__(self, **settings):
        self.segmenter, self.logger, self.publish = Mock(Segmenter), Mock(), Mock()
        self.segmenter.process.return_value = Result(np.zeros((32, 32)), (), Status.MOTION)
        self.mailbox, self.health = Mailbox(), Health(self.logger)
        self._worker = Worker(
            self.segmenter, NodeSettings(**settings), self.mailbox, self.health, self.publish
        )

    def give(self, **changes):
        self._worker.work_on(replace(CAPTURE, **changes))

    @property
    def frames(self):
        return [call.args[0] for call in self.segmenter.process.call_args_list]

    @property
    def warnings(self):
        return [call.args[0] for call in self.logger.warning.call_args_list]


def test_the_mailbox_keeps_the_newest_and_counts_the_rest():
    mailbox = Mailbox()
    for seconds in range(4):
        mailbox.put_capture(replace(CAPTURE, seconds=seconds))
    assert mailbox.take_capture().seconds == 3 and mailbox.skipped == 3


def test_a_jump_reaches_the_segmenter_even_if_skipped_frames_hid_it():
    bench = Bench()
    for seconds, jumps in [(5, 0), (6, 0), (8, 1), (8.5, 1), (1, 2)]:
        bench.give(seconds=seconds, jumps=jumps)
    steps = np.diff([frame.stamp for frame in bench.frames])
    assert steps[0] == 1 and steps[1] < 0 and steps[2] == 0.5 and steps[3] < 0
    bench.segmenter.reset.assert_not_called()  # which would hand out old ids again


def test_bad_frames_are_counted_and_warned_of_once(monkeypatch):
    monkeypatch.setattr('time.monotonic', lambda: 100.0)
    bench = Bench()
    for _ in range(3):
        bench.give(image=image(MILLIMETRES, '16UC1'))
    assert bench.health.refused['frame'] == 3 and len(bench.warnings) == 1
    bench.publish.assert_not_called()


def test_an_internal_error_costs_one_frame_and_starts_afresh():
    bench = Bench()
    bench.segmenter.process.side_effect = [KeyError('oops'), bench.segmenter.process.return_value]
    bench.give(seconds=5)
    bench.give(seconds=6)
    assert 'oops' in bench.logger.error.call_args.args[0]
    assert bench.publish.call_count == 1 and bench.frames[1].stamp < bench.frames[0].stamp


def test_fixations_wait_for_a_good_frame_and_bad_ones_cost_nothing():
    bench = Bench()
    for point in [(3, 4), (32, 4), (np.nan, 1)]:
        bench.mailbox.put_fixation(*point)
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


def test_the_frame_check_can_be_turned_off():
    bench = Bench(source='depth', check_depth_frame=False)
    bench.give(partner=image(MILLIMETRES, '16UC1', frame='infrared'))
    assert len(bench.frames) == 1
