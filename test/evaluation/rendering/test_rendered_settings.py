from dataclasses import replace

import numpy as np
import pytest

from fixseg_ros import Camera
from fixseg_ros.evaluation.rendering.kinds import RECIPES
from fixseg_ros.evaluation.rendering.prints import floral, palette
from fixseg_ros.evaluation.rendering.settings import SETTINGS
from fixseg_ros.evaluation.rendering.solids import clearance, slab
from fixseg_ros.evaluation.rendering.staging import stage
from fixseg_ros.evaluation.rendering.stocking import Support, stock
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import World, box, look_at, paint, plane

SIZE, CAMERA, GREY = (80, 60), Camera(75, 75, 40, 30), (150, 150, 150)


def test_carried_parts_move_with_the_camera_and_are_background():
    world = World(plane(GREY), carried=[slab((0.05, 0.05, 0.01), (0, 0, 0.2), paint(GREY))])
    for pose in (look_at(), look_at((1, 0, 0), yaw=70)):
        view = render_view(world, pose, CAMERA, SIZE)
        assert view.depth[30, 40] == pytest.approx(0.2, abs=1e-4)
        assert not view.label.any()


def test_glass_shows_the_fixture_behind_it():
    pane = box((0.2, 0.2, 0.01), (0, 0, 0.2), replace(paint(GREY), clear=0.9))
    world = World(
        plane((220, 0, 0)),
        [pane],
        fixtures=[box((0.4, 0.4, 0.1), (0, 0), (0, 0, 220))],
        furnished=True,
    )
    view = render_view(world, look_at(pitch=90), CAMERA, SIZE)
    assert view.label[30, 40] == 1
    assert view.radiance[30, 40].argmax() == 2


def test_a_heap_stays_over_its_support():
    heap = stock(
        np.random.default_rng(0), RECIPES['tote'], Support((1, 0, 2), (0.4, 0.3), 0.2), 12, True
    )
    points = np.concatenate([body.triangles[..., :3] for body in heap])
    assert (np.abs(points - (1, 0, 2.1)) < (0.205, 0.155, 0.105)).all()


@pytest.mark.parametrize('kind', SETTINGS)
def test_the_camera_meets_nothing(kind):
    staging = stage(2, kind, SIZE)
    bodies = [*staging.world.objects, *staging.world.scenery, *staging.world.fixtures]
    assert min(clearance(bodies, staging.path(time).position) for time in range(0, 900, 97)) > 0.05


def test_chairs_stand_over_a_dining_table_and_are_background():
    staging = stage(0, 'dining', SIZE)
    start = staging.path(0)
    view = render_view(staging.world, start, staging.camera, SIZE)
    points = staging.camera.rays(view.depth.shape) * view.depth[..., None]
    raised = (points @ start.rotation.T + start.position)[..., 2] > 0.05
    assert np.mean(raised & (view.label == 0) & (view.depth < 2)) > 0.1
    assert view.label.any()


def test_a_closeup_has_far_larger_objects_than_the_whole_table():
    def largest(seed, kind):
        staging = stage(seed, kind, SIZE)
        label = render_view(staging.world, staging.path(0), staging.camera, SIZE).label
        return np.bincount(label.ravel(), minlength=2)[1:].max()

    near, far = ([largest(seed, kind) for seed in range(3)] for kind in ('closeup', 'dining'))
    assert np.median(near) > 3 * np.median(far) > 0


@pytest.mark.parametrize('seed', [0, 2])  # whose block is the whole tile
def test_a_floral_print_has_no_seam_where_it_repeats(seed):
    rng = np.random.default_rng(seed)
    cloth = np.float32(floral(rng, palette(rng, np.full(3, 230.0))))
    steps = np.abs(cloth - np.roll(cloth, 1, axis=0)).mean(axis=(1, 2))
    assert steps[0] <= steps[1:].max() > 0
