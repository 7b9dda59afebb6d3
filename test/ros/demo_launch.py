"""What the tests of demo.launch.py under launch_testing share."""

import unittest

import rclpy
from install_space import LAUNCH_FILES
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_testing.actions import ReadyToTest
from rclpy.signals import SignalHandlerOptions

from launch import LaunchDescription


def demo_description(**arguments):
    demo = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(LAUNCH_FILES / 'demo.launch.py')),
        launch_arguments={'rviz': 'false', **arguments}.items(),
    )
    return LaunchDescription([demo, ReadyToTest()])


class WithRclpy(unittest.TestCase):
    def setUp(self):
        if not rclpy.ok():  # launch_testing gives no access to pytest's fixtures
            rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
            self.addCleanup(rclpy.shutdown)
