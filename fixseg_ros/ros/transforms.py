"""/tf and /tf_static, read into a transform tree only when a frame needs them."""

from __future__ import annotations

import threading
from typing import Any

from geometry_msgs.msg import TransformStamped
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.subscription import SubscriptionEventCallbacks
from std_msgs.msg import Header

from fixseg_ros.errors import InputError
from fixseg_ros.io.messages.tf_message import read_links
from fixseg_ros.io.messages.transform import numbers_of
from fixseg_ros.io.transforms import TransformTree
from fixseg_ros.ros.health import Health

try:
    from tf2_msgs.msg import TFMessage
except ImportError:  # no wheel has it
    TFMessage = None

QUEUE_SIZE = 500  # messages: at 200 Hz, more than an image and its depth may be late
STATIC_QUEUE_SIZE = 100  # as tf2's listener has


class TransformListener:
    """Keeps /tf off the executor, where each message would cost a pass over every subscription.

    The messages wait in DDS, which drops the oldest, and so cost nothing while no frames come.

    Args:
        lock: Keeps the node from being destroyed.

    Attributes:
        tree: For the thread that calls `update`.
    """

    def __init__(self, node: Node, lock: threading.Lock, health: Health) -> None:
        self.tree, self._lock, self._health = TransformTree(), lock, health
        self._static: dict[str, TransformStamped] = {}
        self._moving = None
        if TFMessage is None:
            health.info('tf2_msgs is not installed, so there are no poses and no map')
            return
        latched = QoSProfile(depth=STATIC_QUEUE_SIZE, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        node.create_subscription(
            TFMessage, '/tf_static', self._on_static, latched, event_callbacks=quiet
        )
        self._group = _NeverExecuted()
        self._moving = node.create_subscription(
            TFMessage, '/tf', _unused, QUEUE_SIZE, callback_group=self._group, event_callbacks=quiet
        )

    def update(self) -> None:
        """Add to the tree all that has come since the last call."""
        while self._static:
            child, each = self._static.popitem()
            self.tree.add(each.header.frame_id, child, numbers_of(each.transform))
        if self._moving is None:
            return
        with self._lock, self._moving.handle:
            for _ in range(QUEUE_SIZE):  # however fast they come
                if (taken := self._moving.handle.take_message(TFMessage, True)) is None:
                    break
                try:
                    for link in read_links(taken[0]):
                        self.tree.add(*link)
                except InputError as error:
                    self._health.refuse('message on /tf', error)

    def _on_static(self, message: Any) -> None:
        self._static.update({each.child_frame_id: each for each in message.transforms})


def to_transform(header: Header, child: str, pose: list[float]) -> TransformStamped:
    """The message for a child's (x, y, z, qx, qy, qz, qw) in the header's frame."""
    message = TransformStamped(header=header, child_frame_id=child)
    at, turn = message.transform.translation, message.transform.rotation
    at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w = pose
    return message


class _NeverExecuted(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> Any:
        return False


def _unused(message: Any) -> None:
    """rclpy wants a callback."""
