"""Stands in for `ros2 bag play`, with only the options that this distro's rosbag2 has.

Like the real one, it does not wait for subscribers.
"""

import argparse
import importlib
import json
import os
import signal
import sys
import time
from pathlib import Path

signal.signal(signal.SIGINT, lambda *_: os._exit(0))

import rclpy  # noqa: E402
from rclpy.duration import Duration  # noqa: E402
from rclpy.qos import DurabilityPolicy, QoSProfile  # noqa: E402
from rclpy.signals import SignalHandlerOptions  # noqa: E402
from rclpy.time import Time  # noqa: E402
from rosbags.rosbag2 import Reader  # noqa: E402
from rosgraph_msgs.msg import Clock  # noqa: E402


def parse():
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument('command', choices=['bag'])
    parser.add_argument('verb', choices=['play'])
    parser.add_argument('bag_path')
    parser.add_argument('--rate', type=float, default=1.0)
    parser.add_argument('--topics', default=[], nargs='+')
    parser.add_argument('--loop', action='store_true')
    parser.add_argument('--clock', type=float, nargs='?', const=40, default=0)
    parser.add_argument('--delay', type=float, default=0.0)
    parser.add_argument('--disable-keyboard-controls', action='store_true')
    parser.add_argument('--wait-for-all-acked', type=int, default=-1)
    if os.environ.get('ROS_DISTRO') in ('kilted', 'lyrical', 'rolling'):
        parser.add_argument('--progress-bar-update-rate', type=int, default=3)
    return parser.parse_args()


def advertise(node, connection):
    package, _, name = connection.msgtype.split('/')
    kind = getattr(importlib.import_module(f'{package}.msg'), name)
    offers = connection.ext.offered_qos_profiles
    durability = DurabilityPolicy[offers[0].durability.name if offers else 'VOLATILE']
    return node.create_publisher(
        kind, connection.topic, QoSProfile(depth=10, durability=durability)
    )


def play(options):
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node('rosbag2_player')
    clock = node.create_publisher(Clock, '/clock', 1)
    with Reader(options.bag_path) as reader:
        chosen = [each for each in reader.connections if each.topic in options.topics]
        publishers = {each.topic: advertise(node, each) for each in chosen}
        messages = list(reader.messages(chosen))
    while True:
        time.sleep(options.delay)
        previous = messages[0][1]
        for connection, stamp, data in messages:
            time.sleep((stamp - previous) / 1e9 / options.rate)
            previous = stamp
            if options.clock:
                clock.publish(Clock(clock=Time(nanoseconds=stamp).to_msg()))
            publishers[connection.topic].publish(bytes(data))
        if not options.loop:
            break
    if options.wait_for_all_acked > 0:
        for publisher in publishers.values():
            publisher.wait_for_all_acked(Duration(nanoseconds=options.wait_for_all_acked * 10**6))


Path(f'{sys.argv[0]}.json').write_text(json.dumps(sys.argv[1:]))
play(parse())
