"""The node's subscriptions. Their callbacks only hand messages over."""

from __future__ import annotations

import time
from functools import partial

import numpy as np
from geometry_msgs.msg import PointStamped
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from fixseg_ros.errors import InputError
from fixseg_ros.frame import MAX_FIXATIONS
from fixseg_ros.ros.health import Health
from fixseg_ros.ros.images import decode_colour
from fixseg_ros.ros.mailbox import Capture, Mailbox
from fixseg_ros.ros.pairing import Pairing, nanoseconds
from fixseg_ros.ros.settings import NodeSettings
from fixseg_ros.ros.subscription import MatchedSubscription

IMAGE_TOPICS = {
    'motion': ('image',),
    'depth': ('image', 'depth'),
    'stereo': ('image', 'right/image'),
}
INFO_TOPICS = {
    'motion': ('camera_info',),
    'depth': ('camera_info',),
    'stereo': ('camera_info', 'right/camera_info'),
}
IMAGE_QUEUE = 5  # so that a busy executor loses neither half of a pair
PATIENCE_SECONDS = 3.0  # of silence, before the log says what is missing


class Inputs:
    """Fills the mailbox from the topics of one source. It subscribes at the first `watch`."""

    def __init__(
        self, node: Node, settings: NodeSettings, mailbox: Mailbox, health: Health
    ) -> None:
        self._source, self._mailbox, self._health = settings.source, mailbox, health
        names = IMAGE_TOPICS[settings.source]
        self._pairing = Pairing(len(names), settings.sync_tolerance, self._deliver)
        self._images = [
            MatchedSubscription(node, Image, name, partial(self._pairing.add, i), depth=IMAGE_QUEUE)
            for i, name in enumerate(names)
        ]
        # Calibration is kept, not paired: drivers latch it, send it once, or leave it unstamped.
        self._newest_info: list[CameraInfo | None] = [None, None]
        self._infos = [
            MatchedSubscription(node, CameraInfo, name, partial(self._on_info, i), latched=True)
            for i, name in enumerate(INFO_TOPICS[settings.source])
        ]
        self._others = [
            MatchedSubscription(node, Image, 'surface_sample', self._on_surface, latched=True),
            MatchedSubscription(
                node, PointStamped, 'fixation', self._on_fixation, depth=MAX_FIXATIONS
            ),
        ]
        self._surface: np.ndarray | None = None
        self._started: float | None = None
        self._last_capture: float | None = None

    def watch(self) -> None:
        """Follow the publishers, and say what is missing. Call it regularly."""
        for subscription in (*self._others, *self._infos, *self._images):
            subscription.match()
        now = time.monotonic()
        if self._started is None:
            self._started = now
            self._health.say('listening to ' + ' and '.join(each.topic for each in self._images))
        if now - (self._last_capture or self._started) > PATIENCE_SECONDS:
            self._health.lacks('frames', self._why_no_frames(now))
        elif self._source != 'motion' and self._last_capture:
            unheard = [each for each in self._infos if each.last_heard is None]
            if unheard and now - self._started > PATIENCE_SECONDS:
                self._health.lacks('calibration, so no 3D output', unheard[0].why_silent())

    def _why_no_frames(self, now: float) -> str:
        silent = [
            each.why_silent()
            for each in self._images
            if each.last_heard is None or now - each.last_heard > PATIENCE_SECONDS / 2
        ]
        if silent:
            return '. Also, '.join(silent)
        topics = ' and '.join(each.topic for each in self._images)
        return f'{topics} do not pair: {self._pairing.why_unpaired()}'

    def _deliver(self, image: Image, partner: Image | None = None) -> None:
        self._last_capture = time.monotonic()
        seconds = nanoseconds(image) / 1e9 or self._last_capture
        info, right_info = self._newest_info
        self._mailbox.put_capture(
            Capture(image, partner, info, right_info, seconds, self._pairing.jumps)
        )

    def _on_info(self, index: int, message: CameraInfo) -> None:
        self._newest_info[index] = message

    def _on_surface(self, message: Image) -> None:
        try:
            surface = decode_colour(message, 'surface_sample')
        except InputError as error:
            self._health.refuse('surface sample', error)
            return
        if self._surface is None or not np.array_equal(surface, self._surface):
            self._surface = surface
            self._mailbox.put_surface(surface)
            self._health.say(f'got a {message.width}x{message.height} surface sample', 'surface')

    def _on_fixation(self, message: PointStamped) -> None:
        self._mailbox.put_fixation(message.point.x, message.point.y)
