"""Markers and clouds of a result that is known by construction."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from messages import header, points_of
from visualization_msgs.msg import Marker

from fixseg_ros import Box, Camera, Frame, Object, Result, Status
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.ros import outputs
from fixseg_ros.ros.clouds import to_object_cloud, to_point_cloud
from fixseg_ros.ros.markers import MarkerMaker, display_camera
from fixseg_ros.ros.report import Report

CAMERA = Camera(100, 100, 40, 30)
FRAME = Frame(np.full((60, 80, 3), (1, 2, 3), np.uint8), camera=CAMERA)
CORNERS = np.array([[50, 10], [50, 19], [69, 19], [69, 10]], np.int32)
BOX = Box((0.4, -0.3, 2.0), (0.4, 0.2, 0.1), (0.0, 0.6, 0.0, 0.8))
LABELS = np.zeros((60, 80), np.uint16)
LABELS[10:20, 50:70] = 65535
FLAT = Result(LABELS, (Object(65535, CORNERS, (50, 10, 20, 10), 200, 0.75),), Status.MOTION)
METRIC = replace(
    FLAT,
    objects=(replace(FLAT.objects[0], box=BOX),),
    plane=SupportPlane(np.array([0, 0, 0.5]), np.float32([[0, 0, 2], [1, 0, 2], [1, 1, 2]])),
    depth=np.where(np.arange(80) == 50, 0, np.full((60, 80), 2, np.float32)),
)
EMPTY = Result(np.zeros_like(LABELS), (), Status.WARMING_UP)


@pytest.mark.parametrize(
    ('result', 'namespaces'),
    [(EMPTY, []), (FLAT, ['contours', 'ids']), (METRIC, ['contours', 'ids', 'boxes', 'plane'])],
)
def test_markers_start_by_clearing_and_never_share_a_name(result, namespaces):
    markers = MarkerMaker().make(header(3), FRAME, result).markers
    assert (markers[0].action, markers[0].ns) == (Marker.DELETEALL, '')
    assert [marker.ns for marker in markers[1:]] == namespaces
    assert all(marker.header == header(3) for marker in markers)


@pytest.mark.parametrize('camera', [None, CAMERA, replace(CAMERA, distortion=(-0.3, 0, 0, 0))])
@pytest.mark.parametrize(('result', 'distance'), [(FLAT, 1), (METRIC, 2)])
def test_a_contour_projects_onto_its_pixels(camera, result, distance):
    frame = replace(FRAME, camera=camera)
    contour = MarkerMaker().make(header(), frame, result).markers[1]
    points = np.array([(point.x, point.y, point.z) for point in contour.points])
    pixels = np.rint(points @ display_camera(frame).matrix.T / distance)
    assert contour.id == 65535 and contour.points[0] == contour.points[-1]
    assert {tuple(pixel) for pixel in pixels} == {(x, y, 1) for x, y in CORNERS}


def test_refilled_markers_keep_nothing_of_earlier_frames():
    other = Object(3, CORNERS[:3] - 9, (41, 1, 20, 10), 100, 0.5)
    crowded = replace(METRIC, objects=(other, *METRIC.objects))
    maker = MarkerMaker()
    for seconds, result in enumerate([METRIC, crowded, FLAT, EMPTY, crowded]):
        given = header(seconds), FRAME, result
        assert maker.make(*given) == MarkerMaker().make(*given)
    markers = maker.make(*given).markers
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers) == 7
    assert markers[1].points[0] not in markers[4].points and markers[1].color != markers[4].color


def test_a_box_marker_is_the_box():
    marker = MarkerMaker().make(header(), FRAME, METRIC).markers[3]
    position, turn, scale = marker.pose.position, marker.pose.orientation, marker.scale
    assert (position.x, position.y, position.z) == BOX.centre
    assert (turn.x, turn.y, turn.z, turn.w) == BOX.orientation
    assert (scale.x, scale.y, scale.z) == BOX.size


def test_an_object_is_one_point():
    (point,) = points_of(to_object_cloud(header(), METRIC))
    assert point.tolist() == pytest.approx(
        (*BOX.centre, 65535, 0.75, *BOX.orientation, *BOX.size, 1)
    )


def test_points_are_the_objects_pixels_of_known_depth():
    points = points_of(to_point_cloud(header(), FRAME.image, CAMERA, METRIC))
    assert len(points) == 190 and set(points['label']) == {65535}
    assert points[0].tolist()[:3] == pytest.approx((0.22, -0.4, 2))
    assert set(points['rgb'].copy().view('<u4')) == {0x030201}


def test_no_objects_is_empty_clouds():
    nothing = replace(EMPTY, depth=METRIC.depth)
    assert not len(points_of(to_object_cloud(header(), nothing)))
    for result in (EMPTY, nothing):
        assert not len(points_of(to_point_cloud(header(), FRAME.image, CAMERA, result)))


def test_one_camera_with_a_pose_gives_boxes_but_no_cloud_that_would_always_be_empty(rig):
    publishers = outputs.Outputs(rig.node)
    names = ('~/points', '~/objects')
    points, objects = (rig.listen(outputs.TOPICS[name], name) for name in names)
    report = Report(header(), replace(FRAME, pose=np.eye(4)), replace(METRIC, depth=None))
    rig.until(lambda: len(objects) > 2, lambda: publishers.publish(report))
    assert len(points_of(objects[0])) == 1 and not points


def test_nothing_is_computed_for_nobody(rig, monkeypatch):
    drawn = Mock(return_value=FRAME.image)
    monkeypatch.setattr(outputs, 'draw_overlay', drawn)
    publishers = outputs.Outputs(rig.node)
    publishers.publish(Report(header(), FRAME, FLAT))
    drawn.assert_not_called()
    assert not publishers.want_stages()
    received = rig.listen(outputs.TOPICS['~/overlay'], '~/overlay')
    rig.until(lambda: received, lambda: publishers.publish(Report(header(), FRAME, FLAT)))
    drawn.assert_called()
