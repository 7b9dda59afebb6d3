from dataclasses import replace

import cv2
import numpy as np
import pytest
from block_world import CAMERA, ball, block, can, look, table
from scipy.spatial.transform import Rotation

from fixseg_ros.evaluation.figures.boxes import fit_boxes
from fixseg_ros.geometry.depth import measure_depth

TABLE = table(3, -1, 2)
VIEWS = {'low': (10, 0.1, 0.6), 'usual': (40, 0.5, 0.6), 'above': (90, 0.6, 0.0)}
SOLIDS = {
    'box': (lambda y: block(0.05, y, (0.14, 0.07, 0.12), yaw=35), (0.14, 0.07, 0.12)),
    'can': (lambda y: can(0.05, y, 0.035, 0.12), (0.07, 0.07, 0.12)),
    'ball': (lambda y: ball(0.05, y, 0.04), (0.08, 0.08, 0.08)),
}


def boxes(view, labels=None):
    labels = view.labels if labels is None else labels
    return fit_boxes(labels * (labels > 1), measure_depth(view.depth, CAMERA, None, True))


def assert_box(box, centre, size, within=0.005):
    assert np.linalg.norm(box.centre - centre) < within
    assert box.size == pytest.approx(size, rel=20 * within, abs=within)


@pytest.mark.parametrize('solid', SOLIDS)
@pytest.mark.parametrize('viewpoint', VIEWS)
def test_a_box_holds_the_unseen_side_too(solid, viewpoint):
    (make, size), (pitch, height, y) = SOLIDS[solid], VIEWS[viewpoint]
    view = look([TABLE, make(y)], pitch, height)
    assert_box(boxes(view)[2], view.point(0.05, y, size[2] / 2), size)


@pytest.mark.parametrize('yaw', [0, 20, 45, 90, 130])
def test_x_is_the_longer_side_and_z_is_up(yaw):
    view = look([TABLE, block(0, 0.6, (0.15, 0.06, 0.08), yaw=yaw)])
    axes = view.axes.T @ Rotation.from_quat(boxes(view)[2].orientation).as_matrix()
    assert axes[:, 2] == pytest.approx((0, 0, 1), abs=0.01)
    assert abs(axes[:2, 0] @ (np.cos(np.radians(yaw)), np.sin(np.radians(yaw)))) > 0.999


def box_from_poor_depth(offset):
    """With holes, flying pixels, and the depth this many (rows, columns) off the colour."""
    view = look([TABLE, SOLIDS['box'][0](0.6)])
    depth = cv2.blur(np.roll(view.depth, offset, (0, 1)), (3, 3))
    luck = np.random.default_rng(0).random(depth.shape)
    depth[luck < 0.2] = 0
    depth[luck > 0.995] *= 1.6
    return boxes(replace(view, depth=depth))[2], view.point(0.05, 0.6, 0.06)


def test_holes_and_flying_pixels_stretch_a_box_little():
    assert_box(*box_from_poor_depth((0, 0)), SOLIDS['box'][1], 0.008)


def test_depth_off_the_colour_edge_stretches_only_the_side_that_is_inferred():
    """The far side mirrors the near one, which doubles an error that no fit can see."""
    (box, centre), (registered, _) = box_from_poor_depth((2, 3)), box_from_poor_depth((0, 0))
    assert np.linalg.norm(box.centre - centre) < 0.008
    assert box.size[::2] == pytest.approx(SOLIDS['box'][1][::2], abs=0.008)
    offset = np.hypot(2, 3) * box.centre[2] / CAMERA.fx  # under 5 mm
    assert box.size[1] == pytest.approx(registered.size[1], abs=2 * offset)


def test_a_stacked_thing_stands_on_the_one_beneath():
    view = look([TABLE, block(0, 0.6, (0.2, 0.15, 0.06)), block(0, 0.6, (0.08, 0.05, 0.07), 0.06)])
    found = boxes(view)
    assert_box(found[2], view.point(0, 0.6, 0.03), (0.2, 0.15, 0.06))
    assert_box(found[3], view.point(0, 0.6, 0.095), (0.08, 0.05, 0.07))


def test_a_thing_whose_foot_is_hidden_still_stands_on_the_plane():
    view = look([TABLE, block(0, 0.52, (0.2, 0.04, 0.1)), can(0, 0.6, 0.03, 0.15)])
    assert_box(boxes(view)[3], view.point(0, 0.6, 0.075), (0.06, 0.06, 0.15))


def test_a_thing_on_a_cupboard_whose_top_is_unseen_does_not_reach_down_to_the_floor():
    cupboard, thing = block(0, 0.9, (0.4, 0.3, 0.2)), block(0, 0.9, (0.1, 0.1, 0.06), 0.2)
    view = look([TABLE, cupboard, thing], 10, 0.2)
    box = boxes(view, view.labels * (view.labels == 3))[3]
    assert box.size[2] == pytest.approx(0.06, abs=0.01)


@pytest.mark.parametrize(
    ('solid', 'size'),
    [
        (can(0.1, 0.6, 0.035, 0.12), (0.07, 0.07, 0.12)),
        (block(0.1, 0.6, (0.2, 0.02, 0.002), yaw=50), (0.2, 0.02, 0.002)),
        (block(0.1, 0.6, (0.2, 0.02, 0.002), yaw=80), (0.2, 0.02, 0.002)),
    ],
)
def test_a_glass_or_a_knife_with_no_depth_gets_its_box_from_its_outline(solid, size):
    view = look([TABLE, solid])
    view.depth[view.labels == 2] = 0
    assert_box(boxes(view)[2], view.point(0.1, 0.6, size[2] / 2), size, 0.01)


def test_no_box_without_depth_or_a_foot_on_a_surface():
    view = look([table(), ball(0, 0.6, 0.04)])
    geometry = measure_depth(view.depth, CAMERA, None, True)
    labels = view.labels * (view.labels == 2)
    labels[10:40, 10:40] = 3  # beyond the table, with no depth
    labels[300, 300] = 4
    assert list(fit_boxes(labels, geometry)) == [2]
    assert fit_boxes(0 * labels, geometry) == {}
