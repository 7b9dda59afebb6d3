"""How a bag's messages become frames, when drivers and recorders misbehave."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recorder import (
    CAMERA,
    IMAGE,
    PERIOD,
    SIZE,
    Entry,
    at,
    colour,
    depth,
    info,
    jpeg,
    levels,
    packed,
    play,
    record,
)

from fixseg_ros import Frame
from fixseg_ros.io.recording import NewSurface, Skipped

LARGER = (96, 64)


def images(indices, **header):
    return [Entry('/image', *colour(index), at(index), **header) for index in indices]


def depths(indices, lag=0.0, offset=0.0):
    return [Entry('/depth', *depth(1000 + i), at(i) + lag, at(i) + offset) for i in indices]


def partners(events):
    """Each frame's depth image by its number, and None for one that is skipped."""
    return [round(e.depth[0, 0] * 1000) - 1000 if isinstance(e, Frame) else None for e in events]


@settings(max_examples=25)
@given(
    lost=st.tuples(*[st.sets(st.integers(0, 19), max_size=8)] * 2),
    lag=st.floats(-1.5, 1.5),
    offset=st.floats(-0.015, 0.015),
)
def test_pairs_survive_lag_and_losses_on_either_side(tmp_path_factory, lost, lag, offset):
    shown, measured = ([index for index in range(20) if index not in side] for side in lost)
    entries = images(shown) + depths(measured, lag, offset)
    _, events, _ = play(record(tmp_path_factory.mktemp('pairs') / 'run', entries))
    assert partners(events) == [index if index in measured else None for index in shown]


def test_right_images_pair_by_stamp_too(tmp_path):
    entries = [Entry('/left/image_rect', *colour(i), at(i)) for i in (0, 1, 3)]
    entries += [Entry('/right/image_rect', *colour(i), at(i + 2), at(i)) for i in (0, 2, 3)]
    first, second, third = play(record(tmp_path / 'run', entries))[1]
    assert (first.right[0, 0, 0], third.right[0, 0, 0]) == (0, 3)
    assert '0.033 s away' in second.reason


def test_sensors_that_run_freely_pair_within_half_a_frame(tmp_path):
    entries = images([0, 2, 4, 6]) + depths([0, 2, 6], offset=0.03)  # at 15 Hz
    assert partners(play(record(tmp_path / 'run', entries))[1]) == [0, 2, None, 6]


def test_clocks_that_differ_are_measured(tmp_path):
    bag = record(tmp_path / 'run', images([0]) + depths([0], offset=2.5))
    assert '2.500 s away' in play(bag)[1][0].reason
    assert partners(play(bag, sync_tolerance=3)[1]) == [0]


@pytest.mark.parametrize('depth_stamp', [0, 5000])
def test_zero_stamps_give_way_to_the_time_of_recording(tmp_path, depth_stamp):
    entries = images(range(3), stamp=0)
    entries += [entry._replace(stamp=depth_stamp) for entry in depths(range(3), lag=0.004)]
    _, frames, _ = play(record(tmp_path / 'run', entries))
    assert partners(frames) == [0, 1, 2]
    assert [frame.stamp for frame in frames] == pytest.approx([at(0), at(1), at(2)])


@pytest.mark.parametrize('lag', [-1.2 * PERIOD, 0, 1.2 * PERIOD])
def test_stamps_that_jump_back_pair_within_their_own_run(tmp_path, lag):
    entries = images(range(12)) + depths([i for i in range(12) if i != 9], lag)
    entries = [
        e._replace(stamp=at(i % 6))
        for i, e in zip([*range(12), *range(9), 10, 11], entries, strict=True)
    ]
    _, events, _ = play(record(tmp_path / 'run', entries))
    assert partners(events) == [*range(9), None, 10, 11]
    assert [event.stamp for event in events] == pytest.approx([at(i % 6) for i in range(12)])


