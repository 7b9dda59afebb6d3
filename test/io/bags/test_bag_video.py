"""A camera that was recorded as video packets."""

import sys
from fractions import Fraction

import numpy as np
import pytest
from recorder import Entry, at, colour, depth, grey, info, levels, make, packed, play, record

from fixseg_ros import Frame, InputError
from fixseg_ros.io.bags.deserialization import typestore
from fixseg_ros.io.bags.video_packets import FFMPEG, FOXGLOVE
from fixseg_ros.io.recording import Skipped

av = pytest.importorskip('av')


def stream(kind='ffmpeg', count=8, encoder='libx264', format='h264;yuv420p;bgr8;bgr8', **options):
    """Frame N has N white columns, and is stamped at(N). They come in the encoder's order."""
    codec = av.CodecContext.create(encoder, 'w')
    codec.width, codec.height, codec.pix_fmt, codec.time_base = 64, 48, 'yuv420p', Fraction(1, 30)
    codec.options = {'crf': '5', 'bf': '0', **options}
    packets, entries = [], []
    for index in range(count):
        pixels = grey(0)
        pixels[:, :index] = 255
        picture = av.VideoFrame.from_ndarray(pixels, format='bgr24')
        picture.pts = index
        packets += codec.encode(picture)
    for place, packet in enumerate([*packets, *codec.encode()]):
        data, stamp = np.frombuffer(bytes(packet), np.uint8), at(packet.pts)
        if kind == 'foxglove':
            time = make('builtin_interfaces/Time', *divmod(round(stamp * 1e9), 10**9))
            video = make('foxglove_msgs/CompressedVideo', time, 'optical', data, format)
            content = FOXGLOVE, bytes(typestore().serialize_cdr(video, FOXGLOVE))
        elif kind == 'ffmpeg':
            fields = {'width': 64, 'height': 48, 'pts': packet.pts, 'flags': 0, 'data': data}
            content = FFMPEG, {**fields, 'encoding': format, 'is_bigendian': False}
        else:
            content = packed(bytes(packet), format)
        entries.append(Entry(f'/camera/image/{kind}', *content, at(place), stamp))
    return entries


def numbers(frames):
    return [np.count_nonzero(frame.image[24, :, 1] > 128) for frame in frames]


@pytest.mark.parametrize(
    'options',
    [
        {'format': 'libx264'},
        {'bf': '3', 'b_strategy': '0'},
        {'encoder': 'libx265', 'format': 'hevc_nvenc'},
        {'kind': 'foxglove', 'format': 'h264'},
        {'kind': 'compressed', 'format': 'h264'},
    ],
)
def test_each_picture_gets_its_stamp_depth_and_calibration(tmp_path, options):
    depths = [Entry('/camera/depth', *depth(500 + index), at(index)) for index in range(8)]
    entries = [*stream(**options), *depths, Entry('/camera/camera_info', *info())]
    _, frames, warnings = play(record(tmp_path / 'a', entries))
    assert numbers(frames) == list(range(8)) and not warnings
    assert [frame.stamp for frame in frames] == pytest.approx([at(i) for i in range(8)], abs=1e-6)
    assert [round(frame.depth.max() * 1000) for frame in frames] == list(range(500, 508))
    assert all(frame.camera for frame in frames)


def test_packets_before_the_first_keyframe_are_skipped_in_their_place(tmp_path):
    _, events, _ = play(record(tmp_path / 'a', stream(count=44, g='40', sc_threshold='0')[2:]))
    assert [type(event) for event in events] == [Skipped] * 38 + [Frame] * 4
    assert [event.stamp for event in events] == pytest.approx(
        [at(i) for i in range(2, 44)], abs=1e-6
    )
    assert 'keyframe' in events[0].reason and numbers(events[38:]) == [40, 41, 42, 43]


@pytest.mark.parametrize(('format', 'cause'), [('vp9', "'vp9' video"), ('h264', 'package av')])
def test_video_that_cannot_be_read_is_named_or_passed_over(tmp_path, monkeypatch, format, cause):
    video = stream(format=format)
    monkeypatch.setitem(sys.modules, 'av', None)
    with pytest.raises(InputError, match=cause):
        play(record(tmp_path / 'a', video))
    assert levels(play(record(tmp_path / 'b', [*video, Entry('/raw', *colour(7))]))[1]) == [7]


def test_whole_pictures_are_chosen_before_a_video_of_any_name(tmp_path):
    assert levels(play(record(tmp_path / 'a', [*stream(), Entry('/raw', *colour(7))]))[1]) == [7]
