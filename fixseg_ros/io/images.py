"""Image files."""

from __future__ import annotations

import contextlib
import os
import re
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from fixseg_ros.errors import InputError
from fixseg_ros.io.depth_units import MILLIMETRE
from fixseg_ros.io.file_names import in_order, list_folder
from fixseg_ros.io.memory import raise_if_out_of_memory
from fixseg_ros.io.messages.images import to_metres
from fixseg_ros.io.pictures import BitDepth, decode_picture, open_picture
from fixseg_ros.io.recording import Warn
from fixseg_ros.runtime.files import expanded

IMAGE_SUFFIXES = (
    *('.png', '.apng', '.jpg', '.jpeg', '.jpe', '.jfif', '.bmp', '.tif', '.tiff', '.webp'),
    *('.avif', '.ppm', '.pgm', '.pnm'),
)
JPEG_QUALITY = 95
MILLIMETRES = 1000  # in a metre: the unit of 16-bit depth (REP 118)
_FORMATS = ('JPEG', 'PNG', 'TIFF', 'PPM', 'BMP', 'WEBP', 'AVIF', 'GIF')
_JPEG = ('JPEG', 'MPO')  # a phone's JPEG with a second picture in it is an MPO
_BY_OPENCV = (*_JPEG, 'PNG', 'TIFF', 'PPM')
_STANDARD_ERROR = threading.Lock()
_CORRUPT = re.compile(rb'Corrupt JPEG data.*\n')
_PIPE_SIZE = 1 << 16


def read_image(
    path: str | Path, bits: BitDepth | None = None, warn: Warn = warnings.warn
) -> np.ndarray:
    """Read (height, width, 3) uint8 BGR: upright, with no alpha. `bits` is the camera's."""
    path = expanded(path)
    with open_image(path) as picture:
        if count_frames(picture) > 1:
            raise InputError(f'{path} holds several frames; give it alone, as the input')
        if picture.format not in _BY_OPENCV:
            return picture_pixels(picture, BitDepth())
    pixels = _decode(path, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH, warn)
    if pixels.dtype not in (np.uint8, np.uint16):
        raise InputError(f'{path} holds {pixels.dtype} values; save colour in 8 or 16 bits')
    return (bits or BitDepth()).to_eight(pixels)


def read_depth(path: Path) -> tuple[np.ndarray, float]:
    """Read (height, width) float32 metres, 0 where unknown, and the unit that was assumed."""
    with open_image(path):
        pixels = _decode(path, cv2.IMREAD_UNCHANGED)
    if pixels.ndim != 2 or pixels.dtype not in (np.uint16, np.float32):
        raise InputError(f'{path} is not depth: save millimetres as a 16-bit, one-channel PNG')
    if pixels.dtype == np.float32:
        return to_metres(pixels, 1.0), 1.0
    return pixels.astype(np.float32) / MILLIMETRES, MILLIMETRE


def read_label(path: Path) -> np.ndarray:
    """Read a (height, width) uint8 label image."""
    with open_image(path) as picture:
        pixels = _decode(path, cv2.IMREAD_UNCHANGED)
    if (
        picture.format in _JPEG
        or pixels.ndim != 2
        or pixels.dtype.kind != 'u'
        or pixels.max() > 255
    ):
        raise InputError(f'{path} is not a label image: save it as an 8-bit grey PNG, no palette')
    return pixels.astype(np.uint8, copy=False)


def read_mask(path: str | Path) -> np.ndarray:
    """Read (height, width) bool: what is not black, or what is painted on a transparent ground."""
    path = expanded(path)
    with open_image(path) as picture:
        upright = ImageOps.exif_transpose(picture)
        if picture.mode[0] in 'IF':
            values = np.asarray(upright)
        else:
            colours = np.asarray(upright.convert('RGBA'))
            values = colours[..., :3].max(axis=2) if colours[..., 3].all() else colours[..., 3]
        mask = values > (values.max() / 2 if picture.format in _JPEG else 0)  # a JPEG rings
    if mask.all():
        raise InputError(f'{path} would hide the whole image; make it black where objects may be')
    return mask


