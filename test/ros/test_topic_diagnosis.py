"""Each cause of silence, on a real graph."""

import pytest
from rig import BEST_EFFORT, RELIABLE
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2

from fixseg_ros.ros.subscription import MatchedSubscription
from fixseg_ros.ros.topic_diagnosis import why_no_messages

FOREIGN = ('/cam-1/image', ['sensor_msgs/msg/Image'])  # a name that DDS allows and ROS does not


@pytest.mark.parametrize(
    ('name', 'transport', 'offered', 'cause'),
    [
        ('image', 'raw', {}, 'nothing publishes ~/image; no such topic is in sight'),
        ('image', 'raw', {'image': Image}, '~/image has a publisher but is silent; check'),
        ('image', 'raw', {'image': PointCloud2}, 'carries sensor_msgs/msg/PointCloud2; remap'),
        (
            'image',
            'compressed',
            {'image': Image},
            'read ~/image, restart with image_transport:=raw',
        ),
        (
            'depth',
            'raw',
            {'depth/compressedDepth': CompressedImage},
            'restart with depth_image_transport:=compressedDepth',
        ),
        (
            'image',
            'raw',
            {'a/depth': Image, 'b/compressed': CompressedImage, 'b': Image, 'c': CameraInfo},
            'nothing publishes ~/image; remap image to one of ~/b, ~/a/depth',
        ),
        (
            'image',
            'raw',
            {'a/fixseg/labels': Image, 'a/fixseg/debug/boundary': Image, 'b': Image},
            'remap image to one of ~/b',
        ),
        ('depth', 'raw', {'a': Image, 'b/depth': Image}, 'remap depth to one of ~/b/depth, ~/a'),
    ],
)
def test_the_cause_and_the_cure_are_named(rig, name, transport, offered, cause, monkeypatch):
    everything = rig.node.get_topic_names_and_types
    monkeypatch.setattr(  # other tests' cameras may still be in the graph
        rig.node,
        'get_topic_names_and_types',
        lambda: [FOREIGN, *(each for each in everything() if each[0].startswith(rig.namespace))],
    )
    for topic, kind in offered.items():
        rig.node.create_publisher(kind, topic, RELIABLE)
    subscription = MatchedSubscription(rig.node, Image, name, print, transport=transport)
    rig.until(lambda: all(rig.node.count_publishers(topic) for topic in offered))
    assert cause.replace('~', rig.namespace) in why_no_messages(rig.node, subscription)


def test_a_silent_best_effort_camera_is_suspected_of_losing_images(rig):
    rig.node.create_publisher(Image, 'image', BEST_EFFORT)
    subscription = MatchedSubscription(rig.node, Image, 'image', print)
    rig.until(subscription.publishers)
    assert 'it is best-effort' in why_no_messages(rig.node, subscription)


def test_an_override_is_suspected_first(rig):
    name = f'qos_overrides.{rig.namespace}/image.subscription.reliability'
    rig.node.declare_parameter(name, 'reliable')
    rig.node.create_publisher(Image, 'image', BEST_EFFORT)
    subscription = MatchedSubscription(rig.node, Image, 'image', print)
    rig.until(subscription.publishers)
    assert 'qos_overrides may not suit' in why_no_messages(rig.node, subscription)
