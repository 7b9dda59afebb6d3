"""A started node, a scene that is known by construction, and the node's documented tables."""

import itertools
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from messages import camera_info, compressed, compressed_depth, header, image, pixels_of
from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.parameter import Parameter, parameter_value_to_python
from rig import LATCHED, RELIABLE
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from visualization_msgs.msg import MarkerArray

from fixseg_ros import Camera

SIZE = (320, 240)
CAMERA = Camera(300, 300, 159.5, 119.5)
TABLE, TOP, BASELINE = 1.0, 0.8, 0.08  # metres: disparities of 24 and 30 pixels
BLOCK = np.s_[90:150, 130:210]
OUTPUTS = {'labels': Image, 'overlay': Image, 'markers': MarkerArray, 'camera_info': CameraInfo}
CLOUDS = {'objects': PointCloud2, 'points': PointCloud2}
CLOCK = itertools.count(100_000)  # tenths of a second, shared so that time runs forward
needs_robot = pytest.mark.skipif(
    not (find_spec('tf2_ros') and find_spec('vision_msgs')),
    reason='needs tf2_ros and vision_msgs, which come only with a ROS 2 distro',
)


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


def resized(pixels, size):
    return cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST)


def block_id(labels, shift=0):
    """The id whose mask is the block, or 0."""
    truth = np.zeros(labels.shape, bool)
    truth[BLOCK] = True
    truth = np.roll(truth, -shift, axis=1)
    identity = int(np.median(labels[truth]))
    mask = labels == identity
    return identity if (mask & truth).sum() > 0.75 * (mask | truth).sum() else 0


class Session:
    """A started node, with every input published and every output received."""

    def __init__(self, rig, source, **parameters):
        self.rig, self.source = rig, source
        self.compressed = parameters.get('image_transport') == 'compressed'
        self.reports = rig.listen(DiagnosticArray, '/diagnostics')
        self.surface = rig.node.create_publisher(Image, 'surface_sample', LATCHED)
        self.surface.publish(image(texture((150, 190, 200))[:60, :100]))
        for name, baseline in (('camera_info', 0.0), ('right/camera_info', BASELINE)):
            publisher = rig.node.create_publisher(CameraInfo, name, LATCHED)
            publisher.publish(camera_info(CAMERA, SIZE, baseline))
        self.process = rig.start('node', 'image:=eye/raw', source=source, **parameters)
        kinds = OUTPUTS if source == 'motion' else OUTPUTS | CLOUDS
        self.received = {name: rig.listen(kind, f'fixseg/{name}') for name, kind in kinds.items()}
        self.start_camera()
        rig.until(lambda: all(self.received.values()), self.send)
        rig.until(lambda: self.received['camera_info'][-1].k[0] == CAMERA.fx, self.send)
        self.logs('surface sample')

    def start_camera(self, qos=RELIABLE):
        def advertise(topic, transport):
            if self.compressed:
                return self.rig.publisher(CompressedImage, f'{topic}/{transport}', qos)
            return self.rig.publisher(Image, topic, qos)

        self.camera = advertise('eye/raw', 'compressed')
        if self.source == 'depth':
            self.partner = advertise('depth', 'compressedDepth')
        if self.source == 'stereo':
            self.partner = advertise('right/image', 'compressed')

    def send(self, pixels=None, seconds=None, offset=0.004):
        pixels = view() if pixels is None else pixels
        seconds = next(CLOCK) / 10 if seconds is None else seconds
        pack = compressed if self.compressed else image
        self.camera.publish(pack(pixels, seconds=seconds))
        if self.source == 'depth':
            millimetres = np.full(SIZE[::-1], 1000 * TABLE, np.uint16)
            millimetres[BLOCK] = 1000 * TOP
            millimetres = resized(millimetres, pixels.shape[1::-1])
            pack = compressed_depth if self.compressed else partial(image, encoding='16UC1')
            self.partner.publish(pack(millimetres, seconds=seconds + offset))
        if self.source == 'stereo':
            self.partner.publish(pack(view(1), seconds=seconds + offset))
        return seconds

    def answer(self, seconds):
        """Each output for the image with this stamp."""

        def describes(message):
            stamped = message.markers[0] if isinstance(message, MarkerArray) else message
            return stamped.header == header(seconds)

        return {
            name: self.rig.until(lambda received=received: next(filter(describes, received), None))
            for name, received in self.received.items()
        }

    def ask(self, *arguments, **options):
        return self.answer(self.send(*arguments, **options))

    def logs(self, text, meanwhile=lambda: None):
        return self.rig.until(lambda: text in self.process.log, meanwhile)

    def block(self):
        """Send frames until the block is found, and give its id."""
        return self.rig.until(lambda: block_id(pixels_of(self.ask()['labels'])))

    def report(self, wanted, meanwhile=lambda: None):
        return await_report(self.rig, self.reports, wanted, meanwhile)

    def set(self, **values):
        given = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        service = 'fixseg/set_parameters_atomically'
        return self.rig.call(SetParametersAtomically, service, parameters=given).result

    def get(self, name):
        (value,) = self.rig.call(GetParameters, 'fixseg/get_parameters', names=[name]).values
        return parameter_value_to_python(value)


def await_report(rig, reports, wanted, meanwhile=lambda: None):
    """The next report of this rig's node that is `wanted`, with its level and message."""
    reports.clear()

    def found():
        for status in (array.status[0] for array in reports):
            values = {entry.key: entry.value for entry in status.values}
            values |= {'level': status.level, 'message': status.message}
            if status.name == f'{rig.namespace[1:]}/fixseg: segmentation' and wanted(values):
                return values

    return rig.until(found, meanwhile)


def documented(heading):
    """The cells of each row in the table under a heading of docs/node.md."""
    page = (Path(__file__).parents[2] / 'docs' / 'node.md').read_text()
    section = page.split(f'\n## {heading}\n')[1].split('\n#')[0]
    rows = [line.split('|')[1:-1] for line in section.splitlines() if line.startswith('| `')]
    return [[cell.strip(' `') for cell in row] for row in rows]