@contextlib.contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """A file's header, if its size is within the limit. Damage in the block gets one line."""
    try:
        file = path.open('rb')
    except OSError as error:
        raise InputError(f'cannot read {path}: {error.strerror}') from None
    with file:
        picture = open_picture(file, str(path), _FORMATS)
        if picture is None and path.suffix.lower() == '.avif' and 'AVIF' not in Image.OPEN:
            raise InputError(f'cannot read {path}: AVIF needs Pillow 11.3; upgrade or convert it')
        if picture is None:
            raise _damaged(path)
        try:
            yield picture
        except InputError:
            raise
        except Exception as error:  # each of Pillow's plugins has its own
            raise_if_out_of_memory(error)
            raise _damaged(path) from None


def is_deep_grey(path: Path) -> bool:
    """Whether it has one channel of over 8 bits. Damage is left for its reader to name."""
    with contextlib.suppress(InputError), open_image(path) as picture:
        return picture.mode[0] in 'IF'
    return False


def count_frames(picture: Image.Image) -> int:
    """How many frames an animation or a stack has. A thumbnail or a gain map is none."""
    count = 1 if picture.format in _JPEG else getattr(picture, 'n_frames', 1)
    if picture.format == 'TIFF' and count > 1:
        size = picture.size
        picture.seek(1)
        count = count if picture.size == size else 1
        picture.seek(0)
    return count


def picture_pixels(picture: Image.Image, bits: BitDepth) -> np.ndarray:
    """The present frame, decoded by Pillow, as upright BGR."""
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith('I'):
        grey = bits.to_eight(np.asarray(picture).astype(np.uint16))
        return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    return cv2.cvtColor(np.asarray(picture.convert('RGB')), cv2.COLOR_RGB2BGR)


def to_millimetres(depth: np.ndarray) -> np.ndarray:
    """Turn metres into uint16 millimetres. What is unknown or too far to hold becomes 0."""
    rounded = np.rint(depth.astype(np.float64) * MILLIMETRES)
    return np.where((rounded > 0) & (rounded < 1 << 16), rounded, 0).astype(np.uint16)


def encode_image(suffix: str, pixels: np.ndarray) -> bytes:
    """The contents of a '.png' or '.jpg' file."""
    options = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY] if suffix == '.jpg' else []
    return cv2.imencode(suffix, pixels, options)[1].tobytes()


def list_images(folder: Path) -> list[Path]:
    """The images directly in a folder, in natural order."""
    return in_order([path for path in list_folder(folder) if is_image(path)])


def is_image(path: Path) -> bool:
    """Whether this is named like an image file."""
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.is_dir()


def _decode(path: Path, flags: int, warn: Warn = warnings.warn) -> np.ndarray:
    data = path.read_bytes()
    said: list[bytes] = []
    with contextlib.ExitStack() as stack:
        if data.startswith(b'\xff\xd8'):
            said = stack.enter_context(_jpeg_complaints())
        pixels = decode_picture(data, flags)
    complaint = said[0].decode(errors='replace').strip() if said else ''
    # Some cameras pad a sound picture, which libjpeg cannot tell from damage.
    if pixels is None or (complaint and 'extraneous' not in complaint):
        raise _damaged(path, complaint)
    if complaint:
        warn(f'{path} may be damaged: {complaint}')
    return pixels


@contextlib.contextmanager
def _jpeg_complaints() -> Iterator[list[bytes]]:
    """Take them from standard error. libjpeg makes up what is damaged, and only prints so."""
    complaints: list[bytes] = []
    with _STANDARD_ERROR:
        before, (reading, writing) = os.dup(2), os.pipe()
        try:
            os.set_blocking(reading, False)
            os.dup2(writing, 2)
            yield complaints
        finally:
            os.dup2(before, 2)
            with contextlib.suppress(BlockingIOError):  # nothing was printed
                printed = os.read(reading, _PIPE_SIZE)
                complaints += _CORRUPT.findall(printed)
                os.write(2, _CORRUPT.sub(b'', printed))
            for descriptor in (before, reading, writing):
                os.close(descriptor)


def _damaged(path: Path, complaint: str = '') -> InputError:
    cause = f'damaged ({complaint})' if complaint else 'damaged or not an image'
    return InputError(f'cannot read {path}: it is {cause}; replace or remove it')
