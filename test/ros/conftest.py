import os

import pytest
import rclpy
from rclpy.signals import SignalHandlerOptions
from rig import Rig


@pytest.fixture(scope='session')
def ros(tmp_path_factory):
    os.environ['ROS_LOG_DIR'] = str(tmp_path_factory.mktemp('ros_log'))
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    yield
    rclpy.try_shutdown()


@pytest.fixture
def rig(ros, tmp_path):
    with Rig(tmp_path) as rig:
        yield rig


@pytest.fixture(scope='module')
def shared_rig(ros, tmp_path_factory):
    """For a node that serves a whole module, since each takes seconds to start."""
    with Rig(tmp_path_factory.mktemp('rig')) as rig:
        yield rig
