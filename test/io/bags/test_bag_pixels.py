"""A bag's pixels are right, and are those that the node gets from cv_bridge."""

from array import array

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recorder import IMAGE, Entry, raw, serialise

from fixseg_ros import InputError
from fixseg_ros.io.bags.deserialization import parse
from fixseg_ros.io.messages.images import COLOUR_ENCODINGS

BGR = (40, 120, 200)
SITES = {**dict(zip('bgr', BGR, strict=True)), 'a': 255, 'y': 132, 'u': 81, 'v': 169}  # BT.601
ORDERS = {'yuv422': 'uyvy', 'yuv422_yuy2': 'yuyv', '8UC1': 'g', '8UC3': 'bgr', '8UC4': 'bgra'}
ORDERS['16UC3'] = 'bgr'


def flat(encoding):
    """A 10x8 image of the colour, or of its green if the encoding is grey."""
    order = ORDERS.get(encoding) or encoding.rstrip('816').replace('mono', 'g')
    if encoding == 'nv24':
        chroma = np.tile([SITES['u'], SITES['v']], (16, 5))
        return np.vstack([np.full((8, 10), SITES['y']), chroma]).astype(np.uint8)
    if encoding.startswith('nv'):
        chroma = [SITES[site] for site in ('uv' if encoding == 'nv12' else 'vu')]
        return np.vstack([np.full((8, 10), SITES['y']), np.tile(chroma, (4, 5))]).astype(np.uint8)
    sites = np.array([SITES[site] for site in order.removeprefix('bayer_')], np.uint8)
    if 'bayer' in order:
        pixels = np.tile(sites.reshape(2, 2), (4, 5))
    else:
        pixels = np.resize(sites, (8, 10, 2 if 'y' in order else len(sites)))
    return pixels.astype(np.uint16) * 257 if '16' in encoding else pixels


def recorded(fields):
    return parse('/image', IMAGE, 0, serialise(Entry('/image', IMAGE, fields)), ros1=False)


@pytest.mark.parametrize('encoding', sorted(COLOUR_ENCODINGS))
def test_every_encoding_gives_the_colour(encoding):
    expected = SITES['g'] if encoding in ('mono8', 'mono16', '8UC1') else BGR
    for layout in ({}, {'padding': 5}, {'big_endian': True}):
        if encoding == 'nv24' and 'padding' in layout:
            continue  # a row of its chroma is two of these rows, so this is not how it is padded
        fields = raw(flat(encoding), encoding, **layout)[1]
        for height in {fields['height'], 8}:  # drivers differ on whether NV12's chroma counts
            pixels = recorded({**fields, 'height': height}).colour('image')
            assert (pixels.shape, pixels.dtype) == ((8, 10, 3), np.uint8)
            assert np.abs(pixels.astype(int) - expected).max() <= 2


@given(padding=st.integers(0, 9), width=st.integers(1, 9), big_endian=st.booleans())
def test_padding_and_byte_order_shear_nothing(padding, width, big_endian):
    values = np.random.default_rng(0).integers(0, 256, (5, width, 3), np.uint8)
    picture = recorded(raw(values, 'rgb8', padding, big_endian)[1])
    assert np.array_equal(picture.colour('image'), values[..., ::-1])
    millimetres = values[..., 0].astype(np.uint16) * 201
    for units, encoding in ((millimetres, '16UC1'), (millimetres / np.float32(1000), '32FC1')):
        depth = recorded(raw(units, encoding, padding, big_endian)[1]).depth()
        assert depth == pytest.approx(millimetres / 1000)


@given(
    encoding=st.sampled_from([*sorted(COLOUR_ENCODINGS), '16UC1', '32FC1', '', 'a\nb']),
    size=st.tuples(st.integers(0, 6), st.integers(0, 6) | st.just(2**32 - 1)),
    step=st.integers(0, 40),
    data=st.binary(max_size=12) | st.binary(min_size=400, max_size=400),
    big_endian=st.integers(0, 2),
)
@settings(max_examples=400)
def test_any_image_gives_pixels_or_one_line(encoding, size, step, data, big_endian):
    fields = {'height': size[0], 'width': size[1], 'encoding': encoding, 'step': step}
    message = recorded({**fields, 'is_bigendian': big_endian, 'data': np.frombuffer(data, 'u1')})
    for decode in (message.depth, lambda: message.colour('image')):
        try:
            pixels = decode()
            assert pixels.shape[1] == size[1] and np.isfinite(pixels).all()
        except InputError as error:
            assert '\n' not in str(error)


@pytest.mark.parametrize('encoding', sorted(COLOUR_ENCODINGS))
def test_a_bag_and_cv_bridge_give_the_same_pixels(encoding):
    pytest.importorskip('cv_bridge', reason='ROS is not installed')
    from sensor_msgs.msg import Image

    from fixseg_ros.ros.images import wrap

    like = flat(encoding)
    noise = np.random.default_rng(0).integers(0, 256**like.itemsize, like.shape, like.dtype)
    fields = raw(noise, encoding, padding=3, big_endian=True)[1]
    live = Image(**{**fields, 'data': array('B', fields['data'].tobytes())})
    assert np.array_equal(recorded(fields).colour('image'), wrap(live).colour('image'))
