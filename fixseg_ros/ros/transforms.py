"""Listening to TF, off the node's executor."""

from __future__ import annotations

import posixpath
import threading
import traceback
from functools import partial
from pathlib import PurePosixPath

from geometry_msgs.msg import TransformStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Header

from fixseg_ros.errors import InputError
from fixseg_ros.ros.health import Health
from fixseg_ros.ros.subscription import MATCH_SECONDS, MatchedSubscription
from fixseg_ros.ros.tf_tree import TfTree

try:
    from tf2_msgs.msg import TFMessage
    from tf2_ros import Buffer
except ImportError:  # no wheel has them
    TFMessage = Buffer = None

QUEUE_SIZE = 500  # messages: at 200 Hz, more than an image and its depth may be late


class TfListener:
    """Fills a `tf2_ros.Buffer`, from a node and an executor of its own.

    On the node's executor, each message would cost a pass over every subscription. It subscribes by
    itself, because in Python `tf2_ros.TransformListener` has one fixed QoS and one pair of topics.
    """

    def __init__(self, node: Node, health: Health) -> None:
        self.tree, self._health = TfTree(Buffer and Buffer()), health
        self._subscriptions: list[MatchedSubscription] = []
        self._thread: threading.Thread | None = None
        if Buffer is None:
            health.info('tf2_ros is not installed, so there are no poses and no map')
            return
        # Without the global arguments, which would rename it too. `node` resolves its topics.
        self._node = Node(
            f'{node.get_name()}_tf',
            namespace=node.get_namespace(),
            use_global_arguments=False,
            start_parameter_services=False,
            enable_rosout=False,
        )
        for name, static in (('tf', False), ('tf_static', True)):
            for rank, topic in enumerate(tf_topics(node, name)):
                receive = partial(self._receive, static, rank)
                self._subscriptions.append(
                    MatchedSubscription(
                        node,
                        TFMessage,
                        topic,
                        receive,
                        depth=QUEUE_SIZE,
                        latched=static,
                        host=self._node,
                    )
                )
        self._match()
        self._node.create_timer(MATCH_SECONDS, self._match)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)

    def start(self) -> None:
        """Begin to listen."""
        if self._subscriptions:
            self._thread = threading.Thread(target=self._spin, daemon=True)
            self._thread.start()

    def close(self) -> None:
        """Stop, before the context is shut down under the thread."""
        thread, self._thread = self._thread, None
        if thread:
            self._executor.wake()
            thread.join()
            self._node.destroy_node()

    def _spin(self) -> None:
        while self._thread:
            try:
                self._executor.spin_once()
            except Exception:  # which would leave the node without poses for good
                self._health.fail('transform', traceback.format_exc())

    def _match(self) -> None:
        for subscription in self._subscriptions:
            subscription.match()

    def _receive(self, static: bool, rank: int, message: TFMessage) -> None:
        for transform in message.transforms:
            try:
                self.tree.add(transform, static, rank)
            except InputError as error:
                self._health.refuse('transform', error)


def to_transform(header: Header, child: str, pose: list[float]) -> TransformStamped:
    """The message for a child's (x, y, z, qx, qy, qz, qw) in the header's frame."""
    message = TransformStamped(header=header, child_frame_id=child)
    at, turn = message.transform.translation, message.transform.rotation
    at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w = pose
    return message


def tf_topics(node: Node, name: str) -> list[str]:
    """The global topic, and unless that is remapped, the same in each namespace down to the node's.

    Nav2 and Clearpath's robots move TF into their namespace.
    """
    if node.resolve_topic_name(f'/{name}') != f'/{name}':
        return [f'/{name}']
    own = PurePosixPath(node.get_namespace())
    return [posixpath.join(each, name) for each in (*reversed(own.parents), own)]
