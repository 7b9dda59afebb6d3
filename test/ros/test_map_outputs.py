"""Detections, the map's markers and the answer of ~/find, of a result known by construction."""

import json
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from messages import header, points_of
from rig import LATCHED
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import Marker, MarkerArray

from fixseg_ros import Box, Camera, Frame, Object, Result, Status
from fixseg_ros.mapping.listing import KnownObject
from fixseg_ros.mapping.search import Match
from fixseg_ros.mapping.surfaces import KnownSurface
from fixseg_ros.ros import find, map_outputs, outputs
from fixseg_ros.ros.map_outputs import MapOutputs
from fixseg_ros.ros.report import Report
from fixseg_ros.ros.selection import Selection

POSE = np.array([[1, 0, 0, 5], [0, -1, 0, 0], [0, 0, -1, 2], [0, 0, 0, 1.0]])  # looking down
FRAME = Frame(np.zeros((60, 80, 3), np.uint8), 3.0, camera=Camera(100, 100, 40, 30), pose=POSE)
BOX = Box((0.4, -0.3, 1.95), (0.4, 0.2, 0.1), (1.0, 0.0, 0.0, 0.0))
OBJECTS = (
    Object(3, np.zeros((1, 2), np.int32), (50, 10, 20, 10), 200, 0.75, BOX, name='tea pot'),
    Object(4, np.zeros((1, 2), np.int32), (0, 0, 1, 1), 1, 0.5),
)
SPREAD = np.array([[4, 1, 0], [1, 3, 0], [0, 0, 2]]) / 1e4
KNOWN = (
    KnownObject(2, Box((1, 2, 3), BOX.size, (0, 0, 0, 1)), 0.6, False, 1.25),
    KnownObject(3, BOX.transformed(POSE), 0.75, True, 3.0, SPREAD, name='tea pot'),
)
FLOOR = KnownSurface(1, np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0.0]]), True)
RESULT = Result(np.zeros((60, 80), np.uint16), OBJECTS, Status.MOTION, pose=POSE)
REPORT = Report(header(3), FRAME, replace(RESULT, known=KNOWN, known_surfaces=(FLOOR,)), 'odom')
DOUBTED = replace(REPORT, result=replace(RESULT, pose=None))


@pytest.fixture
def detections(monkeypatch):
    if outputs.detections:
        yield outputs.detections
        return
    monkeypatch.syspath_prepend(Path(__file__).parent / 'stand_ins' / 'for_vision_msgs')
    yield import_module('fixseg_ros.ros.detections')
    for name in ('vision_msgs', 'vision_msgs.msg', 'fixseg_ros.ros.detections'):
        del sys.modules[name]


def xyz(message):
    return message.x, message.y, message.z


def test_a_2d_detection_is_the_rectangle_round_the_pixels(detections):
    array = detections.to_detections_2d(header(3), RESULT)
    found, bbox = array.detections[0], array.detections[0].bbox
    assert array.header == found.header == header(3)
    assert [each.id for each in array.detections] == ['3', '4']
    assert (bbox.center.position.x, bbox.center.position.y) == (60, 15)
    assert (bbox.size_x, bbox.size_y, found.results[0].hypothesis.score) == (20, 10, 0.75)


@pytest.mark.parametrize(
    ('report', 'frame', 'centre', 'w'),
    [(REPORT, 'odom', (5.4, 0.3, 0.05), 1), (DOUBTED, 'eye', BOX.centre, 0)],
)
def test_boxes_are_in_the_fixed_frame_if_the_pose_is_believed(detections, report, frame, centre, w):
    array = detections.to_detections_3d(report)
    (found,) = array.detections
    assert array.header == found.header == header(3, frame) and found.id == '3'
    assert xyz(found.bbox.center.position) == pytest.approx(centre)
    assert abs(found.bbox.center.orientation.w) == pytest.approx(w)
    assert xyz(found.bbox.size) == BOX.size and found.results[0].pose.pose == found.bbox.center

    answer = json.loads(find.to_json(report, settled=True))
    assert (answer['version'], answer['stamp'], answer['frame_id']) == (1, 3, frame)
    boxed, flat = answer['objects']
    assert (boxed['id'], flat['box']) == (3, None) and boxed['name'] == 'tea pot'
    assert boxed['box']['centre'] == pytest.approx(centre)


def test_a_known_object_is_stamped_when_it_was_last_seen(detections):
    found = detections.to_known_detection(KNOWN[0], 'odom')
    assert (found.header, found.id) == (header(1.25, 'odom'), '2')
    assert xyz(found.bbox.center.position) == (1, 2, 3)


@pytest.mark.parametrize('stamp', [1.7e12, 2.0**31, -1e10])
def test_a_stamp_that_no_header_can_hold_is_sent_as_zero(detections, stamp):
    found = detections.to_known_detection(replace(KNOWN[0], last_seen=stamp), 'odom')
    assert found.header == header(0, 'odom')


def test_detections_have_names_and_the_covariance_of_their_centres(detections):
    flat = detections.to_detections_2d(header(3), RESULT).detections
    assert [each.results[0].hypothesis.class_id for each in flat] == ['tea pot', 'object']
    expected = np.pad(SPREAD, (0, 3)).ravel()
    (in_view,) = detections.to_detections_3d(REPORT).detections
    for found in (in_view, detections.to_known_detection(KNOWN[1], 'odom')):
        assert found.results[0].hypothesis.class_id == 'tea pot'
        assert list(found.results[0].pose.covariance) == pytest.approx(expected)


