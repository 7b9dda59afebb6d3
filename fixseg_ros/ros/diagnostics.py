"""The node's state, rates and times on /diagnostics."""

from __future__ import annotations

import time
from collections import deque
from statistics import fmean

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from fixseg_ros.ros.health import Health
from fixseg_ros.ros.input_buffer import InputBuffer
from fixseg_ros.ros.map_keeper import SUBJECTS, MapKeeper
from fixseg_ros.ros.outputs import advertise
from fixseg_ros.ros.worker import Timing, Worker

PERIOD_SECONDS = 1.0  # diagnostic_updater's, on which aggregators base their timeouts
RATE_PERIODS = 5  # over which rates are averaged, so that a slow method's does not flicker


class Diagnostics:
    """Publishes one status, named after the node. Call `report` each period."""

    def __init__(
        self,
        node: Node,
        camera: str,
        buffer: InputBuffer,
        worker: Worker,
        keeper: MapKeeper,
        health: Health,
    ) -> None:
        self._node, self._camera, self._keeper = node, camera, keeper
        self._buffer, self._worker, self._health = buffer, worker, health
        self._publisher = advertise(node, DiagnosticArray, '/diagnostics')
        self._counts = deque([(time.monotonic(), 0, 0)], maxlen=RATE_PERIODS + 1)

    def report(self) -> None:
        """Close this period, and publish it if there is a subscriber."""
        self._counts.append((time.monotonic(), self._buffer.received, self._health.processed))
        timings = [self._worker.timings.popleft() for _ in range(len(self._worker.timings))]
        if not self._publisher.get_subscription_count():
            return
        state, level, message = self._state()
        values = {'state': state, **self._figures(timings)}
        array = DiagnosticArray()
        array.header.stamp = self._node.get_clock().now().to_msg()
        array.status = [
            DiagnosticStatus(
                level=level,
                name=f'{self._node.get_fully_qualified_name().lstrip("/")}: segmentation',
                message=message,
                hardware_id=self._camera,
                values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
            )
        ]
        self._publisher.publish(array)

    def _state(self) -> tuple[str, bytes, str]:
        """The state, its level, and its cause in the log's words."""
        health, problems = self._health, self._health.problems()
        causes = '. Also, '.join(problems)
        of_the_file = health.missing(SUBJECTS)
        if not self._buffer.setup.enabled:
            level = DiagnosticStatus.WARN if of_the_file else DiagnosticStatus.OK
            return 'disabled', level, '. Also, '.join(['disabled through ~/enable', *of_the_file])
        if health.is_missing('frames'):
            return 'no frames', DiagnosticStatus.ERROR, causes
        if not self._worker.ready.is_set():
            message = '. Also, '.join(['compiling, which can take a minute', *of_the_file])
            return 'compiling', DiagnosticStatus.WARN, message
        if health.failing and problems:
            return 'refusing frames', DiagnosticStatus.ERROR, causes
        if health.status is None:
            return 'waiting', DiagnosticStatus.WARN, causes or 'waiting for the first frame'
        if problems:
            return 'running', DiagnosticStatus.WARN, causes
        return 'running', DiagnosticStatus.OK, f'{health.status}: {health.objects} objects'

    def _figures(self, timings: list[Timing]) -> dict[str, object]:
        health, buffer = self._health, self._buffer
        seconds, received, processed = (
            new - old for old, new in zip(self._counts[0], self._counts[-1], strict=True)
        )

        looked = buffer.setup.config.detector and health.looked

        def milliseconds(values: list[float]) -> str:
            return f'{1000 * fmean(values):.2f}' if values else ''

        return {
            'status': health.status or '',
            'objects': health.objects,
            'pose': health.pose,
            'known_objects': self._keeper.count,
            'map_file': self._keeper.saved_as,
            'look_age_s': f'{time.monotonic() - looked:.1f}' if looked else '',
            'input_hz': f'{received / seconds:.1f}',
            'output_hz': f'{processed / seconds:.1f}',
            'latency_ms': milliseconds([timing.latency for timing in timings]),
            'processing_ms': milliseconds([timing.processing for timing in timings]),
            'slowest_ms': milliseconds(sorted(timing.processing for timing in timings)[-1:]),
            'overhead_ms': milliseconds([timing.overhead for timing in timings]),
            'frames_received': buffer.received,
            'frames_processed': health.processed,
            'frames_skipped': buffer.skipped,
            'frames_refused': health.refused['frame'],
        }
