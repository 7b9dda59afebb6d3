"""The node's subscriptions, and the watchdog that says which one delivers nothing."""

from __future__ import annotations

import time
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from fixseg_ros.errors import InputError
from fixseg_ros.frame import MAX_FIXATIONS
from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.streams.synchronizer import Synchronizer
from fixseg_ros.ros.health import Health
from fixseg_ros.ros.images import wrap
from fixseg_ros.ros.input_buffer import InputBuffer
from fixseg_ros.ros.subscription import MatchedSubscription
from fixseg_ros.ros.topic_diagnosis import why_no_messages, why_unmatched

# Each source's topics, with their roles in the synchronizer.
IMAGE_TOPICS = {
    'motion': {'image': 'image'},
    'depth': {'image': 'image', 'depth': 'depth'},
    'stereo': {'image': 'image', 'right/image': 'right'},
}
INFO_TOPICS = {'camera_info': 'camera-info', 'right/camera_info': 'right-camera-info'}
IMAGE_QUEUE = 5  # so that a busy executor loses neither half of a pair
FIXATION_QUEUE = 4 * MAX_FIXATIONS  # so that too many are refused aloud, not lost in DDS
TIMEOUT_SECONDS = 3.0  # without frames, before the log says what is missing
DIAGNOSIS_SECONDS = 0.5  # between two searches of the graph for the cause


class Inputs:
    """Fills the buffer from the topics of one source.

    Attributes:
        camera: The topic of `image`.
    """

    def __init__(self, node: Node, buffer: InputBuffer, health: Health) -> None:
        self._node, self._buffer, self._health = node, buffer, health
        settings, subscribe = buffer.setup.settings, partial(MatchedSubscription, node)
        self._synchronizer = Synchronizer(settings.source, settings.sync_tolerance, live=True)
        self._images = []
        for name, role in IMAGE_TOPICS[settings.source].items():
            via = settings.depth_image_transport if name == 'depth' else settings.image_transport
            receive = partial(self._on_message, role)
            self._images.append(subscribe(Image, name, receive, depth=IMAGE_QUEUE, transport=via))
        self.camera = self._images[0].topic
        self._infos = [
            subscribe(CameraInfo, name, partial(self._on_message, role), latched=True)
            for name, role in INFO_TOPICS.items()
            if name == 'camera_info' or settings.source == 'stereo'
        ]
        # The sample seldom comes from the camera's driver, so it does not follow that transport.
        self._surfaces = [
            subscribe(Image, 'surface_sample', self._on_surface, latched=True, transport=transport)
            for transport in ('raw', 'compressed')
        ]
        self._fixation = subscribe(
            PointStamped, 'fixation', self._on_fixation, depth=FIXATION_QUEUE
        )
        self._subscribed_since: float | None = None
        self._last_frame = self._diagnosed = time.monotonic()

    def watch(self, ready: bool) -> None:
        """Follow the setup and the publishers, and say what is missing. Call it regularly.

        Args:
            ready: Whether the worker can take frames.
        """
        setup, now = self._buffer.setup, time.monotonic()
        self._synchronizer.tolerance = setup.settings.sync_tolerance
        # These may be sent only once, so they are received whatever the node is doing.
        for subscription in (*self._surfaces, *self._infos):
            subscription.match()
        if not setup.enabled:
            self._unsubscribe()
            self._fixation.close()
            self._last_frame = now
            self._health.set_missing('frames', None)
            return
        self._fixation.match()
        if ready:
            self._subscribe(now)
        else:
            self._unsubscribe()
        if now - self._diagnosed >= DIAGNOSIS_SECONDS:
            self._diagnosed = now
            self._health.set_missing('frames', self._why_no_frames(now))
            if setup.settings.source != 'motion':
                self._health.set_missing(
                    'calibration, so no 3D output', self._why_no_calibration(now)
                )

    def _subscribe(self, now: float) -> None:
        for subscription in self._images:
            was_best_effort = subscription.best_effort
            subscription.match()
            if subscription.best_effort and not was_best_effort and subscription.transport == 'raw':
                self._health.info(
                    f'{subscription.topic} is best-effort, so most large images may be lost; if '
                    'results are few, make the driver reliable or use a compressed transport'
                )
        if self._subscribed_since is None:
            self._subscribed_since = now
            self._health.info('listening to ' + ' and '.join(each.topic for each in self._images))

    def _unsubscribe(self) -> None:
        """Unsubscribe, which also spares the driver and the network."""
        if self._subscribed_since is not None:
            self._subscribed_since = None
            for subscription in self._images:
                subscription.close()
            self._synchronizer.flush()

    def _why_no_frames(self, now: float) -> str | None:
        if now - self._last_frame < TIMEOUT_SECONDS:
            return None
        if self._subscribed_since is None or now - self._subscribed_since < TIMEOUT_SECONDS:
            # A wrong topic need not wait for the compiler to be named.
            causes = [why_unmatched(self._node, each) for each in self._images]
            return '. Also, '.join(filter(None, causes)) or None
        silent = [
            why_no_messages(self._node, each)
            for each in self._images
            # Half, or the one that stopped a moment after its partner would pass for live.
            if each.last_received is None or now - each.last_received > TIMEOUT_SECONDS / 2
        ]
        if silent:
            return '. Also, '.join(silent)
        topics = ' and '.join(each.topic for each in self._images)
        first, second = self._synchronizer.stamps
        cause = (
            f'their newest stamps differ by {abs(first - second) / NANOSECONDS:.3f} s and '
            f'sync_tolerance is {self._synchronizer.tolerance:g} s; put both drivers on one '
            'clock, or raise it'
        )
        if min(first, second) <= 0:
            cause = 'the stamps of one are zero or negative; make its driver stamp them'
        return f'{topics} do not pair: {cause}'

    def _why_no_calibration(self, now: float) -> str | None:
        missing = [each for each in self._infos if each.last_received is None]
        waited = now - (self._subscribed_since or now) > TIMEOUT_SECONDS
        if missing and waited and self._buffer.received:
            return why_no_messages(self._node, missing[0])
        return None

    def _on_message(self, role: str, message: Any) -> None:
        for messages in self._synchronizer.add(role, wrap(message)):
            self._last_frame = time.monotonic()
            if self._health.is_missing('frames'):
                self._health.set_missing('frames', None)
                self._health.info(f'frames are arriving on {self.camera}', 'arriving')
            self._buffer.put_frame(messages)

    def _on_surface(self, message: Any) -> None:
        try:
            surface = wrap(message).colour('surface_sample')
        except InputError as error:
            self._health.refuse('surface sample', error)
            return
        known = self._buffer.setup.surface
        if known is None or not np.array_equal(surface, known):
            self._buffer.change(surface=surface)
            height, width = surface.shape[:2]
            self._health.info(f'got a {width}x{height} surface sample', 'surface')

    def _on_fixation(self, message: PointStamped) -> None:
        try:
            self._buffer.put_fixation(message.point.x, message.point.y)
        except InputError as error:
            self._health.refuse('fixation', error)
