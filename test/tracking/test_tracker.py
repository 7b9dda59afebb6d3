from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from fixseg_ros.geometry.motion.image_motion import NO_MOTION
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.methods.fused.chain import Fused
from fixseg_ros.methods.mishra.chain import Mishra
from fixseg_ros.runtime.fast_arrays import halve
from fixseg_ros.tracking.appearance import colour_histogram
from fixseg_ros.tracking.matching import best_pairs, overlaps
from fixseg_ros.tracking.prediction import predict
from fixseg_ros.tracking.track import Ids, Tracks
from fixseg_ros.tracking.tracker import Persistence, carry, update

RED, BLUE, GREEN = (30, 30, 220), (220, 60, 30), (40, 200, 40)
NOWHERE = np.zeros((0, 2))
AT_ONCE, TWO_PAIRS, STEADY = Persistence(), Mishra.persistence, Fused.persistence


def square(x, goodness=0.6, requested=False):
    return Segment(np.ones((40, 40), bool), (x, 50), (x + 20, 70), goodness, requested)


class Film:
    """Shows coloured squares at given x to the tracker, and gives back each id's x."""

    def __init__(self, persistence, rate=30):
        self.persistence, self.rate, self.tracks, self.ids = persistence, rate, Tracks(), Ids()

    def __call__(self, *things, pan=0, cut=False, missed=(), asked=NOWHERE, **judged):
        view = SimpleNamespace(
            ignore=None, image=np.full((140, 400, 3), 128, np.uint8), fixations=asked
        )
        for x, colour in things:
            view.image[square(x).window] = colour
        view.half = halve(view.image)
        shift = np.array([[1.0, 0, pan], [0, 1, 0], [0, 0, 1]])
        motion = None if cut else replace(NO_MOTION, homography=shift, seconds=1 / self.rate)
        predicted = predict(self.tracks, motion, view)
        self.fixations = predicted.fixations
        segments = [square(x, **judged) for x, _ in things if x not in missed]
        colours = [colour_histogram(view.image, each, predicted.gain) for each in segments]
        pairs = best_pairs(overlaps(predicted.all, segments, colours))
        continued = [predicted.all[pairs[n]] if n in pairs else None for n in range(len(segments))]
        free = self.ids.free({each.id for each in predicted.all})
        self.tracks, _ = update(
            predicted, view, segments, colours, continued, self.persistence, free
        )
        return {number: mask.corner[0] for number, mask in self.tracks.masks.items()}


def test_the_papers_persistence_needs_the_region_in_both_pairs():
    film = Film(TWO_PAIRS)
    assert film((10, RED), (200, BLUE), goodness=1) == {}
    assert film((25, RED), (300, GREEN), pan=15, goodness=1) == {1: 25}
    assert film((25, RED), missed=[25]) == {}
    assert film((25, RED)) == {}
    assert film((25, RED)) == {1: 25}


def test_a_doubtful_segment_waits_a_frame_and_a_sure_one_does_not():
    doubtful, sure = Film(STEADY), Film(STEADY)
    assert [doubtful((10, RED)), doubtful((10, RED))] == [{}, {1: 10}]
    assert sure((10, RED), goodness=0.95) == {1: 10}


def test_twins_keep_their_ids_through_a_pan_wider_than_their_gap():
    film = Film(AT_ONCE)
    assert film((10, RED), (70, RED)) == {1: 10, 2: 70}
    assert film((70, RED), (130, RED), pan=60) == {1: 70, 2: 130}


def test_a_missed_object_is_bridged_briefly_and_a_removed_one_not_at_all():
    film = Film(STEADY)
    for _ in range(6):
        film((10, RED), (200, BLUE))
    reports = [film((10, RED), missed=[10]) for _ in range(STEADY.bridge + 1)]
    assert reports == [{1: 10}] * STEADY.bridge + [{}]


@pytest.mark.parametrize('rate', [2, 30, 100])
@pytest.mark.parametrize(('longer', 'expected'), [(0, 1), (1, 3)])
def test_a_hidden_object_keeps_its_id_for_three_seconds_at_any_rate(rate, longer, expected):
    film = Film(AT_ONCE, rate)
    film((10, RED))
    for _ in range(3 * rate + longer):
        assert film((10, BLUE)) == {2: 10}
    assert film((10, RED)) == {expected: 10}


def test_frames_that_are_seconds_apart_may_still_miss_an_object():
    film = Film(AT_ONCE, rate=0.1)
    assert [film((10, RED)), film(), film((10, RED))] == [{1: 10}, {}, {1: 10}]


def test_a_pushed_object_keeps_its_id():
    film = Film(AT_ONCE)
    assert [film((x, RED)) for x in (10, 55, 100)] == [{1: 10}, {1: 55}, {1: 100}]


def test_ids_count_on_across_a_cut_and_wrap_past_those_in_use(monkeypatch):
    monkeypatch.setattr('fixseg_ros.tracking.track.LAST_ID', 3)
    film = Film(AT_ONCE)
    assert [film((10, RED)), film((10, RED), cut=True)] == [{1: 10}, {2: 10}]
    assert film((10, RED), (100, BLUE), (200, GREEN)) == {2: 10, 3: 100, 1: 200}


def test_a_requested_object_is_reported_at_once_and_fixated_until_it_leaves():
    film = Film(STEADY)
    assert film((300, RED), goodness=0, requested=True, asked=np.array([[320, 70]])) == {1: 300}
    assert film((330, RED), pan=30, goodness=0, requested=True) == {1: 330}
    assert square(330).holds(film.fixations).tolist() == [True]
    film(pan=100)
    film(pan=-100)
    assert not len(film.fixations)


def test_a_stale_request_does_not_report_what_lies_there_now():
    film = Film(STEADY)
    film((300, RED), goodness=0, requested=True, asked=np.array([[320, 70]]))
    assert [film((300, BLUE), goodness=0, requested=True) for _ in range(3)] == [{}] * 3


@pytest.mark.parametrize(('x', 'area'), [(100, 1600), (130, 400), (70, 400), (140, 0), (0, 0)])
def test_shared_area(x, area):
    assert square(100).shared_area(square(x)) == area


def test_a_look_alike_that_turns_up_elsewhere_later_is_a_new_object():
    film = Film(AT_ONCE)
    film((10, RED))
    for _ in range(4):
        film()
    assert film((60, RED)) == {2: 60}


def test_state_stays_bounded_while_objects_come_and_go():
    film = Film(AT_ONCE)
    for frame in range(200):
        assert film((10, RED), pan=-500) == {frame + 1: 10}
    assert len(film.tracks.all) == 1 + 3 * 30


def test_carried_frames_count_towards_the_end_of_a_bridge():
    film = Film(STEADY)
    for _ in range(6):
        film((10, RED))
    assert film((10, RED), missed=[10]) == {1: 10}
    once = carry(film.tracks, STEADY)
    film.tracks = carry(once, STEADY)
    assert film.tracks.lost and not once.lost
    assert film((10, RED), missed=[10]) == {}


def test_an_object_that_was_seen_to_be_gone_is_not_bridged_back():
    film = Film(STEADY)
    for _ in range(6):
        film((10, RED))
    assert film() == film((10, RED), missed=[10]) == {}
