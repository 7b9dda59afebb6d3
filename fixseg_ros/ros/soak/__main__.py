"""Flood the node with depth frames and faults over DDS, and say whether it held up."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from pathlib import Path

import rclpy
from rclpy.signals import SignalHandlerOptions

from fixseg_ros.ros.image_loss import profile
from fixseg_ros.ros.soak.report import check_limits
from fixseg_ros.ros.soak.run import SoakRun

LEAST_FRAMES = 100
DOMAIN = 214  # little used, and just below those of the tests
# Each of these could take the flood off this machine.
_DISCOVERY_SETTINGS = (
    'ROS_STATIC_PEERS',
    'ROS_DISCOVERY_SERVER',
    'FASTRTPS_DEFAULT_PROFILES_FILE',
    'FASTDDS_DEFAULT_PROFILES_FILE',
    'CYCLONEDDS_URI',
)


def main() -> int:
    """Print a line for each requirement. The status is 1 if any fails."""
    parser = argparse.ArgumentParser('python3 -m fixseg_ros.ros.soak', description=__doc__)
    parser.add_argument('--frames', type=int, default=10_000, help='how many (%(default)s)')
    parser.add_argument('--rate', type=float, default=60.0, help='frames a second (%(default)s)')
    parser.add_argument(
        '--every-topic', action='store_true', help='subscribe to all that it publishes'
    )
    arguments = parser.parse_args()
    if arguments.frames < LEAST_FRAMES or not 1 <= arguments.rate <= 1000:
        parser.error(f'--frames must be at least {LEAST_FRAMES}, and --rate from 1 to 1000')

    for name in _DISCOVERY_SETTINGS:
        os.environ.pop(name, None)
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE='LOCALHOST', ROS_DOMAIN_ID=str(DOMAIN))
    # As the launch files do. Without it, each image overflows the shared memory and is sent again.
    os.environ.update([profile()])
    if os.environ.get('ROS_DISTRO') == 'humble':
        os.environ['ROS_LOCALHOST_ONLY'] = '1'
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder, 'node.log')
            run = SoakRun(arguments.frames, arguments.rate, arguments.every_topic)
            checks = check_limits(run.run(log))
            if not checks[0][0]:
                print(log.read_text(), file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    finally:
        rclpy.try_shutdown()
    for holds, line in checks:
        print('ok  ' if holds else 'FAIL', line)
    return int(not all(holds for holds, _ in checks))


if __name__ == '__main__':
    sys.exit(main())
