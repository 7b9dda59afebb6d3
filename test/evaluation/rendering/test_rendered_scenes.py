"""What `render_scene` and `demo_scene` promise."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from fixseg_ros import Camera, InputError
from fixseg_ros.evaluation.rendering.filming import shoot, surface_sample
from fixseg_ros.evaluation.rendering.scenes import KINDS, demo_scene, render_scene
from fixseg_ros.evaluation.rendering.staging import Staging, stage
from fixseg_ros.evaluation.rendering.world import World, box, look_at, plane
from fixseg_ros.io.scene import UNJUDGED

SMALL = 160, 120
CAMERA = Camera(600, 600, 319.5, 239.5)


@pytest.mark.parametrize('kind', KINDS)
def test_every_kind_gives_whole_shots(kind):
    scene = render_scene(1, kind, 2, size=SMALL)
    first, second = scene.shots
    assert first.label.shape == first.frame.depth.shape == (120, 160)
    assert (first.label.dtype, first.frame.depth.dtype) == (np.uint8, np.float32)
    assert first.label.any()
    # A room's floor is seen at a grazing angle, where a depth sensor leaves holes.
    assert (first.frame.depth > 0).mean() > (0.3 if kind == 'room' else 0.5)
    assert (first.frame.right, first.frame.camera.baseline) == (None, 0)
    assert second.frame.stamp > first.frame.stamp
    assert scene.surface.shape[2] == 3


def test_a_shot_depends_only_on_its_seed_and_index():
    alone = render_scene(3, frames=10, size=SMALL, right=True).shots[4:][0]
    in_turn = list(render_scene(3, frames=5, size=SMALL).shots)[-1]
    assert np.array_equal(alone.frame.image, in_turn.frame.image)
    assert np.array_equal(alone.frame.depth, in_turn.frame.depth)
    assert np.array_equal(alone.label, in_turn.label)
    assert not np.array_equal(alone.label, render_scene(4, frames=5, size=SMALL).shots[4].label)


def test_sensor_noise_changes_only_depth():
    noisy, exact = (render_scene(2, size=SMALL, sensor_noise=on).shots[0] for on in (True, False))
    assert np.array_equal(noisy.frame.image, exact.frame.image)
    assert np.array_equal(noisy.label, exact.label)
    assert 0 < np.median(np.abs(noisy.frame.depth - exact.frame.depth)) < 0.05


def test_the_right_image_is_the_left_shifted_by_the_disparity():
    frame = render_scene(2, 'paper', right=True, sensor_noise=False).shots[0].frame
    y, x = np.indices(frame.depth.shape, np.float32)
    x -= frame.camera.fx * frame.camera.baseline / frame.depth

    def mismatch(dx, dy):
        warped = cv2.remap(frame.right, x + dx, y + dy, cv2.INTER_LINEAR)
        return cv2.absdiff(warped, frame.image)[x > 2].mean()

    assert mismatch(0, 0) < min(mismatch(*step) for step in [(1, 0), (-1, 0), (0, 1), (0, -1)])


@pytest.mark.parametrize('seed', range(3))
def test_paper_scenes_keep_the_protocol(seed):
    staging = stage(seed, 'paper')
    x, y, z = staging.path(1).to_camera(np.zeros(3))
    assert 7.9 < abs(staging.camera.fx * x / z) <= 14
    assert y == pytest.approx(0, abs=1e-9)
    assert 3 <= len(staging.world.objects) <= 9
    assert not staging.world.scenery


@pytest.mark.parametrize('kind', KINDS)
def test_the_camera_stays_above_the_objects_however_long_the_run(kind):
    staging = stage(1, kind)
    eyes = np.array([staging.path(time).position for time in range(0, 3000, 37)])
    points = np.concatenate([body.triangles[::5, 0, :3] for body in staging.world.objects])
    assert np.linalg.norm(eyes[:, None] - points, axis=2).min() > 0.05
    assert eyes[:, 2].min() > 0.1


def test_an_object_that_barely_shows_is_not_judged():
    cubes = [box((side,) * 3, (x, 0), (0, 0, 200)) for side, x in [(0.005, -0.1), (0.05, 0.1)]]
    staging = Staging(World(plane((150, 150, 150)), cubes), lambda _: look_at(), CAMERA)
    assert np.unique(shoot(staging, 0).label).tolist() == [0, 2, UNJUDGED]


def test_the_surface_sample_shows_nothing_else():
    red = 0, 0, 220
    floor, thing = plane(red).pushed(0, 0, -0.5), box((0.2, 0.2, 0.1), (0, 0), red)
    world = World(plane((220, 0, 0), (0.4, 0.3)), [thing], scenery=[floor])
    staging = Staging(world, lambda _: look_at(), CAMERA)
    samples = [surface_sample(replace(staging, seed=seed)) for seed in range(8)]
    assert all(s[..., 0].min() > 150 and s[..., 2].max() < 20 for s in samples)
    assert len({sample.shape for sample in samples}) > 4


@pytest.mark.parametrize('size', [(32, 32), (90, 160), (256, 32), (161, 97)])
def test_any_allowed_size_renders(size):
    for kind in KINDS:
        assert render_scene(0, kind, size=size).shots[0].label.shape == size[::-1]


def test_the_demo_keeps_seven_objects_in_view():
    shots = demo_scene().shots
    assert len(shots) == 60
    for shot in (shots[0], shots[-1]):
        assert shot.frame.right is not None
        assert np.unique(shot.label).tolist() == list(range(8))
        assert np.count_nonzero(shot.label[1:-1, 1:-1]) == np.count_nonzero(shot.label)


@pytest.mark.parametrize(
    ('arguments', 'cause'),
    [
        ({'kind': 'moon'}, 'choose from paper'),
        ({'seed': -1}, 'seed'),
        ({'seed': 1.5}, 'seed'),
        ({'frames': 0}, 'frames'),
        ({'size': (640,)}, 'size'),
        ({'size': (640, 8)}, '640x8'),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        render_scene(**{'seed': 0, **arguments})
