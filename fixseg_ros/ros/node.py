"""The `fixseg` node: inputs -> mailbox -> worker -> outputs."""

from __future__ import annotations

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Header

from fixseg_ros.config import Config
from fixseg_ros.frame import Frame
from fixseg_ros.recordings.images import read_image
from fixseg_ros.result import Result
from fixseg_ros.ros.background import Background
from fixseg_ros.ros.health import Health
from fixseg_ros.ros.inputs import Inputs
from fixseg_ros.ros.mailbox import Mailbox
from fixseg_ros.ros.outputs import Outputs
from fixseg_ros.ros.parameters import declare_fields, warn_of_unknown
from fixseg_ros.ros.settings import NodeSettings
from fixseg_ros.ros.worker import Worker
from fixseg_ros.segmenter import Segmenter

WATCH_SECONDS = 0.2  # how soon a new publisher's QoS is matched


class FixsegNode(Node):
    """Segments a camera's newest frame on a thread of its own."""

    def __init__(self) -> None:
        super().__init__('fixseg', automatically_declare_parameters_from_overrides=True)
        warn_of_unknown(self, NodeSettings, Config)
        settings, config = declare_fields(self, NodeSettings), declare_fields(self, Config)
        segmenter = Segmenter(config)
        if settings.surface_image:
            segmenter.set_surface(read_image(settings.surface_image))

        mailbox, health = Mailbox(), Health(self.get_logger())
        self._inputs = Inputs(self, settings, mailbox, health)
        self._outputs = Outputs(self)
        self._worker = Worker(segmenter, settings, mailbox, health, self._publish)
        self._background = Background(self._worker.run)
        # On the node's own clock this would never fire under simulated time with no /clock.
        self.create_timer(WATCH_SECONDS, self._watch, clock=Clock(clock_type=ClockType.STEADY_TIME))

        health.say(
            f'compiling {config.method} for {settings.source} before subscribing; '
            'the first start after an install can take a minute'
        )
        self._background.start()

    def finished(self) -> bool:
        """False while it runs. Raises what stopped the worker from starting."""
        return self._background.finished()

    def destroy_node(self) -> None:
        """Stop publishing, without waiting for the frame in hand."""
        self._background.stop()
        super().destroy_node()

    def _watch(self) -> None:
        if self._worker.ready.is_set():
            self._inputs.watch()

    def _publish(self, header: Header, frame: Frame, result: Result) -> None:
        with self._background.gate:
            self._outputs.publish(header, frame, result)
