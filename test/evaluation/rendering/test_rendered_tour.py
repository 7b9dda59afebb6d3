"""The tour: its route, its poses, and objects that change."""

from dataclasses import replace

import numpy as np
import pytest

from fixseg_ros import InputError
from fixseg_ros.evaluation.rendering.filming import shoot
from fixseg_ros.evaluation.rendering.scenes import render_scene
from fixseg_ros.evaluation.rendering.staging import stage
from fixseg_ros.evaluation.rendering.tour import DRIFT, LAP
from fixseg_ros.geometry.pose import angle_of, apply, inverse
from fixseg_ros.io.scene import UNJUDGED

SMALL = 128, 96


@pytest.fixture(scope='module')
def tour():
    return replace(stage(4, 'tour', SMALL), sensor=None)


def shown(staging, index):
    return set(np.unique(shoot(staging, index).label).tolist()) - {0, UNJUDGED}


def test_only_a_tour_has_poses_and_it_lasts_over_a_lap():
    assert render_scene(0, 'table', size=SMALL).shots[0].frame.pose is None
    shots = render_scene(0, 'tour', size=SMALL).shots
    assert len(shots) > LAP and shots[-1].frame.pose is not None


def test_the_camera_is_a_robots_and_its_odometry_drifts_slightly(tour):
    poses = np.array([tour.path(index).matrix for index in range(0, LAP, 7)])
    assert 0.8 <= poses[:, 2, 3].min() == poses[:, 2, 3].max() <= 1.3
    assert 20 <= np.degrees(np.arcsin(-poses[:, 2, 2])).mean() <= 35
    assert tour.path(LAP).matrix == pytest.approx(tour.odometry(0).matrix)
    error = shoot(tour, LAP).frame.pose @ inverse(tour.path(LAP).matrix)
    assert (np.linalg.norm(error[:3, 3]), np.degrees(angle_of(error))) == pytest.approx(DRIFT)


def test_each_object_is_seen_and_goes_out_of_view(tour):
    views = [shown(tour, index) for index in range(0, LAP, 10)]
    assert set.union(*views) == set(tour.objects()) and len(tour.objects()) > 10
    assert not set.intersection(*views)


def test_the_true_pose_takes_an_objects_pixels_into_its_true_box(tour):
    shot, boxes = shoot(tour, 12), tour.true_boxes()
    points = shot.frame.camera.rays(shot.label.shape) * shot.frame.depth[..., None]
    assert shown(tour, 12)
    for label in shown(tour, 12):
        offsets = apply(tour.path(12).matrix, points[shot.label == label]) - boxes[label].centre
        assert np.linalg.norm(offsets, axis=1).max() < np.linalg.norm(boxes[label].size) / 2 + 1e-3


def test_objects_are_taken_moved_and_added_and_the_rest_keep_their_labels(tour):
    taken, moved, *_ = before = sorted(shown(tour, 12))
    bodies = tour.objects()
    later = tour.changed(LAP, taken, None).changed(LAP, moved, bodies[moved].pushed(0, 0, 0.03))
    later = later.changed(2 * LAP, 200, bodies[taken])
    assert shown(later, 12) == set(before)
    assert shown(later, LAP + 12) == set(before) - {taken}
    assert shown(later, 2 * LAP + 12) == set(before) - {taken} | {200}
    then, now = later.true_boxes(LAP - 1), later.true_boxes(LAP)
    assert then.keys() - now.keys() == {taken}
    assert np.subtract(now[moved].centre, then[moved].centre) == pytest.approx((0, 0, 0.03))
    with pytest.raises(InputError, match='from 1 to 254'):
        tour.changed(0, UNJUDGED, bodies[taken])
