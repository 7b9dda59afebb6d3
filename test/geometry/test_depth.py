import numpy as np
import pytest
from block_world import CAMERA, FLOOR, SHAPE, block, look, table
from hypothesis import given, settings
from hypothesis import strategies as st

from fixseg_ros.evaluation.figures.boxes import fit_boxes
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.depth import VIRTUAL_PARALLAX, measure_depth

UNKNOWN = [0, -1, np.nan, np.inf, -np.inf, 1e-40]

pytestmark = pytest.mark.filterwarnings('error::RuntimeWarning')


def test_nearness_is_the_inverse_of_depth_and_the_plane_is_found():
    view = look([table(), FLOOR, block(0, 0.6, (0.1, 0.1, 0.1))])
    geometry = measure_depth(view.depth, CAMERA, None, True)
    assert np.array_equal(geometry.nearness, 1 / view.depth)
    assert np.allclose(geometry.shift[..., 0], -geometry.parallax * geometry.nearness)
    assert not geometry.shift[..., 1].any()
    assert geometry.plane.distance == pytest.approx(0.5, abs=0.001)
    assert geometry.nearness.dtype == geometry.confidence.dtype == geometry.shift.dtype == 'f4'


@pytest.mark.parametrize('unknown', UNKNOWN)
def test_a_hole_stays_unknown_and_its_shift_is_the_farther_side(unknown):
    depth = np.full(SHAPE, 2, np.float32)
    depth[100:200, 300:400] = 0.5
    depth[100:200, 280:300] = depth[100:200, 400:420] = depth[:5] = unknown
    geometry = measure_depth(depth, CAMERA, None, True)
    for hole in (np.s_[150, 290], np.s_[150, 410], np.s_[2, 350]):
        assert geometry.nearness[hole] == geometry.confidence[hole] == 0
        assert geometry.shift[hole][0] == -VIRTUAL_PARALLAX / 2
    assert geometry.confidence[100, 350] < geometry.confidence[150, 350] == 1


def test_an_object_is_not_smeared_into_what_is_out_of_range():
    view = look([table(), block(0, 0.85, (0.1, 0.1, 0.3))])
    shift = -measure_depth(view.depth, CAMERA, None, True).shift[..., 0]
    assert shift[view.labels == 0].min() > 0
    assert shift[30, 100] < 0.9 * shift[30, 320]


@pytest.mark.parametrize('unknown', UNKNOWN)
def test_no_depth_at_all_measures_nothing(unknown):
    geometry = measure_depth(np.full(SHAPE, unknown, np.float32), CAMERA, None, False)
    assert (geometry.plane, geometry.parallax, geometry.metric) == (None, 0, False)
    assert not (geometry.nearness.any() or geometry.confidence.any() or geometry.shift.any())


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(0, 2**32), st.sampled_from([(32, 32), (33, 250), (250, 33), (120, 160)]))
def test_any_patchwork_of_depth_and_labels_gives_finite_results(seed, shape):
    random = np.random.default_rng(seed)
    camera = Camera.nominal(*shape[::-1])
    depth = (1 / np.maximum(camera.rays(shape) @ random.uniform(0, 2, 3), 1e-3)).astype('f4')
    labels = np.zeros(shape, np.uint16)
    for _ in range(random.integers(8)):
        top, left = random.integers(shape)
        patch = np.s_[top : top + random.integers(1, 60), left : left + random.integers(1, 250)]
        depth[patch] = random.choice([*UNKNOWN, 0.011, 0.3, 0.7, 60, 3e38])
        labels[patch] = random.choice([1, 2, 65535])
    geometry = measure_depth(depth, camera, random.random(shape, np.float32), True)
    assert np.isfinite(geometry.shift).all()
    assert geometry.confidence.min() >= 0 and geometry.confidence.max() <= 1
    for box in fit_boxes(labels, geometry).values():
        assert np.isfinite([*box.centre, *box.size, *box.orientation]).all()
        assert min(box.size) > 0
