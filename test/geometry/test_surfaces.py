import cv2
import numpy as np
import pytest
from block_world import CAMERA, FLOOR, SHAPE, ball, block, can, look, table, wall

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.surfaces.choice import find_support

THINGS = [block(-0.1, 0.6, (0.1, 0.06, 0.12), yaw=30), ball(0.1, 0.55, 0.04)]


def support(view, noise=0.002, likeness=None, scale=1.0, camera=CAMERA):
    grain = cv2.blur(np.random.default_rng(0).normal(0, 5 * noise, SHAPE), (5, 5))
    known = np.isfinite(view.depth) & (view.depth > 0)
    nearness = np.where(known, scale * (1 / np.maximum(view.depth, 0.01) + grain), 0)
    return find_support(nearness.astype(np.float32), known.astype(np.float32), camera, likeness)


def assert_is_table(plane, view, within=0.003):
    assert plane.distance == pytest.approx(view.eye[2], abs=within)
    assert plane.normal == pytest.approx(view.up, abs=3 * within)


@pytest.mark.parametrize('noise', [0, 0.002, 0.03])
def test_the_table_and_its_edges_are_found_at_any_noise(noise):
    view = look([table(0.6, 0.4, 0.9), FLOOR, *THINGS])
    plane = support(view, noise)
    assert_is_table(plane, view, 0.001 + noise / 3)
    edges = np.array([view.point(*at) for at in [(0.3, 0.7), (-0.3, 0.7), (0, 0.4), (0, 0.9)]])
    assert plane.reach_of(edges) == pytest.approx(0, abs=0.02 + noise)
    assert plane.height(plane.outline) == pytest.approx(0, abs=1e-6)


def test_the_scale_of_nearness_only_scales_the_plane():
    view = look([table(), FLOOR, *THINGS])
    assert support(view, scale=8).coefficients == pytest.approx(8 * support(view).coefficients)


@pytest.mark.parametrize('things', [THINGS, []])
def test_a_small_table_beats_the_floor_around_it(things):
    view = look([table(0.4, 0.45, 0.75), FLOOR, *things])
    assert (view.labels == 2).sum() > 3 * (view.labels == 1).sum()
    assert_is_table(support(view), view)


@pytest.mark.parametrize('noise', [0.002, 0.02])
def test_a_wall_that_fills_the_view_is_neither_chosen_nor_leaked_into(noise):
    view = look([table(0.5), wall(0.9), *THINGS], pitch=5, height=0.2)
    assert (view.labels == 2).sum() > 3 * (view.labels == 1).sum()
    plane = support(view, noise)
    assert_is_table(plane, view, 0.01)
    assert plane.reach_of(view.point(0.45, 0.88)) < -0.1
    assert plane.reach_of(view.point(0, 0.9, 0.3)) < 0.02 + noise * 1.5


@pytest.mark.parametrize(
    ('pitch', 'solids'),
    [
        (90, [block(0, 0, (0.32, 0.24, 0.1)), ball(0.24, 0.1, 0.02)]),
        (55, [block(0, 0.3, (0.4, 0.3, 0.12)), block(0, 0.3, (0.05, 0.05, 0.05), bottom=0.12)]),
        (35, [block(0, 0.6, (0.5, 0.05, 0.4))]),
    ],
)
def test_the_top_or_face_of_a_large_box_is_not_the_support(pitch, solids):
    view = look([table(2, -1, 1.2), *solids], pitch)
    assert_is_table(support(view), view)


def test_the_sample_chooses_between_two_surfaces():
    shelf = block(0.35, 0.7, (0.5, 0.8, 0.02), bottom=0.08)
    view = look([block(-0.3, 0.7, (0.6, 0.8, 0.02), bottom=-0.02), shelf, FLOOR])
    for number, distance in ((1, 0.5), (2, 0.4)):
        plane = support(view, likeness=(view.labels == number).astype(np.float32))
        assert plane.distance == pytest.approx(distance, abs=0.003)


def test_the_outline_holds_what_hides_a_corner():
    view = look([table(0.6, 0.4, 0.9), FLOOR, block(0.2, 0.8, (0.2, 0.2, 0.12))])
    assert support(view).reach_of(view.point(0.27, 0.87)) > 0


def test_a_table_that_an_object_cuts_in_two_is_one_table():
    view = look([table(0.8, 0.5, 0.8), FLOOR, block(0.05, 0.65, (0.1, 0.32, 0.15))])
    plane = support(view)
    assert min(plane.reach_of(view.point(x, 0.65)) for x in (-0.3, 0.3)) > 0.05


def test_another_table_of_the_same_height_stays_outside():
    other = block(0, 1.5, (0.8, 0.4, 0.03), bottom=-0.03)
    view = look([table(), other, FLOOR, *THINGS])
    assert support(view).reach_of(view.point(0, 1.5)) < -0.5


@pytest.mark.parametrize('distortion', [(), (-0.25, 0.08, 0, 0)])
def test_the_image_border_and_a_dead_band_are_not_edges(distortion):
    camera = Camera(560, 560, 319.5, 239.5, distortion=distortion)
    view = look([table(9, -1, 9), can(0, 0.3, 0.03, 0.1)], pitch=60, camera=camera)
    view.depth[:, -45:] = 0
    assert support(view, camera=camera).reach(camera.rays(SHAPE)).min() > 1


def test_the_sample_extends_a_surface_that_is_mostly_unmeasured():
    view = look([table(), FLOOR, *THINGS])
    view.depth[:, :360][view.labels[:, :360] == 1] = 0
    plane = support(view, likeness=(view.labels == 1).astype(np.float32))
    assert plane.reach_of(view.point(-0.3, 0.7)) > 0.05


def test_noise_alone_or_a_ceiling_is_no_support():
    ones = np.ones(SHAPE, np.float32)
    scatter = np.random.default_rng(0).uniform(0.2, 3, SHAPE).astype(np.float32)
    assert find_support(scatter, ones, CAMERA, None) is None
    assert find_support(ones, 0 * ones, CAMERA, None) is None
    assert support(look([block(0, 0, (30, 30, 0.1), bottom=1.5)], pitch=-30)) is None
