"""Each flaw of the simulated cameras, alone."""

from dataclasses import replace

import numpy as np
import pytest

from fixseg_ros import Camera
from fixseg_ros.evaluation.rendering.depth_sensor import DepthSensor, sense_depth
from fixseg_ros.evaluation.rendering.optics import Optics, develop
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import World, box, look_at, paint, plane

CAMERA = Camera(300, 300, 159.5, 119.5)
GREY = 180, 180, 180
PERFECT_LENS = Optics(blur=0, noise=0)
PERFECT_SENSOR = DepthSensor(0, 0, 1e-6, (0, 0), ragged=0, fatten=0, baseline=0, dropout=0)
FLAT = np.full((240, 320, 3), 0.16, np.float32)
STEP = FLAT * np.where(np.arange(320) < 160, 1, 4).astype(np.float32)[:, None]


def photograph(radiance, motion=(0, 0), **flaws):
    optics = replace(PERFECT_LENS, **flaws)
    return develop(np.random.default_rng(0), radiance, CAMERA, optics, 0, motion).astype(float)


def sense(look=GREY, distance=1.0, size=(0.25, 0.15, 0.25), **flaws):
    """From above, at the defaults, the box covers rows 90 to 149 and columns 110 to 209."""
    world = World(plane(GREY), [box(size, (0, 0), look)])
    view = render_view(world, look_at(distance=distance, pitch=90), CAMERA, (320, 240))
    return sense_depth(np.random.default_rng(0), view, 300, replace(PERFECT_SENSOR, **flaws))


def test_a_perfect_lens_applies_only_gamma_and_saturates():
    assert (photograph(FLAT) == 102).all()
    assert (photograph(FLAT * 50) == 255).all()


def test_noise_has_its_stated_size():
    assert photograph(FLAT, noise=4).std() == pytest.approx(4, rel=0.05)
    assert photograph(FLAT * 0, noise=4).mean() < 2  # what falls below black stays black


def test_vignetting_loses_its_share_at_35_degrees():
    wide = np.full((240, 400, 3), 0.64, np.float32)
    row = photograph(wide, vignette=0.4)[120, :, 0]
    assert (row[370] / row[160]) ** 2 == pytest.approx(0.6, abs=0.02)


def test_motion_blur_smears_along_the_motion_and_leaves_edges_in_place():
    assert np.array_equal(photograph(STEP, (0, 16), shutter=0.5), photograph(STEP))
    light = (photograph(STEP, (16, 0), shutter=0.5)[120, :, 0] / 255) ** 2
    assert np.count_nonzero((light > 0.17) & (light < 0.63)) == 8
    assert light[159:161].mean() == pytest.approx(0.4, abs=0.01)


def test_sharpening_leaves_halos():
    image = photograph(STEP, sharpen=0.8)
    assert image.min() < 90
    assert image.max() > 215


def test_depth_noise_grows_with_the_square_of_the_range():
    near, far = (sense(distance=distance, noise=0.003)[:60].std() for distance in (1, 2))
    assert far / near == pytest.approx(4, rel=0.05)


def test_depth_edges_are_fattened_and_offset():
    rows, columns = np.nonzero(sense(fatten=2, offset=(3, 0)) < 0.9)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (88, 151, 111, 214)


@pytest.mark.parametrize(('baseline', 'first'), [(0.06, 104), (-0.06, 210)])
def test_a_near_edge_casts_a_depth_shadow_away_from_the_projector(baseline, first):
    holes = np.flatnonzero(sense(baseline=baseline)[120] == 0)
    assert holes.min() == pytest.approx(first, abs=1)
    assert len(holes) == pytest.approx(300 * 0.06 * (1 / 0.75 - 1), abs=1)


def test_dark_clear_and_thin_things_lose_their_depth():
    def lost(look, **arguments):
        return (sense(look, dropout=1.1, **arguments)[118:122, 130:190] == 0).mean()

    assert lost(GREY) < 0.02
    assert lost((10, 10, 10)) > 0.5
    assert lost(replace(paint(GREY), clear=0.8)) > 0.9
    assert lost(GREY, size=(0.25, 0.02, 0.01)) > 0.3
