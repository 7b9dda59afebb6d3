"""Dense flow, on a shift that is known."""

import cv2
import numpy as np

from fixseg_ros.geometry.motion.flow import dense_flow


def test_flow_points_from_the_newer_frame_to_the_older():
    noise = np.random.default_rng(0).integers(256, size=(140, 180), dtype=np.uint8)
    texture = cv2.GaussianBlur(noise, (0, 0), 1.5)
    flow = dense_flow(texture[10:130, 10:170], texture[12:132, 5:165])  # views, not contiguous
    assert flow.shape == (120, 160, 2)
    assert np.abs(flow[20:-20, 20:-20] - (5, -2)).mean() < 0.1
