"""Video files, through OpenCV."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import cv2

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.io.recording import Recording
from fixseg_ros.io.scene_folder import FRAME_RATE

# A fixed list, because FFmpeg would also play a text file, or follow a playlist to the network.
VIDEO_SUFFIXES = (
    *('.mp4', '.m4v', '.mov', '.mkv', '.webm', '.avi', '.wmv', '.flv', '.ogv', '.3gp', '.gif'),
    *('.mpg', '.mpeg', '.ts', '.mts', '.m2ts', '.h264', '.h265', '.mjpg', '.mjpeg'),
)
_MAX_RATE = 1000  # Hz: a variable-rate file may report its time base, such as Matroska's 1 ms
_MAX_LENGTH = 1e9  # a stream with no index reports a negative or absurd count


def open_video(path: Path) -> Recording:
    """A video's frames, stamped by its frame rate. Some formats only estimate their length."""
    capture = _capture(path)
    rate, count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
    playable = capture.read()[0]
    capture.release()
    if not playable:
        raise InputError(
            f'cannot play {path}: it is damaged, or OpenCV lacks its codec; '
            'convert it to H.264, or to a folder of images'
        )
    rate = rate if 0 < rate < _MAX_RATE else FRAME_RATE
    return Recording(lambda: _frames(path, rate), int(count) if 0 < count < _MAX_LENGTH else None)


def _frames(path: Path, rate: float) -> Iterator[Frame]:
    capture, index = _capture(path), 0
    try:
        while (image := capture.read()[1]) is not None:
            yield Frame(image, index / rate)
            index += 1
    except InputError as error:
        raise InputError(f'{path}: {error}') from None
    finally:
        capture.release()


def _capture(path: Path) -> cv2.VideoCapture:
    # An absolute path cannot be taken for a URL, as `12:30.mp4` would be.
    name = str(path.absolute())
    try:
        name.encode()
        path.open('rb').close()
    except UnicodeEncodeError:
        raise InputError(f'OpenCV cannot open {name!a}: rename it in UTF-8') from None
    except OSError as error:
        raise InputError(f'cannot read {path}: {error.strerror}') from None
    return cv2.VideoCapture(name)
