from dataclasses import replace

import cv2
import numpy as np
import pytest

from fixseg_ros import Camera, Config, Frame, InputError, Segmenter, Status
from fixseg_ros.config import METHODS
from fixseg_ros.evaluation.metrics import compare, leading_ids
from fixseg_ros.evaluation.rendering.filming import film
from fixseg_ros.evaluation.rendering.staging import Staging
from fixseg_ros.evaluation.rendering.surfaces import surface_texture
from fixseg_ros.evaluation.rendering.world import Material, World, box, cylinder, look_at, plane
from fixseg_ros.frame import SOURCES
from fixseg_ros.io.scene import as_source

CAMERA = Camera(580, 580, 319.5, 239.5, baseline=0.06)
POSE = look_at(distance=0.8, pitch=50)
STILL = Config(persistence=False)


def grainy(colour):
    grain = np.random.default_rng(0).uniform(0.85, 1.15, (32, 32, 1))
    return Material((grain * colour).astype(np.uint8))


def staged(size=(640, 480)):
    wood = Material(surface_texture(np.random.default_rng(3), 'wood'))
    things = [
        box((0.1, 0.06, 0.12), (-0.13, 0), grainy((200, 70, 30)), 25),
        cylinder(0.04, 0.1, (0.13, 0), grainy((50, 170, 40))),
    ]
    zoom = size[0] / 640
    camera = Camera(580 * zoom, 580 * zoom, (size[0] - 1) / 2, (size[1] - 1) / 2, CAMERA.baseline)
    return Staging(
        World(plane(wood, tile=0.6), things), lambda n: POSE.shifted(0.016 * n), camera, size
    )


@pytest.fixture(scope='module')
def scene():
    rendered = film(staged(), 4, right=True)
    return replace(rendered, shots=list(rendered.shots))


def play(scene, source='motion', config=None, frames=3, stages=False):
    segmenter = Segmenter(config)
    segmenter.set_surface(scene.surface)
    shots = scene.shots[:frames]
    return segmenter, [segmenter.process(as_source(s.frame, source), stages) for s in shots]


@pytest.mark.parametrize('source', SOURCES)
@pytest.mark.parametrize('method', METHODS)
def test_every_method_finds_the_objects_on_every_source_and_keeps_their_ids(scene, method, source):
    _, results = play(scene, source, Config(method), frames=4)
    truths = [shot.label for shot in scene.shots]
    assert compare(results[2].labels, truths[2]).found_75 == 1
    assert leading_ids(results[2].labels, truths[2]) == leading_ids(results[3].labels, truths[3])
    result = results[3]
    assert result.status == source and result.labels.dtype == np.uint16
    assert [each.id for each in result.objects] == np.unique(result.labels)[1:].tolist()
    for each in result.objects:
        mask = (result.labels == each.id).view(np.uint8)
        assert (each.area, each.bbox) == (mask.sum(), cv2.boundingRect(mask))
        assert mask[each.contour[:, 1], each.contour[:, 0]].all() and 0 <= each.goodness <= 1
        assert (each.box is None) == (source == 'motion')


def test_depth_gives_the_centre_in_metres_only_with_a_calibration(scene):
    frame, label = scene.shots[0].frame, scene.shots[0].label
    result = Segmenter(STILL).process(frame)
    centres = {each.id: each.centre for each in result.objects}
    expected = POSE.to_camera(np.array([-0.13, 0, 0.06]))
    assert centres[leading_ids(result.labels, label)[1]] == pytest.approx(expected, abs=0.01)
    uncalibrated = Segmenter(STILL).process(replace(frame, camera=None))
    assert [each.box for each in uncalibrated.objects] == [None, None]


def test_every_object_grows_from_a_fixation_and_owns_its_boundary(scene):
    stages = play(scene, stages=True)[1][-1].stages
    assert len(stages.selected) == 2
    for segment in stages.selected:
        assert segment.fixation in map(tuple, stages.fixations)
        assert segment.holds(np.array([segment.fixation])).all()
    y, x = np.nonzero(stages.boundary.probability > 0.5)
    inside = np.rint(np.column_stack([x, y]) + 4 * stages.boundary.ownership[y, x]).astype(int)
    assert np.mean(scene.shots[2].label[inside[:, 1], inside[:, 0]] > 0) > 0.9


def test_the_same_input_gives_the_same_output_also_after_a_reset(scene):
    segmenter, first = play(scene)
    segmenter.reset()
    again = [segmenter.process(as_source(shot.frame, 'motion')) for shot in scene.shots[:3]]
    assert len(first[-1].objects) == 2
    for results in (again, play(scene)[1]):
        assert all(np.array_equal(a.labels, b.labels) for a, b in zip(first, results, strict=True))


def test_the_caller_may_reuse_its_buffer(scene):
    segmenter, buffer = Segmenter(), np.empty((480, 640, 3), np.uint8)
    segmenter.set_surface(scene.surface)
    for shot in scene.shots[:3]:
        buffer[:] = shot.frame.image
        result = segmenter.process(Frame(buffer, camera=CAMERA))
    assert result.status == Status.MOTION and len(result.objects) == 2
    assert np.array_equal(result.labels, play(scene)[1][-1].labels)


