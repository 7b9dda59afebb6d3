"""The watchdog on missing frames, on a real graph and a clock that the test turns."""

import itertools
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from messages import blank, header
from rig import BEST_EFFORT, RELIABLE
from sensor_msgs.msg import CameraInfo, Image

from fixseg_ros import Config
from fixseg_ros.ros import health, images, inputs, subscription
from fixseg_ros.ros.input_buffer import InputBuffer, Setup
from fixseg_ros.ros.node import WATCH_SECONDS
from fixseg_ros.ros.settings import NodeSettings

PROMISED_SECONDS = 5


class Watch:
    def __init__(self, rig, monkeypatch):
        self.rig, self.now, self.logger = rig, 1000.0, Mock()
        for module in (health, inputs, subscription):
            monkeypatch.setattr(module, 'time', SimpleNamespace(monotonic=lambda: self.now))
        monkeypatch.setattr(
            images, 'time', SimpleNamespace(monotonic_ns=lambda: int(self.now * 1e9))
        )
        self.buffer = InputBuffer(Setup(NodeSettings(source='depth'), Config(), Mock()))
        self.inputs = inputs.Inputs(rig.node, self.buffer, health.Health(self.logger))

    def warnings_within(self, seconds, ready=True):
        self.logger.reset_mock()
        for _ in range(round(seconds / WATCH_SECONDS)):
            self.now += WATCH_SECONDS
            self.inputs.watch(ready)
        said = ' '.join(call.args[0] for call in self.logger.warning.call_args_list)
        return said.replace(self.rig.namespace, '')

    def deliver_a_pair(self, cameras):
        known = self.buffer.received
        self.rig.until(
            lambda: self.buffer.received > known,
            lambda: [camera.publish(blank(self.now)) for camera in cameras],
        )


@pytest.fixture
def watch(rig, monkeypatch):
    return Watch(rig, monkeypatch)


def test_the_missing_topic_is_named_in_time_even_while_compiling(watch):
    watch.rig.node.create_publisher(Image, 'image', RELIABLE)
    watch.rig.until(lambda: watch.rig.node.count_publishers('image'))
    said = watch.warnings_within(PROMISED_SECONDS, ready=False)
    assert said.startswith('no frames: nothing publishes /depth') and 'Also' not in said
    assert not watch.rig.node.count_subscribers('image')


def test_every_outage_is_named_in_time_and_so_is_a_missing_calibration(watch):
    watch.inputs.watch(ready=True)
    cameras = [watch.rig.publisher(Image, name) for name in ('image', 'depth')]
    for outage in range(2):
        watch.deliver_a_pair(cameras)
        assert 'no frames' not in watch.warnings_within(1)
        said = watch.warnings_within(PROMISED_SECONDS - 1)
        assert 'no frames: /image has a publisher but is silent' in said
        assert outage or 'no calibration, so no 3D output: nothing publishes /camera_info' in said


@pytest.mark.parametrize(
    ('seconds', 'cause'), [(12.5, 'differ by 2.500 s'), (0, 'zero or negative')]
)
def test_topics_that_do_not_pair_are_named_with_the_cause(watch, seconds, cause):
    watch.inputs.watch(ready=True)
    image, depth = (watch.rig.publisher(Image, name) for name in ('image', 'depth'))
    turns = itertools.cycle([(image, 10), (depth, seconds)])  # a spin takes one message

    def publish():
        camera, stamp = next(turns)
        camera.publish(blank(stamp))

    watch.rig.until(lambda: cause in watch.warnings_within(WATCH_SECONDS), publish, every=0)
    assert not watch.buffer.received


def test_a_best_effort_camera_that_loses_images_is_named_with_the_cure(watch):
    rig, turns = watch.rig, itertools.count(10)
    image = rig.node.create_publisher(Image, 'image', BEST_EFFORT)
    info = rig.node.create_publisher(CameraInfo, 'camera_info', RELIABLE)

    def publish():
        turn = next(turns)
        info.publish(CameraInfo(header=header(turn / 15)))
        if turn % 3 == 0:
            image.publish(blank(turn / 15))

    def warning():
        said = watch.warnings_within(WATCH_SECONDS)
        return 'of its images arrive' in said and said

    said = rig.until(warning, publish, every=0.05)
    assert '/image is best-effort, and only about' in said and 'config/fastdds.xml' in said


def test_depth_that_is_steadily_late_is_paired_and_named(watch):
    watch.inputs.watch(ready=True)
    image, depth = (watch.rig.publisher(Image, name) for name in ('image', 'depth'))
    stamps = (turn / 4 for turn in itertools.count(40))

    def publish():
        stamp = next(stamps)
        image.publish(blank(stamp))
        depth.publish(blank(stamp - 3))

    def warning():
        said = watch.warnings_within(WATCH_SECONDS)
        return 'timely' in said and said

    assert 'no timely pairs: /depth comes' in watch.rig.until(warning, publish, every=0.05)
    assert watch.buffer.received


def test_a_disabled_node_misses_nothing(watch):
    watch.buffer.change(enabled=False)
    assert not watch.warnings_within(60)
    watch.buffer.change(enabled=True)
    assert not watch.warnings_within(1)
    assert 'nothing publishes /image' in watch.warnings_within(PROMISED_SECONDS - 1)
