import struct

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixseg_ros import InputError
from fixseg_ros.io.messages.compressed import decode_colour, decode_depth

BGR = (40, 120, 200)
FLAT = np.full((16, 24, 3), BGR, np.uint8)
MILLIMETRES = np.array([[0, 1500, 65535]], np.uint16)


def encoded(suffix, pixels=FLAT):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def depth_data(values, a=float('nan'), b=-1e30):
    return struct.pack('<iff', 0, a, b) + encoded('.png', values)


@pytest.mark.parametrize('suffix', ['.jpg', '.png', '.tiff'])
@pytest.mark.parametrize('format', ['rgb8; jpeg compressed bgr8', 'rgb8', 'jpeg', 'png', ''])
def test_the_payload_decides_the_colours(suffix, format):
    assert np.abs(decode_colour(encoded(suffix), format).astype(int) - FLAT).max() <= 2


@pytest.mark.parametrize('encoding', ['rgb8', 'rgba8', 'rgb16', 'bgr8', 'bgra8'])
def test_a_tiff_keeps_the_channel_order_of_its_source(encoding):
    source = FLAT[..., ::-1] if encoding.startswith('rgb') else FLAT
    source = (
        np.dstack([source, np.full(FLAT.shape[:2], 255, np.uint8)]) if 'a' in encoding else source
    )
    source = source.astype(np.uint16) * 257 if '16' in encoding else source
    format = f'{encoding}; tiff compressed '
    assert np.array_equal(decode_colour(encoded('.tiff', source), format), FLAT)


def test_grey_alpha_and_16_bits_become_bgr8():
    assert (decode_colour(encoded('.png', FLAT[..., 1]), 'mono8; png compressed ') == 120).all()
    for pixels in (cv2.cvtColor(FLAT, cv2.COLOR_BGR2BGRA), FLAT.astype(np.uint16) * 257):
        assert np.array_equal(decode_colour(encoded('.png', pixels), 'png'), FLAT)


def test_a_compressed_mosaic_gets_its_colours():
    mosaic = encoded('.png', np.tile(np.array([[200, 120], [120, 40]], np.uint8), (8, 12)))
    assert np.array_equal(decode_colour(mosaic, 'bayer_rggb8; png compressed '), FLAT)
    grey = decode_colour(mosaic, 'bayer_rggb8; jpeg compressed mono8')
    assert grey[0, :2].tolist() == [[200] * 3, [120] * 3]


def test_a_jpeg_may_be_followed_by_the_rest_of_its_buffer():
    assert decode_colour(encoded('.jpg') + bytes(500), 'mjpeg').shape == FLAT.shape


def test_an_exif_rotation_is_not_applied():
    exif = b'Exif\0\0II*\0' + struct.pack('<IHHHIII', 8, 1, 0x112, 3, 1, 6, 0)
    jpeg = encoded('.jpg')
    turned = jpeg[:2] + b'\xff\xe1' + struct.pack('>H', len(exif) + 2) + exif + jpeg[2:]
    assert decode_colour(turned, 'jpeg').shape == FLAT.shape


@pytest.mark.parametrize('format', ['16UC1; compressedDepth', '16UC1; compressedDepth png'])
def test_millimetres_ignore_the_header(format):
    assert decode_depth(depth_data(MILLIMETRES), format)[0] == pytest.approx([0, 1.5, 65.535])


def test_rvl_is_unpacked():
    # 2 zeros; 2 readings: +9, zigzag 18, as nibbles A 2, and -1, zigzag 1; 1 zero; 1 reading: +4.
    data = struct.pack('<iffIIII', 0, 0, 0, 3, 2, 0x22A21118, 0x10000000)
    decoded = decode_depth(data, '16UC1; compressedDepth rvl')
    assert (decoded * 1000).round().tolist() == [[0, 0, 9], [8, 0, 12]]
    inverse = decode_depth(struct.pack('<iff', 0, 24, 0) + data[12:], '32FC1; compressedDepth rvl')
    assert inverse[1].tolist() == [3, 0, 2]
    for broken in (data[:-4], data[:20] + b'\x77' * 8, data[:20] + b'\xff' * 80):
        with pytest.raises(InputError, match='RVL data'):
            decode_depth(broken, '16UC1; compressedDepth rvl')


def test_millimetres_may_come_through_the_colour_transport():
    decoded = decode_depth(encoded('.png', MILLIMETRES), '16UC1; png compressed ')
    assert decoded[0] == pytest.approx([0, 1.5, 65.535])


