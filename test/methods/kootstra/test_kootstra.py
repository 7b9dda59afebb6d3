"""The superpixel stages and the whole method, on a block world whose geometry is exact.

The camera looks straight down on a table one metre away.
"""

from dataclasses import replace
from importlib import import_module

import cv2
import numpy as np
import pytest

from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.labelled_patches import LabelledPatches
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.imaging.superpixels import smooth_lab, superpixels
from fixseg_ros.methods.kootstra.boundary.local_planes import fit_local_planes
from fixseg_ros.methods.kootstra.boundary.patches import (
    describe_patches,
    find_patches,
    smooth_histograms,
)
from fixseg_ros.methods.kootstra.chain import Kootstra
from fixseg_ros.methods.kootstra.model import KootstraModel, condition_of
from fixseg_ros.methods.kootstra.segmentation.hypotheses import Hypothesis
from fixseg_ros.methods.kootstra.segmentation.superpixel_cut import build_field, cut_from
from fixseg_ros.methods.kootstra.selection.gestalt import Gestalt
from fixseg_ros.methods.method import Observation
from fixseg_ros.models.weights import Weights, load_weights
from fixseg_ros.runtime.stopwatch import Stopwatch

SHAPE = (480, 640)
CAMERA = Camera(525, 525, 319.5, 239.5)
SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
TABLE_COLOUR, RED, BLUE, GREEN = (150, 170, 185), (40, 40, 200), (190, 80, 30), (30, 90, 30)
# (x, y, width, height) in pixels, metres above the table, and colour. The last two touch.
BLOCKS = (
    ((90, 90, 90, 80), 0.08, RED),
    ((330, 260, 90, 100), 0.05, BLUE),
    ((420, 320, 80, 80), 0.14, GREEN),
)


def world(blocks=BLOCKS, reach=1.0):
    """An observation and its true labels. The table extends `reach` metres from its middle."""
    image = np.full((*SHAPE, 3), TABLE_COLOUR, float)
    depth, label = np.ones(SHAPE, np.float32), np.zeros(SHAPE, np.uint8)
    for number, ((x, y, width, height), rise, colour) in enumerate(blocks, start=1):
        window = np.s_[y : y + height, x : x + width]
        image[window], depth[window], label[window] = colour, 1 - rise, number
    image = (image + np.random.default_rng(0).normal(0, 2, image.shape)).astype(np.uint8)
    plane = SupportPlane(np.array([0.0, 0.0, 1.0]), np.column_stack([reach * SQUARE, np.ones(4)]))
    sure, shift = np.ones(SHAPE, np.float32), np.zeros((*SHAPE, 2), np.float32)
    geometry = Geometry('depth', CAMERA, 1 / depth, sure, lambda: shift, 40.0, plane, True)
    return Observation(image, geometry, None, np.zeros((0, 2))), label


def f1(segment, truth):
    return 2 * (segment.full(SHAPE) & truth).sum() / (segment.area + truth.sum())


def find(seen, weights=None):
    method = Kootstra(weights or load_weights())
    return method.find(seen, method.describe(seen.image), Stopwatch())


def measures(blocks, number=1, **options):
    seen, label = world(blocks, **options)
    frame = LabelledPatches.of(seen.image, seen.geometry, label)
    members = frame.owner == number
    hypothesis = Hypothesis(members, frame.patches.segment(members, np.zeros(2)))
    return Gestalt.of(seen.image, frame.patches).measure(hypothesis)


def halves(nearness):
    """The local planes of the image's left and right halves."""
    labels = np.zeros(SHAPE, np.int32)
    labels[:, 320:] = 1
    geometry = replace(world(())[0].geometry, nearness=np.float32(nearness))
    return fit_local_planes(labels, 2, geometry)


RAY_X = CAMERA.rays(SHAPE)[..., 0]


