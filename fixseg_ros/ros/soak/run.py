"""The node in a process of its own, watched from outside through ROS and Linux's /proc."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.client import Client
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import UInt16
from std_srvs.srv import Trigger
from tqdm import tqdm
from visualization_msgs.msg import MarkerArray

from fixseg_ros.errors import InputError
from fixseg_ros.io.messages.header import nanoseconds
from fixseg_ros.io.transforms import FIXED_FRAME
from fixseg_ros.ros.diagnostics import PERIOD_SECONDS
from fixseg_ros.ros.outputs import TOPICS, detections
from fixseg_ros.ros.soak.camera import FaultyCamera
from fixseg_ros.ros.soak.report import Measurements
from fixseg_ros.segmenter import Segmenter

START_SECONDS = 600.0  # a cold start compiles every kernel
ANSWER_SECONDS = 30.0
IDLE_SECONDS = 5.0
RESEND_SECONDS = 0.5
QUEUE_SIZE = 10
SAVE_EVERY = 211  # frames, which is far more often than the node would by itself
_START_NODE = 'from fixseg_ros.ros.main import node; node()'


class SoakRun:
    """One run, with labels, markers, the map's markers and diagnostics subscribed, or more."""

    def __init__(self, frames: int, rate: float, every_topic: bool = False) -> None:
        self._measurements, self._rate = Measurements(frames, every_topic), rate
        self._namespace = f'/soak_{os.getpid()}'
        node = Node('soak', namespace=self._namespace)
        self._camera = FaultyCamera(node, rate)
        self._latencies: list[float] = []
        node.create_subscription(Image, 'fixseg/labels', self._on_labels, QUEUE_SIZE)
        # Left unparsed, since this process shares the cores with the node.
        topics = {'~/map_markers': MarkerArray, '~/markers': MarkerArray}
        if every_topic:
            topics |= TOPICS | {'~/selected': UInt16, '~/selected_points': PointCloud2}
            for name in ('known_objects', 'known_surfaces', 'matches') if detections else ():
                topics[f'~/{name}'] = detections.Detection3DArray
        for name, kind in topics.items():
            node.create_subscription(kind, name.replace('~', 'fixseg'), lambda _: None, 1, raw=True)
        node.create_subscription(DiagnosticArray, 'diagnostics', self._on_report, QUEUE_SIZE)
        self._saver: Client = node.create_client(Trigger, 'fixseg/save_map')
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)

    def run(self, log: Path) -> Measurements:
        """Start the node, soak it and stop it. Its output goes to `log`, and its map beside it."""
        command = [sys.executable, '-c', _START_NODE, '--ros-args', '-p', 'source:=depth']
        command += ['-r', f'__ns:={self._namespace}', '-r', '/diagnostics:=diagnostics']
        command += ['-p', f'map_file:={log.with_suffix(".map")}']
        with log.open('w') as file:
            self._process = subprocess.Popen(command, stdout=file, stderr=file)
        try:
            if self._answers(START_SECONDS):
                self._soak()
                self._camera.recover()
                self._measurements.answered = self._answers(ANSWER_SECONDS)
            if self._measurements.answered:
                self._rest()
            self._process.send_signal(signal.SIGINT)
            self._spin(ANSWER_SECONDS, lambda: self._process.poll() is not None)
            self._measurements.exit_status = self._process.poll()
        finally:
            self._process.kill()
            self._process.wait()
        self._measurements.saved_objects = _objects_in(log.with_suffix('.map'))
        self._measurements.faults = self._camera.faults
        self._measurements.tracebacks = log.read_text().count('Traceback')
        return self._measurements

    def _soak(self) -> None:
        measurements = self._measurements
        self._spin(2 * PERIOD_SECONDS)  # for the report on the first frames, which do not count
        self._latencies.clear()
        measurements.periods.clear()
        saves = []
        before, due = self._cpu_seconds(str(self._process.pid)), time.monotonic()
        for index in tqdm(range(measurements.frames), unit='frame', leave=False, disable=None):
            self._camera.send(index)
            if index % SAVE_EVERY == 0:
                saves.append(self._saver.call_async(Trigger.Request()))
            due = max(due + 1 / self._rate, time.monotonic())  # a stall is not made up for
            self._spin(due - time.monotonic())
            if self._process.poll() is not None:
                return
            pages = Path(f'/proc/{self._process.pid}/statm').read_text().split()[1]
            measurements.memory.append(int(pages) * os.sysconf('SC_PAGE_SIZE'))
        measurements.receiving = self._cpu_seconds(str(self._process.pid)) - before
        self._spin(2 * PERIOD_SECONDS)
        measurements.latencies = list(self._latencies)
        measurements.saves = [bool((reply := each.result()) and reply.success) for each in saves]

    def _rest(self) -> None:
        self._spin(2 * PERIOD_SECONDS)
        before, started = self._cpu_seconds(), time.monotonic()
        self._spin(IDLE_SECONDS)
        self._measurements.idle = (self._cpu_seconds() - before) / (time.monotonic() - started)

    def _answers(self, seconds: float) -> bool:
        """Send good frames until one gets a result."""
        known, deadline = len(self._latencies), time.monotonic() + seconds
        while len(self._latencies) == known:
            if time.monotonic() > deadline or self._process.poll() is not None:
                return False
            if self._camera.has_subscribers():
                self._camera.send(0, faulty=False)
            self._spin(RESEND_SECONDS)
        return True

    def _spin(self, seconds: float, done: Callable[[], bool] = lambda: False) -> None:
        deadline = time.monotonic() + seconds
        while True:
            self._executor.spin_once(min(max(deadline - time.monotonic(), 0.0), RESEND_SECONDS))
            if done() or time.monotonic() >= deadline:
                return

    def _cpu_seconds(self, thread: str | None = None) -> float:
        """Of the node, or of one of its threads. The executor's has the id of the process."""
        folder = Path(f'/proc/{self._process.pid}', f'task/{thread}' if thread else '')
        user, system = (folder / 'stat').read_text().rpartition(')')[2].split()[11:13]  # proc(5)
        return (int(user) + int(system)) / os.sysconf('SC_CLK_TCK')

    def _on_labels(self, labels: Image) -> None:
        self._latencies.append(time.monotonic() - self._camera.sent[nanoseconds(labels)])

    def _on_report(self, report: DiagnosticArray) -> None:
        measurements, values = self._measurements, {v.key: v.value for v in report.status[0].values}
        before = int(measurements.counts.get('frames_processed', 0))
        frames = int(values['frames_processed']) - before
        if frames and values['processing_ms']:
            times = (float(values[f'{name}_ms']) for name in ('processing', 'overhead', 'slowest'))
            measurements.periods.append((frames, *times))
            if self._camera.odometry:
                measurements.posed.append(values['pose'] == f'in {FIXED_FRAME}')
        measurements.counts = values


def _objects_in(path: Path) -> int | None:
    segmenter = Segmenter()
    try:
        segmenter.load_map(path, FIXED_FRAME)
    except InputError:
        return None
    return len(segmenter.known)
