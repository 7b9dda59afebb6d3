"""How the executables start and end."""

import signal
import sys

import pytest


@pytest.mark.parametrize(
    ('entry', 'parameters', 'cause'),
    [
        ('node', {'source': 'lidar'}, "unknown source 'lidar': choose one of motion, depth"),
        ('node', {'min_goodness': 7}, 'min_goodness must be from 0.0 to 1.0'),
        ('node', {'surface_image': 'gone.png'}, 'cannot read gone.png'),
        ('player', {'loop': 3}, 'loop must be true or false, not 3'),
        ('player', {'input': 'gone'}, 'gone does not exist'),
    ],
)
def test_a_bad_parameter_is_one_line(rig, entry, parameters, cause):
    process = rig.start(entry, **parameters)
    assert process.end() == 1
    (line,) = process.log.splitlines()
    assert line.startswith(f'fixseg_{entry}: ') and cause in line


def test_two_inputs_of_different_types_on_one_topic_are_one_line(rig):
    process = rig.start('node', 'camera_info:=surface_sample')
    rig.until(lambda: process.popen.poll() is not None or 'listening' in process.log)
    if process.popen.poll() is None:
        pytest.skip('this middleware lets one topic have two types')
    assert process.end() == 1 and 'Traceback' not in process.log
    assert 'fixseg_node: cannot subscribe camera_info to' in process.log


def test_the_node_imports_no_bag_library(rig):
    code = 'import sys, fixseg_ros.ros.node; print({"rosbags", "mcap"} & sys.modules.keys())'
    process = rig.run(sys.executable, '-c', code)
    assert (process.end(), process.log) == (0, 'set()\n')


def test_ctrl_c_while_compiling_is_quiet(rig, tmp_path, monkeypatch):
    monkeypatch.setenv('NUMBA_CACHE_DIR', str(tmp_path / 'cold'))
    process = rig.start('node')
    rig.until(lambda: 'compiling' in process.log)
    assert process.end(signal.SIGINT) == 0
    assert all(line.startswith(('[INFO]', '[WARN]')) for line in process.log.splitlines())


@pytest.mark.parametrize('number', [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_the_imports_is_quiet(rig, number):
    code = f"""
import signal, sys
sys.addaudithook(
    lambda event, on: event == 'import' and on[0] == 'numpy' and signal.raise_signal({number:d})
)
from fixseg_ros.ros.main import node
node()
"""
    process = rig.run(sys.executable, '-c', code)
    assert (process.end(), process.log) == (0, '')


def test_kernels_run_with_no_writable_cache(rig, tmp_path):
    blocked = tmp_path / '__pycache__'
    blocked.touch()  # no folder can be made in a file, even by root
    (tmp_path / 'installed.py').write_text(
        'from fixseg_ros.runtime.kernel import kernel\n@kernel\ndef double(x):\n    return 2 * x\n'
    )
    nowhere = dict.fromkeys(['HOME', 'XDG_CACHE_HOME', 'NUMBA_CACHE_DIR'], str(blocked))
    process = rig.run(sys.executable, '-c', 'from installed import *; print(double(21))', **nowhere)
    assert (process.end(), process.log) == (0, '42\n')
