"""What the node assumes of cv_bridge and message_filters, real or stood in for."""

import numpy as np
import pytest
from cv_bridge import CvBridge, CvBridgeError
from message_filters import ApproximateTimeSynchronizer, SimpleFilter
from messages import blank, image, seconds_of


def test_bridge_scales_16_bits_to_8():
    message = image(np.array([[0, 100 * 257, 65535]], np.uint16), 'mono16')
    assert CvBridge().imgmsg_to_cv2(message, 'bgr8')[0, :, 1].tolist() == [0, 100, 255]


def test_bridge_refuses_to_guess():
    pixels = np.zeros((2, 2, 3), np.uint8)
    with pytest.raises(CvBridgeError):
        CvBridge().imgmsg_to_cv2(image(pixels, '8UC3'), 'bgr8')


def synchronise(arrivals, queue_size=3):
    filters, pairs = [SimpleFilter(), SimpleFilter()], []
    synchroniser = ApproximateTimeSynchronizer(filters, queue_size, 0.3)
    synchroniser.registerCallback(lambda *pair: pairs.append(tuple(map(seconds_of, pair))))
    for side, seconds in arrivals:
        filters[side].signalMessage(blank(seconds))
    return pairs


def test_synchroniser_pairs_the_nearest_once_and_in_the_filters_order():
    assert synchronise([(1, 1), (1, 1.25), (0, 1.25), (0, 2), (1, 2.25), (1, 2)]) == [
        (1.25, 1.25),
        (2, 2.25),
    ]


def test_synchroniser_pairs_nothing_beyond_its_slop():
    assert synchronise([(0, 1), (1, 1.5)]) == []


def test_synchroniser_stalls_when_time_runs_backward():
    assert synchronise([(0, 10), (0, 11), (0, 12), (0, 1), (1, 1), (0, 2), (1, 2)]) == []


def test_synchroniser_keeps_what_lost_its_partner_by_its_nanoseconds():
    filters = [SimpleFilter(), SimpleFilter()]
    synchroniser = ApproximateTimeSynchronizer(filters, 3, 0.3)
    for side, seconds in [(0, 1), (0, 2), (1, 2)]:
        filters[side].signalMessage(blank(seconds))
    assert [list(queue) for queue in synchroniser.queues] == [[10**9], []]


def test_synchroniser_raises_on_a_negative_stamp():
    with pytest.raises(ValueError, match='negative'):
        synchronise([(0, -1)])
