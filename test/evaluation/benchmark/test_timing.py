"""The arithmetic, on a clock that only the test moves."""

from types import SimpleNamespace

import numpy as np
import pytest

from fixseg_ros import Camera, Config, Frame, Result, Status
from fixseg_ros.evaluation.benchmark import timing as module
from fixseg_ros.evaluation.benchmark.timing import benchmark, resized


@pytest.fixture(autouse=True)
def scripted(monkeypatch):
    """A frame costs its stamp in seconds, the first costs 100 more, and a flow costs 1."""
    clock = SimpleNamespace(now=0.0, spin_until=0.0, perf_counter=lambda: clock.now)
    clock.process_time = lambda: min(clock.now, clock.spin_until)
    clock.sleep = lambda seconds: setattr(clock, 'now', clock.now + seconds)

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
            return Result(
                np.zeros(frame.image.shape[:2], np.uint16), (), Status.MOTION, seconds=seconds
            )

    def calc(previous, current, _):
        assert previous.shape == current.shape == (480, 640)
        assert not np.array_equal(previous, current)
        clock.now += 1 if clock.now >= clock.spin_until else 2  # with a core taken

    monkeypatch.setattr(module, 'time', clock)
    monkeypatch.setattr(module, 'Segmenter', Segmenter)
    monkeypatch.setattr(module, '_baseline_flow', lambda: SimpleNamespace(calc=calc))
    return clock


def frames(*stamps):
    random = np.random.default_rng(0)
    return [Frame(random.integers(0, 255, (48, 64, 3), np.uint8), stamp) for stamp in stamps]


def test_means_leave_out_the_first_frame_and_compilation():
    timing = benchmark(frames(0, 2, 6), Config(), at_least=3)
    assert timing.stages == {'always': 2, 'sometimes': 2}
    assert (timing.total, timing.baseline, timing.frames, timing.rival) == (4, 1, 4, None)


def test_a_still_is_repeated():
    timing = benchmark(frames(2), Config(), at_least=3)
    assert (timing.total, timing.frames) == (2, 3)


def test_a_rival_gets_the_same_frames_and_its_spinning_threads_cost_the_others_nothing(scripted):
    stamps = []

    def rival(frame):
        scripted.now += 7 if stamps else 500
        scripted.spin_until = scripted.now + 0.2
        stamps.append(frame.stamp)

    timing = benchmark(frames(0, 2, 6), Config(), rival=rival)
    assert stamps == [0, 2, 6]
    assert (timing.total, timing.baseline, timing.rival) == pytest.approx((4, 1, 7))
    assert scripted.now >= scripted.spin_until + 1  # a whole flow has run since the spinning


def test_threads_that_never_rest_do_not_hang_it(scripted):
    scripted.spin_until = np.inf
    assert benchmark(frames(0, 2), Config(), rival=lambda _: None).frames == 1


def test_the_segmenter_gets_the_size_asked_for():
    assert benchmark(frames(0, 2), Config(), size=(128, 96)).last.labels.shape == (96, 128)


def test_a_resized_frame_keeps_its_view_and_blends_no_depths():
    image, depth = frames(0)[0].image, np.ones((48, 64), np.float32)
    depth[:, 32:] = 2
    large = resized(Frame(image, 0, depth, image, Camera(50, 50, 31.5, 23.5, 0.1)), (192, 144))
    assert large.camera == Camera(150, 150, 95.5, 71.5, 0.1)
    assert np.array_equal(large.depth, np.kron(depth, np.ones((3, 3))))
    assert large.right.shape == (144, 192, 3)
