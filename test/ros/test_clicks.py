"""From a click to a fixation, and to the selected id."""

import numpy as np
import pytest
from bench import DOWN, Bench
from messages import camera_info

from fixseg_ros import Box, Camera, InputError, Object
from fixseg_ros.frame import MAX_FIXATIONS
from fixseg_ros.mapping.listing import KnownObject
from fixseg_ros.ros.clicks import Click

CAMERA = Camera(40, 40, 16, 16)
LABELS = np.zeros((32, 32), np.uint16)
LABELS[10:15, 18:23] = 7
UPRIGHT = (0, 0, 0, 1)
THING = Object(
    7, np.zeros((1, 2)), (18, 10, 5, 5), 25, 0.9, Box((0.1, -0.1, 1), (0.1,) * 3, UPRIGHT)
)
BEHIND = KnownObject(9, Box((-3, 0, 0.1), (0.4, 0.1, 0.2), (0, 0, 0.6, 0.8)), 0.9, False, 1.0)


def clicked(click, camera=CAMERA):
    """The camera looks down from (2, 0, 1) in odom, which is 10 m along in a seldom sent map."""
    bench = Bench()
    bench.answer(labels=LABELS, objects=(THING,), known=(BEHIND,))
    bench.link('odom', 'eye', (2, 0, 1, *DOWN))
    bench.link('map', 'odom', (10, 0, 0, *UPRIGHT), 3.0)
    bench.give(info=camera_info(camera, (32, 32)))
    bench.buffer.put_click(click)
    for _ in range(2):
        bench.give(info=camera_info(camera, (32, 32)))
    assert bench.reports[0].selected is bench.reports[2].selected is None
    fixations = bench.frames[1].fixations
    return bench.reports[1].selected, fixations is not None and fixations.tolist(), bench.warnings


@pytest.mark.parametrize(
    'click',
    [
        Click(20, 12),
        Click(20, 12, 0.93, 'eye'),
        Click(20, 12, 0, 'base_link'),
        Click(0.1, -0.1, 1, '', metric=True),
        Click(2.1, 0.1, 0, 'odom', metric=True),
        Click(12.1, 0.1, 0, 'map', metric=True),
    ],
)
def test_a_pixel_or_a_point_in_any_frame_selects_what_is_there(click):
    assert clicked(click) == (7, [[20, 12]], [])


def test_a_fraction_of_a_pixel_is_a_pixel():
    assert clicked(Click(20.5, 12.5, 0, 'eye')) == (7, [[20.5, 12.5]], [])


def test_nothing_there_is_zero():
    assert clicked(Click(3, 4)) == (0, [[3, 4]], [])


def test_a_point_far_behind_an_object_is_not_that_object():
    assert clicked(Click(0.2, -0.2, 2, 'eye', metric=True))[0] == 0


def test_a_box_of_the_map_is_selected_though_it_is_out_of_view():
    assert clicked(Click(-2.95, 0.18, 0.2, 'odom', metric=True)) == (9, False, [])


@pytest.mark.parametrize(
    ('click', 'cause'),
    [
        (Click(2.1, 0.1, 0.05, 'odom'), 'seems to be in metres, not a pixel; a 3D point'),
        (Click(20.3, 12.6, 0.0, 'map'), 'goes to clicked_point'),
        (Click(1.0, 0.0, 1.0), 'goes to clicked_point'),
        (Click(-15, 12), 'is not a pixel of the 32x32 image'),
        (Click(np.nan, 12), 'is not a pixel'),
        (Click(np.inf, 0, 1, 'eye', metric=True), 'is not a point'),
        (Click(-2.8, 0, 0.2, 'odom', metric=True), 'out of view'),
        (Click(0, 0, -1, 'eye', metric=True), 'out of view'),
        (Click(0, 0, 1, 'moon', metric=True), "does not link 'moon' to 'eye'"),
    ],
)
def test_a_click_that_cannot_be_used_selects_nothing_and_says_why(click, cause):
    selected, fixations, (warning,) = clicked(click)
    assert (selected, fixations) == (0, False) and cause in warning


def test_a_point_that_the_lens_model_folds_into_the_view_is_out_of_it():
    camera = Camera(40, 40, 16, 16, distortion=(-0.2, 0, 0, 0, 0))
    assert 0 < camera.project(np.array([[2.2, 0, 1]]))[0, 0] < 32
    assert 'out of view' in clicked(Click(2.2, 0, 1, 'eye', metric=True), camera)[2][0]


def test_too_many_clicks_are_refused_and_the_first_ones_kept():
    bench, pixels = Bench(), [[index % 32, 20 + index // 32] for index in range(MAX_FIXATIONS)]
    for pixel in pixels:
        bench.buffer.put_click(Click(*pixel))
    with pytest.raises(InputError, match='limit'):
        bench.buffer.put_click(Click(1, 1))
    bench.give()
    assert bench.frames[0].fixations.tolist() == pixels
