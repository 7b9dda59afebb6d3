"""Cameras as they really come give the frame of a faultless one, or a refusal with the cure."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from recorder import Entry, at, info, make, play, png_depth, raw, record, serialise, tf, transform

from fixseg_ros import Camera, InputError
from fixseg_ros.evaluation.rendering.scenes import render_scene, stage
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.io.bags.deserialization import typestore
from fixseg_ros.io.config_files.calibration import format_calibration
from fixseg_ros.io.images import to_millimetres
from fixseg_ros.io.recording import Sensors

SIZE, OFFSET = (160, 120), 0.04  # metres by which the depth camera is to the right
BESIDE = (OFFSET, 0, 0, 0, 0, 0, 1)


@pytest.fixture(scope='module')
def true():
    return render_scene(0, frames=1, size=SIZE, sensor_noise=False).shots[0].frame


def seen_by(camera, size, offset=0.0):
    staging = stage(0, 'table', SIZE)
    return render_view(staging.world, staging.path(0).shifted(offset), camera, size).depth


@pytest.fixture
def read(true, tmp_path):
    """Play the rendered camera's bag, with some messages replaced and others added."""

    def read(*others, image=None, depth=None, calibration=None, frame='optical', **options):
        entries = [
            Entry('/color/image_raw', *(image or raw(true.image))),
            Entry('/color/camera_info', *(calibration or info(true.camera, SIZE))),
            Entry('/depth/image_raw', *(depth or raw(true.depth, '32FC1')), frame=frame),
        ]
        bag = record(tmp_path / str(len(list(tmp_path.iterdir()))), [*entries, *others])
        _, [first, *_], read.warnings = play(bag, **options)
        return first

    return read


def agreement(depth, true):
    """The share of pixels that have depth, and of those that are within 1%."""
    known = depth > 0
    return known.mean(), (np.abs(depth - true)[known] < 0.01 * true[known]).mean()


def test_float_millimetres_can_be_nothing_else(read, true):
    assert read(depth=raw(true.depth * 1000, '32FC1')).depth == pytest.approx(true.depth)


@pytest.mark.parametrize(
    ('unit', 'encoding'),
    [(0.0001, '16UC1'), (0.0002, '16UC1'), (0.01, '16UC1'), (0.01, '32FC1'), (0.0001, '32FC1')],
)
def test_another_unit_is_refused_until_it_is_named(read, true, unit, encoding):
    stored = raw((true.depth / unit).astype('u2' if encoding == '16UC1' else 'f4'), encoding)
    with pytest.raises(InputError, match=f'depth_scale.* {unit:g} for'):
        read(depth=stored)
    metres = read(depth=stored, sensors=Sensors(depth_scale=unit)).depth
    assert metres == pytest.approx(true.depth, abs=1.01 * unit)


def test_a_camera_that_has_shown_its_unit_may_look_far_away(true, tmp_path):
    entries = []
    for index, factor in enumerate((0, 1, 10)):
        entries.append(Entry('/image', *raw(true.image), at(index)))
        entries.append(Entry('/depth', *raw(true.depth * factor, '32FC1'), at(index)))
    assert play(record(tmp_path / 'a', entries))[1][2].depth == pytest.approx(true.depth * 10)


@pytest.mark.parametrize(('encoding', 'kind'), [('16UC1', 'u2'), ('32FC1', 'f4')])
def test_millimetres_may_start_at_a_far_wall(true, tmp_path, encoding, kind):
    wall, entries = np.ones_like(true.depth), []
    views = [(0 * true.image, 6 * wall), (0 * true.image, 2.5 * wall), (true.image, true.depth)]
    for index, (image, metres) in enumerate(views):
        entries.append(Entry('/image', *raw(image), at(index)))
        entries.append(Entry('/depth', *raw((1000 * metres).astype(kind), encoding), at(index)))
    _, frames, _ = play(record(tmp_path / 'a', entries))
    for frame, (_, metres) in zip(frames, views, strict=True):
        assert frame.depth == pytest.approx(metres, abs=0.0011)


def stating(camera, size, binning=0):
    type, fields = info(camera, size)
    return type, {**fields, 'binning_x': binning, 'binning_y': binning}


def test_a_k_that_is_binned_or_normalised_has_one_reading(read, true):
    (fx, _, cx), (_, fy, cy), _ = true.camera.matrix
    double, twice = true.camera.scaled(2, 2), (320, 240)
    for calibration in (
        *(stating(camera, size, 2) for camera in (true.camera, double) for size in (SIZE, twice)),
        *(stating(Camera(fx / 160, fy / n, cx / 160, cy / n), SIZE) for n in (120, 160)),
    ):
        assert read(calibration=calibration).camera.matrix == pytest.approx(true.camera.matrix)
        assert not read.warnings


