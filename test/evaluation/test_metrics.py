from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fixseg_ros import InputError
from fixseg_ros.evaluation.metrics import Score, compare, contingency, id_switches, leading_ids

PERFECT, NOTHING = Score(*[1.0] * 6), Score(*[0.0] * 6)
small_labels = arrays(np.uint8, (6, 7), elements=st.integers(0, 4))


def boxes(*specs):
    labels = np.zeros((480, 640), np.uint16)
    for id, x, y, width, height in specs:
        labels[y : y + height, x : x + width] = id
    return labels


def test_empty_images():
    empty, one = boxes(), boxes((1, 10, 10, 50, 50))
    assert compare(empty, empty) == PERFECT
    assert compare(empty, one) == compare(one, empty) == NOTHING


def test_a_merged_pair_matches_only_the_larger():
    truth = boxes((1, 100, 100, 70, 100), (2, 170, 100, 30, 100))
    score = compare(boxes((9, 100, 100, 100, 100)), truth)
    assert score.overlap_f == pytest.approx(0.7)
    assert astuple(score)[2:] == (0.5, 1.0, 0.0, 0.0)


def test_a_speck_costs_precision_but_few_pixels():
    thing = (1, 100, 100, 100, 100)
    score = compare(boxes(thing, (2, 400, 400, 2, 2)), boxes(thing))
    assert score.overlap_f == pytest.approx(20000 / 20004)
    assert astuple(score)[2:] == (1.0, 0.5, 0.5, 1.0)
    assert score.boundary_f == pytest.approx(800 / 808)  # outlines of 400 and 8 pixels


def test_outlines_match_within_three_pixels():
    truth = boxes((1, 100, 100, 100, 100))
    assert compare(boxes((1, 103, 100, 100, 100)), truth).boundary_f == 1
    assert compare(boxes((1, 96, 96, 108, 108)), truth).boundary_f == 0


def test_thresholds_must_be_passed_not_met():
    truth = boxes((1, 0, 0, 100, 10))
    assert [compare(boxes((1, 0, 0, w, 10)), truth).found_75 for w in (60, 61)] == [0, 1]
    assert [compare(boxes((1, 0, 0, w, 10)), truth).recall_90 for w in (90, 91)] == [0, 1]


def test_a_prediction_mostly_unjudged_costs_only_its_other_pixels():
    thing = (1, 100, 100, 100, 100)
    score = compare(boxes(thing, (2, 390, 0, 100, 100)), boxes(thing, (255, 400, 0, 240, 480)))
    assert score.overlap_f == pytest.approx(20000 / 21000)
    assert astuple(score)[1:] == (1.0,) * 5


def test_255_is_an_ordinary_predicted_id():
    assert compare(boxes((255, 9, 9, 50, 50)), boxes((1, 9, 9, 50, 50))) == PERFECT


def test_shapes_must_agree():
    with pytest.raises(InputError, match='shape'):
        compare(boxes(), boxes().T)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(small_labels, small_labels)
def test_the_table_counts_every_pair(predicted, truth):
    table = contingency(predicted, truth)
    expected = [
        [np.sum((truth == t) & (predicted == p)) for p in table.predicted] for t in table.true
    ]
    assert table.counts.tolist() == expected
    assert table.counts.sum() == truth.size


@settings(derandomize=True, deadline=None, max_examples=50)
@given(small_labels, small_labels)
def test_figures_are_shares_and_ids_are_only_names(predicted, truth):
    score = compare(predicted, truth)
    assert all(0 <= share <= 1 for share in astuple(score))
    assert compare(predicted.astype(np.uint16) * 16000, truth) == score


def test_id_switches_count_ids_beyond_the_first():
    truth = boxes((1, 0, 0, 50, 50), (2, 100, 0, 50, 50))
    frames = [
        leading_ids(boxes((a, 0, 0, 50, 40), (b, 100, 0, 50, 50)), truth)
        for a, b in ((7, 8), (9, 0), (7, 8))
    ]
    assert frames == [{1: 7, 2: 8}, {1: 9}, {1: 7, 2: 8}]
    assert id_switches(frames) == 1
