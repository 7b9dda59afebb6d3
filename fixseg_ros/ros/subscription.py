"""A subscription whose QoS follows its publishers'."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# Its home moved from `qos_event` to `event_handler` after Humble; this module has it in both.
from rclpy.subscription import SubscriptionEventCallbacks

from fixseg_ros.ros.parameters import declare

Policies = tuple[ReliabilityPolicy, DurabilityPolicy]

_OVERRIDES = {
    'reliability': ('auto', 'reliable', 'best_effort'),
    'durability': ('auto', 'volatile', 'transient_local'),
}


class MatchedSubscription:
    """Hears every publisher on a topic, as reliably as they all allow.

    No one QoS does that: a reliable subscriber hears nothing from a best-effort publisher, a
    best-effort one loses most large images, a latched one is deaf to a volatile publisher, and a
    volatile one misses what was latched. Humble has no event for a new publisher, so call `match`
    regularly. The first call subscribes.

    Args:
        depth: How many messages may wait for the executor.
        latched: Also fetch what was latched. The callback may then get a message twice.

    Attributes:
        topic: The name after remapping.
        last_heard: The monotonic time of the newest message, or None.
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
    ) -> None:
        self.topic: str = node.resolve_topic_name(name)
        self.last_heard: float | None = None
        self._node, self._kind, self._name, self._callback = node, kind, name, callback
        self._depth, self._latched = depth, latched
        self._subscriptions: dict[Policies, Any] = {}
        self._reliability = self._override('reliability')
        self._durability = self._override('durability')

    def match(self) -> None:
        """Subscribe anew if the publishers have changed."""
        offers = [publisher.qos_profile for publisher in self._publishers()]
        if self._subscriptions and not offers:
            return
        wanted = self._wanted(offers)
        for policies in self._subscriptions.keys() - wanted:
            self._node.destroy_subscription(self._subscriptions.pop(policies))
        for policies in wanted - self._subscriptions.keys():
            self._subscriptions[policies] = self._node.create_subscription(
                self._kind,
                self._name,
                self._hear,
                QoSProfile(depth=self._depth, reliability=policies[0], durability=policies[1]),
                # rclpy would warn of a mismatch that the next call repairs.
                event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            )

    def why_silent(self) -> str:
        """The likeliest reason that nothing arrives, with its cure."""
        types = {publisher.topic_type for publisher in self._publishers()}
        wanted = self._kind.__name__
        if not types and self.last_heard is not None:
            return f'the publisher of {self.topic} has gone'
        if not types:
            return f'nothing publishes {self.topic}; start the driver, or remap {self._name}'
        if not any(name.endswith('/' + wanted) for name in types):
            return f'{self.topic} carries {min(types)}; remap {self._name} to one of {wanted}'
        if (self._reliability, self._durability) != ('auto', 'auto'):
            return f'{self.topic} is silent; its qos_overrides may not suit the publisher'
        return f'{self.topic} has a publisher but is silent; check the driver'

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

    def _override(self, policy: str) -> str:
        # rclpy's QoSOverridingOptions has these names, but would freeze the first guess in them.
        metadata = {
            'description': f'The {policy} asked of {self.topic}; auto follows its publishers.',
            'choices': _OVERRIDES[policy],
        }
        name = f'qos_overrides.{self.topic}.subscription.{policy}'
        return declare(self._node, name, 'auto', metadata)

    def _publishers(self) -> list[Any]:
        return self._node.get_publishers_info_by_topic(self._name)  # which rclpy remaps

    def _hear(self, message: Any) -> None:
        self.last_heard = time.monotonic()
        self._callback(message)
