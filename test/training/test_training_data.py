from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from fixseg_ros import Camera, Frame
from fixseg_ros.evaluation.rendering.scenes import render_scene
from fixseg_ros.evaluation.rendering.staging import stage
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import World, box, look_at, plane
from fixseg_ros.io.scene import UNJUDGED, Scene, Shot
from fixseg_ros.training.augment import reframe, shaken
from fixseg_ros.training.distractors import printed_world
from fixseg_ros.training.draws import plan_draws
from fixseg_ros.training.examples import misleading_examples, real_examples, rendered_examples
from fixseg_ros.training.ground_truth import ground_truth
from fixseg_ros.training.resurface import resurfaced
from fixseg_ros.training.sampling import weigh

CAMERA = Camera(580, 580, 300, 250)
RED = (40, 40, 200)


@pytest.fixture(scope='module')
def view():
    things = [box((0.1, 0.1, 0.1), (x, 0), RED) for x in (-0.12, 0.12)]
    floor = plane((60, 90, 60)).pushed(0, 0, -0.7)
    world = World(plane((170, 190, 205), (0.7, 0.6), (0, -0.1)), things, scenery=[floor])
    return render_view(world, look_at(pitch=55), CAMERA)


def shot_of(view, label):
    return Shot(Frame(view.image, depth=view.depth, camera=CAMERA), label)


def test_a_shake_moves_each_row_by_its_own_few_pixels():
    ramp = np.tile(np.arange(250, dtype=np.uint8)[:, None], (200, 1, 3))
    images = [shaken(Shot(Frame(ramp)), np.random.default_rng(n)).frame.image for n in range(10)]
    shifts = (np.array(images, int) - ramp)[..., 20:-20, 0]
    assert np.ptp(shifts, axis=2).max() <= 1 and 3 <= np.ptp(shifts, axis=1).max() <= 20


def test_depth_tells_the_surface_and_what_is_unjudged_stays_so(view):
    label = np.where(view.surface | (view.label == 1), view.label, UNJUDGED).astype(np.uint8)
    truth = ground_truth(shot_of(view, label), None)
    assert np.array_equal(truth.label, label)
    assert np.mean((truth.surface == 1) == view.surface[::2, ::2]) > 0.99


@pytest.mark.parametrize('seed', range(4))
def test_reframing_keeps_colour_depth_labels_and_camera_in_line(view, seed):
    (shot,) = reframe([shot_of(view, view.label)], np.random.default_rng(seed))
    frame = shot.frame
    red = frame.image[..., 2] > 2 * frame.image[..., 0].astype(int)
    assert np.mean(red == (shot.label > 0)) > 0.99
    points = (frame.camera.rays(red.shape) * frame.depth[..., None])[shot.label > 0]
    assert np.abs(points[:, 0]).min() == pytest.approx(0.07, abs=0.003)


def test_a_still_with_depth_gives_motion_and_depth_examples_at_any_size(view):
    small = np.s_[::2, ::2]
    frame = Frame(view.image[small].copy(), depth=view.depth[small], camera=CAMERA.scaled(0.5, 0.5))
    scene = Scene('still', [Shot(frame, view.label[small])])
    examples = list(real_examples(scene, [0], seed=1))
    assert {example.observation.geometry.source for example in examples} == {'motion', 'depth'}
    assert all(example.truth.label.shape == (480, 640) for example in examples)
    plain = replace(scene, shots=[Shot(replace(frame, depth=None, camera=None), view.label[small])])
    assert [example.observation.geometry.parallax for example in real_examples(plain, [0], 1)] == [
        0
    ]


@pytest.mark.parametrize('seed', range(3))
def test_another_surface_matches_its_sample_and_leaves_objects_and_floor_alone(view, seed):
    table = view.surface > 0
    sample = view.image[400:440, 300:340]
    assert table[400:440, 300:340].all()
    shot, new = resurfaced(shot_of(view, view.label), sample, np.random.default_rng(seed))
    change = np.abs(shot.frame.image.astype(int) - view.image).max(axis=2)
    assert np.mean(change[table] > 5) > 0.8 and np.mean(change[~table] > 5) < 0.03
    assert np.median(shot.frame.image[table], axis=0) == pytest.approx(
        np.median(new, axis=(0, 1)), abs=25
    )


@pytest.mark.parametrize('seed', range(6))
def test_prints_and_sheets_change_the_look_of_the_surface_and_nothing_else(seed):
    world = stage(seed, 'paper').world
    printed = printed_world(world, np.random.default_rng(seed))
    before, after = (render_view(each, look_at(pitch=55), CAMERA) for each in (world, printed))
    assert np.mean(before.label == after.label) > 0.999
    assert np.mean(np.abs(before.depth - after.depth) < 0.002) > 0.999
    assert np.mean(np.abs(before.image.astype(int) - after.image).max(axis=2) > 15) > 0.002


def test_misleading_parallax_shows_relief_that_is_not_the_objects():
    scene = render_scene(2, 'paper', 1, right=True)
    examples = [each for seed in range(4) for each in misleading_examples(scene, [0], seed)]
    assert len(examples) >= 2
    for each in examples:
        geometry = each.observation.geometry
        assert geometry.source == 'motion' and np.ptp(geometry.nearness) * geometry.parallax > 2
        assert each.truth.label.any()


def test_draws_keep_a_scene_in_its_fold_and_never_repeat(view):
    names = [*(f'desk{n}' for n in range(12)), 'bin', 'shelf', 'floor']
    real = weigh([Scene(name, [shot_of(view, view.label)]) for name in names])
    draws = plan_draws(real, [], range(200), adapting=False)
    shown = {
        kind: Counter((draw.args[0].name, fold) for draw, fold in draws[kind])
        for kind in ('real', 'even', 'misleading')
    }
    assert set().union(*shown.values()) == {(each.scene.name, each.fold) for each in real}
    assert np.ptp([*shown['even'].values()]) <= 1 < np.ptp([*shown['real'].values()])
    seeds = [draw.args[2] for draw, _ in draws['real'] + draws['even']]
    assert len(set(seeds)) == len(seeds)
    used = [kind for kind, each in plan_draws(real, [], range(200), adapting=True).items() if each]
    assert used == ['rendered', 'real', 'scattered']


def test_a_seed_gives_the_same_example():
    one, two = (next(rendered_examples(3)) for _ in range(2))
    assert np.array_equal(one.observation.geometry.nearness, two.observation.geometry.nearness)
    assert np.array_equal(one.observation.image, two.observation.image) and np.array_equal(
        one.truth.label, two.truth.label
    )
