"""Every container, whole and cut off."""

import re
import shutil
import sqlite3
import tempfile
import tracemalloc

import numpy as np
import pytest
import yaml
from mcap.writer import CompressionType, IndexType, Writer
from recorder import CAMERA, Entry, at, colour, depth, info, levels, play, raw, record, serialise

from fixseg_ros import InputError
from fixseg_ros.io.reader import open_recording


def rgbd(frames):
    for index in frames:
        yield Entry('/cam/camera_info', *info(), at(index))
        yield Entry('/cam/image_raw', *colour(index), at(index))
        yield Entry('/cam/depth', *depth(1000 + index), at(index))


def noisy(count):
    """Frames that do not compress, four to an MCAP chunk."""
    for index in range(count):
        pixels = np.random.default_rng(index).integers(0, 256, (300, 300, 3), np.uint8)
        pixels[0, 0] = index
        yield Entry('/image', *raw(pixels), at(index))


def stored(folder):
    [file] = (path for path in folder.iterdir() if path.name != 'metadata.yaml')
    return file


def cut(file, share):
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * share)])


def split(tmp_path, parts, storage='MCAP', compression='NONE'):
    """A folder of parts with two frames each."""
    folder, names = tmp_path / 'split', []
    folder.mkdir()
    for part in range(parts):
        one = record(tmp_path / f'run_{part}', rgbd([2 * part, 2 * part + 1]), storage, compression)
        names.append(stored(one).name)
        shutil.copy(stored(one), folder)
    metadata = yaml.safe_load((one / 'metadata.yaml').read_text())
    metadata['rosbag2_bagfile_information']['relative_file_paths'] = [f'old/{n}' for n in names]
    (folder / 'metadata.yaml').write_text(yaml.safe_dump(metadata))
    return folder


@pytest.mark.parametrize(
    ('name', 'storage', 'compression'),
    [
        *(('run', s, c) for s in ('MCAP', 'SQLITE3') for c in ('NONE', 'FILE', 'MESSAGE')),
        ('run', 'MCAP', 'STORAGE'),
        *(('run.bag', '', compression) for compression in ('NONE', 'BZ2', 'LZ4')),
    ],
)
def test_every_container_gives_the_same_frames(tmp_path, name, storage, compression):
    bag = record(tmp_path / name, rgbd(range(3)), storage, compression)
    bag = bag.rename(tmp_path / f'50%25 #1 été? {name}')
    for path in (bag, stored(bag), bag / 'metadata.yaml') if bag.is_dir() else (bag,):
        recording, frames, warnings = play(path)
        assert (recording.length, levels(frames), warnings) == (3, [0, 1, 2], [])
        assert [frame.depth[0, 0] for frame in frames] == pytest.approx([1, 1.001, 1.002])
        assert [frame.stamp for frame in frames] == pytest.approx([at(0), at(1), at(2)])
        assert frames[0].camera == CAMERA
        assert levels(recording) == [0, 1, 2]


@pytest.mark.parametrize(('storage', 'compression'), [('MCAP', 'NONE'), ('SQLITE3', 'FILE')])
def test_parts_play_in_order_with_or_without_metadata(tmp_path, storage, compression, monkeypatch):
    folder = split(tmp_path, 11, storage, compression)
    monkeypatch.setattr(tempfile, 'tempdir', tempfile.mkdtemp(dir=tmp_path))
    _, frames, warnings = play(folder)
    assert (levels(frames), warnings) == (list(range(22)), [])
    (folder / 'metadata.yaml').unlink()
    _, frames, [warning] = play(folder)
    assert levels(frames) == list(range(22))
    assert 'no usable metadata.yaml' in warning
    assert not list(tmp_path.glob('tmp*/*'))


def test_a_missing_or_empty_part_costs_only_itself(tmp_path):
    folder = split(tmp_path, 4)
    (folder / 'run_1.mcap').unlink()
    (folder / 'run_3.mcap').write_bytes(b'')
    _, frames, (missing, empty) = play(folder)
    assert levels(frames) == [0, 1, 4, 5]
    assert 'lacks run_1.mcap' in missing
    assert 'run_3.mcap' in empty


def test_separate_bags_in_one_folder_are_listed(tmp_path):
    for name in ('kitchen.bag', 'garage.bag'):
        record(tmp_path / name, rgbd([0]))
    with pytest.raises(InputError, match=r'garage\.bag, kitchen\.bag'):
        open_recording(tmp_path)
    (tmp_path / 'garage.bag').unlink()
    record(tmp_path / 'hall', rgbd([0]))
    with pytest.raises(InputError, match=r'hall, kitchen\.bag'):
        open_recording(tmp_path)


