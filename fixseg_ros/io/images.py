"""Image files, and the order of those in a folder."""

from __future__ import annotations

import re
from pathlib import Path

import cv2
import numpy as np

from fixseg_ros.errors import InputError

IMAGE_SUFFIXES = ('.png', '.jpg', '.jpeg', '.bmp', '.tif', '.tiff', '.webp', '.ppm', '.pgm')
JPEG_QUALITY = 95
MILLIMETRES = 1000  # in a metre: the unit of 16-bit depth (REP 118)


def read_image(path: str | Path) -> np.ndarray:
    """Read (height, width, 3) uint8 BGR: upright, with no alpha, and 16 bits scaled to 8."""
    return _decode(Path(path).expanduser(), cv2.IMREAD_COLOR)


def read_depth(path: Path) -> np.ndarray:
    """Read 16-bit millimetres as (height, width) float32 metres, 0 where unknown."""
    pixels = _decode(path, cv2.IMREAD_UNCHANGED)
    if pixels.ndim != 2 or pixels.dtype != np.uint16:
        raise InputError(f'{path} is not depth: save millimetres as a 16-bit, one-channel PNG')
    return pixels.astype(np.float32) / MILLIMETRES


def read_label(path: Path) -> np.ndarray:
    """Read a (height, width) uint8 label image."""
    pixels = _decode(path, cv2.IMREAD_UNCHANGED)
    lossy = path.suffix.lower() in ('.jpg', '.jpeg')
    if lossy or pixels.ndim != 2 or pixels.dtype.kind != 'u' or pixels.max() > 255:
        raise InputError(f'{path} is not a label image: save it as an 8-bit grey PNG, no palette')
    return pixels.astype(np.uint8, copy=False)


def to_millimetres(depth: np.ndarray) -> np.ndarray:
    """Turn metres into uint16 millimetres. What is unknown or too far to hold becomes 0."""
    rounded = np.rint(depth.astype(np.float64) * MILLIMETRES)
    return np.where((rounded > 0) & (rounded < 1 << 16), rounded, 0).astype(np.uint16)


def encode_image(suffix: str, pixels: np.ndarray) -> bytes:
    """The contents of a '.png' or '.jpg' file."""
    options = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY] if suffix == '.jpg' else []
    return cv2.imencode(suffix, pixels, options)[1].tobytes()


def list_folder(folder: Path) -> list[Path]:
    """A folder's entries in natural order (2 before 10), without the hidden ones."""
    try:
        entries = [path for path in folder.iterdir() if not path.name.startswith('.')]
    except OSError as error:
        raise InputError(f'cannot read {folder}: {error.strerror}') from None
    return sorted(entries, key=_natural)


def list_images(folder: Path) -> list[Path]:
    """The images directly in a folder, in natural order."""
    return [path for path in list_folder(folder) if is_image(path)]


def is_image(path: Path) -> bool:
    """Whether this is named like an image file."""
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.is_dir()


def _natural(path: Path) -> tuple[list[str | int], str]:
    # Splitting on a group puts text at even places and digits at odd ones, so like meets like.
    parts = re.split(r'([0-9]+)', path.stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name


def _decode(path: Path, flags: int) -> np.ndarray:
    try:
        pixels = cv2.imdecode(np.frombuffer(path.read_bytes(), np.uint8), flags)
    except OSError as error:
        raise InputError(f'cannot read {path}: {error.strerror}') from None
    except cv2.error:  # an empty file, or a header that claims too many pixels
        pixels = None
    if pixels is None:
        raise InputError(f'cannot read {path}: it is damaged or not an image; replace or remove it')
    return pixels
