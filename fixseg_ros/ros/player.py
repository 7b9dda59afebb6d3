"""The `fixseg_player` node: a recording or the demo tour, published as a camera would."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from rclpy.duration import Duration
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from fixseg_ros.evaluation.rendering import tour
from fixseg_ros.evaluation.rendering.demo_room import stage_tour
from fixseg_ros.evaluation.rendering.filming import shoot
from fixseg_ros.frame import Frame
from fixseg_ros.io.messages.calibration import camera_fields
from fixseg_ros.io.messages.images import size_of
from fixseg_ros.io.reader import open_recording
from fixseg_ros.io.recording import Event, NewSurface, Recording, Warn
from fixseg_ros.io.trajectory import to_numbers
from fixseg_ros.io.transforms import FIXED_FRAME
from fixseg_ros.ros.background import BackgroundNode
from fixseg_ros.ros.images import encode
from fixseg_ros.ros.outputs import LATCHED
from fixseg_ros.ros.parameters import declare_fields, drop_unknown
from fixseg_ros.ros.settings import PlayerSettings
from fixseg_ros.ros.transforms import TFMessage, to_transform

STREAMS = {
    'camera_info': CameraInfo,
    'right/camera_info': CameraInfo,
    'depth': Image,
    'right/image': Image,
    'image': Image,
}
QUEUE_SIZE = 5
TF_QUEUE_SIZE = 100  # as tf2's broadcaster has
SETTLE_SECONDS = 0.5  # for a new subscriber to match its other topics and fetch the surface
ACK_SECONDS = 1.0  # for subscribers to acknowledge the last frame

Playlist = Iterator[tuple[int, Event]]  # each event with its place in the recording


class Player(BackgroundNode):
    """Plays at a steady rate.

    Each loop repeats the first one's stamps, as a looping bag does. But with poses they run on,
    since RViz and every other listener would refuse the transforms as old.
    """

    def __init__(self) -> None:
        super().__init__('fixseg_player')
        drop_unknown(self, PlayerSettings)
        self._settings = declare_fields(self, PlayerSettings)
        self._streams = {
            name: self.create_publisher(kind, name, QUEUE_SIZE) for name, kind in STREAMS.items()
        }
        self._surface = self.create_publisher(Image, 'surface_sample', LATCHED)
        self._tf = TFMessage and self.create_publisher(TFMessage, '/tf', TF_QUEUE_SIZE)
        self.start(self._play)  # rendering and decoding are slow

    def _play(self) -> None:
        settings, publish_lock = self._settings, self.publish_lock
        surface, playlist = _open(settings, self.get_logger().warning, self._is_stereo)
        if surface is not None:
            self._publish_surface(surface)
        if settings.wait:
            self._wait_for_subscriber()
        self.get_logger().info(f'playing {settings.input or "the demo"} at {settings.rate:g} Hz')
        start, due = self.get_clock().now(), time.monotonic()
        place, posed = 0, False
        for index, event in playlist:
            if isinstance(event, NewSurface):
                self._publish_surface(event.image)
                continue
            time.sleep(max(0.0, due - time.monotonic()))
            due = max(due, time.monotonic() - 1 / settings.rate) + 1 / settings.rate
            place = place + 1 if posed else index
            stamp = start + Duration(seconds=place / settings.rate)
            if isinstance(event, Frame):  # one that cannot be read leaves a gap
                posed |= event.pose is not None
                with publish_lock:
                    self._publish(event, Header(stamp=stamp.to_msg(), frame_id=settings.frame_id))
        for name in ('depth', 'right/image', 'image'):
            with publish_lock:
                self._streams[name].wait_for_all_acked(Duration(seconds=ACK_SECONDS))

    def _wait_for_subscriber(self) -> None:
        self.get_logger().info(f'waiting for a subscriber to {self.resolve_topic_name("image")}')
        subscribed = False
        while not subscribed:
            with self.publish_lock:
                subscribed = self._streams['image'].get_subscription_count() > 0
            time.sleep(SETTLE_SECONDS)

    def _is_stereo(self) -> bool:
        with self.publish_lock:
            return self._streams['right/image'].get_subscription_count() > 0

    def _publish_surface(self, surface: np.ndarray) -> None:
        with self.publish_lock:
            header = Header(frame_id=self._settings.frame_id)
            self._surface.publish(encode(surface, 'bgr8', header))

    def _publish(self, frame: Frame, header: Header) -> None:
        if frame.pose is not None and self._tf:
            fixed = Header(stamp=header.stamp, frame_id=FIXED_FRAME)
            link = to_transform(fixed, header.frame_id, to_numbers(frame.pose))
            self._tf.publish(TFMessage(transforms=[link]))
        elif frame.pose is not None:
            self.get_logger().info('tf2_ros is not installed, so poses are not played', once=True)
        if frame.camera is not None:
            size = size_of(frame.image)
            info = CameraInfo(header=header, **camera_fields(frame.camera, size))
            self._streams['camera_info'].publish(info)
            if frame.right is not None:
                info = CameraInfo(header=header, **camera_fields(frame.camera, size, right=True))
                self._streams['right/camera_info'].publish(info)
        depth = None if frame.depth is None else frame.depth.astype(np.float32, copy=False)
        for name, pixels, encoding in (
            ('depth', depth, '32FC1'),
            ('right/image', frame.right, 'bgr8'),
            ('image', frame.image, 'bgr8'),
        ):
            if pixels is not None and self._streams[name].get_subscription_count():
                self._streams[name].publish(encode(pixels, encoding, header))


def _open(
    settings: PlayerSettings, warn: Warn, is_stereo: Callable[[], bool]
) -> tuple[np.ndarray | None, Playlist]:
    """The bare surface, and the frames to play."""
    if not settings.input:
        once = enumerate(_tour(tour.LAP if settings.loop else tour.FRAMES, is_stereo))
        return None, itertools.cycle(once) if settings.loop else once  # which renders one lap
    recording = open_recording(settings.input, warn=warn)
    passes = itertools.repeat(recording) if settings.loop else [recording]
    return recording.surface, itertools.chain.from_iterable(map(Recording.numbered, passes))


def _tour(frames: int, is_stereo: Callable[[], bool]) -> Iterator[Frame]:
    staging = stage_tour()
    for index in range(frames):
        frame = shoot(staging, index, is_stereo()).frame
        yield replace(frame, depth=np.asarray(frame.depth, np.float16))  # a lap is kept in memory