class TestPatches:
    def test_statistics_match_the_pixels(self):
        seen, _ = world()
        lab = smooth_lab(seen.image)
        patches = describe_patches(superpixels(lab), lab, seen.geometry)
        index = patches.at(np.array([130.0, 120.0]))
        mask = patches.superpixels.labels == index
        assert patches.area[index] == mask.sum()
        np.testing.assert_allclose(patches.colour[index], lab[mask].mean(axis=0))
        np.testing.assert_allclose(patches.centre[index], np.argwhere(mask).mean(axis=0)[::-1])
        np.testing.assert_allclose(patches.histograms.sum(axis=1), 1)
        segment = patches.segment(np.arange(len(patches.area)) == index, np.zeros(2))
        assert np.array_equal(segment.full(SHAPE), mask)

    def test_smoothing_a_histogram_keeps_its_sum_and_spreads_along_all_three_axes(self):
        cube = np.zeros((8, 8, 8))
        cube[3, 4, 5] = 1
        smooth = smooth_histograms(cube.ravel()).reshape(8, 8, 8)
        assert smooth.sum() == pytest.approx(1)
        assert smooth[2, 4, 5] == pytest.approx(smooth[3, 3, 5]) == pytest.approx(smooth[3, 4, 4])
        assert 0 < smooth[2, 4, 5] < smooth[3, 4, 5]

    def test_a_plane_is_recovered_despite_a_strip_of_its_neighbour(self):
        nearness = 1.25 + 0.5 * RAY_X
        nearness[:, 310:320] = 0.6
        planes = halves(nearness)
        normal = -np.array([0.5, 0, 1.25]) / np.hypot(0.5, 1.25)
        np.testing.assert_allclose(planes.normal, [normal, normal], atol=0.01)
        np.testing.assert_allclose(planes.tilt, np.arctan2(0.5, 1.25), atol=0.01)

    def test_a_superpixel_with_too_little_disparity_has_no_plane(self):
        planes = halves(RAY_X > -0.05)
        assert planes.known.tolist() == [False, True]
        both, angle, gaps = planes.between(np.array([[0, 1]]))
        assert not (both.any() or angle.any() or gaps.any())

    @pytest.mark.parametrize(
        ('nearness', 'signs'),
        [(1 + abs(RAY_X), [1, 1]), (2 - abs(RAY_X), [-1, -1]), (1 + (RAY_X > 0), [-1, 1])],
        ids=['concave', 'convex', 'step'],
    )
    def test_the_signs_of_the_gaps_tell_folds_and_steps_apart(self, nearness, signs):
        assert np.sign(halves(nearness).between(np.array([[0, 1]]))[2][0]).tolist() == signs


class TestCut:
    @staticmethod
    def cut(seen, point):
        patches = find_patches(seen.image, seen.geometry)
        field = build_field(patches, KootstraModel.load(load_weights(), 'depth').energy)
        return patches.segment(cut_from(field, patches.at(np.array(point))), point)

    @pytest.mark.parametrize(('point', 'number'), [((95, 95), 1), ((410, 340), 2), ((430, 340), 3)])
    def test_it_grows_to_the_fixated_block_alone(self, point, number):
        seen, label = world()
        assert f1(self.cut(seen, point), label == number) > 0.95

    def test_disparity_joins_the_colours_of_one_block(self):
        seen, label = world((((200, 200, 50, 90), 0.1, RED), ((250, 200, 50, 90), 0.1, BLUE)))
        assert f1(self.cut(seen, (225, 240)), label > 0) > 0.95

    def test_a_twin_that_does_not_touch_is_left_out(self):
        seen, label = world((((200, 200, 50, 50), 0.1, RED), ((280, 200, 50, 50), 0.1, RED)))
        assert f1(self.cut(seen, (225, 225)), label == 1) > 0.9

    def test_a_fixation_on_the_table_does_not_spread_over_it(self):
        assert self.cut(world()[0], (500, 100)).area < 0.03 * np.prod(SHAPE)


class TestMeasures:
    @pytest.mark.parametrize('name', ['plane_contrast', 'out_of_planeness'])
    def test_the_3d_measures_rank_a_block_over_a_mat_over_a_print(self, name):
        block, mat, flat = (
            getattr(measures([((200, 200, 90, 90), rise, RED)]), name) for rise in (0.1, 0.01, 0)
        )
        assert block > mat > flat + 0.05
        assert flat == pytest.approx(0, abs=1e-3)

    def test_part_of_a_face_is_as_far_out_of_plane_but_has_less_plane_contrast(self):
        around, middle = ((150, 150, 200, 200), 0.1, BLUE), ((210, 210, 80, 80), 0.1, RED)
        part, whole = measures([around, middle], 2), measures([middle])
        assert part.out_of_planeness == pytest.approx(whole.out_of_planeness, rel=0.05)
        assert part.plane_contrast < 0.1 * whole.plane_contrast

    def test_what_stands_beyond_the_table_is_not_out_of_plane(self):
        assert measures(BLOCKS, reach=0.1).out_of_planeness == 0

    def test_a_rare_colour_is_more_unique_than_a_common_one_or_the_tables(self):
        block, rug = (60, 60, 90, 90), ((300, 0, 340, 400), 0, RED)
        rare = measures([(block, 0.1, RED)]).colour_uniqueness
        common = measures([(block, 0.1, RED), rug]).colour_uniqueness
        assert rare > common + 0.2
        assert common > measures([(block, 0.1, RED)], number=0).colour_uniqueness + 0.2


