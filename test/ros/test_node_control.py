"""Steering a running depth node: its services, parameters, debug images and diagnostics."""

import json

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Point, PointStamped
from messages import compressed, header, image, pixels_of, points_of
from rig import BEST_EFFORT, LATCHED, RELIABLE
from sensor_msgs.msg import CompressedImage, Image
from session import BLOCK, SIZE, Session, block_id, texture, view
from std_msgs.msg import String, UInt16
from std_srvs.srv import SetBool, Trigger
from visualization_msgs.msg import Marker


@pytest.fixture(scope='module')
def session(shared_rig):
    return Session(shared_rig, 'depth')


def markers_are_cleared(session):
    return [marker.action for marker in session.received['markers'][-1].markers] == [
        Marker.DELETEALL
    ]


def test_diagnostics_count_and_time_the_frames(session):
    session.block()
    report = session.report(lambda report: report['latency_ms'], session.send)
    assert (report['state'], report['status']) == ('running', 'depth') and int(report['objects'])
    assert float(report['latency_ms']) >= float(report['processing_ms']) > 0
    assert float(report['input_hz']) > 0 and float(report['output_hz']) > 0
    session.answer([session.send() for _ in range(20)][-1])
    later = session.report(lambda report: not report['latency_ms'])
    counts = [int(later[f'frames_{name}']) for name in ('processed', 'skipped', 'refused')]
    assert int(later['frames_received']) == sum(counts) and counts[1] > 0


def test_refused_frames_are_an_error_that_clears(session):
    tiny = view()[:8, :8]
    report = session.report(lambda r: r['state'] == 'refusing frames', lambda: session.send(tiny))
    assert report['level'] == DiagnosticStatus.ERROR and 'image is 8x8' in report['message']
    report = session.report(lambda report: report['state'] == 'running', session.ask)
    assert int(report['frames_refused']) > 0


def test_the_debug_images_describe_the_frame(session):
    names = ('boundary', 'geometry')
    received = [session.rig.listen(Image, f'fixseg/debug/{name}') for name in names]
    session.rig.until(lambda: all(received), session.ask)
    seconds = session.send()
    session.rig.until(lambda: all(each[-1].header == header(seconds) for each in received))
    boundary, geometry = (pixels_of(each[-1]) for each in received)
    assert boundary.shape == geometry.shape == (360, 480, 3)  # the working size of 320x240
    assert boundary[180, 191:200].max() > boundary[180, 75:84].max() + 50  # the block's edge
    blue, _, red = geometry[180, 255].tolist()
    assert red > blue and geometry[45, 45, 2] < red  # the block is nearer than the table


def test_disabling_unsubscribes_and_clears_and_ids_count_on(session):
    rig, before = session.rig, session.block()
    assert rig.call(SetBool, 'fixseg/enable', data=False).success
    rig.until(lambda: markers_are_cleared(session))
    rig.until(lambda: not session.camera.get_subscription_count())
    answered = len(session.received['labels'])
    report = session.report(lambda report: report['state'] == 'disabled', session.send)
    assert report['level'] == DiagnosticStatus.OK and len(session.received['labels']) == answered

    assert rig.call(SetBool, 'fixseg/enable', data=True).success
    rig.until(lambda: len(session.received['labels']) > answered, session.send)
    assert session.block() > before


def test_a_reset_clears_and_counts_ids_from_one(session):
    session.ask(seconds=1)  # a jump back, so that the block's id is not 1 already
    assert session.block() > 1
    assert session.rig.call(Trigger, 'fixseg/reset').success
    session.rig.until(lambda: markers_are_cleared(session))
    assert session.block() == 1


def test_min_goodness_changes_under_the_tracks_and_a_fixation_overrules_it(session):
    session.ask(seconds=1)
    identity = session.block()
    assert session.set(min_goodness=1.0).successful
    session.rig.until(lambda: not pixels_of(session.ask()['labels']).any())
    fixation = session.rig.publisher(PointStamped, 'fixation')
    fixation.publish(PointStamped(point=Point(x=170.0, y=120.0)))
    assert session.block() == identity > 1
    assert block_id(pixels_of(session.ask()['labels'])) == identity
    assert session.set(min_goodness=0.0).successful


def test_a_click_on_the_overlay_selects_and_a_reset_withdraws_that(session):
    rig, identity = session.rig, session.block()
    selected = rig.listen(UInt16, 'fixseg/selected', LATCHED)
    mouse = rig.publisher(Point, 'fixseg/overlay_mouse_left')
    for pixel, wanted in ((Point(x=400.0), 0), (Point(x=170.0, y=120.0), identity)):
        mouse.publish(pixel)
        rig.until(lambda w=wanted: selected and selected[-1].data == w, session.ask)
    rig.call(Trigger, 'fixseg/reset')
    rig.until(lambda: selected[-1].data == 0)