def test_metres_are_stored_inverted():
    a, b = 100 * 101, 1 - 100 * 101 / 10  # the transport's defaults: 100 levels, 10 m
    metres = np.array([[0.4, 1.5, 6.0]])
    values = np.hstack([a / metres + b, [[0]]]).astype(np.uint16)
    decoded = decode_depth(depth_data(values, a, b), '32FC1; compressedDepth png')
    assert decoded.dtype == np.float32
    assert decoded[0] == pytest.approx([0.4, 1.5, 6.0, 0], rel=1e-3)


@pytest.mark.parametrize(
    ('decode', 'data', 'format', 'cause'),
    [
        (decode_depth, bytes(40), '16UC1; compressedDepth rvl', 'RVL data'),
        (decode_depth, encoded('.jpg'), '16UC1; jpeg compressed mono8', 'not a 16-bit'),
        (decode_depth, encoded('.png', MILLIMETRES), 'png', 'units'),
        (decode_depth, depth_data(MILLIMETRES), '32FC1; compressedDepth', 'A = nan'),
        (decode_depth, b'', '16UC1; compressedDepth', 'empty'),
        (decode_colour, b'', 'yuv422; jpeg compressed ', 'empty'),
        (decode_colour, b'\0\0\0\1gB', 'h264', "'h264' is not a JPEG"),
        (decode_colour, encoded('.jpg')[:-6], 'jpeg', 'damaged'),
        (decode_colour, encoded('.png')[:60], 'png', 'damaged'),
        (decode_colour, depth_data(MILLIMETRES), '16UC1; compressedDepth', 'is depth'),
    ],
    ids=lambda value: value if isinstance(value, str) else '',
)
def test_what_cannot_be_read_is_named(decode, data, format, cause):
    with pytest.raises(InputError, match=cause):
        decode(data, format)


@pytest.mark.parametrize('suffix', ['.jpg', '.png', '.tiff'])
def test_an_oversized_picture_is_refused_undecoded(suffix, monkeypatch):
    wide = encoded(suffix, np.zeros((2, 10001), np.uint8))
    monkeypatch.delattr(cv2, 'imdecode')
    with pytest.raises(InputError, match='10001x2'):
        decode_colour(wide, '')
    with pytest.raises(InputError, match='10001x2'):
        decode_depth(bytes(12) + wide, '16UC1; compressedDepth')


def test_a_thumbnail_is_not_taken_for_the_picture():
    thumbnail, jpeg = encoded('.jpg', FLAT[:4, :4]), encoded('.jpg')
    segment = b'\xff\xff\xe1' + struct.pack('>H', len(thumbnail) + 2) + thumbnail
    whole = jpeg[:2] + segment + jpeg[2:]
    assert decode_colour(whole, 'jpeg').shape == FLAT.shape
    with pytest.raises(InputError, match='damaged'):  # the thumbnail's end is not the picture's
        decode_colour(whole[:-6], 'jpeg')


@st.composite
def damaged(draw):
    whole = [encoded(suffix) for suffix in ('.jpg', '.png', '.tiff')]
    data = bytearray(draw(st.sampled_from([*whole, depth_data(MILLIMETRES, 10100, -1009)])))
    for _ in range(draw(st.integers(0, 3))):
        data[draw(st.integers(0, len(data) - 1))] = draw(st.integers(0, 255))
    return bytes(data[: draw(st.none() | st.integers(0, len(data)))])


@given(
    data=damaged()
    | st.binary()
    | st.binary(min_size=12, max_size=12).map(lambda header: header + encoded('.png', MILLIMETRES)),
    format=st.sampled_from(['16UC1; compressedDepth', '32FC1; compressedDepth', 'bayer_rggb8'])
    | st.text(),
)
@pytest.mark.filterwarnings('error')
def test_any_bytes_give_pixels_or_one_line(data, format):
    for decode in (decode_colour, decode_depth):
        try:
            pixels = decode(data, format)
        except InputError as error:
            assert '\n' not in str(error)
            continue
        if decode is decode_colour:
            assert pixels.dtype == np.uint8
            assert pixels.ndim == 3 and pixels.shape[2] == 3
        else:
            assert pixels.dtype == np.float32 and pixels.ndim == 2
            assert np.isfinite(pixels).all() and pixels.min() >= 0
