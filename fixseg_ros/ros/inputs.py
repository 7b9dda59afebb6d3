"""The node's subscriptions, and the watchdog that says which one delivers nothing."""

from __future__ import annotations

import time
from collections import deque
from functools import partial
from statistics import median
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, PointStamped
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from fixseg_ros.errors import InputError
from fixseg_ros.frame import MAX_FIXATIONS
from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.messages.images import decode_mask
from fixseg_ros.ros import image_loss
from fixseg_ros.ros.clicks import Click
from fixseg_ros.ros.health import Health
from fixseg_ros.ros.images import wrap
from fixseg_ros.ros.input_buffer import InputBuffer
from fixseg_ros.ros.subscription import MatchedSubscription
from fixseg_ros.ros.synchronizer import Synchronizer
from fixseg_ros.ros.topic_diagnosis import why_no_messages, why_unmatched

# Each source's topics, with their roles in the synchronizer.
IMAGE_TOPICS = {
    'motion': {'image': 'image'},
    'depth': {'image': 'image', 'depth': 'depth'},
    'stereo': {'image': 'image', 'right/image': 'right'},
}
# The topic of each role's calibration, and its role. Only unregistered depth needs its own.
INFO_TOPICS = {
    'image': ('camera_info', 'camera-info'),
    'right': ('right/camera_info', 'right-camera-info'),
    'depth': ('depth/camera_info', 'depth-camera-info'),
}
IMAGE_QUEUE = 5  # so that a busy executor loses neither half of a pair
FIXATION_QUEUE = 4 * MAX_FIXATIONS  # so that too many are refused aloud, not lost in DDS
TIMEOUT_SECONDS = 3.0  # without frames, before the log says what is missing
LATE_PAIR_SECONDS = 0.25  # between the arrivals of a pair's two halves, which is worth a warning
LATE_PAIRS = 9  # over which that is judged
DIAGNOSIS_SECONDS = 0.5  # between two searches of the graph for the cause


