"""The entry points of the two executables: start, spin, and exit quietly on a signal."""

from __future__ import annotations

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from fixseg_ros.errors import InputError

SIGNAL_CHECK_SECONDS = 0.5  # Python runs a signal's handler only between the executor's waits


def node() -> NoReturn:
    """Segment a camera's images. Set parameters with --ros-args -p NAME:=VALUE."""
    _run('fixseg_node', node.__doc__, 'fixseg_ros.ros.node', 'FixsegNode')


def player() -> NoReturn:
    """Play the rendered demo as a camera, or a folder or video: --ros-args -p input:=PATH."""
    _run('fixseg_player', player.__doc__, 'fixseg_ros.ros.player', 'Player')


def _run(program: str, purpose: str | None, module: str, name: str) -> NoReturn:
    # The imports take seconds, so they come after this. Until they end there is nothing to close.
    _on_signal(lambda: os._exit(0))
    try:
        import rclpy
        from rclpy.signals import SignalHandlerOptions
        from rclpy.utilities import remove_ros_args

        from fixseg_ros.runtime.heap import share_one_heap

        share_one_heap()
        node_class = getattr(importlib.import_module(module), name)
    except ModuleNotFoundError as error:
        sys.exit(f'{program}: {error}; source ROS 2 and install the dependencies (docs/robot.md)')

    # rclpy's own handlers would shut the context down under a thread that is still publishing.
    signalled: list[bool] = []
    _on_signal(lambda: signalled.append(True))
    try:
        argparse.ArgumentParser(program, description=purpose).parse_args(remove_ros_args()[1:])
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        sys.exit(_one_line(program, error))

    status = 0
    try:
        running = node_class()
        executor = rclpy.get_global_executor()
        executor.add_node(running)
        try:
            while not signalled and not running.finished():
                executor.spin_once(SIGNAL_CHECK_SECONDS)
        finally:
            running.destroy_node()
    except InputError as error:
        print(_one_line(program, error), file=sys.stderr, flush=True)
        status = 1
    finally:
        rclpy.try_shutdown()
    # A thread may be deep in a frame or in the compiler. Waiting for it is slow, and ending the
    # interpreter around it can abort.
    os._exit(status)


def _on_signal(action: Callable[[], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: action())


def _one_line(program: str, error: Exception) -> str:
    return ' '.join([f'{program}:', *str(error).split()])