@pytest.mark.parametrize(
    ('storage', 'compression'),
    [('MCAP', 'NONE'), ('MCAP', 'STORAGE'), ('MCAP', 'FILE'), ('SQLITE3', 'NONE')],
)
def test_a_cut_off_file_is_read_up_to_the_cut(tmp_path, storage, compression):
    file = stored(record(tmp_path / 'run', noisy(16), storage, compression))
    cut(file, 0.6)
    before = file.read_bytes()
    recording, frames, [warning] = play(file.parent)
    assert levels(frames) == list(range(recording.length))
    assert 8 <= recording.length <= 9
    assert f'is cut off; reading the {recording.length} messages' in warning
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    'layout',
    [
        {'use_chunking': False},
        {'index_types': IndexType.NONE},
        {'index_types': IndexType.CHUNK},
        {'use_statistics': False},
        {'compression': CompressionType.LZ4},
    ],
)
def test_an_mcap_needs_neither_chunks_nor_an_index(tmp_path, layout):
    file = tmp_path / 'run.mcap'
    with file.open('wb') as stream:
        writer = Writer(stream, **layout)
        writer.start('ros2')
        schema = writer.register_schema(colour()[0], 'ros2msg', b'')
        channel = writer.register_channel('/image', 'cdr', schema)
        for entry in noisy(16):
            writer.add_message(channel, round(entry.time * 1e9), serialise(entry), 0)
        writer.finish()
    _, frames, warnings = play(file)
    assert (levels(frames), warnings) == (list(range(16)), [])
    cut(file, 0.55)
    _, frames, [warning] = play(file)
    assert levels(frames) == list(range(8)) and 'is cut off' in warning


@pytest.mark.parametrize('profile', ['ros2', '', 'ros1'])
def test_an_intact_mcap_is_not_called_damaged_for_what_else_it_holds(tmp_path, profile):
    file, ros1 = tmp_path / 'run.mcap', profile == 'ros1'
    with file.open('wb') as stream:
        writer = Writer(stream)
        writer.start(profile)
        name = 'sensor_msgs/Image' if ros1 else colour()[0]
        ours = writer.register_channel(
            '/image', 'ros1' if ros1 else 'cdr', writer.register_schema(name, 'unknown', b'')
        )
        others = [
            writer.register_channel('/notes', 'json', 0),
            writer.register_channel('/b/image', 'json', writer.register_schema(name, 'json', b'')),
        ]
        for index in range(3):
            entry = Entry('/image', *colour(index), at(index))
            writer.add_message(ours, index, serialise(entry, ros1), 0)
            for other in others:
                writer.add_message(other, index, b'{}', 0)
        writer.finish()
    _, frames, warnings = play(file)
    assert (levels(frames), warnings) == ([0, 1, 2], [])


def test_messages_in_a_killed_recorders_log_are_read(tmp_path):
    file = stored(record(tmp_path / 'run', rgbd([0]), 'SQLITE3'))
    database = sqlite3.connect(file)
    database.execute('PRAGMA journal_mode = WAL')
    with database:
        database.execute(
            'INSERT INTO messages (topic_id, timestamp, data) '
            'SELECT topic_id, timestamp + 1, data FROM messages'
        )
    killed = shutil.copytree(file.parent, tmp_path / 'killed')
    database.close()
    assert levels(play(killed)[1]) == [0, 0]


def test_damage_in_the_middle_keeps_what_is_before_it(tmp_path):
    file = stored(record(tmp_path / 'run', noisy(12), compression='STORAGE'))
    data = file.read_bytes()
    second = [found.start() for found in re.finditer(rb'\x28\xb5\x2f\xfd', data)][1]
    file.write_bytes(data[:second] + bytes(4) + data[second + 4 :])
    _, frames, [warning] = play(file)
    assert levels(frames) == [0, 1, 2, 3]
    assert 'is damaged' in warning


def test_an_unindexed_ros1_bag_names_the_cure(tmp_path):
    bag = record(tmp_path / 'run.bag', rgbd(range(3)))
    unindexed = re.sub(b'(?s)index_pos=.{8}', b'index_pos=' + bytes(8), bag.read_bytes(), count=1)
    (tmp_path / 'run.bag.active').write_bytes(unindexed)
    cut(bag, 0.5)
    for name in ('run.bag', 'run.bag.active'):
        with pytest.raises(InputError, match='rosbag reindex'):
            open_recording(tmp_path / name)


@pytest.mark.parametrize('name', ['a.mcap', 'a.db3', 'a.bag', 'a.mcap.zstd'])
@pytest.mark.parametrize('contents', [b'', b'version https://git-lfs' * 50])
def test_what_is_no_bag_is_refused(tmp_path, name, contents):
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(InputError, match='no ROS bag'):
        open_recording(tmp_path / name)


@pytest.mark.parametrize('storage', ['MCAP', 'SQLITE3', 'ROS1'])
def test_any_damage_gives_frames_or_one_line(tmp_path, storage):
    bag = record(tmp_path / ('run.bag' if storage == 'ROS1' else 'run'), rgbd([0, 1]), storage)
    file = stored(bag) if bag.is_dir() else bag
    whole, rng = file.read_bytes(), np.random.default_rng(0)
    readable = 0
    for _ in range(40):
        data = np.frombuffer(whole, np.uint8).copy()
        data[rng.integers(len(data), size=30)] = rng.integers(256, size=30)
        file.write_bytes(data[: rng.choice([len(data), rng.integers(len(data))])].tobytes())
        try:
            readable += bool(play(file)[1])
        except InputError as error:
            assert '\n' not in str(error)
    assert readable


def test_a_long_bag_streams(tmp_path):
    size = (320, 240)
    entries = [Entry('/image', *colour(0, size), at(3 * index)) for index in range(200)]
    entries += [Entry('/depth', *depth(1000, size), at(3 * index)) for index in range(200)]
    recording = open_recording(record(tmp_path / 'run', entries, compression='STORAGE'), warn=len)
    tracemalloc.start()
    count = sum(1 for _ in recording)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 200
    assert peak < 200 * 320 * 240 * 5 / 4
