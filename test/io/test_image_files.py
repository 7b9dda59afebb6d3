import re
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, features

from fixseg_ros import InputError
from fixseg_ros.io.images import (
    encode_image,
    list_images,
    read_depth,
    read_image,
    read_label,
    read_mask,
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
        ([10 * 257, 20 * 257, 90 * 257], np.uint16, [10, 20, 90]),
        ([10 << 2, 20 << 2, 90 << 2], np.uint16, [10, 20, 90]),
        ([90 << 4], np.uint16, [90, 90, 90]),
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


@pytest.mark.parametrize(
    'stems',
    [
        ['9.25', '9.5', '9.75', '10.0', '10.25'],
        ['cam_9.125_rgb', 'cam_9.25_rgb', 'cam_9.5_rgb'],
        ['take1.2', 'take1.9', 'take1.10', 'take1.11'],
        ['17.66666666', '17.133333333', '17.933333333', '18.5'],  # nanoseconds, not padded
        ['2024.1.9', '2024.1.15', '2024.10.2'],
    ],
)
def test_digits_after_a_point_are_a_fraction_unless_they_count(tmp_path, stems):
    for stem in stems:
        (tmp_path / f'{stem}.png').touch()
    assert [path.stem for path in list_images(tmp_path)] == stems


@pytest.mark.parametrize(
    ('suffix', 'format'), [('jfif', 'JPEG'), ('avif', 'AVIF'), ('webp', 'WEBP')]
)
def test_what_browsers_save_is_read_upright(tmp_path, suffix, format):
    if format == 'AVIF' and 'avif' not in features.get_supported_modules():
        pytest.skip('this Pillow has no AVIF')
    pixels, exif = np.zeros((32, 64, 3), np.uint8), Image.Exif()
    pixels[:, :32, 0], exif[0x112] = 200, 6  # red on the left, to be turned clockwise
    Image.fromarray(pixels).save(tmp_path / f'a.{suffix}', format, exif=exif.tobytes())
    [path] = list_images(tmp_path)
    image = read_image(path)
    assert image.shape == (64, 32, 3)
    assert image[[8, 56], 16] == pytest.approx(np.array([[0, 0, 200], [0, 0, 0]]), abs=8)


@pytest.mark.parametrize('fill', [b'\0', b'\x55', b'\xff\xd0'])
def test_a_jpeg_that_is_damaged_in_the_middle_is_named(tmp_path, fill):
    noise = np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8)
    data = bytearray(encode_image('.jpg', noise))
    data[5000:6000] = fill * (1000 // len(fill))
    (tmp_path / 'a.jpg').write_bytes(data)
    said = []
    try:
        read_image(tmp_path / 'a.jpg', warn=said.append)
    except InputError as error:
        said.append(str(error))
    assert re.search(r'a\.jpg.* damaged.*Corrupt JPEG', said[0])


@pytest.mark.parametrize('read', [read_image, read_depth, read_label, read_mask])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, read):
    chunks = b'IHDR' + struct.pack('>IIB4x', 20000, 20000, 8), b'IDAT'
    body = [struct.pack('>I', len(c) - 4) + c + struct.pack('>I', zlib.crc32(c)) for c in chunks]
    (tmp_path / 'a.png').write_bytes(b'\x89PNG\r\n\x1a\n' + b''.join(body))
    with pytest.raises(InputError, match='20000x20000'):
        read(tmp_path / 'a.png')


@pytest.mark.parametrize(
    ('name', 'ground', 'paint'),
    [
        ('ones.png', [0], [1]),
        ('red.png', [0, 0, 0], [0, 0, 255]),
        ('layer.png', [255, 255, 255, 0], [0, 0, 0, 255]),
        ('lossy.jpg', [0], [255]),
    ],
)
def test_a_mask_is_what_was_painted(tmp_path, name, ground, paint):
    mask = np.zeros((24, 32), bool)
    mask[13:, 5:19] = True
    pixels = np.where(mask[..., None], paint, ground).astype(np.uint8)
    assert np.array_equal(read_mask(save(tmp_path / name, pixels)), mask)
    with pytest.raises(InputError, match='whole image'):
        read_mask(save(tmp_path / 'photo.png', np.full((4, 4), 90, np.uint8)))


def test_depth_is_kept_as_millimetres_and_never_wraps(tmp_path):
    metres = np.array([[0.7504, 0, np.nan, np.inf, -1, 70]], np.float32)
    depth, _ = read_depth(save(tmp_path / 'depth.png', to_millimetres(metres)))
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