@pytest.mark.parametrize(
    ('factor', 'size', 'cause'),
    [(0.5, SIZE, 'principal'), (1.25, SIZE, 'principal'), (2, (320, 240), 'describes 320x240')],
)
def test_a_k_for_another_size_is_refused_with_the_cure(read, true, tmp_path, factor, size, cause):
    wrong = info(true.camera.scaled(factor, factor), size)
    with pytest.raises(InputError, match=f'{cause}.*--trust-calibration.*--camera'):
        read(calibration=wrong)
    (tmp_path / 'lens.yaml').write_text(format_calibration(true.camera, *SIZE))
    assert read(calibration=wrong, sensors=Sensors(tmp_path / 'lens.yaml')).camera == true.camera
    trusted = read(calibration=wrong, sensors=Sensors(check_calibration=False)).camera
    assert trusted.fx == pytest.approx(true.camera.fx * factor * SIZE[0] / size[0])
    assert read(calibration=wrong, source='motion').camera is None and cause in read.warnings[0]


def test_a_focal_length_in_millimetres_is_refused(read, true):
    with pytest.raises(InputError, match=r'focal length of 3\.6'):
        read(calibration=info(replace(true.camera, fx=3.6, fy=3.6), SIZE))


def test_an_equidistant_lens_bends_rays_by_their_angle(read):
    lens = Camera(55, 55, 79.5, 59.5, distortion=(-0.04, 0.02, 0, 0), fisheye=True)
    camera = read(calibration=info(lens, SIZE)).camera
    pixel = [79.5 + 55 * (1 - 0.04 + 0.02), 59.5]  # of a ray one radian off the axis
    assert camera.project(np.array([[np.tan(1), 0, 1]]))[0] == pytest.approx(pixel)
    assert camera.unproject(np.array([pixel]))[0] == pytest.approx([np.tan(1), 0], abs=1e-6)
    corner = camera.rays((120, 160))[0, 0]  # which looks sideways
    assert -12 < corner[0] < corner[1] < -5


@pytest.mark.parametrize('with_info', [False, True])
def test_depth_at_half_size_is_resized(read, true, with_info):
    half = true.camera.scaled(0.5, 0.5)
    own = [Entry('/depth/camera_info', *info(half, (80, 60)))] * with_info
    known, right = agreement(
        read(*own, depth=raw(seen_by(half, (80, 60)), '32FC1')).depth, true.depth
    )
    assert known > 0.99 and right > 0.9 and not read.warnings


@pytest.mark.parametrize('distortion', [(), (-0.1, 0, 0, 0, 0)])
def test_depth_from_another_lens_is_registered_by_tf(read, true, distortion):
    wide = Camera(0.9 * true.camera.fx, 0.9 * true.camera.fy, 103, 72, distortion=distortion)
    lens = replace(true.camera, distortion=distortion)
    stored = raw(seen_by(wide, (200, 150), OFFSET), '32FC1')
    own = Entry('/depth/camera_info', *info(wide, (200, 150)), frame='ir')
    given = {'depth': stored, 'frame': 'ir', 'calibration': info(lens, SIZE)}
    link = tf('optical', 'ir', BESIDE, topic='/tf_static')
    known, right = agreement(read(own, link, **given).depth, seen_by(lens, SIZE))
    assert known > 0.93 and right > 0.96 and not read.warnings
    far = tf('optical', 'ir', (0.5, *BESIDE[1:]), topic='/tf_static')
    for others, cause in (
        ([own], 'does not link'),
        ([link], 'no camera_info'),
        ([own, far], 'elsewhere'),
    ):
        assert read(*others, **given).depth is None and cause in read.warnings[0]


