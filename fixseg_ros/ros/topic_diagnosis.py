"""Why a topic delivers no messages, as far as the ROS graph can tell, and the cure."""

from __future__ import annotations

import re

from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy

from fixseg_ros.ros import image_loss
from fixseg_ros.ros.subscription import MatchedSubscription

MOST_SUGGESTIONS = 6  # topics that one log line offers
# A plain DDS program can publish under a name that rclpy raises on.
_ROS_NAME = re.compile(r'(/[A-Za-z_]\w*)+', re.ASCII)
# Each image input's transport parameter, and its value for compressed messages.
_TRANSPORTS = {
    'image': ('image_transport', 'compressed'),
    'right/image': ('image_transport', 'compressed'),
    'depth': ('depth_image_transport', 'compressedDepth'),
}


def why_no_messages(node: Node, subscription: MatchedSubscription) -> str:
    """The likeliest reason that nothing arrives."""
    if unmatched := why_unmatched(node, subscription):
        return unmatched
    topic = subscription.topic
    if subscription.overridden:
        return f'{topic} is silent; its qos_overrides may not suit the publisher'
    offers = [publisher.qos_profile.reliability for publisher in subscription.publishers()]
    if subscription.name in _TRANSPORTS and ReliabilityPolicy.BEST_EFFORT in offers:
        return (
            f'{topic} has a publisher but is silent; it is best-effort, which can lose every '
            f'large image; {image_loss.cure()}'
        )
    return f'{topic} has a publisher but is silent; check the driver, or unpause the bag'


def why_unmatched(node: Node, subscription: MatchedSubscription) -> str | None:
    """What is wrong if the topic has no publisher of the right type; otherwise None."""
    topic, name = subscription.topic, subscription.name
    wanted = f'sensor_msgs/msg/{subscription.kind.__name__}'
    carried = {publisher.topic_type for publisher in subscription.publishers()}
    if wanted in carried:
        return None
    if carried:
        cure = _other_transport(subscription, {topic: carried}) or f'remap {name} to a {wanted}'
        return f'{topic} carries {min(carried)}; {cure}'
    if subscription.last_received is not None:
        return f'the publisher of {topic} has gone'
    published = _published(node)
    cure = _other_transport(subscription, published) or _other_topics(subscription, published)
    return f'nothing publishes {topic}; {cure}'


def _published(node: Node) -> dict[str, set[str]]:
    """The types of each topic that has a publisher, but for the outputs of any such node."""
    topics = dict(node.get_topic_names_and_types())
    stems = [topic.removesuffix('labels') for topic in topics if topic.endswith('/labels')]
    outputs = tuple(stem for stem in stems if f'{stem}debug/boundary' in topics)
    return {
        topic: set(types)
        for topic, types in topics.items()
        if any(kind.startswith('sensor_msgs/') for kind in types)
        and not topic.startswith(outputs)
        and _ROS_NAME.fullmatch(topic)
        and node.count_publishers(topic)
    }


def _other_transport(
    subscription: MatchedSubscription, published: dict[str, set[str]]
) -> str | None:
    """The parameter that would make the node subscribe to the same camera."""
    if subscription.name not in _TRANSPORTS:
        return None
    parameter, compressed = _TRANSPORTS[subscription.name]
    base = subscription.topic.removesuffix(f'/{compressed}')
    if subscription.transport == 'raw':
        other, topic, kind = compressed, f'{base}/{compressed}', 'CompressedImage'
    else:
        other, topic, kind = 'raw', base, 'Image'
    if f'sensor_msgs/msg/{kind}' in published.get(topic, ()):
        return f'to read {topic}, restart with {parameter}:={other}'
    return None


def _other_topics(subscription: MatchedSubscription, published: dict[str, set[str]]) -> str:
    name = subscription.name
    kinds = {'Image', 'CompressedImage'} if name in _TRANSPORTS else {subscription.kind.__name__}
    similar = {
        topic.removesuffix('/compressed').removesuffix('/compressedDepth')
        for topic, types in published.items()
        if kinds & {kind.rpartition('/')[2] for kind in types}
    }
    if not similar:
        return 'no such topic is in sight, so start the driver, and give both one ROS_DOMAIN_ID'
    # Those that speak of depth come first for depth, and last for a colour input.
    ranked = sorted(similar, key=lambda topic: (('depth' in topic) != (name == 'depth'), topic))
    more = ' and more' if len(ranked) > MOST_SUGGESTIONS else ''
    return f'remap {name} to one of {", ".join(ranked[:MOST_SUGGESTIONS])}{more}'
