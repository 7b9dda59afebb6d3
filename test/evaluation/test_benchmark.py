"""The arithmetic, on a clock that only the test moves."""

from types import SimpleNamespace

import numpy as np
import pytest

from fixseg_ros import Config, Frame, Result, Status
from fixseg_ros.evaluation import benchmark as module
from fixseg_ros.evaluation.benchmark import benchmark


@pytest.fixture(autouse=True)
def scripted(monkeypatch):
    """A frame costs its stamp in seconds, the first costs 100 more, and a flow costs 1."""
    clock = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now)

    class Segmenter:
        def __init__(self, config):
            self.extra = 100

        def warm_up(self, source):
            clock.now += 1000

        def set_surface(self, image):
            pass

        def process(self, frame):
            clock.now += frame.stamp + self.extra
            self.extra = 0
            seconds = {'always': 2.0, **({'sometimes': 4.0} if frame.stamp == 6 else {})}
            return Result(np.zeros((48, 64), np.uint16), (), Status.MOTION, seconds=seconds)

    def calc(previous, current, _):
        assert previous.shape == current.shape == (480, 640)
        assert not np.array_equal(previous, current)
        clock.now += 1

    monkeypatch.setattr(module, 'time', clock)
    monkeypatch.setattr(module, 'Segmenter', Segmenter)
    monkeypatch.setattr(module, '_baseline_flow', lambda: SimpleNamespace(calc=calc))


def frames(*stamps):
    random = np.random.default_rng(0)
    return [Frame(random.integers(0, 255, (48, 64, 3), np.uint8), stamp) for stamp in stamps]


def test_means_leave_out_the_first_frame_and_compilation():
    timing = benchmark(frames(0, 2, 6), Config(), at_least=3)
    assert timing == module.Timing({'always': 2, 'sometimes': 2}, total=4, baseline=1, frames=4)


def test_a_still_is_repeated():
    timing = benchmark(frames(2), Config(), at_least=3)
    assert (timing.total, timing.frames) == (2, 3)
