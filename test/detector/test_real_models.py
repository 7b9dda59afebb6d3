"""The real models, downloaded, converted, and run on a rendered scene. It takes some minutes."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

from fixseg_ros import Config, InputError, Segmenter
from fixseg_ros.cli.models import LIBRARIES
from fixseg_ros.detector.detector import Detector
from fixseg_ros.evaluation.metrics import compare
from fixseg_ros.evaluation.rendering.scenes import demo_scene
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.io.scene import UNJUDGED, as_source

pytestmark = pytest.mark.skipif(
    not all(map(find_spec, LIBRARIES)), reason="needs the `models` extra: pip install '.[models]'"
)


@pytest.fixture(scope='module')
def detector(models_folder):
    return Detector(str(models_folder), 'cpu', 1)


@pytest.fixture(scope='module')
def shot():
    return demo_scene().shots[0]


@pytest.fixture(scope='module')
def stages(shot):
    segmenter = Segmenter(Config(persistence=False))
    return segmenter.process(as_source(shot.frame, 'depth'), stages=True).stages


@pytest.fixture(scope='module')
def things(detector, stages):
    return detector.look(stages.image, stages.geometry, stages.selected)


def overlaps(things, label):
    """The IoU of each true object with each thing."""
    numbers = np.setdiff1d(label, (0, UNJUDGED))
    truth = [Segment.from_mask(label == number, (0, 0)) for number in numbers]
    return np.array([[each.iou(thing.segment) for thing in things] for each in truth])


def test_it_finds_the_objects_and_nothing_else(things, shot):
    matched = overlaps(things, shot.label) > 0.7
    assert matched.any(axis=1).mean() >= 0.85 and matched.any(axis=0).mean() >= 0.85


def test_it_mends_masks_that_are_cut_in_two(detector, stages, shot):
    halves = []
    for each in stages.selected:
        left = np.arange(each.mask.shape[1]) < each.mask.shape[1] // 2
        halves += [replace(each, mask=each.mask & side, goodness=0.6) for side in (left, ~left)]
    things = detector.look(stages.image, stages.geometry, halves)
    assert (overlaps(things, shot.label).max(axis=1) > 0.7).mean() >= 0.7


def test_words_find_the_mug_and_no_trumpet(detector, things):
    embeddings = np.array([each.embedding for each in things])
    best = detector.scores('something to drink coffee from', embeddings).argmax()
    assert detector.names(embeddings)[best] in ('mug', 'cup')
    assert not detector.scores('trumpet', embeddings).any()


def test_any_text_is_safe(detector, things):
    for text in (
        'mug\0',
        '\ud800 mug',
        'mug </s> <pad>',
        '杯子 ☕',
        'mug ' * 250_000,
        '\ufdfa' * 999,
    ):
        scores = detector.scores(text, things[0].embedding[None])
        assert scores.shape == (1,) and 0 <= scores[0] <= 1


def test_a_look_keeps_to_its_thread_and_words_do_not_disturb_it(detector, stages, things):
    def look():
        start = time.thread_time()
        return detector.look(
            stages.image, stages.geometry, stages.selected
        ), time.thread_time() - start

    start = time.process_time()
    assert look()[1] > 0.8 * (time.process_time() - start)
    with ThreadPoolExecutor(1) as pool:
        looking = pool.submit(look)
        detector.scores('mug', things[0].embedding[None])
    assert np.array_equal(*([t.embedding for t in each] for each in (looking.result()[0], things)))


def test_a_network_that_differs_from_its_original_is_refused(models_folder):
    import torch

    from fixseg_ros.training.conversion import check

    inputs = [torch.zeros((160, 160, 3), dtype=torch.uint8)]
    with pytest.raises(InputError, match='differs from its original'):
        check(models_folder / 'crop.onnx', inputs, (torch.arange(768.0),))


def test_the_segmenter_keeps_a_looks_objects_and_searches_them(models_folder):
    segmenter = Segmenter(Config(detector=True, models=models_folder, threads=1))
    for shot in demo_scene().shots[:6]:
        result = segmenter.process(as_source(shot.frame, 'depth'))
    assert not result.look_error and compare(result.labels, shot.label).overlap_f > 0.85
    assert segmenter.search('mug')[0].id in result.labels and not segmenter.search('trumpet')
