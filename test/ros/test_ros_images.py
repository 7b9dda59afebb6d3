from array import array

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from messages import header, image
from sensor_msgs.msg import Image

from fixseg_ros import InputError
from fixseg_ros.ros.images import encode, wrap

LEVELS = {'b': 40, 'g': 120, 'r': 200, 'a': 255}
BGR = (40, 120, 200)
LUMA, BLUE_CHROMA, RED_CHROMA = 132, 81, 169  # that colour in BT.601's studio range


def decode_colour(message, name):
    return wrap(message).colour(name)


def decode_depth(message):
    return wrap(message).depth()


def tiled(tile):
    tile = np.array(tile, np.uint8)
    return np.tile(tile, (8 // tile.shape[0], 10 // tile.shape[1]) + (1,) * (tile.ndim - 2))


def samples():
    for order in ('bgr', 'rgb', 'bgra', 'rgba'):
        yield order, tiled([[[LEVELS[channel] for channel in order]]]), BGR
    for order in ('rggb', 'bggr', 'gbrg', 'grbg'):
        yield f'bayer_{order}', tiled(np.reshape([LEVELS[site] for site in order], (2, 2))), BGR
    yield 'mono', tiled([[90]]), (90, 90, 90)


SAMPLES = {name + '8': (pixels, colour) for name, pixels, colour in samples()}
SAMPLES |= {
    name + '16': (pixels.astype(np.uint16) * 256 + 128, colour)
    for name, pixels, colour in samples()
}
SAMPLES |= {'8UC1': SAMPLES['mono8'], '8UC3': SAMPLES['bgr8'], '8UC4': SAMPLES['bgra8']}
for name in ('yuyv', 'yuv422_yuy2'):
    SAMPLES[name] = tiled([[[LUMA, BLUE_CHROMA], [LUMA, RED_CHROMA]]]), BGR
for name in ('uyvy', 'yuv422'):
    SAMPLES[name] = tiled([[[BLUE_CHROMA, LUMA], [RED_CHROMA, LUMA]]]), BGR


@pytest.mark.parametrize('encoding', SAMPLES)
def test_every_encoding_gives_the_colour(encoding):
    pixels, colour = SAMPLES[encoding]
    for layout in ({}, {'padding': 5}, {'big_endian': True}):
        decoded = decode_colour(image(pixels, encoding, **layout), 'image')
        assert decoded.shape == (8, 10, 3) and decoded.dtype == np.uint8
        assert np.abs(decoded.astype(int) - colour).max() <= 2


@given(padding=st.integers(0, 9), width=st.integers(1, 9))
def test_padding_shears_nothing(padding, width):
    pixels = np.random.default_rng(0).integers(0, 256, (5, width, 3), np.uint8)
    assert np.array_equal(decode_colour(image(pixels, padding=padding), 'image'), pixels)


@pytest.mark.parametrize('big_endian', [False, True])
def test_depth_is_metres_with_zero_for_unknown(big_endian):
    millimetres = image(np.array([[0, 1500]], np.uint16), '16UC1', padding=1, big_endian=big_endian)
    assert decode_depth(millimetres)[0] == pytest.approx([0, 1.5])
    metres = np.array([[0, np.nan, np.inf, -np.inf, -1, 1500]], np.float32)
    decoded = decode_depth(image(metres, '32FC1', big_endian=big_endian))
    assert decoded.dtype == np.float32 and decoded.tolist() == [[0, 0, 0, 0, 0, 1500]]


def test_swapped_topics_are_refused_by_encoding():
    with pytest.raises(InputError, match="image has encoding '16UC1'"):
        decode_colour(image(np.ones((2, 2), np.uint16), '16UC1'), 'image')
    with pytest.raises(InputError, match="depth has encoding 'bgr8'"):
        decode_depth(image(np.ones((2, 2, 3), np.uint8)))


@given(
    encoding=st.sampled_from([*SAMPLES, '16UC1', '32FC1', '', 'jpeg', '8UC999']),
    size=st.tuples(st.integers(0, 5), st.integers(0, 5) | st.just(2**32 - 1)),
    step=st.integers(0, 40),
    data=st.binary(max_size=8) | st.binary(min_size=200, max_size=200),
    big_endian=st.integers(0, 2),
)
def test_any_message_gives_pixels_or_one_line(encoding, size, step, data, big_endian):
    message = Image(height=size[0], width=size[1], encoding=encoding, step=step)
    message.data, message.is_bigendian = array('B', data), big_endian
    for decode in (decode_depth, lambda message: decode_colour(message, 'image')):
        try:
            assert decode(message).shape[:2] == size
        except InputError as error:
            assert '\n' not in str(error)


def test_what_is_encoded_is_the_plain_message():
    labels = np.arange(24, dtype=np.uint16).reshape(4, 6) * 1000
    colours = np.arange(72, dtype=np.uint8).reshape(4, 6, 3)[:, ::2]
    for pixels, encoding in [(labels, 'mono16'), (labels.T, 'mono16'), (colours, 'bgr8')]:
        assert encode(pixels, encoding, header()) == image(pixels, encoding)