def degraded(seen, condition):
    geometry = seen.geometry
    noise = cv2.blur(np.random.default_rng(1).normal(0, 0.03, SHAPE).astype(np.float32), (9, 9))
    noisy = 1.7 * (geometry.nearness + noise)
    plane = SupportPlane(1.7 * geometry.plane.coefficients, geometry.plane.outline / 1.7)
    variants = {
        'depth': geometry,
        'motion': replace(geometry, source='motion', nearness=noisy, plane=plane, metric=False),
        'no plane': replace(geometry, plane=None),
        'nothing': Geometry.unknown(CAMERA, SHAPE),
    }
    return replace(seen, geometry=variants[condition])


class TestMethod:
    @pytest.mark.parametrize(
        ('given', 'condition'),
        [
            ('depth', 'depth'),
            ('motion', 'motion'),
            ('no plane', 'planeless'),
            ('nothing', 'planeless'),
        ],
    )
    def test_each_block_is_selected_once_and_nothing_else(self, given, condition):
        seen, label = world()
        seen = degraded(seen, given)
        assert condition_of(seen.geometry) == condition
        selected = find(seen).selected
        assert len(selected) == 3
        assert all(max(f1(one, label == n) for one in selected) > 0.9 for n in (1, 2, 3))

    def test_a_bare_table_has_no_objects(self):
        seen, _ = world(())
        assert not find(seen).selected
        assert not find(replace(seen, image=np.zeros_like(seen.image))).selected

    def test_every_requested_fixation_is_answered_whatever_its_goodness(self):
        points = np.array([[550.0, 60.0], [120.0, 120.0], [150.0, 140.0]])
        found = find(replace(world()[0], fixations=points))
        block, table, *others = found.selected
        assert block.requested and block.holds(points).tolist() == [False, True, True]
        assert table.requested and table.holds(points)[0] and table.goodness < 0.2
        assert [one.requested for one in others] == [False, False]
        assert np.array_equal(found.fixations[:3], points)

    def test_the_boundary_map_marks_outlines_and_points_into_the_block(self):
        boundary = find(world()[0]).boundary()
        left_side = np.s_[100:160, 87:92]
        assert np.median(boundary.probability[left_side].max(axis=1)) > 0.8
        assert boundary.probability[:60].max() < 0.2
        assert boundary.ownership[left_side][..., 0].sum() > 40


@pytest.fixture
def fit_kootstra():
    pytest.importorskip('timm', reason='training needs the `train` extra')
    return import_module('fixseg_ros.training.kootstra').fit_kootstra


class TestTraining:
    def test_a_fit_is_repeatable_complete_and_finds_blocks_that_it_has_not_seen(self, fit_kootstra):
        rng = np.random.default_rng(2)
        examples = [
            world(
                [
                    ((x, int(rng.integers(50, 300)), 90, 90), rng.uniform(0.03, 0.2), colour)
                    for x, colour in zip((80, 300, 390), rng.integers(20, 230, (3, 3)), strict=True)
                ]
            )
            for _ in range(4)
        ]
        arrays, again = fit_kootstra(iter(examples), 5), fit_kootstra(examples, 5)
        assert all(name.startswith('kootstra/') for name in arrays)
        assert all(np.array_equal(array, again[name]) for name, array in arrays.items())
        seen, label = world()
        assert max(f1(one, label == 1) for one in find(seen, Weights(arrays)).selected) > 0.9

    def test_examples_with_no_object_are_refused(self, fit_kootstra):
        with pytest.raises(InputError, match='labelled object'):
            fit_kootstra([world(())], 0)

    def test_a_negative_smoothness_is_refused_by_name(self):
        arrays = {**load_weights().arrays, 'kootstra/motion/smoothness': np.array([-1.0])}
        with pytest.raises(InputError, match='kootstra/motion/smoothness'):
            Kootstra(Weights(arrays))
