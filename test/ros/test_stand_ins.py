"""What the node assumes of cv_bridge, real or stood in for."""

import numpy as np
import pytest
from cv_bridge import CvBridge, CvBridgeError
from messages import image


def test_bridge_scales_16_bits_to_8():
    message = image(np.array([[0, 100 * 257, 65535]], np.uint16), 'mono16')
    assert CvBridge().imgmsg_to_cv2(message, 'bgr8')[0, :, 1].tolist() == [0, 100, 255]


def test_bridge_refuses_to_guess():
    pixels = np.zeros((2, 2, 3), np.uint8)
    with pytest.raises(CvBridgeError):
        CvBridge().imgmsg_to_cv2(image(pixels, '8UC3'), 'bgr8')