@pytest.mark.parametrize('lag', [-0.05, 0.05])
@pytest.mark.parametrize('stamp', [0, None])
def test_a_new_resolution_gets_its_own_calibration(tmp_path, lag, stamp):
    wider = CAMERA.scaled(1.5, 4 / 3)
    entries = []
    for index, (size, camera) in enumerate([(SIZE, CAMERA)] * 4 + [(LARGER, wider)] * 4):
        entries.append(Entry('/image', *colour(0, size), at(index)))
        when = at(index) if stamp is None else stamp
        entries.append(Entry('/camera_info', *info(camera, size), at(index) + lag, when))
    _, frames, warnings = play(record(tmp_path / 'run', entries))
    assert [frame.image.shape[1] for frame in frames] == [64] * 4 + [96] * 4
    assert ([frame.camera for frame in frames], warnings) == ([CAMERA] * 4 + [wider] * 4, [])


def test_a_calibration_may_come_late_and_again(tmp_path):
    second = replace(CAMERA, fx=70)
    entries = images([0, 100, 200, 255])
    entries += [
        Entry('/camera_info', *info(), at(150)),
        Entry('/camera_info', *info(second), at(250)),
    ]
    frames = play(record(tmp_path / 'run', entries))[1]
    assert [frame.camera for frame in frames] == [CAMERA] * 3 + [second]


@pytest.mark.parametrize(
    ('message', 'cause'),
    [
        (info(d=[0.1] * 4, distortion_model='double_sphere'), 'double_sphere'),
        (info(k=[0] * 9), 'K in camera_info is zero'),
        (info(k=[np.nan] * 9), 'finite'),
    ],
)
def test_a_bad_calibration_costs_one_warning_and_no_frame(tmp_path, message, cause):
    entries = images(range(3)) + depths(range(3)) + [Entry('/camera_info', *message)]
    _, frames, [warning] = play(record(tmp_path / 'run', entries))
    assert [frame.camera for frame in frames] == [None] * 3
    assert cause in warning


def test_a_latched_sample_serves_from_the_start_and_a_later_one_from_its_place(tmp_path):
    samples = [Entry('/surface_sample', *colour(n, (8, 8)), at(n), 0) for n in (15, 150)]
    broken = Entry('/surface_sample', IMAGE, b'', at(210))
    recording, events, [warning] = play(
        record(tmp_path / 'a', [*images([0, 100, 200, 250]), *samples, broken])
    )
    assert recording.surface[0, 0, 0] == 15
    assert levels(events) == [0, 15, 100, 150, 200, 250]
    assert [type(event) for event in events[:2]] == [Frame, NewSurface]
    assert 'damaged' in warning
    late = record(tmp_path / 'b', images([0, 200]) + samples[1:])
    assert play(late)[0].surface is None
    assert levels(play(late, surface=False)[1]) == [0, 200]


@pytest.mark.parametrize('place', [0, 1])
@pytest.mark.parametrize(
    ('bad', 'cause'),
    [
        ((IMAGE, b'\0\1\0\0 no image'), 'damaged'),
        ((IMAGE, {**colour()[1], 'step': 9000}), 'malformed'),
        ((IMAGE, {**colour()[1], 'width': 10**6}), 'at most 10000'),
        ((IMAGE, {**colour()[1], 'encoding': 'cmyk'}), 'cmyk'),
        (colour(0, (8, 8)), '32 to'),
    ],
)
def test_a_bad_image_is_skipped_in_its_place(tmp_path, place, bad, cause):
    entries = images(range(3))
    entries[place] = Entry('/image', *bad, at(place))
    events = play(record(tmp_path / 'run', entries))[1]
    assert cause in events.pop(place).reason
    assert levels(events) == [1 - place, 2]


def test_bad_compressed_images_and_bad_depth_are_skipped(tmp_path):
    pictures = [packed(b'', 'jpeg'), jpeg(), jpeg(), jpeg(), jpeg()]
    entries = [Entry('/image/compressed', *message, at(i)) for i, message in enumerate(pictures)]
    entries += depths([0, 1, 4])
    entries += [Entry('/depth', IMAGE, b'', at(2)), Entry('/depth', *depth(1000, LARGER), at(3))]
    events = play(record(tmp_path / 'run', entries))[1]
    assert partners(events) == [None, 1, None, None, 4]
    assert events[0] == Skipped(at(0), SIZE, events[0].reason)
    assert 'depth is 96x64 but image is 64x48' in events[3].reason
