import cv2
import numpy as np
import pytest

from fixseg_ros import InputError
from fixseg_ros.io.images import (
    encode_image,
    list_images,
    read_depth,
    read_image,
    read_label,
    to_millimetres,
)


def save(path, pixels):
    path.write_bytes(encode_image(path.suffix.lower(), pixels))
    return path


@pytest.mark.parametrize(
    ('pixel', 'dtype', 'expected'),
    [
        ([90], np.uint8, [90, 90, 90]),
        ([10, 20, 30, 128], np.uint8, [10, 20, 30]),
        ([90 * 257], np.uint16, [90, 90, 90]),
        ([10 * 257, 20 * 257, 30 * 257], np.uint16, [10, 20, 30]),
    ],
)
def test_any_image_becomes_bgr(tmp_path, pixel, dtype, expected):
    image = read_image(save(tmp_path / 'café 1.PNG', np.full((4, 6, len(pixel)), pixel, dtype)))
    assert image.dtype == np.uint8
    assert image.shape == (4, 6, 3)
    assert (image == expected).all()


def test_a_phone_photograph_is_turned_upright(tmp_path):
    jpeg = encode_image('.jpg', np.zeros((8, 16, 3), np.uint8))
    tiff = b'MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0'  # orientation 6
    exif = b'\xff\xe1' + (len(tiff) + 8).to_bytes(2, 'big') + b'Exif\0\0' + tiff
    (tmp_path / 'a.jpg').write_bytes(jpeg[:2] + exif + jpeg[2:])
    assert read_image(tmp_path / 'a.jpg').shape == (16, 8, 3)


@pytest.mark.parametrize('contents', [None, b'', b'not an image'])
def test_an_unreadable_image_is_named(tmp_path, contents):
    if contents is not None:
        (tmp_path / 'bad.png').write_bytes(contents)
    with pytest.raises(InputError, match=r'bad\.png'):
        read_image(tmp_path / 'bad.png')


def test_images_are_listed_in_natural_order_without_strays(tmp_path):
    wanted = ['2.png', '10.png', 'img.jpg', 'IMG1.JPG', 'img2.jpeg', 'Img10.png', 'é².png']
    for name in [*wanted, '._2.png', '.DS_Store', 'Thumbs.db', 'notes.txt']:
        (tmp_path / name).touch()
    (tmp_path / 'folder.png').mkdir()
    assert [path.name for path in list_images(tmp_path)] == wanted


def test_depth_is_kept_as_millimetres_and_never_wraps(tmp_path):
    metres = np.array([[0.7504, 0, np.nan, np.inf, -1, 70]], np.float32)
    depth = read_depth(save(tmp_path / 'depth.png', to_millimetres(metres)))
    assert depth.dtype == np.float32
    assert depth.tolist() == [[0.75, 0, 0, 0, 0, 0]]


def test_eight_bit_depth_is_refused(tmp_path):
    with pytest.raises(InputError, match='16-bit'):
        read_depth(save(tmp_path / 'depth.png', np.ones((4, 4), np.uint8)))


@pytest.mark.parametrize(
    ('name', 'pixels'),
    [
        ('colour.png', cv2.merge([np.ones((4, 4), np.uint8)] * 3)),
        ('large.png', np.full((4, 4), 256, np.uint16)),
        ('lossy.jpg', np.ones((4, 4), np.uint8)),
    ],
)
def test_labels_that_would_be_misread_are_refused(tmp_path, name, pixels):
    with pytest.raises(InputError, match='not a label image'):
        read_label(save(tmp_path / name, pixels))
