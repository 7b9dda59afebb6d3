"""Settings for the whole test run: repeatable property tests, and a ROS graph of its own."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# A first call compiles kernels, and machines differ, so no example may be judged by its time.
settings.register_profile(
    'fixseg',
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile('fixseg')

STAND_INS = Path(__file__).parent / 'ros' / 'stand_ins'
HAS_ROS = find_spec('rclpy') is not None
STOOD_IN = [name for name in ('cv_bridge', 'message_filters') if HAS_ROS and not find_spec(name)]

# Not importorskip: launch_testing's plugin makes a module that skips itself skip its whole folder.
OPTIONAL = {
    'rclpy': 'ros',
    'av': 'io/test_video.py',
    'rosbags': 'io/bags/*',
    'mcap': 'io/bags/*',
    'timm': 'training/*',
    'tokenizers': 'detector/*',
    'pycocotools': 'io/test_coco.py',
    'open3d': 'evaluation/benchmark/test_open3d_recipe.py',
}
LEFT_OUT = {library: tests for library, tests in OPTIONAL.items() if not find_spec(library)}
collect_ignore_glob = ['ros/stand_ins', *LEFT_OUT.values()]


@pytest.fixture(scope='session')
def models_folder(tmp_path_factory):
    """The detector's real models, made by another process, which takes its gigabytes with it."""
    out = tmp_path_factory.mktemp('models')
    command = [sys.executable, '-m', 'fixseg_ros', 'models', '--out', out]
    done = subprocess.run(command, capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stderr
    return out


def pytest_configure():
    """Set the environment, which the processes that tests start inherit."""
    for name in STOOD_IN:
        folder = str(STAND_INS / f'for_{name}')
        sys.path.append(folder)
        paths = filter(None, [os.environ.get('PYTHONPATH'), folder])
        os.environ['PYTHONPATH'] = os.pathsep.join(paths)

    for name in (
        'ROS_STATIC_PEERS',
        'ROS_DISCOVERY_SERVER',
        'ROS_LOCALHOST_ONLY',
        'FASTRTPS_DEFAULT_PROFILES_FILE',
        'FASTDDS_DEFAULT_PROFILES_FILE',
        'CYCLONEDDS_URI',
    ):
        os.environ.pop(name, None)
    os.environ['ROS_AUTOMATIC_DISCOVERY_RANGE'] = 'LOCALHOST'
    if os.environ.get('ROS_DISTRO') == 'humble':
        os.environ['ROS_LOCALHOST_ONLY'] = '1'
    # Domains 215 to 231 are little used, and their ports lie above Linux's ephemeral range.
    os.environ['ROS_DOMAIN_ID'] = str(215 + os.getpid() % 17)
    os.environ['ROS_PYTHON_CHECK_FIELDS'] = '1'
    # PyTorch's threads spin while they wait, which on a busy machine makes small fits crawl.
    os.environ['OMP_NUM_THREADS'] = '1'


def pytest_report_header():
    lines = [f'no {library}, so test/{tests} is left out' for library, tests in LEFT_OUT.items()]
    if HAS_ROS:
        lines += [
            f'ROS 2: real rclpy and DDS, on loopback, in domain {os.environ["ROS_DOMAIN_ID"]}',
            f'stand-ins from test/ros/stand_ins: {", ".join(STOOD_IN) or "none"}',
        ]
    return lines
