from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest

from fixseg_ros import Camera, Object, Result, Stages, Status
from fixseg_ros.drawing.overlay import TINT, colour_of, draw_overlay
from fixseg_ros.drawing.sheet import draw_sheet
from fixseg_ros.drawing.stages import (
    FIXATION,
    REJECTED,
    draw_boundary,
    draw_fixations,
    draw_geometry,
    draw_segments,
)
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.imaging.boundary_map import BoundaryMap
from fixseg_ros.imaging.segment import Segment

SHAPE = (240, 320)
IMAGE = np.full((*SHAPE, 3), 100, np.uint8)
IMAGE.flags.writeable = False


def result(labels):
    masks = {int(id): (labels == id).astype(np.uint8) for id in np.unique(labels) if id}
    objects = [Object(i, np.empty((0, 2)), cv2.boundingRect(m), 1, 1.0) for i, m in masks.items()]
    return Result(labels, tuple(objects), Status.MOTION)


def square(x, y, side, value=True, dtype=bool):
    mask = np.zeros(SHAPE, dtype)
    mask[y : y + side, x : x + side] = value
    return mask


@pytest.fixture
def blank():
    zeros, vectors = np.zeros(SHAPE, np.float32), np.zeros((*SHAPE, 2), np.float32)
    geometry = Geometry('motion', Camera(100, 100, 160, 120), zeros, zeros, None, 0, None, False)
    return Stages(IMAGE, geometry, BoundaryMap(zeros, vectors), np.empty((0, 2)), (), ())


def test_ids_seen_together_have_distinct_colours():
    for start in (1, 1000, 65528):
        colours = [np.array(colour_of(id)) for id in range(start, start + 8)]
        assert min(np.linalg.norm(a - b) for a, b in combinations(colours, 2)) > 40


def test_an_object_is_tinted_in_its_colour_but_its_hole_is_not():
    labels = square(60, 40, 160, 700, np.uint16) - square(110, 90, 60, 700, np.uint16)
    overlay = draw_overlay(IMAGE, result(labels))
    tinted = 100 * (1 - TINT) + TINT * np.array(colour_of(700))
    assert np.median(overlay[labels > 0], axis=0) == pytest.approx(tinted, abs=1)
    assert overlay[40, 140] == pytest.approx(colour_of(700), abs=20)
    assert (overlay[95:145, 115:165] == 100).all()
    assert (overlay[:, :50] == 100).all()


@pytest.mark.parametrize('place', [(0, 0, 1), (319, 239, 1), (0, 0, 320)])
def test_specks_and_objects_at_the_edge_are_drawn(place):
    overlay = draw_overlay(IMAGE, result(square(*place, 65535, np.uint16)))
    assert (overlay == colour_of(65535)).all(axis=2).sum() > 50  # the tag is in view


@pytest.mark.parametrize('bulge', [30, 250])
def test_a_tag_stays_in_the_middle_of_a_long_object_whichever_end_is_wider(bulge):
    labels = square(bulge, 97, 46, 1, np.uint16)
    labels[100:140, 30:296] = 1
    inked = np.argwhere(draw_overlay(IMAGE, result(labels)).max(axis=2) < 60)
    assert inked.mean(axis=0) == pytest.approx((120, 163), abs=25)


def test_no_objects_is_a_copy_of_the_image():
    overlay = draw_overlay(IMAGE, result(np.zeros(SHAPE, np.uint16)))
    assert np.array_equal(overlay, IMAGE)
    assert not np.shares_memory(overlay, IMAGE)


@pytest.mark.parametrize('draw', [draw_geometry, draw_boundary, draw_fixations, draw_segments])
def test_a_stage_that_found_nothing_is_plain_grey(blank, draw):
    picture = draw(blank)
    assert (picture.shape, picture.dtype) == (IMAGE.shape, np.uint8)
    assert len(np.unique(picture)) == 1


def test_near_is_red_far_is_blue_and_the_plane_is_outlined(blank):
    corners = np.array([[-1, -1, 1], [1, -1, 1], [1, 1, 1], [-1, 1, 1]], float)
    geometry = replace(
        blank.geometry,
        nearness=1 + square(140, 100, 40, 1, np.float32),
        confidence=np.ones(SHAPE, np.float32),
        plane=SupportPlane(np.array([0, 0, 1.0]), corners),
    )
    picture = draw_geometry(replace(blank, geometry=geometry))
    assert (picture[120, 160].argmax(), picture[120, 100].argmax()) == (2, 0)
    assert picture[120, 60].min() > 240


def test_ownership_ticks_lie_on_the_objects_side(blank):
    probability, ownership = np.zeros(SHAPE, np.float32), np.zeros((*SHAPE, 2), np.float32)
    probability[:, 100], ownership[:, 100] = 1, (1, 0)
    boundary, fixations = BoundaryMap(probability, ownership), np.array([[200.0, 50.0]])
    picture = draw_boundary(replace(blank, boundary=boundary, fixations=fixations))
    assert picture[:, 105].max() > 150 > picture[:, 95].max()
    assert tuple(picture[50, 200]) == FIXATION


def test_selected_segments_are_filled_and_rejected_ones_only_outlined(blank):
    kept, dropped = (Segment.from_mask(square(x, 50, 100), (x, 50)) for x in (20, 200))
    picture = draw_segments(replace(blank, selected=(kept,), rejected=(dropped,)))
    background = picture[0, 0]
    assert (picture[60, 30] != background).any()
    assert (picture[60, 210] == background).all()
    assert picture[60, 200].argmax() == 2


def test_a_rejected_part_shows_within_a_selected_segment(blank):
    whole, part = (Segment.from_mask(square(20, 50, side), (30, 60)) for side in (150, 40))
    picture = draw_segments(replace(blank, selected=(whole,), rejected=(part,)))
    assert picture[70, 59].tolist() == pytest.approx(REJECTED, abs=40)


def test_a_fixation_is_a_dot_at_its_pixel(blank):
    picture = draw_fixations(replace(blank, fixations=np.array([[200.0, 50.0]])))
    assert np.argwhere((picture == FIXATION).all(axis=2)).mean(axis=0) == pytest.approx(
        (50, 200), abs=0.5
    )


def test_a_sheet_holds_its_pictures_unchanged():
    sheet = draw_sheet([('', IMAGE), ('', IMAGE + 1)])
    left, right = (np.nonzero((sheet == level).all(axis=2))[1] for level in (100, 101))
    assert len(left) == len(right) == 240 * 320
    assert left.max() < right.min()
