from dataclasses import replace
from itertools import count

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from fixseg_ros import Frame
from fixseg_ros.evaluation.rendering.surfaces import surface_texture
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import Material, World, box, look_at, plane
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.motion.corners import transform
from fixseg_ros.geometry.motion.egomotion import find_egomotion
from fixseg_ros.geometry.motion.image_motion import ImageMotionEstimator
from fixseg_ros.geometry.motion.matches import match_corners
from fixseg_ros.geometry.motion.rotation import fit_rotation, parallax_beyond
from fixseg_ros.geometry.motion.sensor import MotionSensor
from fixseg_ros.geometry.motion.sweep import soften, sweep

CAMERA = Camera(580, 580, 319.5, 239.5)
POSE = look_at(distance=0.8, pitch=50)


def mottle(seed, shape=(480, 640)):
    coarse = np.random.default_rng(seed).integers(40, 220, (shape[0] // 8, shape[1] // 8, 3))
    return cv2.resize(coarse.astype(np.uint8), shape[::-1], interpolation=cv2.INTER_CUBIC)


@pytest.fixture(scope='module')
def world():
    cloth = Material(surface_texture(np.random.default_rng(0), 'speckled'))
    carton = box((0.14, 0.14, 0.12), (0, 0), Material(mottle(1, (128, 128))))
    return World(plane(cloth, tile=0.6), [carton])


def follower(rate=30):
    """Gives the motion to each image from the one before."""
    estimator, index = ImageMotionEstimator(), count()
    return lambda image: estimator.estimate(Frame(image, next(index) / rate).preprocessed())


def run(world, poses, camera=CAMERA, consecutive=False):
    follow, sensor, measured = follower(), MotionSensor(consecutive), []
    for pose in poses:
        view = render_view(world, pose, camera)
        measured.append(sensor.measure(view.image, follow(view.image), camera, None))
    return measured, view


def matches(heading, relief=0.3, focal_error=1.0):
    rng = np.random.default_rng(0)
    rays = np.column_stack([rng.uniform(-0.5, 0.5, (300, 2)), np.ones(300)])
    nearness = rays @ (0, 1.0, 1.25) + relief * rng.random(300) * (rng.random(300) < 0.3)
    turn = Rotation.from_rotvec((0.01, -0.02, 0.01)).as_matrix()
    seen = rays @ turn.T + nearness[:, None] * heading
    earlier = seen[:, :2] / seen[:, 2:] + rng.normal(0, 0.05 / 580, (300, 2))
    earlier[::10] += rng.normal(0, 0.01, (30, 2))
    return rays[:, :2] * focal_error, earlier * focal_error


@pytest.mark.parametrize('way', [(1, 0, 0), (-1, 0.3, 0), (0, -0.5, 1), (0.2, 0, -1), (0, 1, 0)])
@pytest.mark.parametrize('focal_error', [1, 1.3])
def test_egomotion_finds_the_heading_and_its_sense(way, focal_error):
    rays = matches(0.03 * np.array(way), focal_error=focal_error)
    motion = find_egomotion(*rays, fit_rotation(*rays, 580), 580)
    expected = np.multiply(way, (focal_error, focal_error, 1))
    assert motion.heading @ expected / np.linalg.norm(expected) > 0.98
    assert np.mean(motion.relief > 0.5) > 3 * np.mean(motion.relief < -0.5)


@pytest.mark.parametrize('way', [1, -1])
def test_a_table_stands_over_its_floor_when_a_slight_motion_looks_like_a_turn(way):
    rng = np.random.default_rng(0)
    rays = np.column_stack([rng.uniform(-0.5, 0.5, (300, 2)), np.ones(300)])
    floor = (np.abs(rays[:, 0]) > 0.38) | (rays[:, 1] > 0.25)
    nearness = rays @ (0, 0.2, 1.2) * np.where(floor, 0.6, 1) - 1.2  # the turn takes the offset
    earlier = rays[:, :2] + np.outer(nearness, (0.004 * way, 0))
    motion = find_egomotion(rays[:, :2], earlier, fit_rotation(rays[:, :2], earlier, 580), 580)
    assert np.corrcoef(motion.nearness, nearness[motion.agree])[0, 1] > 0.9


@pytest.mark.parametrize('way', [1, -1])
@pytest.mark.parametrize('slant', [(0, -1.0), (1.0, 0), (0, -0.04)])
def test_relief_is_not_inverted_upside_down_or_sideways_or_past_straight_down(way, slant):
    rays = np.column_stack([np.random.default_rng(0).uniform(-0.5, 0.5, (300, 2)), np.ones(300)])
    corners = np.abs(rays[:, :2]).min(axis=1) > 0.28
    nearness = rays @ (*slant, 1.3) * np.where(corners, 1.2, 1)
    earlier = rays[:, :2] + np.outer(nearness, (0.02 * way, 0))
    motion = find_egomotion(rays[:, :2], earlier, fit_rotation(rays[:, :2], earlier, 580), 580)
    assert np.corrcoef(motion.nearness, nearness[motion.agree])[0, 1] > 0.9


@pytest.mark.parametrize('stride', [0.02, 0.05, 0.09])
def test_a_fast_camera_keeps_its_parallax_when_it_stops_dead(world, stride):
    poses = [POSE.shifted(stride * n) for n in (-2, -1, 0, 0, 0, 0, 1)]
    measured, _ = run(world, poses)
    assert all(each.parallax > 10 for each in measured[1:])


@pytest.mark.parametrize('focal_error', [1, 0.7, 1.4])
@pytest.mark.parametrize('degrees', [1, 4])
def test_a_turn_is_fitted_exactly_at_any_focal_length(focal_error, degrees):
    newest = np.random.default_rng(0).uniform(-0.5, 0.5, (300, 2))
    turn = Rotation.from_euler('yxz', np.array([1, 0.4, 0.3]) * degrees, degrees=True).as_matrix()
    newest, earlier = focal_error * newest, focal_error * transform(newest, turn)
    assert 580 * np.abs(transform(newest, fit_rotation(newest, earlier, 580)) - earlier).max() < 0.3


def test_only_strays_that_neighbours_share_beyond_their_noise_are_parallax():
    points = np.mgrid[:400:40, :400:40].reshape(2, -1).T.astype(float)
    together = (points < 130).all(axis=1)[:, None] * (2.0, 0)
    scattered = (np.arange(100) % 13 == 0)[:, None] * (2.0, 0)
    assert parallax_beyond(points, together, 0, 0) == 2
    assert parallax_beyond(points, together, 1, 0) < 0
    assert parallax_beyond(points, scattered, 0, 0) == 0


def test_a_place_one_period_away_on_a_pattern_is_not_ruled_out():
    y, x = np.ogrid[:240, :320]
    checks = cv2.blur(((x // 10 + y // 10) % 2 * 150 + 50).astype(np.uint8), (3, 3))
    found = match_corners(np.float32([(100, 100), (150, 120)]), checks, checks, np.eye(3))
    assert not found.rule_out(found.there + np.array([20, 0])).any()
    assert found.rule_out(found.there + np.array([1, 0])).tolist() == [True, True]


def test_too_few_matches_give_no_motion():
    assert find_egomotion(np.zeros((5, 2)), np.zeros((5, 2)), np.eye(3), 580) is None


def test_the_sweep_finds_a_block_that_moved_further_despite_an_exposure_change():
    newest = mottle(0)
    earlier = np.roll(newest, 4, axis=1)
    earlier[150:330, 209:409] = newest[150:330, 200:400]
    earlier = cv2.convertScaleAbs(earlier, alpha=0.85)
    start = np.mgrid[:480:2, :640:2][::-1].transpose(1, 2, 0).astype(np.float32, order='C')
    swept = sweep(
        soften(newest), soften(earlier), start, np.zeros_like(start) + np.float32([0.5, 0]), 24, 8
    )
    assert np.abs(swept.level[85:155, 110:190] - 18).mean() < 0.2
    assert np.abs(swept.level[:60, :300] - 8).mean() < 0.2
    assert swept.confidence()[:60, :300].mean() > 0.9


def test_image_motion_measures_a_warp_and_knows_a_stop_and_a_cut():
    follow, image = follower(), mottle(0)
    warp = np.array([[0.99, 0.02, 12], [-0.02, 1, -7], [1e-5, 0, 1]])
    moved = cv2.warpPerspective(image, warp, (640, 480), borderMode=cv2.BORDER_REFLECT)
    assert follow(image) is None
    step = follow(moved)
    points = np.array([[100.0, 100], [500, 380]])
    assert np.abs(transform(points, step.homography) - transform(points, warp)).max() < 0.5
    assert not step.still and follow(moved).still
    assert follow(mottle(1)) is None


def test_one_thing_that_stays_in_place_does_not_hide_a_cut_and_a_flash_is_none():
    follow, image, other = follower(), mottle(0), mottle(1) // np.uint8([3, 1, 1])
    other[120:360, 180:440] = image[120:360, 180:440]
    follow(image // 2)
    assert follow(image).still
    assert follow(other) is None


def test_a_blank_view_is_a_parked_camera_and_no_cut():
    follow, blank = follower(), np.full((480, 640, 3), 128, np.uint8)
    follow(blank)
    assert follow(blank).still


@pytest.mark.parametrize('distortion', [(), (-0.3, 0, 0, 0)])
def test_parallax_gives_nearness_up_to_scale_and_the_plane(world, distortion):
    camera = replace(CAMERA, distortion=distortion)
    measured, view = run(world, [POSE.shifted(-0.03).turned(1, 0.5), POSE], camera)
    geometry, inner = measured[-1], np.s_[40:-40, 40:-40]
    assert np.corrcoef(geometry.nearness[inner].ravel(), 1 / view.depth[inner].ravel())[0, 1] > 0.98
    assert geometry.plane.normal @ POSE.rotation[2] > 0.98
    assert not geometry.metric and not measured[0].parallax


def test_slow_motion_builds_up_a_baseline_and_a_stop_keeps_it(world):
    poses = [POSE.shifted(0.002 * min(n, 5)) for n in range(8)]
    parallax = [geometry.parallax for geometry in run(world, poses)[0]]
    assert parallax[5] > 1.4 * parallax[3] > 0
    assert parallax[7] == pytest.approx(parallax[5], rel=0.15)


def test_consecutive_frames_give_the_flow_to_the_previous_one(world):
    measured, view = run(world, [POSE.shifted(0.01 * n) for n in range(3)], consecutive=True)
    assert np.median(measured[-1].shift[..., 0] * view.depth) == pytest.approx(5.8, rel=0.03)


def test_plain_things_on_faint_grain_still_give_parallax():
    wood = Material(surface_texture(np.random.default_rng(3), 'wood'))
    things = [box((0.1, 0.06, 0.12), (x, 0), (200, 70, 30), 25) for x in (-0.13, 0.13)]
    measured, _ = run(World(plane(wood, tile=0.6), things), [POSE.shifted(-0.024), POSE])
    assert measured[-1].parallax > 0


def test_noise_in_front_of_a_parked_camera_is_no_parallax():
    rng, follow, sensor = np.random.default_rng(0), follower(), MotionSensor()
    for _ in range(4):
        image = (100 + mottle(0) / 16 + rng.normal(0, 3, (480, 640, 3))).astype(np.uint8)
        assert not sensor.measure(image, follow(image), CAMERA, None).parallax


def test_a_change_in_front_of_a_stopped_camera_ends_its_parallax(world):
    follow, sensor = follower(), MotionSensor()
    views = [(world, POSE.shifted(-0.02)), *[(world, POSE)] * 3, (replace(world, objects=()), POSE)]
    images = [render_view(*view, CAMERA).image for view in views]
    moved = [sensor.measure(i, follow(i), CAMERA, None).parallax > 0 for i in images]
    assert moved == [False, True, True, True, False]


def test_a_camera_that_creeps_too_slowly_to_notice_keeps_its_parallax(world):
    follow, sensor = follower(), MotionSensor()
    earlier, image = (
        render_view(world, pose, CAMERA).image for pose in (POSE.shifted(-0.02), POSE)
    )
    y, x = np.ogrid[:96, :96]
    for each in (earlier, image):
        each[:96, :96] = ((x // 8 + y // 8) % 2 * 255)[..., None]
    for each in (earlier, image):
        sensor.measure(each, follow(each), CAMERA, None)
    for n in range(1, 15):  # three frames at a time, as when two are carried
        shift = np.float32([[1, 0, 0.3 * n], [0, 1, 0]])
        crept = cv2.warpAffine(image, shift, (640, 480), borderMode=cv2.BORDER_REFLECT)
        step = replace(follow(crept), still=True)
        assert sensor.measure(crept, step, CAMERA, None).parallax


@pytest.mark.parametrize('rate', [5, 30, 60])
def test_a_covered_lens_is_a_cut_after_two_seconds_at_any_rate(rate):
    follow, black = follower(rate), np.zeros((480, 640, 3), np.uint8)
    follow(mottle(0))
    cuts = [follow(black) is None for _ in range(2 * rate + 1)]
    assert cuts.index(True) == 2 * rate


@pytest.mark.parametrize('rate', [5, 60])
def test_a_slow_change_before_a_stopped_camera_ends_its_parallax_at_any_rate(world, rate):
    follow, sensor = follower(rate), MotionSensor()
    earlier, image = (render_view(world, at, CAMERA).image for at in (POSE.shifted(-0.02), POSE))
    sensor.measure(earlier, follow(earlier), CAMERA, None)
    parallax = []
    for index in range(rate + 1):  # a patch dims by 30 grey levels in a second
        dimmed = image.copy()
        dimmed[380:440, 60:120] = cv2.subtract(image[380:440, 60:120], (30 * index / rate,) * 4)
        parallax.append(sensor.measure(dimmed, follow(dimmed), CAMERA, None).parallax)
    assert min(parallax[: rate // 2]) > 0 == parallax[-1]
