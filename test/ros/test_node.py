"""The node in another process, on real rclpy and DDS."""

import re
import signal
from importlib.util import find_spec

import numpy as np
import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Point, PointStamped
from messages import header, image, pixels_of, points_of, seconds_of
from rcl_interfaces.srv import DescribeParameters, ListParameters
from rig import BEST_EFFORT, RELIABLE, Rig
from sensor_msgs.msg import CompressedImage, Image
from session import (
    SIZE,
    TABLE,
    TOP,
    Session,
    await_report,
    block_id,
    documented,
    resized,
    texture,
    view,
)
from visualization_msgs.msg import Marker

MISTYPED_OVERRIDE = {'qos_overrides.image.subscription.reliability': 'best_effort'}
COMPRESSED = {'image_transport': 'compressed', 'depth_image_transport': 'compressedDepth'}


@pytest.fixture(scope='module')
def motion(shared_rig):
    """It runs on simulated time with no /clock, which must stop nothing."""
    return Session(shared_rig, 'motion', use_sim_time=True, metod='fused', **MISTYPED_OVERRIDE)


def glide(session, stamps=(None,) * 4):
    """Move the camera so that the block ends 30 pixels to the left, and give the last answer."""
    for step, seconds in enumerate(stamps):
        answer = session.ask(view(step / 3), seconds)
    return answer


def test_a_moving_camera_gets_a_mask_a_contour_and_an_overlay(motion):
    answer = glide(motion)
    identity = block_id(pixels_of(answer['labels']), shift=30)
    assert identity and answer['labels'].encoding == 'mono16'
    markers = answer['markers'].markers
    assert markers[0].action == Marker.DELETEALL
    assert ('contours', identity) in {(marker.ns, marker.id) for marker in markers}
    overlay = pixels_of(answer['overlay'])
    assert overlay.shape == view().shape and not np.array_equal(overlay, view(1))


def test_a_backward_jump_restarts_the_scene_with_new_ids(motion):
    before = block_id(pixels_of(glide(motion)['labels']), shift=30)
    after = block_id(pixels_of(glide(motion, (1.0, 1.1, 1.2, 1.3))['labels']), shift=30)
    assert after > before > 0


def test_no_objects_is_an_answer(motion):
    bare = texture((150, 190, 200))[:, :320]
    answer = motion.ask(bare, seconds=0.5)
    assert not pixels_of(answer['labels']).any()
    assert [marker.action for marker in answer['markers'].markers] == [Marker.DELETEALL]


def test_a_burst_ends_on_its_newest_frame(motion):
    del motion.received['labels'][:]
    stamps = [motion.send() for _ in range(40)]
    motion.answer(stamps[-1])
    answered = [seconds_of(labels) for labels in motion.received['labels']]
    assert answered == sorted(answered) and len(answered) < len(stamps)


def test_it_survives_bad_messages(motion):
    rig = motion.rig
    fixation = rig.publisher(PointStamped, 'fixation')
    fixation.publish(PointStamped(point=Point(x=float('nan'), y=-1.0)))
    motion.logs('dropped a fixation', motion.send)
    surface = rig.publisher(Image, 'surface_sample', RELIABLE)  # volatile, beside the latched one
    motion.logs('dropped a surface sample', lambda: surface.publish(Image()))
    truncated = image(view())
    truncated.data = truncated.data[:100]
    motion.logs('dropped a frame', lambda: motion.camera.publish(truncated))
    for bad in (Image(), image(view(), 'jpeg'), image(view()[:2, :2]), image(view(), seconds=-5)):
        motion.camera.publish(bad)
    assert motion.ask()['labels'].width == SIZE[0]
    assert 'Traceback' not in motion.process.log


def test_a_best_effort_camera_of_another_size_with_no_stamps_is_received(motion):
    rig = motion.rig
    camera = rig.node.create_publisher(Image, 'eye/raw', BEST_EFFORT)
    small = image(view()[:48, :64], 'rgb8', padding=1)
    labels = motion.received['labels']
    rig.until(lambda: labels and labels[-1].width == 64, lambda: camera.publish(small))
    assert labels[-1].header == header(0)
    rig.node.destroy_publisher(camera)
    rig.until(lambda: labels[-1].width == SIZE[0], motion.send)


def test_the_log_names_an_unknown_parameter_and_a_silent_topic(motion):
    assert "unknown parameter 'metod'" in motion.process.log
    assert "ignoring 'qos_overrides.image.subscription.reliability'" in motion.process.log
    assert motion.process.log.index('compiling') < motion.process.log.index('listening')
    motion.logs(f'no frames: {motion.rig.namespace}/eye/raw has a publisher but is silent')


