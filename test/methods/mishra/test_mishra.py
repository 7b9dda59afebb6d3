"""The first paper's chain, on drawn scenes with exact flow."""

from dataclasses import replace

import numpy as np
import pytest

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.imaging.surface_model import SurfaceSample
from fixseg_ros.methods.method import Observation
from fixseg_ros.methods.mishra.chain import Mishra
from fixseg_ros.runtime.stopwatch import Stopwatch

Y, X = np.mgrid[:480, :640]
WOOD, DARK_WOOD, BLUE, GREEN = (60, 110, 170), (36, 66, 102), (200, 80, 30), (50, 190, 60)
BALL = np.hypot(X - 200, Y - 240) < 60
BOX = (np.abs(X - 290) < 70) & (np.abs(Y - 280) < 50)
PEN = (np.abs(X + Y - 600) < 8) & (np.abs(X - Y - 360) < 90)
CROPPED = np.hypot(X - 615, Y - 380) < 70


def find(*things, fixations=()):
    """Segment (mask, colour, flow) things, drawn in that order on a table."""
    image, shift = np.full((480, 640, 3), WOOD, float), np.zeros((480, 640, 2), np.float32)
    surface = image[:60, :60].astype(np.uint8)
    for mask, colour, flow in things:
        image[mask], shift[mask, 0] = colour, flow
    image = (image + np.random.default_rng(0).normal(0, 2, image.shape)).astype(np.uint8)
    geometry = replace(
        Geometry.unknown(Camera(600, 600, 320, 240), image.shape), find_shift=lambda: shift
    )
    seen = Observation(
        image,
        geometry,
        SurfaceSample.of(surface),
        np.reshape(fixations, (-1, 2)),
    )
    return Mishra().find(seen, Mishra().describe(image), Stopwatch())


def assert_masks(findings, *masks):
    found = [segment.full(X.shape) for segment in findings.selected]
    assert len(found) == len(masks)
    for mask in masks:
        assert max((mask & other).sum() / (mask | other).sum() for other in found) > 0.97


def test_contact_boundaries_alone_find_round_thin_and_cropped_things():
    findings = find((BALL, BLUE, 0), (PEN, GREEN, 0), (CROPPED, GREEN, 0))
    assert_masks(findings, BALL, PEN, CROPPED)
    assert all(0.5 <= segment.goodness <= 1 for segment in findings.selected)


def test_flow_alone_finds_a_thing_of_the_surfaces_hue():
    assert_masks(find((BALL, DARK_WOOD, 2)), BALL)


def test_flow_parts_a_thing_from_the_one_behind_it():
    assert_masks(find((BALL, BLUE, 2), (BOX, GREEN, 4)), BOX, BALL & ~BOX)


@pytest.mark.parametrize('things', [[], [(BALL, DARK_WOOD, 0)]], ids=['bare', 'shadow'])
def test_the_surface_gives_nothing(things):
    assert find(*things).selected == ()


def test_a_hole_is_not_an_object():
    findings = find((X >= 0, WOOD, 4), (BALL, DARK_WOOD, 1))
    assert len(findings.fixations)
    assert findings.selected == ()


def test_the_callers_fixation_is_segmented_whatever_its_coverage():
    findings = find((BALL, DARK_WOOD, 0), fixations=[(210.0, 250.0)])
    assert_masks(findings, BALL)
    assert (findings.selected[0].requested, findings.selected[0].goodness) == (True, 0)


def test_a_pen_is_not_parted_from_its_cap():
    assert_masks(find((PEN, GREEN, 0), (PEN & (X > 500), BLUE, 0)), PEN)
