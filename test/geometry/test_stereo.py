from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from block_world import CAMERA, SHAPE, block, look, table

from fixseg_ros.errors import InputError
from fixseg_ros.geometry.stereo.sensor import USUAL_NEARNESS, measure_stereo

SOLIDS = [table(3, 0, 3), block(0, 0.4, (0.1, 0.08, 0.2)), block(0.15, 0.6, (0.04, 0.04, 0.015))]

pytestmark = pytest.mark.filterwarnings('error::RuntimeWarning')


def photograph(view):
    """Paint a pattern that is fixed in the world, so that both cameras see the same."""
    points = view.eye + CAMERA.rays(SHAPE) @ view.axes * view.depth[..., None]
    random = np.random.default_rng(0)
    waves = random.normal(size=(3, 24)) * np.geomspace(20, 400, 24)
    grey = 110 + 7 * np.sin((points @ waves).astype(np.float32)).sum(axis=-1)
    return cv2.cvtColor(grey.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)


@cache
def pair(baseline):
    left, right = (look(SOLIDS, 45, 0.45, right=x) for x in (0, baseline))
    return left, photograph(left), photograph(right), replace(CAMERA, baseline=baseline)


@pytest.mark.parametrize(('baseline', 'gain'), [(0.03, 1), (0.12, 1), (0.06, 0.6), (0.06, 1.4)])
def test_disparity_is_right_to_a_fraction_of_a_pixel(baseline, gain):
    view, left, right, camera = pair(baseline)
    geometry = measure_stereo(left, cv2.convertScaleAbs(right, alpha=gain), camera, None, True)
    truth = camera.fx * baseline / view.depth
    error = np.abs(geometry.nearness * geometry.parallax - truth)
    visible, known = np.arange(640) > truth + 2, geometry.nearness > 0
    for part in (view.labels == 1, view.labels == 2, np.arange(640) < truth + 15):
        assert known[visible & part].mean() > 0.7
        assert np.median(error[visible & part & known]) < 0.25
    assert (error[known] > 2).mean() < 0.02
    assert geometry.metric
    assert geometry.plane.distance == pytest.approx(0.45, abs=0.003)
    assert geometry.shift[..., 0].max() < 0


def test_a_small_low_object_keeps_its_relief():
    view, left, right, camera = pair(0.06)
    geometry = measure_stereo(left, right, camera, None, True)
    part = (view.labels == 3) & (geometry.nearness > 0)
    points = camera.rays(SHAPE)[part] / geometry.nearness[part, None]
    assert np.median(geometry.plane.height(points)) == pytest.approx(0.015, abs=0.004)


def test_what_the_right_camera_cannot_see_is_unknown():
    view, left, right, camera = pair(0.12)
    geometry = measure_stereo(left, right, camera, None, True)
    edge = np.argmax(view.labels[180] == 2)
    assert (geometry.confidence[170:190, edge - 40 : edge - 6] > 0).mean() < 0.1


def test_confidence_falls_where_there_is_only_noise():
    _, left, _, camera = pair(0.06)
    scene = left.astype(float)
    scene[200:300, 200:400] = 110
    noise = np.random.default_rng(0).normal(0, 2, (2, *scene.shape))
    left, right = (np.array([scene, np.roll(scene, -30, 1)]) + noise).clip(0, 255).astype('u1')
    confidence = measure_stereo(left, right, camera, None, True).confidence
    assert confidence[220:280, 220:380].mean() < 0.2 < 0.7 < confidence[320:, 200:400].mean()


def test_without_a_baseline_nearness_is_scaled_and_not_metric():
    _, left, right, _ = pair(0.06)
    geometry = measure_stereo(left, right, CAMERA, None, True)
    assert not geometry.metric
    known = geometry.nearness[geometry.nearness > 0]
    assert np.median(known) == pytest.approx(USUAL_NEARNESS, rel=0.02)


@pytest.mark.parametrize('fault', ['black', 'same', 'covered'])
def test_a_pair_without_true_matches_measures_nothing(fault):
    _, left, _, camera = pair(0.06)
    images = {
        'black': (0 * left, 0 * left),
        'same': (left, left),
        'covered': (left, 0 * left),
    }
    geometry = measure_stereo(*images[fault], camera, None, True)
    assert geometry.plane is None
    assert np.isfinite(geometry.shift).all()


def test_a_swapped_pair_is_named():
    _, left, right, camera = pair(0.06)
    with pytest.raises(InputError, match='swap left and right'):
        measure_stereo(right, left, camera, None, True)


@pytest.mark.parametrize('shape', [(33, 35), (195, 1567), (1567, 195)])
def test_any_shape_of_image_is_matched(shape):
    grain = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    left = cv2.GaussianBlur(grain, (0, 0), 1.2)
    geometry = measure_stereo(left, np.roll(left, -8, axis=1), CAMERA, None, False)
    assert geometry.shift.shape == (*shape, 2)
    assert np.median(geometry.shift[..., 0]) == pytest.approx(-8, abs=0.2)