def test_time_running_backwards_starts_afresh_with_new_ids(scene):
    segmenter, before = play(scene, 'depth')
    after = [segmenter.process(shot.frame) for shot in scene.shots[:3]]
    assert min(o.id for o in after[-1].objects) > max(o.id for o in before[-1].objects)


def test_a_restart_begins_a_scene_whose_ids_count_on(scene):
    segmenter, _ = play(scene, 'depth')
    segmenter.restart()
    assert [each.id for each in segmenter.process(scene.shots[3].frame).objects] == [3, 4]


@pytest.mark.parametrize('size', [(320, 240), (1281, 721)])
def test_labels_are_in_the_pixels_of_the_image_as_given(size):
    shot = film(staged(size), 1).shots[0]
    result = Segmenter(STILL).process(shot.frame)
    assert compare(result.labels, shot.label).recall_90 == 1
    assert sum(each.area for each in result.objects) == np.count_nonzero(result.labels)


@pytest.mark.parametrize('method', METHODS)
def test_an_object_at_a_fixation_is_reported_whatever_its_goodness_and_then_tracked(scene, method):
    segmenter = Segmenter(Config(method, min_goodness=1.0))
    segmenter.set_surface(scene.surface)
    point = np.argwhere(scene.shots[0].label == 2).mean(axis=0)[::-1]
    for index, shot in enumerate(scene.shots[:3]):
        result = segmenter.process(replace(shot.frame, fixations=None if index else [point]))
        assert leading_ids(result.labels, shot.label)[2] == 1


@pytest.mark.parametrize('method', METHODS)
@pytest.mark.parametrize('shape', [(32, 32), (40, 320), (257, 33)])
def test_blank_and_noisy_frames_of_any_shape_give_a_result(method, shape):
    segmenter, blank = Segmenter(Config(method)), np.zeros((*shape, 3), np.uint8)
    noise = np.random.default_rng(0).integers(0, 256, blank.shape, np.uint8)
    unknown = np.resize([0, np.nan, np.inf, -1, 1e300], shape)
    assert segmenter.process(Frame(blank)).status == Status.WARMING_UP
    assert segmenter.process(Frame(blank)).status == Status.NO_PARALLAX
    results = [segmenter.process(Frame(blank, depth=unknown)) for _ in range(2)]
    assert results[1].status == Status.NO_SURFACE and not results[1].objects
    assert segmenter.process(Frame(noise, right=noise)).labels.shape == shape


@pytest.mark.parametrize('method', ['fused', 'mishra'])
def test_a_fixation_on_a_plain_table_finds_nothing(method):
    plain = np.random.default_rng(0).normal((150, 170, 190), 2, (480, 640, 3)).astype(np.uint8)
    assert not Segmenter(Config(method)).process(Frame(plain, fixations=[(300, 200)])).objects


@pytest.mark.parametrize('surface', ['wood', 'checked'])
def test_a_fixation_on_a_patterned_table_finds_nothing(surface):
    bare = World(plane(Material(surface_texture(np.random.default_rng(3), surface)), tile=0.6))
    frame = film(replace(staged(), world=bare), 1).shots[0].frame
    assert not Segmenter().process(replace(frame, fixations=[(300, 200), (100, 400)])).objects


def test_blank_frames_and_a_step_in_exposure_rename_nothing(scene):
    segmenter, results = play(scene, 'depth')
    frame = scene.shots[2].frame
    for image in [0 * frame.image] * 2 + [frame.image, frame.image // 5 * 3]:
        result = segmenter.process(replace(frame, image=image, depth=frame.depth * image.any()))
    assert (
        [each.id for each in result.objects] == [each.id for each in results[-1].objects] == [1, 2]
    )


def test_a_refused_frame_does_not_hide_a_jump_in_time(scene):
    segmenter, before = play(scene, 'stereo')
    first = as_source(scene.shots[0].frame, 'stereo')
    with pytest.raises(InputError):
        segmenter.process(replace(first, image=first.right, right=first.image))
    after = segmenter.process(replace(first, stamp=9))
    assert min(o.id for o in after.objects) > max(o.id for o in before[-1].objects)


@pytest.mark.parametrize('distortion', [(0, 0, 2, 2), (0, 0, 0.5, 0.5), (-0.9, 0, 0, 0)])
@pytest.mark.parametrize('source', ['motion', 'depth'])
def test_a_lens_model_with_no_inverse_still_gives_true_objects(scene, source, distortion):
    segmenter, camera = Segmenter(), Camera(200, 200, 319.5, 239.5, distortion=distortion)
    for shot in scene.shots:  # the first parallax through such a lens is nonsense, and is outvoted
        result = segmenter.process(replace(as_source(shot.frame, source), camera=camera))
    score = compare(result.labels, shot.label)
    # Through such a lens, depth puts a ridge in the table, which is like any camouflaged object.
    assert result.objects and (score.found_75 if source == 'depth' else score.precision_75) == 1


@pytest.mark.parametrize(
    ('method', 'given', 'worked'),
    [
        ('fused', (240, 320), (360, 480)),
        ('fused', (420, 560), (420, 560)),
        ('fused', (2880, 3840), (480, 640)),
        ('mishra', (240, 320), (480, 640)),
    ],
)
def test_the_working_size(method, given, worked):
    result = Segmenter(Config(method)).process(Frame(np.zeros((*given, 3), np.uint8)), stages=True)
    assert result.stages.image.shape[:2] == worked and result.labels.shape == given
