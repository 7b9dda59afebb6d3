"""QoS matching, on real DDS."""

import pytest
from messages import blank, seconds_of
from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from rig import BEST_EFFORT, LATCHED, RELIABLE
from sensor_msgs.msg import CompressedImage, Image

from fixseg_ros.ros.subscription import MatchedSubscription
from fixseg_ros.ros.transforms import tf_topics


def subscribe(rig, **options):
    received = []
    subscription = MatchedSubscription(
        rig.node, Image, 'image', lambda message: received.append(seconds_of(message)), **options
    )
    subscription.match()
    rig.node.create_timer(0.05, subscription.match)
    return subscription, received


def reliabilities(rig):
    return [
        info.qos_profile.reliability for info in rig.node.get_subscriptions_info_by_topic('image')
    ]


def test_it_follows_cameras_that_come_and_go(rig):
    _, received = subscribe(rig)
    for seconds, qos in enumerate([BEST_EFFORT, RELIABLE, LATCHED, BEST_EFFORT]):
        camera = rig.node.create_publisher(Image, 'image', qos)
        rig.until(lambda qos=qos: reliabilities(rig) == [qos.reliability])
        rig.until(lambda s=seconds: s in received, lambda c=camera, s=seconds: c.publish(blank(s)))
        assert received[-1] == seconds
        rig.node.destroy_publisher(camera)


@pytest.mark.parametrize('subscriber_first', [True, False])
def test_it_receives_a_latched_and_a_volatile_publisher_together(rig, subscriber_first):
    if subscriber_first:
        _, received = subscribe(rig, latched=True)
    volatile = rig.node.create_publisher(Image, 'image', BEST_EFFORT)
    rig.node.create_publisher(Image, 'image', LATCHED).publish(blank(1))
    if not subscriber_first:
        _, received = subscribe(rig, latched=True)
    rig.until(lambda: 1 in received)
    rig.until(lambda: 2 in received, lambda: volatile.publish(blank(2)))
    assert set(received) == {1, 2}


def test_an_override_wins(rig):
    name = f'qos_overrides.{rig.namespace}/image.subscription.reliability'
    rig.node.declare_parameter(name, 'best_effort')
    rig.node.create_publisher(Image, 'image', RELIABLE)
    subscribe(rig)
    assert rig.until(lambda: reliabilities(rig)) == [ReliabilityPolicy.BEST_EFFORT]


@pytest.mark.parametrize('name', ['image', 'image/compressed'])
def test_a_transport_is_a_subtopic(rig, name):
    subscription = MatchedSubscription(rig.node, Image, name, print, transport='compressed')
    assert subscription.topic == f'{rig.namespace}/image/compressed'
    assert subscription.kind is CompressedImage


@pytest.mark.parametrize(
    ('remapping', 'topics'),
    [('a:=b', ['/tf', '/robot/tf', '/robot/left/tf']), ('/tf:=tf', ['/robot/left/tf'])],
)
def test_tf_is_heard_in_each_namespace_unless_it_is_remapped(rig, remapping, topics):
    node = Node('camera', namespace='/robot/left', cli_args=['--ros-args', '-r', remapping])
    try:
        heard = [
            MatchedSubscription(node, Image, each, print, host=rig.node).topic
            for each in tf_topics(node, 'tf')
        ]
    finally:
        node.destroy_node()
    assert heard == topics
