"""The package as colcon installed it, and stand-ins for the programs that it launches."""

import atexit
import importlib.util
import json
import os
import shutil
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from messages import pixels_of, seconds_of

from fixseg_ros.evaluation.metrics import compare
from fixseg_ros.evaluation.rendering.scenes import demo_scene
from fixseg_ros.io.scene_folder import write_scene

STAND_INS = Path(__file__).parent / 'stand_ins' / 'for_launch'
# Not by the ament index: a pip install also registers there, but puts its executables elsewhere.
_SOURCED = map(Path, os.environ.get('AMENT_PREFIX_PATH', os.devnull).split(os.pathsep))
PREFIX = next((each for each in _SOURCED if (each / 'lib/fixseg_ros').is_dir()), Path(os.devnull))
EXECUTABLES = PREFIX / 'lib' / 'fixseg_ros'
LAUNCH_FILES = PREFIX / 'share' / 'fixseg_ros' / 'launch'
ROS2 = shutil.which('ros2')
SETTLED = 5  # results after which masks are judged; objects appear by the third

# Marks, because under launch_testing's plugin a module that skips itself takes its folder along.
needs_build = pytest.mark.skipif(
    not EXECUTABLES.is_dir(), reason='needs a colcon build, with its install space sourced'
)
# Not `launch`: the checkout's folder of that name imports as an empty package.
needs_launch = pytest.mark.skipif(
    not (importlib.util.find_spec('launch_testing') and ROS2 and EXECUTABLES.is_dir()),
    reason="needs a ROS 2 distro's launch and ros2cli, and a sourced colcon build",
)


class Launcher:
    """Runs `ros2 launch` in a rig's namespace, with RViz, its TF and `ros2 bag` stood in for."""

    def __init__(self, rig, folder):
        self._rig, self._prefix = rig, folder / 'stand_ins'
        index = self._prefix / 'share' / 'ament_index' / 'resource_index' / 'packages'
        index.mkdir(parents=True)
        for package, executable in (('rviz2', 'rviz2'), ('tf2_ros', 'static_transform_publisher')):
            (index / package).touch()
            self._install('viewer.py', f'lib/{package}/{executable}')
        self._install('bag_player.py', 'bin/ros2')

    def __call__(self, file, **arguments):
        given = {'namespace': self._rig.namespace, **arguments}
        return self._rig.run(
            *(ROS2, 'launch', 'fixseg_ros', file),
            *(f'{name}:={value}' for name, value in given.items()),
            PATH=f'{self._prefix}/bin:{os.environ["PATH"]}',
            AMENT_PREFIX_PATH=f'{self._prefix}:{os.environ["AMENT_PREFIX_PATH"]}',
        )

    def arguments_of(self, executable):
        """What a stand-in was started with, or None if it has not been."""
        record = next(self._prefix.rglob(f'{executable}.json'), None)
        return record and json.loads(record.read_text())

    def _install(self, source, place):
        path = self._prefix / place
        path.parent.mkdir(parents=True)
        path.write_text(f'#!{sys.executable}\n{(STAND_INS / source).read_text()}')
        path.chmod(0o755)


@cache
def table_folder():
    """The demo's table as a scene folder, long enough to settle where most frames are skipped."""
    folder, scene = tempfile.mkdtemp(), demo_scene()
    atexit.register(shutil.rmtree, folder)
    write_scene(Path(folder), replace(scene, shots=scene.shots[:30]))
    return folder


def start_of(depth, shots, rate):
    """The first shot's stamp, from any depth message: DDS may connect too late for the first."""
    pixels = pixels_of(depth)
    index = next(n for n, shot in enumerate(shots) if np.array_equal(shot.frame.depth, pixels))
    return seconds_of(depth) - index / rate


def overlap_f(labels, start, shots, rate):
    """The mean F of label messages. `start` is the first shot's stamp, in seconds."""
    truths = (shots[round((seconds_of(each) - start) * rate)].label for each in labels)
    return np.mean(
        [
            compare(pixels_of(each), truth).overlap_f
            for each, truth in zip(labels, truths, strict=True)
        ]
    )
