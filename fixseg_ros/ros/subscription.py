"""A subscription whose QoS follows its publishers'."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy

# Its home moved from `qos_event` to `event_handler` after Humble; this module has it in both.
from rclpy.subscription import SubscriptionEventCallbacks
from sensor_msgs.msg import CompressedImage

from fixseg_ros.errors import InputError
from fixseg_ros.ros.parameters import declare

Policies = tuple[ReliabilityPolicy, DurabilityPolicy]

MATCH_SECONDS = 0.25  # how soon a new publisher's QoS should be matched
_OVERRIDES: dict[str, dict[str, Any]] = {
    'reliability': {'choices': ('auto', 'reliable', 'best_effort')},
    'durability': {'choices': ('auto', 'volatile', 'transient_local')},
    'history': {'choices': ('keep_last', 'keep_all')},
    'depth': {'range': (1, 100_000)},
}


class MatchedSubscription:
    """Receives from every publisher on a topic, as reliably as they all allow.

    No one QoS does that: a reliable subscriber gets nothing from a best-effort publisher, a
    best-effort one loses most large images, a latched one gets nothing from a volatile publisher,
    and a volatile one misses what was latched. Humble has no event for a new publisher, so call
    `match` regularly. The first call subscribes.

    Args:
        depth: How many messages may wait for the executor.
        latched: Also fetch what was latched. The callback may then get a message twice.
        transport: For an image, as in image_transport: any but `raw` is a `CompressedImage` on
            the subtopic of that name.
        host: The node that subscribes, if not the one whose remappings and parameters apply.

    Attributes:
        name: The input's, which users remap.
        topic: What it subscribes to, after remapping.
        last_received: The monotonic time of the newest message, or None.
    """

    def __init__(
        self,
        node: Node,
        kind: Any,
        name: str,
        callback: Callable[[Any], None],
        *,
        depth: int = 1,
        latched: bool = False,
        transport: str = 'raw',
        host: Node | None = None,
    ) -> None:
        self.name, self.transport = name, transport
        self.kind = kind if transport == 'raw' else CompressedImage
        self._subscribed_as = name
        # A remapping of `image` does not apply to `image/compressed`, so it is resolved first.
        base = node.resolve_topic_name(name)
        if transport != 'raw' and not base.endswith(f'/{transport}'):
            self._subscribed_as = f'{base}/{transport}'
        self.topic: str = node.resolve_topic_name(self._subscribed_as)
        self.last_received: float | None = None
        self._subscribed_as = self.topic if host else self._subscribed_as
        self._node, self._callback, self._latched = host or node, callback, latched
        self._subscriptions: dict[Policies, Any] = {}
        self._reliability = self._override(node, 'reliability', 'auto')
        self._durability = self._override(node, 'durability', 'auto')
        history = HistoryPolicy[self._override(node, 'history', 'keep_last').upper()]
        self._queue = {'history': history, 'depth': self._override(node, 'depth', depth)}

    def match(self) -> None:
        """Subscribe anew if the publishers have changed."""
        offers = [publisher.qos_profile for publisher in self.publishers()]
        if self._subscriptions and not offers:
            return
        wanted = self._wanted(offers)
        for policies in self._subscriptions.keys() - wanted:
            self._node.destroy_subscription(self._subscriptions.pop(policies))
        for policies in wanted - self._subscriptions.keys():
            self._subscriptions[policies] = self._subscribe(*policies)

    def close(self) -> None:
        """Unsubscribe, until the next `match`."""
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.popitem()[1])

    def publishers(self) -> list[Any]:
        """The graph's `TopicEndpointInfo` for each publisher on the topic, of whatever type."""
        return self._node.get_publishers_info_by_topic(self._subscribed_as)  # which rclpy remaps

    @property
    def overridden(self) -> bool:
        """Whether the user has fixed a policy."""
        return (self._reliability, self._durability) != ('auto', 'auto')

    @property
    def best_effort(self) -> bool:
        """Whether it is subscribed in a way that can lose messages."""
        return any(policies[0] == ReliabilityPolicy.BEST_EFFORT for policies in self._subscriptions)

    def _subscribe(self, reliability: ReliabilityPolicy, durability: DurabilityPolicy) -> Any:
        try:
            return self._node.create_subscription(
                self.kind,
                self._subscribed_as,
                self._receive,
                QoSProfile(reliability=reliability, durability=durability, **self._queue),
                # rclpy would warn of a mismatch that the next `match` repairs.
                event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            )
        except RuntimeError as error:  # as when two inputs of different types share a topic
            raise InputError(
                f'cannot subscribe {self.name} to {self.topic}; give each input its own topic '
                f'({error})'
            ) from None

    def _wanted(self, offers: list[QoSProfile]) -> set[Policies]:
        volatile, latched = DurabilityPolicy.VOLATILE, DurabilityPolicy.TRANSIENT_LOCAL
        if self._durability != 'auto':
            return {(self._reliable_as(offers), DurabilityPolicy[self._durability.upper()])}
        wanted = {(self._reliable_as(offers), volatile)}
        latching = [offer for offer in offers if offer.durability == latched]
        if self._latched and latching:
            wanted.add((self._reliable_as(latching), latched))
        return wanted

    def _reliable_as(self, offers: list[QoSProfile]) -> ReliabilityPolicy:
        if self._reliability != 'auto':
            return ReliabilityPolicy[self._reliability.upper()]
        if any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers):
            return ReliabilityPolicy.BEST_EFFORT
        return ReliabilityPolicy.RELIABLE

    def _override(self, node: Node, policy: str, default: Any) -> Any:
        # rclpy's QoSOverridingOptions has these names, but would freeze the first guess in them.
        follows = '; auto follows its publishers' * (default == 'auto')
        described = {'description': f'The {policy} asked of {self.topic}{follows}.'}
        name = f'qos_overrides.{self.topic}.subscription.{policy}'
        return declare(node, name, default, described | _OVERRIDES[policy])

    def _receive(self, message: Any) -> None:
        self.last_received = time.monotonic()
        self._callback(message)