@pytest.mark.parametrize('degrees', [0, 30, 90, 135])
def test_a_surface_is_the_top_of_a_thin_box_even_far_from_the_origin(detections, degrees):
    turn, middle = Rotation.from_euler('z', degrees, degrees=True), (5e5 + 0.01, 4e6 + 0.01, 0.7)
    corners = np.array([(-1, -0.3, 0), (1, -0.3, 0), (1, 0.1, 0), (0.9, 0.3, 0), (-1, 0.3, 0)])
    found = detections.to_surface_detection(
        KnownSurface(4, turn.apply(corners) + middle, False), 'map'
    )
    at, size, its = found.bbox.center.position, found.bbox.size, found.bbox.center.orientation
    assert (found.id, found.header.frame_id) == ('4', 'map')
    assert (at.x, at.y, at.z + size.z / 2) == pytest.approx(middle, abs=1e-4)
    assert xyz(size) == pytest.approx((2, 0.6, 0.02), abs=1e-4)
    axes = (turn.inv() * Rotation.from_quat([*xyz(its), its.w])).as_matrix()
    assert (abs(axes[0, 0]), axes[2, 2]) == pytest.approx((1, 1))


def test_matches_have_the_searchs_scores_and_with_no_map_the_boxes_in_view(detections):
    matches = Match(3, 0.9, 'tea pot', KNOWN[1]), Match(7, 0.2), Match(8, 0.1)
    found = detections.to_matches(header(9, 'odom'), matches, {7: BOX}).detections
    said = [(e.id, e.results[0].hypothesis.class_id, e.results[0].hypothesis.score) for e in found]
    assert said == [('3', 'tea pot', 0.9), ('7', 'object', 0.2), ('8', 'object', 0.1)]
    assert [xyz(each.bbox.size) for each in found] == [BOX.size, BOX.size, (0, 0, 0)]


def test_the_selected_points_follow_the_map_and_are_withdrawn(rig):
    room, points = MapOutputs(rig.node, 'odom'), np.arange(9.0).reshape(3, 3)
    selection, clouds = (
        Selection(rig.node, room),
        rig.listen(PointCloud2, '~/selected_points', LATCHED),
    )

    def shows(count, selected=None):
        known = (replace(KNOWN[0], points=points[:count]),) if count else ()
        report = replace(REPORT, result=replace(RESULT, known=known), selected=selected)
        room.update(report)
        selection.update(report)
        selection.follow()
        cloud = rig.until(lambda: clouds and clouds[-1].width == count and clouds[-1])
        assert cloud.header == header(3, 'odom')
        return [list(each) for each in points_of(cloud).tolist()] == points[:count].tolist()

    assert shows(2, selected=2) and shows(3) and shows(0) and shows(1)
    selection.clear()
    rig.until(lambda: not clouds[-1].width)


def test_the_map_is_shown_to_a_late_viewer_with_unseen_objects_faded_and_is_cleared(rig):
    publishers = MapOutputs(rig.node, 'odom')
    publishers.update(REPORT)
    publishers.flush()
    received = rig.listen(MarkerArray, '~/map_markers')
    first, *markers = rig.until(lambda: received, publishers.flush)[0].markers
    named = {(marker.ns, marker.id): marker for marker in markers}
    assert first.action == Marker.DELETEALL and len(named) == len(markers) == 5
    assert {marker.header.frame_id for marker in (first, *markers)} == {'odom'}
    assert named['objects', 2].color.a < named['objects', 3].color.a / 2
    assert xyz(named['objects', 3].pose.position) == pytest.approx((5.4, 0.3, 0.05))
    assert (named['ids', 2].text, named['ids', 3].text) == ('2', '3 tea pot')
    assert len(named['surfaces', 1].points) == 6
    publishers.clear('odom')
    rig.until(lambda: len(received[-1].markers) == 1, publishers.flush)


@pytest.mark.parametrize(('count', 'times'), [(100, [0, 0.125, 0.75, 1]), (500, [0, 1])])
def test_a_large_map_is_sent_less_often_but_cleared_at_once(monkeypatch, count, times):
    now, sent = 0, []
    publisher = Mock(get_subscription_count=lambda: 1, publish=lambda _: sent.append(now))
    monkeypatch.setattr(map_outputs, 'advertise', lambda *_: publisher)
    monkeypatch.setattr(map_outputs, 'detections', None)
    monkeypatch.setattr(map_outputs, 'time', SimpleNamespace(monotonic=lambda: now))
    known = tuple(replace(KNOWN[0], id=number + 1) for number in range(count))
    publishers = MapOutputs(None, 'odom')
    for seconds in (0, 0.125, 0.75, 1):
        now = seconds
        publishers.update(replace(REPORT, result=replace(RESULT, known=known)))
        publishers.flush()
    assert sent == times
    publishers.clear('odom')
    publishers.flush()
    assert sent == [*times, 1]


def test_a_search_ends_when_the_ids_hold_or_time_is_up():
    def results_needed(*counts):
        search = find.Search(0.0)
        for index, count in enumerate(counts, 1):
            search.add(replace(REPORT, result=replace(RESULT, objects=OBJECTS[:count])), index / 2)
            if search.complete:
                return index, search.settled

    assert results_needed(0, 0, 0, 0, 0, 0) == (5, True)
    assert results_needed(0, 0, 1, 2, 2, 2, 2) == (6, True)
    assert results_needed(*[1, 2] * 10) == (8, False)


@pytest.mark.parametrize(('look', 'answered', 'settled'), [(10, 14, True), (1000, 34, False)])
def test_a_search_waits_for_the_look_but_not_for_ever(look, answered, settled):
    search, now = find.Search(0.0), 0
    while not search.complete:
        now += 1
        search.add(replace(REPORT, result=replace(RESULT, look_awaited=1 < now < look)), now)
    assert (now, search.settled) == (answered, settled)
