"""Views of worlds whose geometry and light are known by construction."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from fixseg_ros import Camera, InputError
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import (
    Light,
    Material,
    World,
    ball,
    box,
    cylinder,
    look_at,
    plane,
    true_box,
)

SIZE = 320, 240
CAMERA = Camera(300, 300, 159.5, 119.5)
GREY, RED = plane((180, 180, 180)), (30, 30, 200)
ABOVE = look_at(distance=1, pitch=90)


def world_points(view, pose, camera=CAMERA):
    points = camera.rays(view.depth.shape) * view.depth[..., None]
    return points @ pose.rotation.T + pose.position


def test_a_box_from_above_covers_exactly_its_pixels():
    view = render_view(World(GREY, [box((0.25, 0.15, 0.25), (0, 0), RED)]), ABOVE, CAMERA, SIZE)
    expected = np.zeros((240, 320), np.uint8)
    expected[90:150, 110:210] = 1
    assert np.array_equal(view.label, expected)
    assert np.array_equal(view.surface, expected == 0)
    assert np.allclose(view.depth, 1 - 0.25 * expected, atol=1e-6)


def test_an_outline_through_pixel_centres_is_a_mixture():
    world = World(plane((0, 0, 0)), [box((0.25, 0.15, 0.25), (0.0012, 0), (255, 255, 255))])
    outside, edge, inside = render_view(world, ABOVE, CAMERA, SIZE).radiance[120, 109:112, 0]
    assert outside == 0
    assert 0.2 * inside < edge < 0.8 * inside


@pytest.mark.parametrize('k1', [0, -0.25, 0.2])
def test_every_pixel_lies_on_what_its_label_says(k1):
    tolerance = 0.002 if k1 else 0.001  # facets, and through a lens a part of a 3 mm pixel
    camera = replace(CAMERA, distortion=(k1, 0, 0, 0))
    pose = look_at(pitch=50, yaw=20).turned(3, -2, 10)
    objects = [ball(0.06, (0.25, 0.1), RED), cylinder(0.05, 0.1, (-0.2, -0.1), RED)]
    view = render_view(World(GREY, objects), pose, camera, SIZE)
    points = world_points(view, pose, camera)
    assert np.abs(points[view.label == 0][:, 2]).max() < 1e-5
    radii = np.linalg.norm(points[view.label == 1] - (0.25, 0.1, 0.06), axis=1)
    assert len(radii) > 1000
    assert np.abs(radii - 0.06).max() < tolerance
    x, y, z = (points[view.label == 2] - (-0.2, -0.1, 0.1)).T
    # Through a lens, a pixel on the outline may just miss the grazing facet that it was given.
    assert np.count_nonzero(np.abs(np.maximum(np.hypot(x, y) - 0.05, z)) >= tolerance) <= 2 * bool(
        k1
    )


def test_the_nearer_object_hides_the_other_in_either_order():
    low, high = box((0.3, 0.3, 0.05), (0, 0), RED), box((0.1, 0.1, 0.05), (0, 0, 0.05), RED)
    assert render_view(World(GREY, [low, high]), ABOVE, CAMERA, SIZE).label[120, 160] == 2
    assert render_view(World(GREY, [high, low]), ABOVE, CAMERA, SIZE).label[120, 160] == 1


def test_scenery_and_empty_space_are_background():
    world = World(plane(RED, (0.4, 0.4)), scenery=[box((0.1, 0.1, 0.1), (0.35, 0, -0.1), RED)])
    view = render_view(world, ABOVE, CAMERA, SIZE)
    assert not view.label.any()
    assert view.surface.sum() == 120 * 120
    assert view.depth[120, 265] == pytest.approx(1)
    assert view.depth[0, 0] == 0


def test_a_surface_that_passes_behind_the_camera_ends_at_the_horizon():
    view = render_view(World(GREY), look_at((0, 0, 0.1), pitch=0), CAMERA, SIZE)
    assert not view.surface[:120].any()
    assert view.surface[122:].all()


def test_a_fine_texture_is_filtered_to_its_mean():
    checks = (np.indices((256, 256, 3))[:2].sum(axis=0) % 2 * 200).astype(np.uint8)
    world = World(plane(Material(checks), tile=0.1), lights=[], ambient=(1, 1, 1))
    assert np.abs(render_view(world, look_at(), CAMERA, SIZE).image - 100.0).max() <= 1


def test_a_texture_is_upright_and_not_mirrored():
    texture = np.zeros((64, 64, 3), np.uint8)
    texture[:32, :32] = 255
    world = World(GREY, [box((0.2, 0.02, 0.2), (0, 0), Material(texture))])
    image = render_view(world, look_at((0, 0, 0.1), pitch=0), CAMERA, SIZE).image[..., 0]
    assert (image[100:141:40, 140:181:40] > 50).tolist() == [[True, False], [False, False]]


def test_a_shadow_falls_away_from_the_lamp_and_softens_with_its_size():
    def darkening(softness):
        lamp = Light((-3, 0, 3), (1, 1, 1), softness)
        world = World(GREY, [box((0.1, 0.2, 0.2), (0, 0), RED)], [lamp], ambient=(0, 0, 0))
        bare = render_view(replace(world, objects=()), ABOVE, CAMERA, SIZE)
        return (1 - render_view(world, ABOVE, CAMERA, SIZE).radiance / bare.radiance)[120, :, 0]

    hard, soft = darkening(0.01), darkening(0.3)
    tip = 159.5 + 300 * (3.05 * 3 / 2.8 - 3)
    assert hard[:135].max() < 0.01
    assert hard[185:230].min() > 0.99
    assert np.flatnonzero(hard > 0.5).max() == pytest.approx(tip, abs=1.5)
    assert np.abs(np.diff(soft[185:])).max() < 0.3 * np.abs(np.diff(hard[185:])).max()
    assert np.diff(soft[185:]).max() < 0.01  # no bright bands inside it


def test_glare_lies_at_the_mirror_image_of_the_lamp():
    shiny = replace(GREY.parts[0][1], gloss=3, sharpness=3000)
    view = render_view(World(plane(shiny), lights=[Light((0.6, 0, 2))]), ABOVE, CAMERA, SIZE)
    _, peak, _, place = cv2.minMaxLoc(view.radiance[..., 0].copy())
    assert peak > 1
    assert place == pytest.approx((159.5 + 300 * 0.2, 119.5), abs=1.5)


def test_the_true_box_holds_the_visible_points_tightly():
    body, pose = box((0.08, 0.2, 0.12), (0.05, 0), RED, yaw=30).pushed(0, 0.04), look_at(yaw=-15)
    truth = true_box(body, pose)
    view = render_view(World(GREY, [body]), pose, CAMERA, SIZE)
    points = (CAMERA.rays(view.depth.shape) * view.depth[..., None])[view.label == 1]
    local = Rotation.from_quat(truth.orientation).inv().apply(points - truth.centre)
    assert truth.size == pytest.approx((0.2, 0.08, 0.12))
    assert np.abs(local).max(axis=0) == pytest.approx((0.1, 0.04, 0.06), abs=1e-4)


def test_a_pose_turns_right_and_up():
    x, y, _ = look_at().turned(5, 5).to_camera(np.zeros(3))
    assert x < 0 < y


def test_a_world_does_not_follow_the_list_that_it_was_made_from():
    objects = [box((0.1, 0.1, 0.1), (0, 0), RED)]
    world = World(GREY, objects)
    objects.clear()
    assert render_view(world, ABOVE, CAMERA, SIZE).label.any()


def test_impossible_worlds_are_refused():
    with pytest.raises(InputError, match='power of two'):
        Material(np.zeros((48, 48, 3), np.uint8))
    with pytest.raises(InputError, match='at most 254'):
        World(GREY, [ball(0.1, (0, 0), RED)] * 255)
