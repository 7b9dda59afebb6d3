"""Depth that a glossy floor has mirrored."""

import numpy as np
import pytest

from fixseg_ros import Camera
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import World, box, look_at, plane
from fixseg_ros.geometry.depth import measure_depth

CAMERA, GREY = Camera(520, 520, 319.5, 239.5), (120, 120, 120)


@pytest.mark.parametrize(('below', 'mirror'), [(0.2, True), (0.45, False)])
def test_a_mirror_image_goes_back_on_the_floor_and_a_hole_stays(below, mirror):
    pose, size = look_at((0, 0, 0), 1.2, 25), (0.2, 0.2, 0.2)
    above = render_view(World(plane(GREY), [box(size, (0, 0), GREY)]), pose, CAMERA, (640, 480))
    sunk = World(plane(GREY).pushed(0, 0, -5), [box(size, (0, 0, -below), GREY)])
    under = render_view(sunk, pose, CAMERA, (640, 480))
    patch = (under.label > 0) & (above.label == 0)
    depth = np.where(patch, under.depth, above.depth).astype(np.float32)
    measured = 1 / measure_depth(depth, CAMERA, None, True).nearness[patch]
    assert patch.sum() > 1000
    assert np.median(np.abs(measured - (above if mirror else under).depth[patch])) < 0.005
