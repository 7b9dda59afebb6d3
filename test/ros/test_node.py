"""The node in another process, on real rclpy and DDS."""

import itertools
import re
import signal
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import Point, PointStamped
from messages import camera_info, header, image, pixels_of, points_of, seconds_of
from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters
from rig import BEST_EFFORT, LATCHED, RELIABLE
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from visualization_msgs.msg import Marker, MarkerArray

from fixseg_ros import Camera

SIZE = (320, 240)
CAMERA = Camera(300, 300, 159.5, 119.5)
TABLE, TOP, BASELINE = 1.0, 0.8, 0.08  # metres: disparities of 24 and 30 pixels
BLOCK = np.s_[90:150, 130:210]
OUTPUTS = {'labels': Image, 'overlay': Image, 'markers': MarkerArray, 'camera_info': CameraInfo}
CLOUDS = {'objects': PointCloud2, 'points': PointCloud2}
CLOCK = itertools.count(100_000)  # tenths of a second, shared so that time runs forward


@cache
def texture(colour):
    grain = cv2.GaussianBlur(np.random.default_rng(colour).normal(0, 1, (240, 400)), (0, 0), 1.2)
    return np.clip((1 + 0.35 * grain[..., None]) * colour, 0, 255).astype(np.uint8)


def view(baselines=0.0):
    """A red block on a pale table from above, seen from this far to the right."""
    table, top = (round(CAMERA.fx * BASELINE * baselines / z) for z in (TABLE, TOP))
    pixels = np.roll(texture((150, 190, 200)), -table, axis=1)[:, :320].copy()
    pixels[90:150, 130 - top : 210 - top] = texture((30, 30, 190))[:60, :80]
    return pixels


def block_id(labels, shift=0):
    """The id whose mask is the block, or 0."""
    truth = np.zeros(labels.shape, bool)
    truth[BLOCK] = True
    truth = np.roll(truth, -shift, axis=1)
    identity = int(np.median(labels[truth]))
    mask = labels == identity
    return identity if (mask & truth).sum() > 0.75 * (mask | truth).sum() else 0


class Session:
    """A started node, with every input published and every output heard."""

    def __init__(self, rig, source, **parameters):
        self.rig, self.source = rig, source
        self._surface = rig.node.create_publisher(Image, 'surface_sample', LATCHED)
        self._surface.publish(image(texture((150, 190, 200))[:60, :100]))
        for name, baseline in (('camera_info', 0.0), ('right/camera_info', BASELINE)):
            publisher = rig.node.create_publisher(CameraInfo, name, LATCHED)
            publisher.publish(camera_info(CAMERA, SIZE, baseline))
        self.process = rig.start('node', 'image:=eye/raw', source=source, **parameters)
        kinds = OUTPUTS if source == 'motion' else OUTPUTS | CLOUDS
        self.heard = {name: rig.listen(kind, f'fixseg/{name}') for name, kind in kinds.items()}
        self.camera = rig.publisher(Image, 'eye/raw')
        if source != 'motion':
            self.partner = rig.publisher(Image, 'depth' if source == 'depth' else 'right/image')
        rig.until(lambda: all(self.heard.values()), self.send)
        rig.until(lambda: self.heard['camera_info'][-1].k[0] == CAMERA.fx, self.send)
        self.logs('surface sample')

    def send(self, pixels=None, seconds=None, offset=0.004):
        seconds = next(CLOCK) / 10 if seconds is None else seconds
        self.camera.publish(image(view() if pixels is None else pixels, seconds=seconds))
        if self.source == 'depth':
            millimetres = np.full(SIZE[::-1], 1000 * TABLE, np.uint16)
            millimetres[BLOCK] = 1000 * TOP
            self.partner.publish(image(millimetres, '16UC1', seconds + offset))
        if self.source == 'stereo':
            self.partner.publish(image(view(1), seconds=seconds + offset))
        return seconds

    def answer(self, seconds):
        """Each output for the image with this stamp."""

        def describes(message):
            stamped = message.markers[0] if isinstance(message, MarkerArray) else message
            return stamped.header == header(seconds)

        return {
            name: self.rig.until(lambda heard=heard: next(filter(describes, heard), None))
            for name, heard in self.heard.items()
        }

    def ask(self, *arguments, **options):
        return self.answer(self.send(*arguments, **options))

    def logs(self, text, meanwhile=lambda: None):
        return self.rig.until(lambda: text in self.process.log, meanwhile)


@pytest.fixture(scope='module')
def motion(shared_rig):
    """It runs on simulated time with no /clock, which must stop nothing."""
    return Session(shared_rig, 'motion', use_sim_time=True, metod='fused')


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