def test_what_a_latched_mask_covers_is_no_object(session):
    rig, mask = session.rig, np.zeros(SIZE[::-1], np.uint8)
    session.block()
    masks = rig.node.create_publisher(Image, 'ignore_mask', LATCHED)
    session.logs('publish mono8', lambda: masks.publish(image(view())))
    mask[BLOCK] = 1
    masks.publish(image(mask, 'mono8'))
    rig.until(lambda: not pixels_of(session.ask()['labels']).any())
    masks.publish(image(0 * mask, 'mono8'))
    assert session.block()


def test_find_wakes_the_node_answers_and_sleeps_or_says_why_not(session):
    rig, labels = session.rig, session.received['labels']
    rig.call(SetBool, 'fixseg/enable', data=False)
    reply = rig.call(Trigger, 'fixseg/find')
    assert not reply.success and 'eye/raw has a publisher but is silent' in reply.message

    reply = rig.call(Trigger, 'fixseg/find', session.send)
    answer = json.loads(reply.message)
    (found,) = answer['objects']
    assert reply.success and answer['settled'] and answer['frame_id'] == 'eye'
    assert found['box']['centre'] == pytest.approx([0.027, 0, 0.9], abs=0.03)
    assert found['id'] == block_id(pixels_of(session.answer(answer['stamp'])['labels']))
    rig.until(lambda: not session.camera.get_subscription_count())
    assert session.report(bool)['state'] == 'disabled' and not markers_are_cleared(session)

    rig.call(SetBool, 'fixseg/enable', data=True)
    assert rig.call(Trigger, 'fixseg/find', session.send).success
    labels.clear()
    rig.until(lambda: labels, session.send)


def test_persistence_changes_under_the_ids(session):
    identity = session.block()
    assert session.set(persistence=False).successful
    assert block_id(pixels_of(session.ask()['labels'])) == identity
    assert session.set(persistence=True).successful


def test_a_query_with_no_detector_and_a_save_with_no_file_say_so(session):
    rig = session.rig
    selected = rig.listen(UInt16, 'fixseg/selected', LATCHED)
    query = rig.publisher(String, 'fixseg/query')
    session.logs('it needs the detector', lambda: query.publish(String(data='mug')))
    rig.until(lambda: selected and selected[-1].data == 0)
    reply = rig.call(Trigger, 'fixseg/save_map')
    assert not reply.success and 'map_file:=FILE' in reply.message


def test_the_tolerance_changes_while_running(session):
    labels = session.received['labels']
    assert session.set(sync_tolerance=0.05).successful
    labels.clear()
    session.rig.until(lambda: labels, lambda: session.send(offset=0.03))
    assert session.set(sync_tolerance=0.016).successful
    session.report(lambda r: 'is 0.016 s' in r['message'], lambda: session.send(offset=0.03))
    assert session.set(sync_tolerance=0.0).successful
    labels.clear()
    session.rig.until(lambda: labels, lambda: session.send(offset=0.03))  # under half a frame


@pytest.mark.parametrize(
    ('name', 'value', 'reason'),
    [
        ('method', 'magic', "unknown method 'magic': choose one of fused"),
        ('min_goodness', 7.0, 'out of range'),
        ('sync_tolerance', float('nan'), 'out of range'),
        ('persistence', 'yes', 'Wrong parameter type'),
        ('weights', 'gone.npz', 'cannot read weights gone.npz'),
        ('surface_image', 'gone.png', 'cannot read gone.png'),
        ('ignore_image', 'gone.png', 'cannot read gone.png'),
        ('workspace', [1.0] * 6, 'workspace is empty'),
        ('source', 'motion', 'read-only'),
    ],
)
def test_a_bad_value_is_rejected_with_the_reason_and_changes_nothing(session, name, value, reason):
    before = session.get(name)
    result = session.set(**{name: value, 'rectified': True})
    assert not result.successful and reason in result.reason
    assert (session.get(name), session.get('rectified')) == (before, False)


def test_the_surface_may_change_and_come_compressed_or_from_a_file(session, tmp_path):
    table = texture((150, 190, 200))
    sample = session.rig.publisher(CompressedImage, 'surface_sample/compressed')
    sizes = iter(range(40, 240))  # the log speaks of samples only now and then
    session.logs('got a 70x', lambda: sample.publish(compressed(table[: next(sizes), :70])))
    cv2.imwrite(str(tmp_path / 'table.png'), table)
    assert session.set(surface_image=str(tmp_path / 'table.png')).successful
    assert session.block() and session.set(surface_image='').successful
    session.surface.publish(image(table[:60, :100]))
    assert session.block()


@pytest.mark.parametrize('qos', [BEST_EFFORT, RELIABLE])
def test_a_camera_may_restart_with_another_qos_and_clock(session, qos):
    rig, objects = session.rig, session.received['objects']
    for publisher in (session.camera, session.partner):
        rig.node.destroy_publisher(publisher)
    if qos is BEST_EFFORT:
        session.report(lambda report: 'eye/raw has gone' in report['message'])
    session.start_camera(qos)
    objects.clear()
    stamps = iter(np.arange(1, 1000, 0.1))
    rig.until(
        lambda: objects and len(points_of(objects[-1])), lambda: session.send(seconds=next(stamps))
    )
    session.report(lambda report: report['state'] == 'running', session.send)
    assert 'Traceback' not in session.process.log
