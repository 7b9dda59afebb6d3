"""The executables, run from a colcon install space. This needs no launch package."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from install_space import EXECUTABLES, SETTLED, needs_build, overlap_f, start_of, table_folder
from sensor_msgs.msg import Image

from fixseg_ros.io.scene_folder import read_scene

pytestmark = needs_build
RATE = 5.0


@pytest.mark.parametrize('source', ['motion', 'depth'])
def test_the_installed_node_segments_what_the_installed_player_sends(rig, source):
    depths, labels = rig.listen(Image, 'depth'), rig.listen(Image, 'fixseg/labels')
    inside = '--ros-args', '-r', f'__ns:={rig.namespace}'
    node = rig.run(EXECUTABLES / 'fixseg_node', *inside, '-p', f'source:={source}')
    playing = '-p', f'rate:={RATE}', '-p', f'input:={table_folder()}'
    player = rig.run(EXECUTABLES / 'fixseg_player', *inside, *playing)
    rig.until(lambda: depths and len(labels) >= SETTLED + 3)
    for process in (player, node):
        assert process.end(signal.SIGTERM) == 0 and 'Traceback' not in process.log
    shots = read_scene(Path(table_folder())).shots
    assert overlap_f(labels[-3:], start_of(depths[0], shots, RATE), shots, RATE) > 0.85


def test_the_install_asks_for_none_of_pips_libraries(tmp_path):
    """A robot has OpenCV under another name, and may have no rosbags."""
    code = 'import importlib.metadata as m; print(*m.requires("fixseg_ros"), sep="\\n")'
    asked = subprocess.check_output([sys.executable, '-c', code], cwd=tmp_path, text=True)
    assert all('extra ==' in line for line in asked.splitlines())


def test_the_installed_command_line_starts(rig):
    process = rig.run(EXECUTABLES / 'fixseg', 'run', '--help')
    assert process.end() == 0 and '--surface' in process.log
