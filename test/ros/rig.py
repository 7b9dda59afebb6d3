"""A test's side of the ROS graph, and the processes that it starts."""

import itertools
import os
import signal
import subprocess
import sys
import time
import uuid

import pytest
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

RELIABLE = QoSProfile(depth=100)
BEST_EFFORT = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
GIVE_UP_SECONDS = 240  # only ends a test that has failed; a cold start compiles every kernel


class Process:
    def __init__(self, command, log_path, environment):
        self._log_path = log_path
        with log_path.open('w') as log:
            self.popen = subprocess.Popen(
                command,
                stdout=log,
                stderr=log,
                cwd=log_path.parent,
                env={**os.environ, **environment},
                start_new_session=True,
            )

    @property
    def log(self):
        return self._log_path.read_text()

    def end(self, number=None):
        """Signal its group, as a terminal would, and return its exit status."""
        if number is not None:
            os.killpg(self.popen.pid, number)
        return self.popen.wait(GIVE_UP_SECONDS)


class Rig:
    """A node in a namespace of its own, in which relative topics and started nodes also live."""

    def __init__(self, folder):
        self.namespace = f'/test_{uuid.uuid4().hex[:8]}'
        self.node = Node('rig', namespace=self.namespace)
        self.processes = []
        self._folder = folder
        self._clients = {}
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            if process.popen.poll() is None:
                try:
                    os.killpg(process.popen.pid, signal.SIGINT)
                    process.popen.wait(20)
                except subprocess.TimeoutExpired:
                    process.end(signal.SIGKILL)
        self._executor.shutdown()
        self.node.destroy_node()

    def run(self, *command, **environment):
        log_path = self._folder / f'{len(self.processes)}.log'
        self.processes.append(Process(command, log_path, environment))
        return self.processes[-1]

    def start(self, entry, *remappings, prelude='', **parameters):
        """Start 'node' or 'player' as its executable does, after any `prelude` of code."""
        arguments = ['--ros-args', '-r', f'__ns:={self.namespace}']
        for remapping in remappings:
            arguments += ['-r', remapping]
        for name, value in parameters.items():
            arguments += ['-p', f'{name}:={value}']
        code = f'{prelude}\nfrom fixseg_ros.ros.main import {entry}; {entry}()'
        return self.run(sys.executable, '-c', code, *arguments)

    def until(self, condition, meanwhile=lambda: None, every=0.2):
        """Spin until the condition holds, calling `meanwhile` `every` so many seconds."""
        start = due = time.monotonic()
        while not (answer := condition()):
            crashed = any(process.popen.poll() for process in self.processes)
            if crashed or time.monotonic() - start > GIVE_UP_SECONDS:
                pytest.fail('\n'.join(['gave up', *(process.log for process in self.processes)]))
            if time.monotonic() >= due:
                meanwhile()
                due = time.monotonic() + every
            self._executor.spin_once(0.02)
        return answer

    def listen(self, kind, topic, qos=RELIABLE):
        """A list that grows by each message."""
        received = []
        self.node.create_subscription(kind, topic, received.append, qos)
        return received

    def publisher(self, kind, topic, qos=RELIABLE):
        """A publisher, once something subscribes to it."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.until(publisher.get_subscription_count)
        return publisher

    def call(self, kind, service, meanwhile=lambda: None, **request):
        # A reply is lost if the server has not yet discovered the client, so a new client asks
        # until one comes. After that it asks once, as a second reset would not be harmless.
        futures, proven = [], service in self._clients
        if not proven:
            self._clients[service] = self.node.create_client(kind, service)
        client, turns = self._clients[service], itertools.count()

        def ask():
            if next(turns) % 10 == 0 and not (proven and futures):
                futures.append(client.call_async(kind.Request(**request)))
            meanwhile()

        self.until(client.service_is_ready)
        return self.until(lambda: [each.result() for each in futures if each.done()], ask)[-1]
