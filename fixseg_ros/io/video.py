"""Video files, through PyAV, which unlike OpenCV gives each frame's time on every version."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.io.memory import raise_if_out_of_memory
from fixseg_ros.io.pictures import check_not_oversized
from fixseg_ros.io.recording import FRAME_RATE, Clock, Recording, Warn

# A fixed list, because FFmpeg would also play a text file, or follow a playlist to the network.
VIDEO_SUFFIXES = (
    *('.mp4', '.m4v', '.mov', '.mkv', '.webm', '.avi', '.wmv', '.flv', '.ogv', '.3gp', '.gif'),
    *('.mpg', '.mpeg', '.ts', '.mts', '.m2ts', '.h264', '.h265', '.mjpg', '.mjpeg'),
)
_MAX_RATE = 1000  # Hz: a file may state its time base in place of a rate, such as 1 ms
_SLACK = 2.5  # of the longest time between frames, by which a whole file may fall short


def import_av() -> Any:
    """PyAV, which has no rosdep key, so that a robot's install may lack it."""
    try:
        import av
    except ImportError as error:
        raise InputError(
            f'video needs the Python package av ({error}); install it with pip'
        ) from None
    av.logging.set_libav_level(av.logging.ERROR)
    av.logging.restore_default_callback()  # or a decoder's complaint reaches nobody
    return av


def open_video(path: Path, warn: Warn) -> Recording:
    """A video's frames, upright, and stamped by their own times from 0."""
    with _open(path) as (container, video):
        check_not_oversized(video.codec_context.width, video.codec_context.height, str(path))
        period, end = _period(video), 0.0
        times: list[float] = []
        for packet in _packets(container, raise_if_out_of_memory):
            time = None if packet.pts is None else float(packet.pts * packet.time_base)
            if time is not None:
                end = max(end, time + float((packet.duration or 0) * packet.time_base))
            if packet.size and packet.stream.index == video.index and not packet.is_discard:
                times.append(len(times) * period if time is None else time)
        claimed = (container.duration or 0) / 1e6
        avi = container.format.name == 'avi'
        if avi:  # FFmpeg shortens a cut one's duration to fit
            claimed = max(claimed, float(video.frames * video.time_base))
    with contextlib.closing(_frames(path, lambda _: None)) as frames:
        if not times or next(frames, None) is None:
            raise _unplayable(path, 'no frame can be decoded')
    stamps = np.sort(times) - min(times)
    end = max(end, max(times))
    if claimed - end > _SLACK * np.diff(stamps).max(initial=period):
        warn(f'{path} claims {claimed:.2f} s but ends at {end:.2f} s; it is cut short or damaged')
    slots = stamps.tolist() if avi else ()  # its times go by the order of storing, not of showing
    return Recording(
        lambda: _frames(path, warn, slots), len(stamps), clock=Clock.RELATIVE, stamps=stamps.tolist
    )


def _frames(path: Path, warn: Warn, slots: Iterable[float] = ()) -> Generator[Frame, None, None]:
    av, stamp, start = import_av(), None, None
    times = iter(slots)

    def damaged(error: Exception) -> None:
        raise_if_out_of_memory(error)
        if stamp is not None:  # a stream may start between keyframes
            warn(f'{path} is damaged, and some frames are missing or wrong')

    with _open(path) as (container, video):
        for packet in _packets(container, damaged, video):
            try:
                pictures = packet.decode()
            except av.FFmpegError as error:
                damaged(error)
                continue
            for picture in pictures:
                following = 0.0 if stamp is None else stamp + _period(video)
                time = next(times, following if picture.time is None else picture.time)
                if start is None or stamp is None or time - start <= stamp:  # a new clock
                    start = time - following
                stamp = time - start
                image = _as_shown(picture)
                try:
                    yield Frame(np.ascontiguousarray(image), stamp)
                except InputError as error:
                    raise InputError(f'{path}: {error}') from None


def _as_shown(picture: Any) -> np.ndarray:
    """Its BGR pixels, turned and mirrored: a display matrix takes (x, y) to (ax + cy, bx + dy)."""
    image = picture.to_ndarray(format='bgr24')
    # Not `picture.side_data`, which makes a reference cycle that keeps the pixels in memory.
    matrix = import_av().sidedata.sidedata.SideDataContainer(picture).get('DISPLAYMATRIX')
    if matrix is None:
        return image
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    if abs(b) > abs(a):
        image, a, d = image.swapaxes(0, 1), c, b
    return image[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]


def _packets(container: Any, damaged: Callable[[Exception], None], *streams: Any) -> Iterator[Any]:
    try:
        yield from container.demux(*streams)
    except import_av().FFmpegError as error:
        damaged(error)


@contextlib.contextmanager
def _open(path: Path) -> Iterator[tuple[Any, Any]]:
    av = import_av()
    path.open('rb').close()  # so that a lack of permission is not taken for damage
    # Without this, PyAV before 19 refuses a tag that is not UTF-8. Later ones lack the argument.
    lenient = {'metadata_errors': 'replace'} if int(av.__version__.split('.')[0]) < 19 else {}
    try:
        # An absolute path cannot be taken for a URL, as `12:30.mp4` would be.
        container = av.open(str(path.absolute()), **lenient)
    except av.FFmpegError as error:
        raise_if_out_of_memory(error)
        raise _unplayable(path, 'it is damaged or no video') from None
    with container:
        video = container.streams.best('video')
        if video is None or video.codec_context is None:
            raise _unplayable(path, 'it has no picture in a codec that FFmpeg knows')
        yield container, video


def _period(video: Any) -> float:
    rate = float(video.guessed_rate or 0)
    return 1 / (rate if 0 < rate < _MAX_RATE else FRAME_RATE)


def _unplayable(path: Path, why: str) -> InputError:
    return InputError(f'cannot play {path}: {why}; convert it to H.264, or to a folder of images')
