"""The protocol, checked with a segmenter that reads its answer from the image's blue channel."""

import numpy as np
import pytest

from fixseg_ros import Camera, Config, Frame, InputError, Result, Status
from fixseg_ros.evaluation import scoring
from fixseg_ros.evaluation.scoring import SAMPLE_GAIN, prepare, score_scene
from fixseg_ros.io.scene import Scene, Shot

CAMERA = Camera(60, 60, 32, 24, baseline=0.1)


@pytest.fixture
def spy(monkeypatch):
    class Spy:
        def __init__(self, config):
            Spy.config, Spy.frames = config, []

        def set_surface(self, image):
            Spy.surface = image

        def process(self, frame):
            Spy.frames.append(frame)
            return Result(frame.image[..., 0].astype(np.uint16), (), Status.MOTION)

    monkeypatch.setattr(scoring, 'Segmenter', Spy)
    return Spy


def scene(ids, name='desk', labelled=True):
    label = np.zeros((48, 64), np.uint8)
    label[10:30, 10:30] = 1
    images = [np.dstack([label * id] * 3) for id in ids]
    frames = [Frame(image, 0, np.ones((48, 64)), image, CAMERA) for image in images]
    shots = [Shot(frame, label if labelled else None) for frame in frames]
    return Scene(name, shots, np.full((4, 4, 3), 200, np.uint8))


def test_a_video_is_judged_from_its_third_frame(spy):
    row = score_scene(scene([3, 0, 5, 5, 0, 6]), Config())
    assert (row.source, row.score.overlap_f, row.id_switches) == ('depth', 0.75, 1)
    assert spy.config.persistence


def test_a_still_is_judged_without_persistence(spy):
    assert score_scene(scene([5]), Config(), 'depth').score.found_75 == 1
    assert not spy.config.persistence


def test_a_still_is_set_moving_for_motion(spy):
    score_scene(scene([5]), Config(), 'motion')
    assert len(spy.frames) == 3
    assert spy.config.persistence


@pytest.mark.parametrize(
    ('source', 'camera'), [('motion', None), ('depth', Camera(60, 60, 32, 24)), ('stereo', CAMERA)]
)
def test_the_segmenter_gets_only_what_the_source_has(spy, source, camera):
    score_scene(scene([1, 1, 1]), Config(), source, use_surface=False)
    assert {(frame.source, frame.camera) for frame in spy.frames} == {(source, camera)}
    assert spy.surface is None


def test_the_samples_exposure_depends_on_the_name_alone():
    gains = [prepare(scene([1], f's{n % 20}'), 'depth').surface.mean() / 200 for n in range(40)]
    assert gains[:20] == gains[20:]
    assert SAMPLE_GAIN[0] <= min(gains) < 0.9 < 1.05 < max(gains) <= SAMPLE_GAIN[1]


def test_a_scene_without_labels_has_no_score(spy):
    assert score_scene(scene([1, 1, 1], labelled=False), Config()) is None


def test_a_missing_source_names_the_scene(spy):
    colour_only = Scene('desk', [Shot(Frame(np.zeros((48, 64, 3), np.uint8)))])
    with pytest.raises(InputError, match='desk, frame 0: there is no depth'):
        score_scene(colour_only, Config(), 'depth')
