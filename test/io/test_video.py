"""Videos as phones, screen recorders and editors write them."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from fixseg_ros import InputError
from fixseg_ros.io.reader import open_recording

TICK = Fraction(1, 30)


def film(path, ticks, codec='mpeg4', sound=0):
    """Frame N is grey at 10 N + 10, with a white top left. `sound` is in seconds."""
    with av.open(str(path), 'w') as container:
        stream = container.add_stream(codec, 30)
        context = stream.codec_context
        context.width, context.height, context.time_base = 64, 48, TICK
        audio = container.add_stream('pcm_s16le', 8000, layout='mono') if sound else None
        for index, tick in enumerate(ticks):
            pixels = np.full((48, 64, 3), 10 * index + 10, np.uint8)
            pixels[:16, :16] = 255
            picture = av.VideoFrame.from_ndarray(pixels, format='bgr24')
            picture.pts, picture.time_base = tick, TICK
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
        if audio:
            noise = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * sound), 'i2'), 's16', 'mono')
            noise.sample_rate, noise.pts = 8000, 0
            container.mux(audio.encode(noise))
    return path


def play(path):
    warnings = []
    recording = open_recording(path, warn=warnings.append)
    frames = list(recording)
    numbers = [round(frame.image[24:40, 24:40].mean() / 10) - 1 for frame in frames]
    return recording, frames, numbers, warnings


@pytest.mark.parametrize(
    ('name', 'codec', 'sound'),
    [('a.mkv', 'h264', 0), ('a.mkv', 'mpeg4', 3), ('a.mp4', 'h264', 0), ('a.avi', 'mpeg4', 0)],
)
def test_a_variable_rate_gives_every_frame_its_time_and_no_warning(tmp_path, name, codec, sound):
    ticks = [0, 1, 2, 4, 8, 9]
    recording, frames, numbers, warnings = play(film(tmp_path / name, ticks, codec, sound))
    assert (recording.length, numbers, warnings) == (6, list(range(6)), [])
    assert [frame.stamp * 30 for frame in frames] == pytest.approx(ticks, abs=0.05)


def test_an_avi_whose_frames_are_stored_out_of_order_keeps_its_pace(tmp_path):
    _, frames, numbers, warnings = play(film(tmp_path / 'a.avi', range(12), 'h264'))
    assert (numbers, warnings) == (list(range(12)), [])
    assert [frame.stamp * 30 for frame in frames] == pytest.approx(range(12))


def test_a_stream_with_no_times_plays_in_order_and_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = film(tmp_path / 'a.h264', range(4), 'h264').rename('12:30 été.H264')
    recording, frames, numbers, warnings = play(path)
    assert (numbers, warnings, len(list(recording))) == ([0, 1, 2, 3], [], 4)
    assert np.diff([frame.stamp for frame in frames]) == pytest.approx(1 / 30, abs=0.01)


def test_a_trimmed_mp4_gives_what_is_left_and_no_warning(tmp_path):
    recording, frames, numbers, warnings = play(film(tmp_path / 'a.mp4', range(-8, 4)))
    assert (recording.length, numbers, warnings, frames[0].stamp) == (4, [8, 9, 10, 11], [], 0)


@pytest.mark.parametrize(
    ('matrix', 'corner'),
    [
        *(((0, 1, -1, 0), (4, -4)), ((-1, 0, 0, -1), (-4, -4)), ((0, -1, 1, 0), (-4, 4))),
        *(((-1, 0, 0, 1), (4, -4)), ((1, 0, 0, -1), (-4, 4))),
        *(((0, 1, 1, 0), (4, 4)), ((0, -1, -1, 0), (-4, -4))),
    ],
)
def test_a_phones_rotation_and_mirroring_are_applied(tmp_path, matrix, corner):
    """ISO 14496-12 takes (x, y) to (ax + cy, bx + dy), so the first turns it clockwise."""
    path = film(tmp_path / 'a.mp4', range(2))
    data, (a, b, c, d) = bytearray(path.read_bytes()), (each << 16 for each in matrix)
    struct.pack_into('>5i', data, data.index(b'tkhd') + 44, a, b, 0, c, d)
    path.write_bytes(data)
    image = play(path)[1][0].image
    assert image.shape[:2] == ((64, 48) if b else (48, 64))
    assert image[corner].min() > 240


def test_a_cut_mkv_gives_its_start_and_says_so(tmp_path):
    path = film(tmp_path / 'a.mkv', range(24))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    _, _, numbers, warnings = play(path)
    assert 0 < len(numbers) < 20 and numbers == list(range(len(numbers)))
    assert 'cut short' in warnings[0]


def test_a_tag_that_is_not_utf_8_is_no_obstacle(tmp_path):
    path = film(tmp_path / 'a.avi', range(3))
    clean = path.read_bytes()
    assert b'Lavf' in clean
    path.write_bytes(clean.replace(b'Lavf', b'Caf\xe9'))
    assert play(path)[2:] == ([0, 1, 2], [])


def test_what_is_no_video_is_refused(tmp_path):
    (tmp_path / 'a.mp4').write_text('text\n' * 500)
    with pytest.raises(InputError, match='cannot play'):
        open_recording(tmp_path / 'a.mp4')