def test_a_backward_jump_starts_afresh_with_new_ids(motion):
    before = block_id(pixels_of(glide(motion)['labels']), shift=30)
    after = block_id(pixels_of(glide(motion, (1.0, 1.1, 1.2, 1.3))['labels']), shift=30)
    assert after > before > 0


def test_no_objects_is_an_answer(motion):
    bare = texture((150, 190, 200))[:, :320]
    answer = motion.ask(bare, seconds=0.5)
    assert not pixels_of(answer['labels']).any()
    assert [marker.action for marker in answer['markers'].markers] == [Marker.DELETEALL]


def test_a_burst_ends_on_its_newest_frame(motion):
    del motion.heard['labels'][:]
    stamps = [motion.send() for _ in range(40)]
    motion.answer(stamps[-1])
    answered = [seconds_of(labels) for labels in motion.heard['labels']]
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


def test_a_best_effort_camera_of_another_size_with_no_stamps_is_heard(motion):
    rig = motion.rig
    camera = rig.node.create_publisher(Image, 'eye/raw', BEST_EFFORT)
    small = image(view()[:48, :64], 'rgb8', padding=1)
    labels = motion.heard['labels']
    rig.until(lambda: labels and labels[-1].width == 64, lambda: camera.publish(small))
    assert labels[-1].header == header(0)
    rig.node.destroy_publisher(camera)
    rig.until(lambda: labels[-1].width == SIZE[0], motion.send)


def test_the_log_names_an_unknown_parameter_and_a_silent_topic(motion):
    assert "unknown parameter 'metod'" in motion.process.log
    assert motion.process.log.index('compiling') < motion.process.log.index('listening')
    motion.logs(f'no frames: {motion.rig.namespace}/eye/raw has a publisher but is silent')


def documented(heading):
    """The cells of each row in the table under a heading of docs/node.md."""
    page = (Path(__file__).parents[2] / 'docs' / 'node.md').read_text()
    section = page.split(f'\n## {heading}\n')[1].split('\n#')[0]
    rows = [line.split('|')[1:-1] for line in section.splitlines() if line.startswith('| `')]
    return [[cell.strip(' `') for cell in row] for row in rows]


def check_documented_topics(session):
    rig, prefix = session.rig, session.rig.namespace + '/'

    def real(query):
        return {
            (name.removeprefix(prefix).replace('fixseg/', '~/').replace('eye/raw', 'image'), kind)
            for name, (kind,) in query('fixseg', rig.namespace)
            if name.startswith(prefix)
        }

    inputs = {(row[0], row[1]) for row in documented('Inputs') if row[2] in ('all', session.source)}
    assert real(rig.node.get_subscriber_names_and_types_by_node) == inputs
    outputs = {(row[0], row[1]) for row in documented('Outputs')}
    assert real(rig.node.get_publisher_names_and_types_by_node) == outputs


def test_the_documented_topics_are_the_real_ones(motion):
    check_documented_topics(motion)


def test_the_documented_parameters_are_the_real_ones(motion):
    rig = motion.rig
    listed = rig.call(ListParameters, 'fixseg/list_parameters').result.names
    names = [name for name in listed if not re.match('qos_|use_sim_|start_type_|metod', name)]
    values = rig.call(GetParameters, 'fixseg/get_parameters', names=names).values
    shown = {1: lambda v: str(v.bool_value).lower(), 3: lambda v: str(v.double_value)}
    real = {
        name: shown.get(value.type, lambda v: v.string_value or "''")(value)
        for name, value in zip(names, values, strict=True)
    }
    assert real == {row[0]: row[1] for row in documented('Parameters')}
    described = rig.call(DescribeParameters, 'fixseg/describe_parameters', names=names).descriptors
    assert all(descriptor.description and descriptor.read_only for descriptor in described)


@pytest.mark.parametrize(
    ('source', 'ending'), [('depth', signal.SIGINT), ('stereo', signal.SIGTERM)]
)
def test_paired_topics_give_3d_objects(rig, source, ending):
    session = Session(rig, source)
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
            lambda: seconds_of(session.heard['labels'][-1]) == 1, lambda: session.send(seconds=1)
        )

    session.send()
    assert session.process.end(ending) == 0
    assert 'Traceback' not in session.process.log


def test_a_fixation_gets_an_object_that_would_not_be_reported_otherwise(rig):
    session = Session(rig, 'depth', min_goodness=1.0)
    assert not pixels_of(session.ask()['labels']).any()
    rig.publisher(PointStamped, 'fixation').publish(PointStamped(point=Point(x=170.0, y=120.0)))
    rig.until(lambda: block_id(pixels_of(session.ask()['labels'])))
    assert block_id(pixels_of(session.ask()['labels']))
