"""The node's subscriptions, and the watch on their silence."""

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
from fixseg_ros.ros.images import AnyImage, decode_colour
from fixseg_ros.ros.mailbox import Capture, Mailbox
from fixseg_ros.ros.pairing import Pairing
from fixseg_ros.ros.silence import why_silent, why_unmatched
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
FIXATION_QUEUE = 4 * MAX_FIXATIONS  # so that too many are refused aloud, not lost in DDS
PATIENCE_SECONDS = 3.0  # of silence, before the log says what is missing
DIAGNOSIS_SECONDS = 0.5  # between two searches of the graph for the cause


class Inputs:
    """Fills the mailbox from the topics of one source.

    Attributes:
        camera: The topic of `image`.
    """

    def __init__(self, node: Node, mailbox: Mailbox, health: Health) -> None:
        self._node, self._mailbox, self._health = node, mailbox, health
        settings, subscribe = mailbox.setup.settings, partial(MatchedSubscription, node)
        names = IMAGE_TOPICS[settings.source]
        self._pairing = Pairing(len(names), settings.sync_tolerance, self._deliver)
        self._images = [
            subscribe(
                Image,
                name,
                partial(self._pairing.add, index),
                depth=IMAGE_QUEUE,
                transport=(
                    settings.depth_image_transport if name == 'depth' else settings.image_transport
                ),
            )
            for index, name in enumerate(names)
        ]
        self.camera = self._images[0].topic
        # Calibration is kept, not paired: drivers latch it, send it once, or leave it unstamped.
        self._newest_info: list[CameraInfo | None] = [None, None]
        self._infos = [
            subscribe(CameraInfo, name, partial(self._on_info, index), latched=True)
            for index, name in enumerate(INFO_TOPICS[settings.source])
        ]
        # The sample seldom comes from the camera's driver, so it does not follow that transport.
        self._surfaces = [
            subscribe(Image, 'surface_sample', self._on_surface, latched=True, transport=transport)
            for transport in ('raw', 'compressed')
        ]
        self._fixation = subscribe(
            PointStamped, 'fixation', self._on_fixation, depth=FIXATION_QUEUE
        )
        self._listening_since: float | None = None
        self._quiet_since = self._diagnosed = time.monotonic()

    def watch(self, ready: bool) -> None:
        """Follow the setup and the publishers, and say what is missing. Call it regularly.

        Args:
            ready: Whether the worker can take frames.
        """
        setup, now = self._mailbox.setup, time.monotonic()
        self._pairing.tolerate(setup.settings.sync_tolerance)
        # These may be sent only once, so they are heard whatever the node is doing.
        for subscription in (*self._surfaces, *self._infos):
            subscription.match()
        if not setup.enabled:
            self._stop_listening()
            self._fixation.close()
            self._quiet_since = now
            self._health.lacks('frames', None)
            return
        self._fixation.match()
        if ready:
            self._listen(now)
        else:
            self._stop_listening()
        if now - self._diagnosed >= DIAGNOSIS_SECONDS:
            self._diagnosed = now
            self._health.lacks('frames', self._why_no_frames(now))
            if setup.settings.source != 'motion':
                self._health.lacks('calibration, so no 3D output', self._why_no_calibration(now))

    def _listen(self, now: float) -> None:
        for subscription in self._images:
            was_best_effort = subscription.best_effort
            subscription.match()
            if subscription.best_effort and not was_best_effort and subscription.transport == 'raw':
                self._health.say(
                    f'{subscription.topic} is best-effort, so most large images may be lost; if '
                    'results are few, make the driver reliable or use a compressed transport'
                )
        if self._listening_since is None:
            self._listening_since = now
            self._health.say('listening to ' + ' and '.join(each.topic for each in self._images))

    def _stop_listening(self) -> None:
        """Unsubscribe, which also spares the driver and the network."""
        if self._listening_since is not None:
            self._listening_since = None
            for subscription in self._images:
                subscription.close()
            self._pairing.interrupt()

    def _why_no_frames(self, now: float) -> str | None:
        if now - self._quiet_since < PATIENCE_SECONDS:
            return None
        if self._listening_since is None or now - self._listening_since < PATIENCE_SECONDS:
            # A wrong topic need not wait for the compiler to be named.
            causes = [why_unmatched(self._node, each) for each in self._images]
            return '. Also, '.join(filter(None, causes)) or None
        silent = [
            why_silent(self._node, each)
            for each in self._images
            # Half, or the one that stopped a moment after its partner would pass for live.
            if each.last_heard is None or now - each.last_heard > PATIENCE_SECONDS / 2
        ]
        if silent:
            return '. Also, '.join(silent)
        topics = ' and '.join(each.topic for each in self._images)
        return f'{topics} do not pair: {self._pairing.why_unpaired()}'

    def _why_no_calibration(self, now: float) -> str | None:
        unheard = [each for each in self._infos if each.last_heard is None]
        waited = now - (self._listening_since or now) > PATIENCE_SECONDS
        if unheard and waited and self._mailbox.received:
            return why_silent(self._node, unheard[0])
        return None

    def _deliver(self, image: AnyImage, partner: AnyImage | None = None) -> None:
        self._quiet_since = time.monotonic()
        if self._health.is_lacking('frames'):
            self._health.lacks('frames', None)
            self._health.say(f'frames are arriving on {self.camera}', 'arriving')
        info, right_info = self._newest_info
        self._mailbox.put_capture(
            Capture(image, partner, info, right_info, self._quiet_since, self._pairing.breaks)
        )

    def _on_info(self, index: int, message: CameraInfo) -> None:
        self._newest_info[index] = message

    def _on_surface(self, message: AnyImage) -> None:
        try:
            surface = decode_colour(message, 'surface_sample')
        except InputError as error:
            self._health.refuse('surface sample', error)
            return
        known = self._mailbox.setup.surface
        if known is None or not np.array_equal(surface, known):
            self._mailbox.change(surface=surface)
            height, width = surface.shape[:2]
            self._health.say(f'got a {width}x{height} surface sample', 'surface')

    def _on_fixation(self, message: PointStamped) -> None:
        try:
            self._mailbox.put_fixation(message.point.x, message.point.y)
        except InputError as error:
            self._health.refuse('fixation', error)
