"""`fixseg render --bag` and `fixseg run` on bags, with the real segmenter."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from recorder import IMAGE, Entry, at, colour, depth, record

from fixseg_ros import Segmenter
from fixseg_ros.cli.main import main
from fixseg_ros.evaluation.metrics import compare
from fixseg_ros.evaluation.rendering.scenes import demo_scene
from fixseg_ros.io.bags.storage import open_storage

SMALL = ('--bag', '--size', '64x48', '--frames')


@pytest.fixture(scope='module')
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp('bags') / 'demo'
    assert main(['render', str(folder), '--bag', '--frames', '3', '--right']) == 0
    return folder


@pytest.fixture
def fixseg(capsys, tmp_path, monkeypatch):
    """Run in an empty folder. Gives standard output and standard error."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed

    return call


def records():
    return [json.loads(line) for line in Path('out/objects.jsonl').read_text().splitlines()]


def labels(record):
    return cv2.imread(f'out/{record["labels"]}', cv2.IMREAD_UNCHANGED)


@pytest.mark.parametrize('source', ['depth', 'stereo'])
def test_the_demo_bag_gives_the_true_masks(fixseg, demo, source):
    printed = fixseg('run', demo, '--out', 'out', *['--source', source] * (source == 'stereo'))
    assert 'image topic: /camera/image_raw' in printed.out
    assert not printed.err
    last = records()[2]
    assert last['status'] == source
    assert last['objects'] and all(found['box'] for found in last['objects'])
    assert compare(labels(last), demo_scene().shots[2].label).overlap_f > 0.7


def test_the_metadata_is_what_every_rosbag2_reads(demo):
    metadata = yaml.safe_load((demo / 'metadata.yaml').read_text())['rosbag2_bagfile_information']
    assert (metadata['version'], metadata['storage_identifier']) == (8, 'mcap')
    assert (demo / metadata['relative_file_paths'][0]).exists()
    durability = {}
    for entry in metadata['topics_with_message_count']:
        [profile] = yaml.safe_load(entry['topic_metadata']['offered_qos_profiles'])
        assert profile['reliability'] == 1  # rmw's number for reliable
        durability[entry['topic_metadata']['name']] = profile['durability']
    volatile = ('image_raw', 'camera_info', 'depth', 'right/image_raw', 'right/camera_info')
    assert durability == {'/camera/surface_sample': 1, **{f'/camera/{n}': 2 for n in volatile}}


def test_rclpy_deserialises_the_demo_bag(demo):
    serialization = pytest.importorskip('rclpy.serialization', reason='ROS is not installed')
    from sensor_msgs import msg

    with open_storage(demo / 'scene.mcap') as storage:
        last = {
            topic: serialization.deserialize_message(data, getattr(msg, type.rpartition('/')[2]))
            for (topic, type), _, data in storage.read(storage.counts)
        }
    frame, image = demo_scene().shots[2].frame, last['/camera/image_raw']
    assert (image.encoding, bytes(image.data)) == ('bgr8', frame.image.tobytes())
    assert image.header == last['/camera/depth'].header == last['/camera/camera_info'].header
    assert np.frombuffer(last['/camera/depth'].data, '<u2') / 1000 == pytest.approx(
        frame.depth.ravel(), abs=6e-4
    )
    assert list(last['/camera/camera_info'].k) == frame.camera.matrix.ravel().tolist()
    assert last['/camera/right/camera_info'].p[3] == -frame.camera.fx * frame.camera.baseline


def test_render_replaces_only_its_own_bag_and_only_when_told(fixseg, monkeypatch):
    fixseg('render', 'bag', *SMALL, 1)
    assert '--overwrite' in fixseg('render', 'bag', *SMALL, 2, status=1).err
    fixseg('render', 'bag', *SMALL, 2, '--overwrite')
    theirs = record(Path('theirs'), [Entry('/image', *colour())])
    assert 'in the way' in fixseg('render', theirs, *SMALL, 1, '--overwrite', status=1).err

    def interrupt(*_):
        raise KeyboardInterrupt

    before = {file: file.read_bytes() for file in Path('bag').iterdir()}
    monkeypatch.setattr('fixseg_ros.io.bags.writer.to_millimetres', interrupt)
    fixseg('render', 'bag', *SMALL, 3, '--overwrite', status=130)
    assert {file: file.read_bytes() for file in Path('bag').iterdir()} == before
    assert 'frames: 2' in fixseg('run', 'bag', '--out', 'out').out


def test_a_cut_off_bag_gives_its_frames_and_says_so(fixseg, demo):
    file = shutil.copytree(demo, Path('cut')) / 'scene.mcap'
    file.write_bytes(file.read_bytes()[: -file.stat().st_size // 5])
    assert 'is cut off' in fixseg('run', 'cut', '--out', 'out').err
    assert [record['status'] for record in records()] == ['depth'] * 2


def test_skipped_frames_keep_their_numbers(fixseg):
    entries = [Entry('/image', *colour(), at(index)) for index in (1, 3)]
    entries += [Entry('/image', IMAGE, b'', at(index)) for index in (0, 2)]
    printed = fixseg('run', record(Path('bag'), entries), '--out', 'out')
    assert 'skipped 2' in printed.out
    assert printed.err.count('\n') == printed.err.count('frame 0 is skipped') == 1
    assert ['damaged' in line.get('reason', '') for line in records()] == [True, False] * 2
    assert [labels(line).shape for line in records()] == [(48, 64)] * 4


def test_a_bag_with_no_usable_frame_keeps_earlier_results(fixseg):
    bag = record(Path('bag'), [Entry('/image', *colour()), Entry('/depth', *depth(), stamp=7)])
    fixseg('run', bag, '--out', 'out', '--source', 'motion')
    before = records()
    said = fixseg('run', bag, '--out', 'out', '--overwrite', status=1).err
    assert '93.000 s away' in said
    assert records() == before


@pytest.mark.parametrize(
    ('options', 'expected'),
    [((), [None, 9]), (('--no-surface',), [None]), (('--surface', 'mine.png'), [5])],
)
def test_the_bags_samples_are_used_unless_an_option_says_otherwise(
    fixseg, monkeypatch, options, expected
):
    entries = [Entry('/image', *colour(), at(index)) for index in (0, 200)]
    bag = record(Path('bag'), [*entries, Entry('/surface_sample', *colour(9), at(100))])
    cv2.imwrite('mine.png', np.full((4, 4, 3), 5, np.uint8))
    given = []
    monkeypatch.setattr(Segmenter, 'set_surface', lambda _, image: given.append(image))
    fixseg('run', bag, '--out', 'out', *options)
    assert [None if image is None else image.max() for image in given] == expected


def test_a_depth_topic_wins_over_the_parameter_files_source(fixseg):
    bag = record(Path('bag'), [Entry('/image', *colour()), Entry('/depth', *depth())])
    Path('p.yaml').write_text('/**: {ros__parameters: {source: motion}}')
    arguments = ('run', bag, '--params', 'p.yaml', '--out')
    assert 'depth topic' not in fixseg(*arguments, 'a').out
    assert 'depth topic' in fixseg(*arguments, 'b', '--depth-topic', '/depth').out