def check_documented_topics(session):
    rig, prefix = session.rig, session.rig.namespace + '/'

    def real(query, node='fixseg'):
        return {
            (name.removeprefix(prefix).replace('fixseg/', '~/').replace('eye/raw', 'image'), kind)
            for name, (kind,) in query(node, rig.namespace)
            if not re.search('parameter|/rosout|/clock|type_description', name)
        }

    def installed(heading):
        return [row for row in documented(heading) if find_spec(row[1].split('/')[0])]

    inputs = {(row[0], row[1]) for row in installed('Inputs') if row[2] in ('all', session.source)}
    if session.compressed:
        moved = {'image': 'compressed', 'right/image': 'compressed', 'depth': 'compressedDepth'}
        inputs = {
            (f'{name}/{moved[name]}', 'sensor_msgs/msg/CompressedImage')
            if name in moved
            else (name, kind)
            for name, kind in inputs
        }
    subscribed = real(rig.node.get_subscriber_names_and_types_by_node)
    if find_spec('tf2_ros'):
        listened = real(rig.node.get_subscriber_names_and_types_by_node, 'fixseg_tf')
        assert {name for name, _ in listened} == {'/tf', '/tf_static', 'tf', 'tf_static'}
        subscribed |= {each for each in listened if each[0].startswith('/')}
    assert subscribed == inputs
    for heading, query in [
        ('Outputs', rig.node.get_publisher_names_and_types_by_node),
        ('Services', rig.node.get_service_names_and_types_by_node),
    ]:
        assert real(query) == {(row[0], row[1]) for row in installed(heading)}


def test_the_documented_topics_are_the_real_ones(motion):
    check_documented_topics(motion)


def test_the_documented_parameters_are_the_real_ones(motion):
    rig = motion.rig
    listed = rig.call(ListParameters, 'fixseg/list_parameters').result.names
    names = [name for name in listed if not re.match('qos_|use_sim_|start_type_', name)]
    described = rig.call(DescribeParameters, 'fixseg/describe_parameters', names=names).descriptors
    real = {
        name: (motion.get(name), 'no' if descriptor.read_only else 'yes')
        for name, descriptor in zip(names, described, strict=True)
    }
    assert real == {row[0]: (yaml.safe_load(row[1]), row[2]) for row in documented('Parameters')}
    for name, descriptor in zip(names, described, strict=True):
        ranged = bool(descriptor.floating_point_range or descriptor.integer_range)
        assert descriptor.description and ranged == (type(real[name][0]) in (int, float))


def test_the_documented_diagnostics_are_the_real_ones(motion):
    keys = {key for row in documented('Diagnostics') for key in row[0].split('`, `')}
    assert motion.report(bool).keys() - {'level', 'message'} == keys


def test_a_second_node_in_another_namespace_keeps_to_itself(motion, tmp_path):
    before = glide(motion)
    with Rig(tmp_path) as other:
        second = Session(other, 'depth')
        assert second.block() and second.set(min_goodness=0.9).successful
        assert second.report(lambda report: report['status'] == 'depth')
    after = motion.ask(view(1))
    assert motion.received['labels'][-2:] == [before['labels'], after['labels']]
    ids = [block_id(pixels_of(answer['labels']), shift=30) for answer in (before, after)]
    assert ids[0] == ids[1] > 0
    assert motion.get('min_goodness') == 0


def test_the_resolution_may_change_in_mid_stream(motion):
    for size in [(3840, 2160), (1280, 720), SIZE]:
        for _ in range(2):
            labels = pixels_of(motion.ask(resized(view(), size))['labels'])
        assert labels.shape[::-1] == size and block_id(resized(labels, SIZE))


def test_a_wrong_transport_is_named_in_the_log_and_the_diagnostics(rig):
    rig.node.create_publisher(CompressedImage, 'eye/compressed', RELIABLE)
    reports = rig.listen(DiagnosticArray, '/diagnostics')
    process = rig.start('node', 'image:=eye', use_sim_time=True)
    report = await_report(rig, reports, lambda report: 'image_transport' in report['message'])
    eye = f'{rig.namespace}/eye'
    assert (report['level'], report['state']) == (DiagnosticStatus.ERROR, 'no frames')
    assert report['message'] == (
        f'no frames: nothing publishes {eye}; '
        f'to read {eye}/compressed, restart with image_transport:=compressed'
    )
    rig.until(lambda: report['message'] in process.log)


@pytest.mark.parametrize(
    ('source', 'transports', 'ending'),
    [
        ('depth', COMPRESSED, signal.SIGINT),
        ('stereo', {}, signal.SIGTERM),
        ('stereo', COMPRESSED, signal.SIGINT),
    ],
)
def test_paired_topics_give_3d_objects(rig, source, transports, ending):
    session = Session(rig, source, **transports)
    check_documented_topics(session)
    for _ in range(4):
        answer = session.ask()
    identity = block_id(pixels_of(answer['labels']))
    assert identity
    (found,) = [row for row in points_of(answer['objects']) if row['id'] == identity]
    assert [found[axis] for axis in 'xyz'] == pytest.approx([0.027, 0, 0.9], abs=0.03)
    assert found['size_z'] == pytest.approx(TABLE - TOP, abs=0.03)
    points = points_of(answer['points'])
    assert np.median(points['z'][points['label'] == identity]) == pytest.approx(TOP, abs=0.02)
    assert {'boxes', 'plane'} <= {marker.ns for marker in answer['markers'].markers}

    if source == 'depth':  # clocks that disagree fill the queues, and then a bag loops
        session.logs('do not pair: their newest stamps differ', lambda: session.send(offset=500))
        rig.until(
            lambda: seconds_of(session.received['labels'][-1]) == 1, lambda: session.send(seconds=1)
        )

    session.send()
    assert session.process.end(ending) == 0
    assert 'Traceback' not in session.process.log
