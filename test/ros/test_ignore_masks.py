"""Which mask a frame gets."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from bench import Bench
from messages import blank

from fixseg_ros.ros.images import wrap
from fixseg_ros.ros.reconfigure import setup_changes


@pytest.fixture
def bench(monkeypatch):
    return Bench(monkeypatch)


def mask(bench, row, seconds, shape=(32, 32)):
    pixels = np.zeros(shape, bool)
    pixels[row] = True
    bench.buffer.masks.add(wrap(blank(seconds)), pixels)


def rows(bench):
    return [np.flatnonzero(frame.ignore.any(axis=1)).tolist() for frame in bench.frames]


@pytest.mark.parametrize('stamps', [(0, 0), (1, 2), (500, 0), (0, 500), (4.8, 4.9)])
def test_a_fixed_mask_holds_until_the_next_whatever_its_stamp(bench, stamps):
    for row, seconds in enumerate(stamps):
        mask(bench, row, seconds)
        bench.give(seconds=7 + row)
    bench.give(seconds=9)
    assert rows(bench) == [[0], [1], [1]]


def test_a_moving_arms_mask_is_that_of_the_images_stamp_even_if_it_comes_later(bench):
    for row in range(3):
        mask(bench, row, 5 + row / 10)
    bench.give(seconds=5.1)
    bench.give(seconds=5.3)
    assert rows(bench) == [[1]]
    mask(bench, 3, 5.3)
    bench.worker.step()
    assert rows(bench) == [[1], [3]]


def test_a_mask_that_is_sent_again_and_again_holds_up_no_frame(bench):
    for seconds in (4, 4.9):
        mask(bench, 2, seconds)
    bench.give(seconds=5)
    assert rows(bench) == [[2]]


def test_the_file_and_the_topic_both_count_at_any_scale(bench, tmp_path):
    pixels = np.zeros((64, 64), np.uint8)
    pixels[-2:] = 1
    cv2.imwrite(str(tmp_path / 'body.png'), pixels)
    changes = setup_changes(bench.buffer.setup, {'ignore_image': str(tmp_path / 'body.png')})
    bench.buffer.change(**changes)
    mask(bench, 2, 0)
    bench.give()
    assert rows(bench) == [[2, 31]]
    assert (
        replace(
            bench.buffer.setup, **setup_changes(bench.buffer.setup, {'ignore_image': ''})
        ).ignore
        is None
    )


def test_a_mask_of_another_shape_is_a_problem_and_costs_no_frame(bench):
    mask(bench, 2, 0, (32, 64))
    bench.give()
    assert bench.frames[0].ignore is None and '64x32' in bench.health.problems()[0]
