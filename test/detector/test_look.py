"""A look's logic, with scripted networks."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from scripted_models import embedding, session, write_folder

from fixseg_ros import Camera, InputError
from fixseg_ros.detector import candidates, words
from fixseg_ros.detector.boxes import Boxes
from fixseg_ros.detector.choice import Choice, choose
from fixseg_ros.detector.detector import Detector
from fixseg_ros.detector.measures import measure
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.imaging.segment import Segment

SHAPE = (240, 320)
UNKNOWN = Geometry.unknown(Camera.nominal(*SHAPE[::-1]), SHAPE)
MUG, BOOK, TAP = np.s_[40:80, 40:80], np.s_[120:200, 60:180], np.s_[20:100, 240:260]


def segment(*windows):
    mask = np.zeros(SHAPE, bool)
    for window in windows:
        mask[window] = True
    return Segment.from_mask(mask, (0, 0), 0.9)


@pytest.fixture
def image():
    image = np.zeros((*SHAPE, 3), np.uint8)
    for channel, window in enumerate((MUG, BOOK, TAP)):
        image[window][..., channel] = 255
    return image


@pytest.fixture
def models(tmp_path, monkeypatch):
    for module in (candidates, words):
        monkeypatch.setattr(module, 'Session', session)
    return write_folder(tmp_path)


@pytest.fixture
def detector(models, monkeypatch):
    """Its choice believes the boxes, and of two drawings prefers the method's."""

    def goodness(self, measures):
        return 0.9 * (measures.columns['objectness'] > -2) + 0.1 * measures.columns['fast']

    monkeypatch.setattr(Choice, 'goodness', goodness)
    return Detector(str(models))


def test_a_look_joins_parts_keeps_a_good_mask_and_drops_a_tap(detector, image):
    halves = segment(np.s_[120:200, 60:120]), segment(np.s_[120:200, 120:180])
    mug, book = detector.look(image, UNKNOWN, [*halves, segment(TAP), segment(MUG)])
    assert (mug.fast, book.fast) == (3, None)
    assert np.array_equal(mug.segment.full(SHAPE), segment(MUG).full(SHAPE))
    assert book.segment.iou(segment(BOOK)) > 0.95
    assert book.segment.holds(np.array([book.segment.fixation])).all()
    assert book.embedding.dtype == np.float32
    assert detector.names(np.array([mug.embedding, book.embedding])) == ['mug', 'book']


def test_it_finds_what_the_method_missed_and_nothing_in_an_empty_view(detector, image):
    assert [each.fast for each in detector.look(image, UNKNOWN, [])] == [None, None]
    assert detector.look(np.zeros_like(image), UNKNOWN, []) == []


def test_things_do_not_overlap_and_the_smaller_is_in_front(detector, image):
    image[100:130, 60:100, 0], image[MUG] = 255, 0
    mug, book = detector.look(image, UNKNOWN, [])
    assert mug.segment.iou(segment(np.s_[100:130, 60:100])) > 0.9
    assert mug.segment.shared_area(book.segment) == 0


def test_in_a_crowded_view_only_the_likeliest_get_embeddings(detector, image, monkeypatch):
    monkeypatch.setattr('fixseg_ros.detector.detector.MOST_EMBEDDED', 1)
    things = detector.look(image, UNKNOWN, [segment(BOOK)])
    assert detector.names(np.array([each.embedding for each in things])) == ['', 'book']


def test_nothing_lies_on_the_robots_body(detector, image):
    ignore = segment(MUG, np.s_[120:200, 60:70]).full(SHAPE)
    (book,) = detector.look(image, UNKNOWN, [segment(MUG)], ignore)
    assert not (book.segment.full(SHAPE) & ignore).any()


def test_a_look_changes_no_input_and_repeats_itself(models, image):
    detector, fast = Detector(str(models)), [segment(MUG), segment(np.s_[3:4, 3:4]), segment()]
    before = deepcopy(fast)
    for array in (image, UNKNOWN.nearness, *(each.mask for each in fast)):
        array.flags.writeable = False
    first, second = (
        [t.segment.goodness for t in detector.look(image, UNKNOWN, fast)] for _ in 'ab'
    )
    assert first == second
    assert [each.goodness for each in fast] == [each.goodness for each in before]


def test_an_image_that_does_not_fit_its_geometry_is_refused(detector, image):
    with pytest.raises(InputError, match='as large as its geometry'):
        detector.look(image[:100], UNKNOWN, [])


def test_geometry_tells_a_thing_that_stands_from_a_print(models, image):
    nearness = np.ones(SHAPE, np.float32)
    nearness[MUG] = 1.1
    plane = SupportPlane(np.array([0.0, 0.0, 1.0]), np.zeros((4, 3)))
    geometry = replace(UNKNOWN, source='depth', nearness=nearness, plane=plane, metric=True)
    proposer = candidates.Proposer(models, 'cpu', 1)
    encoding = proposer.encode(image)
    found = proposer.candidates(encoding, [segment(MUG), segment(BOOK)])
    columns = measure(encoding, found, geometry).columns
    assert columns['depth in front'][:2].tolist() == [1, 0]
    assert columns['depth own flat'][:2].tolist() == [0, 1]
    assert not columns['parallax in front'].any()


def test_the_shipped_choice_reads_todays_measures_and_survives_its_file(models, image, tmp_path):
    proposer = candidates.Proposer(models, 'cpu', 1)
    encoding = proposer.encode(image)
    measures = measure(encoding, proposer.candidates(encoding, [segment(MUG)]), UNKNOWN)
    goodness = Choice.load().goodness(measures)
    assert goodness.shape == (5,) and ((goodness >= 0) & (goodness <= 1)).all()
    Choice.load().save(tmp_path / 'copy', '')
    assert np.array_equal(Choice.load(tmp_path / 'copy').goodness(measures), goodness)


def test_a_whole_and_its_parts_are_never_both_chosen():
    inside = np.array([[1, 0.5, 0.5, 0], [1, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 1]])
    assert choose(np.array([0.9, 0.8, 0.7, 0.1]), inside) == [0]
    assert choose(np.array([0.6, 0.7, 0.8, 0.9]), inside) == [3, 2, 1]


def test_of_two_boxes_in_one_place_the_likelier_stays():
    corners = np.array([[0, 0, 0.5, 0.5], [0, 0, 0.5, 0.52], [0.6, 0.6, 1, 1], [1, 1, 1, 1]])
    logits = np.array([[1.0], [2], [0], [-1]]).repeat(2, axis=1)
    boxes = Boxes(corners, np.array([embedding('mug')] * 4), logits)
    assert (boxes.best(2), boxes.best(9)) == ([1, 2], [1, 2, 3])


def test_a_mask_loses_its_specks_and_keeps_its_pieces():
    pieces = np.s_[40:80, 40:80], np.s_[40:80, 100:120]
    kept = candidates.segment_of(segment(*pieces, np.s_[5:8, 5:8]).full(SHAPE))
    assert kept.iou(segment(*pieces)) == 1 and kept.corner == (40, 40)
    assert candidates.segment_of(segment(np.s_[5:8, 5:8]).full(SHAPE)) is None
