"""What is asked of the map: `~/query` and `~/save_map`. The worker answers, between frames."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_msgs.msg import String
from std_srvs.srv import Trigger

from fixseg_ros.errors import InputError
from fixseg_ros.mapping.search import Match
from fixseg_ros.ros.health import Health
from fixseg_ros.ros.input_buffer import MAX_TASKS, InputBuffer, Setup
from fixseg_ros.ros.map_keeper import MapKeeper
from fixseg_ros.ros.subscription import MatchedSubscription

LOGGED_CHARACTERS, LOGGED_MATCHES = 60, 5


class MapRequests:
    """Both are answered while the node is disabled too.

    Args:
        publish: Gets each query's matches, on the worker's thread, and the setup of their ids.

    Attributes:
        queries: Call its `match` regularly.
    """

    def __init__(
        self,
        node: Node,
        buffer: InputBuffer,
        keeper: MapKeeper,
        health: Health,
        publish: Callable[[Setup, Sequence[Match]], None],
    ) -> None:
        self._buffer, self._keeper, self._health, self._publish = buffer, keeper, health, publish
        self.queries = MatchedSubscription(node, String, '~/query', self._on_query, depth=MAX_TASKS)
        # In the default group, a waiting call would keep every other callback out.
        group = ReentrantCallbackGroup()
        node.create_service(Trigger, '~/save_map', self._on_save, callback_group=group)

    def _on_query(self, message: String) -> None:
        if not self._buffer.put_task(partial(self._search, message.data)):
            self._health.refuse('query', f'{MAX_TASKS} wait for an answer, which is the limit')

    def _search(self, text: str, setup: Setup) -> None:
        matches: Sequence[Match] = ()
        try:
            if not setup.config.detector:
                raise InputError('it needs the detector; set detector to true')
            matches = setup.segmenter.search(text) if text.strip() else ()
            best = (f'{e.id} {e.name or "object"} {e.score:.2f}' for e in matches[:LOGGED_MATCHES])
            self._health.info(f'{text[:LOGGED_CHARACTERS]!r} fits {", ".join(best) or "nothing"}')
        except InputError as error:
            self._health.refuse('query', error)
        finally:
            self._publish(setup, matches)

    async def _on_save(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.message = 'the node is busy or has failed; see its log'
        done: Future = Future()

        def save(_: Setup) -> None:
            try:
                response.message, response.success = self._keeper.save(), True
            except InputError as error:
                response.message = str(error)
            finally:
                done.set_result(None)

        if self._buffer.put_task(save):
            await done
        return response
