"""The `fixseg` node: inputs -> input buffer -> worker -> outputs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool, Trigger

from fixseg_ros.errors import InputError
from fixseg_ros.mapping.search import Match
from fixseg_ros.ros.background import BackgroundNode
from fixseg_ros.ros.camera_pose import CameraPose
from fixseg_ros.ros.diagnostics import PERIOD_SECONDS, Diagnostics
from fixseg_ros.ros.find import Finder
from fixseg_ros.ros.health import Health
from fixseg_ros.ros.input_buffer import InputBuffer, Setup
from fixseg_ros.ros.inputs import Inputs
from fixseg_ros.ros.map_keeper import SAVE_SECONDS, MapKeeper
from fixseg_ros.ros.map_outputs import MapOutputs
from fixseg_ros.ros.map_requests import MapRequests
from fixseg_ros.ros.outputs import Outputs
from fixseg_ros.ros.parameters import warn_of_unused_overrides
from fixseg_ros.ros.reconfigure import first_setup, setup_changes
from fixseg_ros.ros.report import Report
from fixseg_ros.ros.selection import Selection
from fixseg_ros.ros.subscription import MATCH_SECONDS
from fixseg_ros.ros.transforms import TfListener
from fixseg_ros.ros.worker import Worker

WATCH_SECONDS = MATCH_SECONDS  # also how soon the map is published
LAST_FRAME_SECONDS = 8.0  # for it to end before the map is saved; launch kills a node after ten


class FixsegNode(BackgroundNode):
    """Segments a camera's newest frame on a thread of its own."""

    def __init__(self) -> None:
        super().__init__('fixseg')
        self._buffer = buffer = InputBuffer(first_setup(self))
        self._health = health = Health(self.get_logger())
        settings, segmenter = buffer.setup.settings, buffer.setup.segmenter
        self._keeper = keeper = MapKeeper(
            settings.map_file, segmenter, settings.fixed_frame, health
        )
        self._inputs, self._tf = Inputs(self, buffer, health), TfListener(self, health)
        self._requests = MapRequests(self, buffer, keeper, health, self._answer)
        warn_of_unused_overrides(self)
        self._outputs, self._map = Outputs(self), MapOutputs(self, settings.fixed_frame)
        self._selection = Selection(self, self._map)
        look = partial(buffer.put_task, lambda _: segmenter.request_look())
        self._enabled, self._finder = True, Finder(self, health, self._follow, look)
        poses = CameraPose(self._tf.tree, health)
        self._worker = Worker(buffer, poses, keeper, health, self._publish, self._want_stages)
        diagnostics = Diagnostics(self, self._inputs.camera, buffer, self._worker, keeper, health)
        if keeper.load():
            self._map.show_loaded(segmenter)

        self.create_service(SetBool, '~/enable', self._on_enable)
        self.create_service(Trigger, '~/reset', self._on_reset)
        self.add_on_set_parameters_callback(self._on_parameters)  # last: declaring calls it too
        # On the node's own clock these would never fire under simulated time with no /clock.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(WATCH_SECONDS, self._watch, clock=steady)
        self.create_timer(PERIOD_SECONDS, diagnostics.report, clock=steady)
        self.create_timer(SAVE_SECONDS, self._save, clock=steady)
        self._tf.start()
        self.start(self._worker.run)

    def destroy_node(self) -> None:
        """Save the map as the frame in hand leaves it, and stop the threads."""
        if self._buffer.setup.settings.map_file:
            if self._worker.lock.acquire(timeout=LAST_FRAME_SECONDS):
                self._keeper.save_changes()
            else:
                self.get_logger().error('the last frame has not ended, so the map is not saved')
        self._tf.close()
        super().destroy_node()

    def _watch(self) -> None:
        self._finder.check()
        self._follow()

    def _save(self) -> None:
        self._buffer.put_task(lambda _: self._keeper.save_changes())

    def _follow(self) -> None:
        """Take frames while they are wanted, and bring the map's topics up to date."""
        wanted = self._enabled or self._finder.searching
        if wanted != self._buffer.setup.enabled:
            self._buffer.clear()
            self._buffer.change(enabled=wanted)
        self._inputs.watch(self._worker.ready.is_set())
        self._requests.queries.match()
        self._map.flush(paced=self._enabled)
        with self.publish_lock:
            self._selection.follow()

    def _want_stages(self) -> bool:
        with self.publish_lock:
            return self._outputs.want_stages()

    def _publish(self, setup: Setup, report: Report) -> None:
        with self.publish_lock:
            wanted = self._enabled or self._finder.searching
            if wanted and setup.resets == self._buffer.setup.resets:
                self._outputs.publish(report)
                self._map.update(report)
                self._selection.update(report)
                self._finder.add(report)

    def _answer(self, setup: Setup, matches: Sequence[Match]) -> None:
        with self.publish_lock:
            self._selection.answer(matches if setup.resets == self._buffer.setup.resets else ())

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        response.success, response.message = True, 'enabled' if request.data else 'disabled'
        if request.data != self._enabled:
            self._health.info(f'{response.message} through ~/enable')
            with self.publish_lock:
                self._enabled = request.data
                self._outputs.clear_markers()
            self._follow()
        return response

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._reset(resets=self._buffer.setup.resets + 1)
        response.success, response.message = True, 'forgot all objects; ids start at 1'
        self._health.info(response.message)
        return response

    def _reset(self, **changes: Any) -> None:
        """Change the setup so that no old id is published again, or left on a topic."""
        with self.publish_lock:
            self._buffer.clear()
            self._buffer.change(**changes)
            self._outputs.clear_markers()
            self._map.clear(self._buffer.setup.settings.fixed_frame)
            self._selection.clear()
            self._finder.restart()
        self._map.flush()
        self._buffer.put_task(self._show_loaded)

    def _show_loaded(self, setup: Setup) -> None:
        """A file that was refused for its fixed frame is loaded once that is set."""
        with self.publish_lock:
            if self._keeper.count and setup.resets == self._buffer.setup.resets:
                self._map.show_loaded(setup.segmenter)

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        values = {parameter.name: parameter.value for parameter in parameters}
        try:
            changes = setup_changes(self._buffer.setup, values)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        summary = ', '.join(f'{name} is now {value!r}' for name, value in values.items())
        if 'resets' in changes:
            self._reset(**changes)
            summary += '; ids start at 1'
        else:
            self._buffer.change(**changes)
        self._health.info(summary)
        return SetParametersResult(successful=True)
