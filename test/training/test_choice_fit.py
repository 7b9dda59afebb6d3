"""The detector's choice learns from labelled looks."""

import numpy as np
import pytest

from fixseg_ros import Camera
from fixseg_ros.detector.boxes import Boxes
from fixseg_ros.detector.candidates import Candidate, Encoding, corners_of
from fixseg_ros.detector.choice import choose
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.io.scene import UNJUDGED
from fixseg_ros.training import choice_fit
from fixseg_ros.training.choice_examples import Look, family_of
from fixseg_ros.training.choice_fit import Case, fit_choice
from fixseg_ros.training.choice_photos import labelled

SHAPE = (96, 128)


def look_at(seed):
    """An object, half of it, a handle, and something unjudged. Only the boxes' names differ."""
    rng = np.random.default_rng(seed)
    thing, handle, other = (
        (int(x), int(rng.integers(10, 60))) for x in rng.permutation([8, 48, 88])
    )
    places = (thing, 24), (thing, 12), (handle, 24), (other, 24)
    segments = [Segment(np.ones((24, width), bool), corner, corner) for corner, width in places]
    corners = np.array([corners_of(each, SHAPE) for each in segments])
    logits = np.full((4, 6), -6, np.float32)
    logits[[0, 2, 3], [0, 4, 0]] = 1, 1, -4.5
    boxes = Boxes(corners, rng.normal(size=(4, 8)).astype(np.float32), logits)
    encoding = Encoding(SHAPE, boxes, rng.normal(size=(6, 8, 4)).astype(np.float32), [], [])
    label = np.zeros(SHAPE, np.uint8)
    label[segments[0].window], label[segments[3].window] = 1, UNJUDGED
    candidates = [Candidate(s, box, 0.9, 0.9) for s, box in zip(segments, corners, strict=True)]
    return Look.of(encoding, candidates, Geometry.unknown(Camera.nominal(128, 96), SHAPE), label)


def test_each_candidate_is_judged_by_its_best_f():
    case = Case.of(look_at(0), '')
    assert case.judged.tolist() == [True, True, True, False]
    assert case.truth[:3] == pytest.approx(np.array([[1, 1], [1, 2 / 3], [0, 0]]))


def test_the_fit_prefers_the_whole_and_refuses_the_handle(monkeypatch):
    monkeypatch.setattr(choice_fit, 'STEPS', 150)
    choice = fit_choice([Case.of(look_at(seed), str(seed)) for seed in range(40)])
    measures = Case.of(look_at(99), '').measures
    assert set(choose(choice.goodness(measures), measures.inside)) - {3} == {0}


def test_a_photograph_is_labelled_only_where_the_names_are_clear():
    look = look_at(0)
    label = labelled(look).label
    found = [set(label[each.segment.window].ravel()) for each in look.candidates]
    assert found == [{1}, {1}, {0}, {UNJUDGED}] and label[0, 0] == UNJUDGED


def test_scenes_of_one_table_are_one_family():
    names = 'boards_1.3', 'boards_2.4', 'learn10.5', 'rendered.1', 'photo.a'
    assert list(map(family_of, names)) == ['boards', 'boards', 'learn', 'rendered.1', 'photo.a']
