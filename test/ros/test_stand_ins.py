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


def test_the_synchronizer_pairs_the_nearest_under_its_slop_and_evicts_the_least_stamp():
    inputs, pairs = (SimpleFilter(), SimpleFilter()), []
    synchronizer = ApproximateTimeSynchronizer(inputs, 3, 0.5)
    synchronizer.registerCallback(lambda *pair: pairs.append(tuple(map(seconds_of, pair))))
    for side, seconds in [(0, 2), (0, 3), (0, 3.25), (0, 1), (1, 1.5), (1, 3.1875)]:
        inputs[side].signalMessage(blank(seconds))
    assert pairs == [(3.25, 3.1875)]
    with synchronizer.lock:
        assert [sorted(queue) for queue in synchronizer.queues] == [[2e9, 3e9], [1.5e9]]
