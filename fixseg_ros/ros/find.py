"""The service `~/find`: wake, wait for a look and until the result has settled, and answer."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from fixseg_ros.io.results.writer import describe
from fixseg_ros.ros.health import Health
from fixseg_ros.ros.report import Report

VERSION = 1  # of the answer; raised when a key changes its meaning
LEAST_RESULTS = 5  # objects may first appear in the third
STEADY_RESULTS = 3  # in a row, with the same ids
SETTLE_SECONDS = 3.0  # from the first result, after which a changing scene is answered as it is
LOOK_SECONDS = 30.0  # from the call, after which the detector's look is waited for no longer
GIVE_UP_SECONDS = 5.0  # without a result, once the reason is known; a driver may have to start


@dataclass(eq=False)
class Search:
    """One call's progress. Times are monotonic seconds.

    Attributes:
        waiting_since: The time of the call, and then of each result.
    """

    waiting_since: float
    answer: Future = field(default_factory=Future)
    first_result: float = 0.0
    ids: list[list[int]] = field(default_factory=list)
    report: Report | None = None

    def __post_init__(self) -> None:
        self._called = self.waiting_since

    def add(self, report: Report, now: float) -> None:
        """Take a result. Those before the detector's look do not count."""
        if report.result.look_awaited and now - self._called < LOOK_SECONDS:
            self.ids, self.waiting_since = [], now
            return
        self.first_result = self.first_result if self.ids else now
        self.report, self.waiting_since = report, now  # before another thread can see it complete
        self.ids.append([found.id for found in report.result.objects])

    @property
    def settled(self) -> bool:
        """Whether the last few results agree, and rest on any look."""
        looked = not (self.report and self.report.result.look_awaited)
        return looked and all(ids == self.ids[-1] for ids in self.ids[-STEADY_RESULTS:])

    @property
    def complete(self) -> bool:
        """Whether the newest result is the answer."""
        late = self.waiting_since - self.first_result > SETTLE_SECONDS
        return len(self.ids) >= LEAST_RESULTS and (self.settled or late)


class Finder:
    """Answers any number of calls without holding up the executor.

    Args:
        on_change: Called on the executor's thread after a search has begun, and before one is
            answered.
        look: Asks any detector to look.
    """

    def __init__(
        self, node: Node, health: Health, on_change: Callable[[], None], look: Callable[[], object]
    ) -> None:
        self._health, self._on_change, self._look = health, on_change, look
        self._searches: list[Search] = []
        # In the default group, a waiting call would keep every other callback out.
        node.create_service(Trigger, '~/find', self._find, callback_group=ReentrantCallbackGroup())
        self._completed = node.create_guard_condition(self.check)

    @property
    def searching(self) -> bool:
        """Whether a call waits for results."""
        return any(not search.complete for search in self._searches)

    def add(self, report: Report) -> None:
        """Take a result that has been published. The worker calls this."""
        for search in self._searches:
            if not search.complete:
                search.add(report, time.monotonic())
                if search.complete:
                    self._completed.trigger()

    def restart(self) -> None:
        """Forget the results so far, whose ids no longer hold."""
        for search in self._searches:
            search.ids = []

    def check(self) -> None:
        """Answer the calls that are complete or hopeless. Call it regularly."""
        stuck, now = self._health.is_missing('frames') or self._health.failing, time.monotonic()
        ended = [
            search
            for search in self._searches
            if search.complete or (stuck and now - search.waiting_since > GIVE_UP_SECONDS)
        ]
        if ended:
            reason = '. Also, '.join(self._health.problems()) or 'no frame has given a result'
            self._searches = [search for search in self._searches if search not in ended]
            self._on_change()
            for search in ended:
                search.answer.set_result(reason)

    async def _find(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        search = Search(time.monotonic())
        self._searches = [*self._searches, search]
        self._on_change()
        self._look()  # after any change of the setup, so that no frame comes between
        response.message = await search.answer
        if search.complete and search.report:
            response.success, response.message = True, to_json(search.report, search.settled)
        return response


def to_json(report: Report, settled: bool) -> str:
    """The answer. Its objects are those of objects.jsonl, without their contours."""
    described = describe(replace(report.result, objects=report.placed_objects()))
    objects = [{k: v for k, v in each.items() if k != 'contour'} for each in described['objects']]
    answer = {'version': VERSION, 'stamp': report.frame.stamp, 'frame_id': report.box_frame}
    answer |= {'status': described['status'], 'settled': settled, 'objects': objects}
    return json.dumps(answer)