def test_a_recording_by_the_realsense_sdk_is_registered_and_scaled(true, tmp_path):
    def ros1(topic, message):
        return Entry(
            topic,
            message.__msgtype__,
            bytes(typestore(True).serialize_ros1(message, message.__msgtype__)),
        )

    tenths = to_millimetres(10 * seen_by(true.camera, SIZE, OFFSET))
    entries = [
        ros1(
            '/device_0/sensor_0/option/Depth_Units/value', make('std_msgs/Float32', 1e-4, ros1=True)
        )
    ]
    for stream, image, pose in (
        ('sensor_0/Depth_0', raw(tenths, 'mono16'), (0, *BESIDE[1:])),
        ('sensor_0/Infrared_1', raw(true.image[..., 0], '8UC1'), (0, *BESIDE[1:])),
        ('sensor_1/Color_0', raw(true.image[..., ::-1], 'rgb8'), BESIDE),
    ):
        picture = Entry(f'/device_0/{stream}/image/data', *image, frame='1')
        bare = info(true.camera, SIZE, p=[0] * 12, distortion_model='Inverse Brown Conrady')
        entries += [
            picture._replace(fields=serialise(picture, True) + bytes(4)),
            Entry(f'/device_0/{stream}/info/camera_info', *bare, stamp=0, frame=''),
            ros1(f'/device_0/{stream}/tf/0', transform(pose, True)),
        ]
    _, [frame], warnings = play(record(tmp_path / 'a.bag', entries))
    known, right = agreement(frame.depth, true.depth)
    assert np.array_equal(frame.image, true.image) and frame.camera == true.camera
    assert known > 0.85 and right > 0.96 and not warnings


@pytest.mark.parametrize('compressed', [False, True])
@pytest.mark.parametrize(
    ('unit', 'stated'),
    [
        ('option/Depth_Units/value', '0.000100'),
        ('Depth_0/image/metadata', 'a=1;depth_units=0.0001;'),
    ],
)
def test_the_sdks_db3_file_is_read_from_its_strings(true, tmp_path, unit, stated, compressed):
    def text(topic, content):
        data = typestore().serialize_cdr(make('std_msgs/String', content), 'std_msgs/msg/String')
        return Entry(f'/device_0/{topic}', 'std_msgs/msg/String', bytes(data), 0)

    # The depth camera is also rolled by a quarter turn, which a transposed rotation would undo.
    lens, tenths = true.camera, np.rot90(to_millimetres(10 * seen_by(true.camera, SIZE, OFFSET)))
    rolled = Camera(lens.fy, lens.fx, lens.cy, SIZE[0] - 1 - lens.cx)
    depth = png_depth(tenths) if compressed else raw(tenths, 'mono16')
    entries = [text(f'sensor_0/{unit}', stated)]
    for stream, image, c, (width, height), turn, x in (
        ('sensor_0/Depth_0', depth, rolled, SIZE[::-1], '1,0,0,0,1,0,0,0,1', 0),
        ('sensor_1/Color_0', raw(true.image), lens, SIZE, '0,1,0,-1,0,0,0,0,1', OFFSET),
    ):
        transport = '/compressedDepth' * (compressed and image is depth)
        intrinsics = f'width={width};height={height};fx={c.fx};ppx={c.cx};fy={c.fy};ppy={c.cy}'
        entries += [
            Entry(f'/device_0/{stream}/image/data{transport}', *image, frame=stream[9:14]),
            text(f'{stream}/camera_info', f'{intrinsics};model=Brown Conrady;coeffs=0,0,0,0,0'),
            text(f'{stream}/tf/ref_0', f'rotation={turn};translation={x},0,0'),
        ]
    named = {'depth': entries[1].topic}  # since it is not parallel
    _, [frame], warnings = play(record(tmp_path / 'a', entries, 'SQLITE3') / 'a.db3', named)
    known, right = agreement(frame.depth, true.depth)
    assert frame.camera == true.camera and known > 0.85 and right > 0.96 and not warnings


@pytest.mark.parametrize('bits', [10, 12, 14, 16])
def test_fewer_bits_in_16_give_the_8_bit_picture(read, true, bits):
    for stored in (true.image.astype('u2') << bits - 8, np.rint(true.image / 255 * (2**bits - 1))):
        assert np.array_equal(read(image=raw(stored.astype('u2'), 'bgr16')).image, true.image)


def test_nv24_gives_the_picture(read, true):
    pairs = cv2.resize(true.image, None, None, 2, 2, cv2.INTER_NEAREST)  # so 4:2:0 loses nothing
    planes = cv2.cvtColor(pairs, cv2.COLOR_BGR2YUV_I420)
    luma, chroma = planes[:240:2, ::2], planes[240:].reshape(2, 120, 160).transpose(1, 2, 0)
    type, fields = raw(np.vstack([luma, chroma.reshape(240, 160)]), 'nv24')
    for layout in ({}, {'height': 120}, {'height': 120, 'step': 480}):
        image = read(image=(type, {**fields, **layout})).image
        assert np.abs(image.astype(int) - true.image).max() <= 3