class Inputs:
    """Fills the buffer from the topics of one source.

    Attributes:
        camera: The topic of `image`.
    """

    def __init__(self, node: Node, buffer: InputBuffer, health: Health) -> None:
        self._node, self._buffer, self._health = node, buffer, health
        settings, subscribe = buffer.setup.settings, partial(MatchedSubscription, node)
        self._synchronizer = Synchronizer(settings.source)
        self._images, self._infos = [], {}
        self._losses = {role: image_loss.LossMeter() for role in INFO_TOPICS}
        self._lags: deque[int] = deque(maxlen=LATE_PAIRS)
        for name, role in IMAGE_TOPICS[settings.source].items():
            via = settings.depth_image_transport if name == 'depth' else settings.image_transport
            receive = partial(self._on_image, role)
            self._images.append(subscribe(Image, name, receive, depth=IMAGE_QUEUE, transport=via))
            receive = partial(self._on_calibration, role)
            self._infos[role] = subscribe(CameraInfo, INFO_TOPICS[role][0], receive, latched=True)
        self.camera = self._images[0].topic
        # The sample seldom comes from the camera's driver, so it does not follow that transport.
        self._surfaces = [
            subscribe(Image, 'surface_sample', self._on_surface, latched=True, transport=transport)
            for transport in ('raw', 'compressed')
        ]
        self._mask = subscribe(Image, 'ignore_mask', self._on_mask, depth=IMAGE_QUEUE, latched=True)
        self._clicks = [
            subscribe(
                PointStamped, 'fixation', partial(self._on_point, False), depth=FIXATION_QUEUE
            ),
            subscribe(PointStamped, 'clicked_point', partial(self._on_point, True)),
            subscribe(Point, '~/overlay_mouse_left', self._on_pixel),
        ]
        self._subscribed_since: float | None = None
        self._last_frame = self._diagnosed = time.monotonic()

    def watch(self, ready: bool) -> None:
        """Follow the setup and the publishers, and say what is missing. Call it regularly.

        Args:
            ready: Whether the worker can take frames.
        """
        setup, now = self._buffer.setup, time.monotonic()
        self._synchronizer.tolerance = setup.settings.sync_tolerance or None
        # These may be sent only once, so they are received whatever the node is doing.
        for subscription in (*self._surfaces, *self._infos.values(), self._mask):
            subscription.match()
        if not setup.enabled:
            self._unsubscribe()
            for subscription in self._clicks:
                subscription.close()
            self._last_frame = now
            self._health.set_missing('frames', None)
            return
        for subscription in self._clicks:
            subscription.match()
        if ready:
            self._subscribe(now)
        else:
            self._unsubscribe()
        if now - self._diagnosed >= DIAGNOSIS_SECONDS:
            self._diagnosed = now
            self._health.set_missing('frames', self._why_no_frames(now))
            self._health.set_missing('steady stream', self._why_lost())
            self._health.set_missing('timely pairs', self._why_late())
            if setup.settings.source != 'motion':
                self._health.set_missing(
                    'calibration, so no 3D output', self._why_no_calibration(now)
                )

    def _subscribe(self, now: float) -> None:
        for subscription in self._images:
            subscription.match()
        if self._subscribed_since is None:
            self._subscribed_since = now
            self._health.info('listening to ' + ' and '.join(each.topic for each in self._images))

    def _unsubscribe(self) -> None:
        """Unsubscribe, which also spares the driver and the network."""
        if self._subscribed_since is not None:
            self._subscribed_since = None
            for subscription in self._images:
                subscription.close()
            self._synchronizer.restart()
            for meter in self._losses.values():
                meter.clear()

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
            f'sync_tolerance is {self._synchronizer.reach():.3g} s; put both drivers on one '
            'clock, or raise it'
        )
        if min(first, second) <= 0:
            cause = 'the stamps of one are zero or negative; make its driver stamp them'
        return f'{topics} do not pair: {cause}'

    def _why_no_calibration(self, now: float) -> str | None:
        needed = [each for role, each in self._infos.items() if role != 'depth']
        missing = [each for each in needed if each.last_received is None]
        waited = now - (self._subscribed_since or now) > TIMEOUT_SECONDS
        if missing and waited and self._buffer.received:
            return why_no_messages(self._node, missing[0])
        return None

    def _why_lost(self) -> str | None:
        for role, each in zip(self._infos, self._images, strict=True):
            if not each.best_effort:
                self._losses[role].clear()
            elif share := self._losses[role].too_few():
                return (
                    f'{each.topic} is best-effort, and only about {share:.0%} of its images '
                    f'arrive; {image_loss.cure()}'
                )
        return None

    def _why_late(self) -> str | None:
        lag = median(self._lags) / NANOSECONDS if len(self._lags) == LATE_PAIRS else 0
        if abs(lag) < LATE_PAIR_SECONDS:
            return None
        first, second = (each.topic for each in self._images[:: 1 if lag > 0 else -1])
        return (
            f'{second} comes {abs(lag):.1f} s after {first} for the same stamp. If it is only '
            'slow, results are that late; if their clocks differ, the pairs are wrong, so put both '
            'drivers on one clock'
        )

    def _on_calibration(self, role: str, message: CameraInfo) -> None:
        info = wrap(message)
        self._losses[role].add_calibration(info)
        self._synchronizer.infos[INFO_TOPICS[role][1]] = info

    def _on_image(self, role: str, message: Any) -> None:
        image = wrap(message)
        self._losses[role].add_image(image)
        if messages := self._synchronizer.add(role, image):
            if messages.partner:
                self._lags.append(messages.partner.time - messages.image.time)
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

    def _on_mask(self, message: Image) -> None:
        try:
            self._buffer.masks.add(wrap(message), decode_mask(message, 'ignore_mask'))
        except InputError as error:
            self._health.refuse('mask', error)

    def _on_point(self, metric: bool, message: PointStamped) -> None:
        at = message.point
        self._put(Click(at.x, at.y, at.z, message.header.frame_id.lstrip('/'), metric))

    def _on_pixel(self, at: Point) -> None:
        self._put(Click(at.x, at.y))

    def _put(self, click: Click) -> None:
        try:
            self._buffer.put_click(click)
        except InputError as error:
            self._health.refuse('fixation', error)
