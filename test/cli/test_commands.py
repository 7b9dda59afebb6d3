"""Each command as a user runs it, on the real segmenter."""

import errno
import json
import re
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import fields, replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from fixseg_ros import Config, InputError, PoseFault, Result, Segmenter, Status, __version__
from fixseg_ros.cli import demo
from fixseg_ros.cli.main import COMMANDS, build_parser, main
from fixseg_ros.cli.options import settings
from fixseg_ros.config import METHODS
from fixseg_ros.evaluation.metrics import FIGURES, compare
from fixseg_ros.evaluation.rendering.scenes import demo_scene
from fixseg_ros.frame import SOURCES
from fixseg_ros.io.images import read_image
from fixseg_ros.io.scene_folder import find_scenes, read_scene, write_scene

ROOT = Path(__file__).parents[2]
FIXSEG = [sys.executable, '-m', 'fixseg_ros']


@pytest.fixture(scope='module')
def table():
    """Three frames of the demo's table."""
    scene = demo_scene()
    return replace(scene, shots=[scene.shots[index] for index in (29, 30, 31)])


@pytest.fixture(scope='module')
def scene(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp('scenes') / 'table à part'
    write_scene(folder, table)
    return folder


@pytest.fixture
def fixseg(capsys, tmp_path, monkeypatch):
    """Run in an empty folder. Gives standard output, or the one line of an expected failure."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert (code, err.count('\n')) == (status, bool(status)), err
        return err if status else out

    return call


def records(folder='out'):
    return [json.loads(line) for line in Path(folder, 'objects.jsonl').read_text().splitlines()]


def labels(record):
    return cv2.imread(f'out/{record["labels"]}', cv2.IMREAD_UNCHANGED)


@pytest.mark.parametrize('source', SOURCES)
def test_run_finds_the_objects_from_each_source(fixseg, scene, table, source):
    assert 'frames: 3' in fixseg('run', scene, '--out', 'out', '--source', source)
    last = records()[2]
    assert (last['input'], last['status']) == ('0002.jpg', source)
    assert [found['id'] for found in last['objects']] == np.unique(labels(last))[1:].tolist()
    assert compare(labels(last), table.shots[2].label).overlap_f > 0.7
    assert any(found['box'] for found in last['objects']) == (source != 'motion')


def test_one_image_gives_objects_at_once(fixseg, scene):
    fixseg('run', scene / 'rgb/0000.jpg', '--surface', scene / 'surface.png', '--out', 'out')
    [only] = records()
    assert only['objects']
    assert only['status'] == 'no parallax yet'


def test_a_picture_its_depth_and_a_calibration_give_boxes_and_spare_what_is_ignored(fixseg, scene):
    files = '--depth', scene / 'depth/0000.png', '--camera', scene / 'camera.yaml'
    mask = np.zeros((240, 320), np.uint8)
    mask[:, :160] = 255
    cv2.imwrite('mask.png', mask)
    fixseg('run', scene / 'rgb/0000.jpg', *files, '--ignore', 'mask.png', '--out', 'out', '--coco')
    [only] = records()
    assert only['objects'] and all(
        0.02 < found['box']['size'][0] < 0.5 for found in only['objects']
    )
    assert not labels(only)[:, :320].any()
    assert len(json.loads(Path('out/coco.json').read_text())['annotations']) == len(only['objects'])


def test_a_pose_fault_is_told_once_and_poses_give_a_map(scene, tmp_path, monkeypatch, capsys):
    def process(_, frame):
        empty = np.zeros(frame.image.shape[:2], np.uint16)
        return Result(empty, (), Status.DEPTH, pose_fault=PoseFault.NOT_FIXED)

    monkeypatch.setattr(Segmenter, 'process', process)
    poses, out = tmp_path / 'poses.txt', tmp_path / 'out'
    poses.write_text(''.join(f'{i} {i} 0 1 0 0 0 1\n' for i in range(3)))
    assert main(['run', str(scene), '--poses', str(poses), '--out', str(out)]) == 0
    assert capsys.readouterr().err.count(str(PoseFault.NOT_FIXED)) == 1
    assert [record['pose_fault'] for record in records(out)] == ['not fixed'] * 3
    assert json.loads((out / 'map.json').read_text())['path'] == [[i, 0, 1] for i in range(3)]


def test_every_setting_is_an_option_and_a_parameter(tmp_path):
    changed = {'method': 'mishra', 'provider': 'cuda', 'surfaces': 'sampled', 'threads': 1}
    changed |= {'min_goodness': 0.5, 'max_range': 2.0, 'min_size': 0.1, 'max_size': 0.2}
    changed |= {'memory': 9.0, 'workspace': [-1, -1, 0, 1, 1, 2], 'models': 'there'}
    assert {*changed, 'weights', 'detector', 'persistence'} == {
        field.name for field in fields(Config)
    }
    words = [w for n, v in changed.items() for w in (f'--{n.replace("_", "-")}', *np.ravel(v))]
    changed |= {'detector': True}
    (tmp_path / 'p.yaml').write_text(json.dumps({'/**': {'ros__parameters': changed}}))
    for given in ([*words, '--detector'], ['--params', tmp_path / 'p.yaml']):
        args = build_parser().parse_args(['eval', '.', *map(str, given)])
        assert settings(args).config == Config(**changed)


@pytest.mark.parametrize('where', ['cv2.imdecode', 'fixseg_ros.Segmenter.process'])
@pytest.mark.parametrize('error', [MemoryError(), cv2.error('(-4:Insufficient memory)')])
def test_running_out_of_memory_is_one_true_line(fixseg, scene, monkeypatch, where, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(where, fail)
    monkeypatch.setattr('fixseg_ros.io.memory._ROOM', 1 << 60)
    assert fixseg('run', scene, '--out', 'out', status=1).startswith('fixseg: out of memory')


def test_a_file_is_not_blamed_for_the_lack_of_memory(fixseg, scene, monkeypatch):
    def load(*_):
        try:
            raise RuntimeError('std::bad_alloc')
        except RuntimeError:
            raise InputError('the weights are damaged') from None

    monkeypatch.setattr('fixseg_ros.cli.run.Segmenter', load)
    assert 'damaged' in fixseg('run', scene, '--out', 'out', status=1)
    monkeypatch.setattr('fixseg_ros.io.memory._ROOM', 1 << 60)
    assert 'out of memory' in fixseg('run', scene, '--out', 'out', status=1)


def test_ctrl_c_while_the_libraries_load_is_one_line():
    program = (
        'import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler); '
        "sys.addaudithook(lambda event, args: event == 'import' and args[0] in ('numpy', 'tqdm') "
        'and signal.raise_signal(signal.SIGINT)); '
        'from fixseg_ros.cli.main import main; main([])'
    )
    done = subprocess.run([sys.executable, '-c', program], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, 'fixseg: interrupted\n')


def test_eval_leaves_out_the_scenes_that_lack_the_source(table, tmp_path, capsys):
    shot = table.shots[0]
    flat = replace(shot, frame=replace(shot.frame, depth=None))
    for name, each in (('deep', shot), ('flat', flat)):
        write_scene(tmp_path / name, replace(table, shots=[each]))
    assert main(['eval', str(tmp_path), '--source', 'depth', '--json']) == 0
    out, err = capsys.readouterr()
    assert list(json.loads(out)['each']) == ['deep']
    assert err == 'fixseg: warning: scenes left out, with no depth: 1\n'
    assert main(['eval', str(tmp_path / 'flat'), '--source', 'depth']) == 1


def test_run_overwrites_only_when_told(fixseg, scene):
    fixseg('run', scene, '--out', 'out')
    still = scene / 'rgb/0000.jpg'
    assert '--overwrite' in fixseg('run', still, '--out', 'out', status=1)
    fixseg('run', still, '--out', 'out', '--overwrite', '--source', 'depth', status=1)
    fixseg('run', 'out/overlays', '--out', 'out', '--overwrite', status=1)
    assert len(records()) == 3
    fixseg('run', still, '--out', 'out', '--overwrite')
    assert len(records()) == len(list(Path('out/labels').iterdir())) == 1


def test_a_corrected_mask_stops_even_overwrite(fixseg, scene):
    arguments = 'run', scene / 'rgb/0000.jpg', '--out', 'out', '--overwrite'
    fixseg(*arguments)
    cv2.imwrite('out/labels/00000000.png', np.full((480, 640), 7, np.uint16))
    assert 'has been changed' in fixseg(*arguments, status=1)
    assert (labels(records()[0]) == 7).all()


def test_options_win_over_the_parameter_file(fixseg, scene):
    Path('p.yaml').write_text('/**: {ros__parameters: {source: stereo, persistence: false}}')
    fixseg('run', scene, '--out', 'a', '--params', 'p.yaml')
    fixseg('run', scene, '--out', 'b', '--params', 'p.yaml', '--source', 'depth')
    assert [records(name)[0]['status'] for name in 'ab'] == ['stereo', 'depth']


def test_a_video_that_is_cut_short_is_segmented_with_a_warning(table, tmp_path, capsys):
    video = tmp_path / 'cut.avi'
    writer = cv2.VideoWriter(str(video), cv2.VideoWriter.fourcc(*'MJPG'), 30, (640, 480))
    for _ in range(8):
        writer.write(table.shots[0].frame.image)
    writer.release()
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 3])
    assert main(['run', str(video), '--out', str(tmp_path / 'out')]) == 0
    assert 'cut short' in capsys.readouterr().err
    assert 2 <= len(records(tmp_path / 'out')) <= 3


@pytest.mark.parametrize('method', METHODS)
def test_eval_scores_what_run_writes(fixseg, scene, table, method):
    settings = ('--method', method, '--no-surface')
    figures = json.loads(fixseg('eval', scene.parent, '--json', *settings))
    fixseg('run', scene, '--out', 'out', *settings)
    expected = compare(labels(records()[2]), table.shots[2].label)
    assert (figures['method'], figures['source'], figures['scenes']) == (method, 'depth', 1)
    assert figures['overlap_f'] == round(100 * expected.overlap_f, 1) > 0
    assert figures['each'][scene.name]['overlap_f'] == figures['overlap_f']


def test_eval_prints_a_row_for_each_scene_on_request(fixseg, scene):
    header, row, total = fixseg('eval', scene, '-v').splitlines()
    assert header.split() == [*FIGURES, 'id_switches']
    assert row.startswith(scene.name)
    assert total.startswith('fused on depth, 1 scene')
    assert row.split()[-7:] == total.split()[-7:]


def test_render_writes_seeded_scenes_and_keeps_old_ones(fixseg):
    small = ('--frames', 2, '--size', '160x120', '--right')
    fixseg('render', 'a', '--scenes', 2, '--seed', 4, *small)
    fixseg('render', 'b', '--scenes', 1, '--seed', 5, *small)
    assert '--overwrite' in fixseg('render', 'b', '--scenes', 2, '--seed', 4, *small, status=1)
    assert find_scenes('b') == [Path('b/table_0005')]
    four, five, again = (read_scene(p).shots[1] for p in find_scenes('a') + find_scenes('b'))
    assert np.array_equal(five.frame.image, again.frame.image)
    assert not np.array_equal(five.frame.image, four.frame.image)
    assert five.frame.right.shape == (120, 160, 3)
    assert five.frame.camera.baseline > 0
    assert five.label.any()


@pytest.mark.parametrize('rendered', [False, True])
def test_bench_lists_each_stage_against_the_flow(fixseg, scene, rendered, monkeypatch):
    monkeypatch.setitem(sys.modules, 'open3d', None)
    title, _, *rows = fixseg('bench', *[scene][rendered:], '--frames', 2).splitlines()
    if not rendered:
        assert rows.pop().startswith('Open3D is not installed')
        assert rows.pop().startswith('Carried frames: 1. The keyframes took')
    flows = {name: float(ratio) for name, _, ratio in (row.rsplit(None, 2) for row in rows)}
    assert f'on {"motion" if rendered else "depth"}, 640x480, mean of 2 frames' in title
    assert flows['DIS flow'] == 1
    assert {'geometry', 'tracking', 'whole frame'} <= set(flows)


def test_a_readers_warning_is_one_line(scene, tmp_path, capsys):
    shutil.copytree(scene, tmp_path / 'scene')
    (tmp_path / 'scene/poses.txt').write_text('standing')
    assert main(['eval', str(tmp_path)]) == 0
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith('fixseg: warning: ') and 'poses.txt' in line


def test_the_demo_tells_of_a_look_that_failed(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(demo, 'FRAMES', range(192, 195))
    broken = SimpleNamespace(name='broken', look=lambda *_: 1 / 0)
    monkeypatch.setattr('fixseg_ros.detector.detector.Detector', lambda *_: broken)
    assert main(['demo', '--detector', '--out', str(tmp_path)]) == 0
    (line,) = capsys.readouterr().err.splitlines()
    assert 'a look of the detector failed: ZeroDivisionError' in line


def test_the_demo_runs_twice_and_spares_the_users_files(fixseg, monkeypatch):
    monkeypatch.setattr(demo, 'FRAMES', range(192, 197))  # at the table with three things
    out = Path('fixseg-demo')
    printed = fixseg('demo')
    assert float(re.search(r'overlap F +([0-9.]+)', printed)[1]) > 80
    assert '3 of 15 objects within 5 cm' in printed
    assert read_image(out / demo.SUMMARY).shape[1] > 2 * 640
    assert [read_image(out / name).shape for name in demo.STAGE_PICTURES] == [(480, 640, 3)] * 3

    (out / 'labels/notes.txt').write_text('mine')
    assert fixseg('demo') == printed
    (out / demo.SUMMARY).write_text('edited')
    assert demo.SUMMARY in fixseg('demo', status=1)
    assert (out / demo.SUMMARY).read_text() == 'edited'
    assert (out / 'labels/notes.txt').read_text() == 'mine'


@pytest.mark.parametrize(
    ('arguments', 'status', 'cause'),
    [
        ([], 2, 'COMMAND'),
        (['run', 'SCENE'], 2, '--out'),
        (['run', 'SCENE', '--out', ''], 2, 'empty'),
        (['demo', '--method', 'best'], 2, 'mishra'),
        (['render', 'out', '--size', '8x8'], 2, '32 to'),
        (['render', 'out', '--seed', '-1'], 2, '0 or more'),
        (['run', 'no\nsuch', '--out', 'out'], 1, r'no\nsuch does not exist'),
        (['run', 'SCENE', '--out', 'out', '--surface', 'no.png'], 1, 'no.png'),
        (['run', 'SCENE', '--out', 'out', '--surface', '~no.png'], 1, '~no.png'),
        (['run', '~no.mp4', '--out', 'out'], 1, '~no.mp4 does not exist'),
        (['run', 'SCENE', '--out', 'out', '--detector', '--models', '~no.1'], 1, 'no models'),
        (['run', 'SCENE', '--out', 'out', '--surface', 'a', '--no-surface'], 1, 'contradict'),
        (['run', 'SCENE', '--out', 'out', '--weights', 'no.npz'], 1, 'no.npz'),
        (['run', 'SCENE', '--out', 'out', '--params', 'no.yaml'], 1, 'no.yaml'),
        (['run', 'SCENE', '--out', 'out', '--min-goodness', '50'], 1, 'min_goodness'),
        (['run', 'SCENE', '--out', 'file/out'], 1, 'file/out'),
        (['run', 'SCENE', '--out', 'out', '--image-topic', '/a'], 1, 'not a bag'),
        (['run', 'SCENE', '--out', 'out', '--sync-tolerance', 'nan'], 2, 'seconds'),
        (['render', 'out', '--bag', '--scenes', '2'], 1, 'one scene'),
        (['render', 'out', '--bag', '--frames', '61'], 1, '--seed'),
        (['run', 'SCENE', '--out', 'out', '--workspace', *'111000'], 1, 'workspace is empty'),
        (['run', 'SCENE', '--out', 'out', '--camera', 'no.yaml'], 1, 'no.yaml'),
        (['run', 'SCENE', '--out', 'out', '--poses', 'file'], 1, 'holds no poses'),
        (['run', 'SCENE', '--out', 'out', '--ignore', 'file'], 1, 'not an image'),
        (['run', 'SCENE', '--out', 'out', '--depth-scale', '-1'], 2, 'metres'),
        (['run', 'SCENE', '--out', 'out', '--target-frame', 'map'], 1, 'no TF'),
        (['eval', '.'], 1, 'no labelled scenes'),
        (['eval', 'missing'], 1, 'missing'),
        (['bench', '.'], 1, 'not a scene folder'),
        (['bench', 'SCENE', '--measure', 'memory'], 1, 'renders its own scenes'),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(fixseg, scene, arguments, status, cause):
    Path('file').touch()
    assert cause in fixseg(*(scene if a == 'SCENE' else a for a in arguments), status=status)
    assert list(Path().iterdir()) == [Path('file')]


def test_the_version(fixseg):
    assert fixseg('--version') == f'fixseg {__version__}\n'


def test_compile_warms_up_the_chosen_method_and_sources(fixseg, monkeypatch):
    assert fixseg('compile', '--source', 'depth').startswith('Compiling fused for depth\nDone.')
    warmed = []
    monkeypatch.setattr(
        Segmenter, 'warm_up', lambda self, source: warmed.append((self.config.method, source))
    )
    fixseg('compile', '--method', 'mishra')
    assert warmed == [('mishra', source) for source in SOURCES]


def test_compile_refuses_to_work_for_nothing(fixseg, monkeypatch):
    monkeypatch.setattr('fixseg_ros.cli.compile.cache_folder', lambda: None)
    assert 'NUMBA_CACHE_DIR' in fixseg('compile', status=1)


@pytest.mark.parametrize('command', ['demo', 'render', 'run', 'eval', 'bench', 'compile'])
def test_every_option_is_documented(fixseg, command):
    manual = (ROOT / 'docs/command-line.md').read_text()
    assert command in COMMANDS
    for option in set(re.findall(r'--[a-z-]+[a-z]', fixseg(command, '--help').split('\n\n')[0])):
        assert re.search(f'`{option}(?![a-z-])', manual), option


@pytest.mark.parametrize(('name', 'complaint'), [('bad.png', 'libpng'), ('bad.mp4', 'moov atom')])
def test_a_decoders_complaint_comes_before_the_one_line(scene, tmp_path, name, complaint):
    png = (scene / 'depth/0000.png').read_bytes()
    png = png[:100] + bytes(50) + png[150:]
    (tmp_path / name).write_bytes(png if name == 'bad.png' else b'\0\0\0\x10ftypisom' + bytes(99))
    command = [*FIXSEG, 'run', tmp_path / name, '--out', tmp_path / 'out']
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout) == (1, '')
    *decoder, ours = done.stderr.splitlines()
    assert complaint in ' '.join(decoder).lower() and re.fullmatch(f'fixseg: .*{name}.*', ours)


@pytest.mark.parametrize(
    ('stop', 'word'),
    [(signal.SIGINT, 'interrupted'), (signal.SIGTERM, 'terminated'), (signal.SIGHUP, 'terminated')],
)
def test_a_signal_leaves_whole_frames(scene, tmp_path, stop, word):
    frames, out = tmp_path / 'frames', tmp_path / 'out'
    frames.mkdir()
    for index in range(300):
        shutil.copy(scene / f'rgb/000{index % 3}.jpg', frames / f'{index}.jpg')
    with subprocess.Popen(
        [*FIXSEG, 'run', frames, '--out', out],
        cwd=ROOT,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),  # background jobs may ignore it
    ) as process:
        while process.poll() is None and not (out / 'labels/00000004.png').exists():
            time.sleep(0.02)
        process.send_signal(stop)
        said = process.communicate(timeout=300)[1]
    assert process.returncode == 128 + stop
    written = sorted(f'labels/{path.name}' for path in (out / 'labels').iterdir())
    assert [record['labels'] for record in records(out)] == written
    assert 4 <= len(written) < 300
    assert said == f'fixseg: {word}. The first {len(written)} frames are in {out}\n'


def test_a_full_disk_leaves_whole_frames(fixseg, scene, monkeypatch):
    write_bytes = Path.write_bytes

    def fill_up(file, contents):
        if '00000002.jpg' in file.name:
            write_bytes(file, contents[:100])
            raise OSError(errno.ENOSPC, 'No space left on device')
        return write_bytes(file, contents)

    monkeypatch.setattr(Path, 'write_bytes', fill_up)
    said = fixseg('run', scene, '--out', 'out', status=1)
    assert re.fullmatch('fixseg: No space left on .*. The first 2 frames are in out\n', said)
    assert len(records()) == len(list(Path('out').glob('*/*'))) / 2 == 2
