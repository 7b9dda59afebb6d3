"""Live streams, on the real message_filters or its stand-in. test_bag_frames.py has recordings."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from messages import header

from fixseg_ros.io.messages.message import IMAGE, Message
from fixseg_ros.io.streams.message_set import DEFAULT_TOLERANCE
from fixseg_ros.ros.synchronizer import QUEUE_SIZE, Synchronizer

ROLES = ('image', 'depth')


class Stream:
    def __init__(self, source='depth', tolerance=DEFAULT_TOLERANCE):
        self.synchronizer, self.sets, self.now = Synchronizer(source, tolerance), [], 0

    def play(self, *arrivals, length=0):
        """Add (topic, seconds) in turn, and give the stamps of the sets that these release."""
        known = len(self.sets)
        for topic, seconds in arrivals:
            self.now += 10**9
            message = Message(
                IMAGE, self.now, SimpleNamespace(header=header(seconds)), None, length=length
            )
            self.sets += filter(None, [self.synchronizer.add(ROLES[topic], message)])
        return [
            tuple(message.stamp / 1e9 for message in (each.image, each.partner) if message)
            for each in self.sets[known:]
        ]

    @property
    def scenes(self):
        return len({each.jumps for each in self.sets})


def test_one_camera_needs_no_stamps():
    stream = Stream('motion')
    assert stream.play(*[(0, 0)] * 3) == [(0,)] * 3 and stream.scenes == 1


@pytest.mark.parametrize('first', [0, 1])
@pytest.mark.parametrize('offset', [0, 0.015625])
def test_a_pair_comes_out_with_its_second_message(first, offset):
    stream = Stream()
    for seconds in (1, 2, 3):
        stamps = seconds, seconds + offset
        assert stream.play((first, stamps[first])) == []
        assert stream.play((1 - first, stamps[1 - first])) == [stamps]


@pytest.mark.parametrize('rate', [15, 30, 60])
@given(
    lost=st.tuples(*[st.sets(st.integers(0, 19), max_size=12)] * 2),
    lag=st.floats(-5, 5),
)
def test_no_loss_or_lag_pairs_neighbouring_frames(rate, lost, lag):
    sent = [(i + lag * side, side, i) for side in (0, 1) for i in range(20) if i not in lost[side]]
    pairs = Stream().play(*((side, 1 + i / rate) for _, side, i in sorted(sent)))
    whole = [i for i in range(20) if i not in lost[0] | lost[1]]
    assert [tuple(round((s - 1) * rate) for s in pair) for pair in pairs] == [(i, i) for i in whole]


@pytest.mark.parametrize(
    ('rate', 'offset'), [(15, 0.025), (15, -0.033), (30, 0.0166), (6, 0.07), (90, 0.005)]
)
def test_by_default_free_running_streams_pair_within_half_a_frame(rate, offset):
    sent = sorted((1 + i / rate + offset * side, side) for i in range(120) for side in (0, 1))
    pairs = Stream(tolerance=None).play(*((side, seconds) for seconds, side in sent))
    assert len(pairs) >= 117 and all(abs(image - depth) < 0.51 / rate for image, depth in pairs)


@pytest.mark.parametrize('rate', [15, 30, 60])
def test_by_default_a_lost_message_pairs_no_neighbours(rate):
    sent = [(side, 1 + i / rate) for i in range(60) for side in (0, 1) if i % 7 != 2 * side]
    assert {image - depth for image, depth in Stream(tolerance=None).play(*sent)} == {0}


@pytest.mark.parametrize('late', [0, 1])
def test_a_stream_that_is_steadily_late_loses_no_pair(late):
    sent = sorted((i / 30 + 0.7 * (side == late), side, i) for i in range(240) for side in (0, 1))
    pairs = Stream(tolerance=None).play(*((side, 1 + i / 30) for _, side, i in sent))
    assert len(pairs) == 240 and all(image == depth for image, depth in pairs)


def test_the_reach_is_the_tolerance_as_narrowed_for_a_fast_camera():
    stream = Stream()
    stream.play((0, 1), (0, 1.01))
    assert stream.synchronizer.reach() == pytest.approx(0.009)


def test_a_lost_image_does_not_shift_later_pairs_at_90_hz():
    arrivals = [(side, 1 + i / 90) for i in range(6) for side in (0, 1) if (i, side) != (2, 0)]
    assert [image - depth for image, depth in Stream().play(*arrivals)] == [0] * 5


def test_a_looping_bag_pairs_again_at_once_as_a_new_scene():
    stream = Stream()
    stream.play((0, 99), (1, 99), *((0, 100 + i) for i in range(QUEUE_SIZE)), (1, 200))
    assert stream.play((0, 1), (1, 1), (1, 2), (0, 2)) == [(1, 1), (2, 2)] and stream.scenes == 2


def test_a_restart_drops_what_waits_and_starts_a_new_scene():
    stream = Stream()
    stream.play((0, 1), (1, 1), (1, 2))
    stream.synchronizer.restart()
    assert stream.play((0, 2), (0, 3), (1, 3)) == [(3, 3)] and stream.scenes == 2


@pytest.mark.parametrize(('length', 'room'), [(0, QUEUE_SIZE), (64 << 20, 4)])
def test_only_so_many_images_wait(length, room):
    stream = Stream()
    stream.play(*((0, 1 + i) for i in range(room + 1)), length=length)
    assert stream.play((1, 1), (1, 2)) == [(2, 2)]


def test_clocks_that_differ_pair_only_under_a_wide_tolerance():
    stream = Stream()
    assert stream.play((0, 10), (1, 12.5)) == []
    assert stream.synchronizer.stamps == [10e9, 12.5e9]
    stream.synchronizer.tolerance = 3
    assert stream.play((0, 11)) == [(11, 12.5)]


def test_unstamped_topics_pair_their_newest_messages_even_after_stamped_ones():
    stream = Stream()
    assert stream.play((0, 100), (0, 0), (0, 0), (1, 0), (1, 0), (1, 0), (0, 0)) == [(0, 0)] * 2
    assert [abs(each.image.time - each.partner.time) for each in stream.sets] == [10**9] * 2


def test_a_stray_zero_stamp_takes_no_partner_and_starts_no_scene():
    stream = Stream()
    assert stream.play((0, 5), (1, 5), (0, 0), (1, 6), (0, 6)) == [(5, 5), (6, 6)]
    assert stream.scenes == 1


def test_a_message_pairs_once_and_never_out_of_order():
    stream = Stream(tolerance=0.5)
    assert stream.play((0, 1), (0, 1.25), (0, 1.5), (1, 1.25), (0, 9)) == [(1.25, 1.25)]
    assert stream.play((1, 1.25)) == [(1.5, 1.25)]


@given(st.lists(st.tuples(st.integers(0, 1), st.sampled_from([-(2**31), -1, 0, 1, 2, 2**31 - 1]))))
def test_no_stamps_stop_it(arrivals):
    assert Stream().play(*arrivals, (0, 50), (1, 50), (0, 51), (1, 51))[-1] == (51, 51)
