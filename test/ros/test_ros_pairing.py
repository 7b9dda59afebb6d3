from hypothesis import given
from hypothesis import strategies as st
from messages import blank, seconds_of

from fixseg_ros.ros.pairing import QUEUE_SIZE, Pairing
from fixseg_ros.ros.settings import NodeSettings


def play(arrivals, topics=2):
    delivered = []
    pairing = Pairing(
        topics,
        NodeSettings.sync_tolerance,
        lambda *messages: delivered.append(tuple(map(seconds_of, messages))),
    )
    for topic, seconds in arrivals:
        pairing.add(topic, blank(seconds))
    return pairing, delivered


def test_one_camera_needs_no_stamps():
    pairing, delivered = play([(0, 0)] * 3, topics=1)
    assert delivered == [(0,)] * 3 and pairing.breaks == 0


def test_a_looping_bag_pairs_again_at_once():
    unpaired = [(0, 100 + i) for i in range(QUEUE_SIZE)] + [(1, 200)]
    pairing, delivered = play([*unpaired, (0, 1), (1, 1), (1, 2), (0, 2)])
    assert delivered == [(1, 1), (2, 2)] and pairing.breaks == 1


def test_a_lost_image_does_not_shift_later_pairs_at_60_hz():
    arrivals = [(1, 1)] + [(topic, 1 + i / 60) for i in (1, 2, 3) for topic in (0, 1)]
    _, delivered = play(arrivals)
    assert len(delivered) == 3 and all(first == second for first, second in delivered)


def test_the_offset_between_clocks_is_measured():
    pairing, delivered = play([(0, 10), (1, 12.5)])
    assert not delivered and 'differ by 2.500 s' in pairing.why_unpaired()


def test_bad_stamps_are_named_and_stop_nothing():
    pairing, delivered = play([(0, -5), (1, 7)])
    assert 'zero or negative' in pairing.why_unpaired()
    pairing.add(0, blank(7))
    assert delivered == [(7, 7)]


def test_two_unstamped_topics_pair_as_they_come_even_after_stamped_ones():
    unpaired = [(0, 100 + i) for i in range(QUEUE_SIZE)]
    _, delivered = play([*unpaired, (0, 0), (1, 0), (1, 0), (0, 0)])
    assert delivered == [(0, 0), (0, 0)]


def test_a_stray_zero_stamp_is_no_break():
    pairing, _ = play([(0, 5), (0, 0), (0, 6)], topics=1)
    assert pairing.breaks == 0


def test_an_image_that_lost_its_partner_never_pairs_out_of_order():
    pairing, delivered = play([])
    pairing.tolerate(0.5)
    for topic, seconds in [(0, 1), (0, 1.25), (1, 1.25), (1, 1.375)]:
        pairing.add(topic, blank(seconds))
    assert delivered == [(1.25, 1.25)] and pairing.breaks == 0


SECONDS = st.sampled_from([-(2**31), -1, 0, 1, 2, 2**31 - 1])


@given(st.lists(st.tuples(st.integers(0, 1), SECONDS, st.sampled_from([0, 10**9, 2**32 - 1]))))
def test_no_stamps_stop_it(arrivals):
    pairing, delivered = play([])
    for topic, sec, nanosec in arrivals:
        message = blank()
        message.header.stamp.sec, message.header.stamp.nanosec = sec, nanosec
        pairing.add(topic, message)
    for topic, seconds in [(0, 50), (1, 50), (0, 51), (1, 51)]:
        pairing.add(topic, blank(seconds))
    assert delivered[-1] == (51, 51)
