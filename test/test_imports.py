"""Imports run one way, and package.xml declares every one."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path
from xml.etree import ElementTree

import pytest

from fixseg_ros.config import METHODS

ROOT = Path(__file__).parents[1]
PACKAGE = 'fixseg_ros'

# A part imports only from its own layer and those below.
LAYERS = [
    {'ros', 'cli', '__main__'},
    {'training'},
    {'evaluation'},
    {'io'},
    {'drawing'},
    {'__init__', 'segmenter', 'config', 'frame', 'result'},
    {'methods', 'detector'},
    {'mapping'},
    {'tracking'},
    {'geometry', 'imaging', 'models'},
    {'runtime'},
    {'errors'},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}

# Any other library is a ROS package, whose rosdep key is its name.
ROSDEP_KEYS = {
    'cv2': 'python3-opencv',
    'hypothesis': 'python3-hypothesis',
    'numba': 'python3-numba',
    'numpy': 'python3-numpy',
    'onnxruntime': 'python3-onnxruntime-pip',
    'PIL': 'python3-pil',
    'pytest': 'python3-pytest',
    'scipy': 'python3-scipy',
    'tqdm': 'python3-tqdm',
    'yaml': 'python3-yaml',
}
# These come from pip. Only bags need them, and rosbags brings the zstd of older Pythons.
BAG_LIBRARIES = {'rosbags', 'mcap', 'backports', 'compression'}
VIDEO_LIBRARIES = {'av'}  # from pip too, and imported when a video is opened
TRAIN_LIBRARIES = {'torch', 'timm', 'onnx', 'pycocotools'}  # the `train` extra
MODELS_LIBRARIES = {'transformers', 'huggingface_hub'}  # what the `models` extra adds to those
DETECTOR_LIBRARIES = {'tokenizers'}  # from pip, and imported when words are first asked


def imports(path):
    """The dotted name of everything that a file imports, in functions too."""
    for node in ast.walk(ast.parse(path.read_text(encoding='utf-8'))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = '.'.join(path.relative_to(ROOT).parent.parts)
            module = resolve_name('.' * node.level + (node.module or ''), package)
            yield from (f'{module}.{alias.name}' for alias in node.names)


def libraries(paths):
    found = {name.split('.')[0] for path in paths for name in imports(path)}
    from_pip = BAG_LIBRARIES | VIDEO_LIBRARIES | DETECTOR_LIBRARIES
    from_pip |= TRAIN_LIBRARIES | MODELS_LIBRARIES
    return found - set(sys.stdlib_module_names) - {PACKAGE} - from_pip


def sources(part):
    folder = ROOT / PACKAGE / part
    return sorted(folder.rglob('*.py')) if folder.is_dir() else [folder.with_suffix('.py')]


def declared(*tags):
    manifest = ElementTree.parse(ROOT / 'package.xml')
    return {element.text for tag in tags for element in manifest.findall(tag)}


def keys(names):
    return {ROSDEP_KEYS.get(name, name) for name in names}


def test_every_part_has_a_layer():
    files = (ROOT / PACKAGE).rglob('*.py')
    assert {Path(path.relative_to(ROOT / PACKAGE).parts[0]).stem for path in files} == set(DEPTH)


@pytest.mark.parametrize('part', DEPTH)
def test_imports_run_one_way(part):
    upward = [
        f'{path.relative_to(ROOT)} imports {name}'
        for path in sources(part)
        for name in imports(path)
        if name.split('.')[0] == PACKAGE
        and DEPTH.get([*name.split('.'), ''][1], DEPTH['__init__']) < DEPTH[part]
    ]
    assert not upward


def test_no_modules_of_io_import_in_a_circle():
    paths = {'.'.join(p.relative_to(ROOT).with_suffix('').parts): p for p in sources('io')}
    graph = {
        module: paths.keys()
        & {n for name in imports(path) for n in (name, name.rpartition('.')[0])}
        for module, path in paths.items()
    }
    assert set(TopologicalSorter(graph).static_order()) == paths.keys()


@pytest.mark.parametrize('method', METHODS)
def test_a_method_is_imported_only_by_the_registry_and_the_tools_around_it(method):
    core = [part for part in DEPTH if DEPTH[part] >= DEPTH['segmenter']]
    importers = {
        path.relative_to(ROOT / PACKAGE).parts[:2]
        for part in core
        for path in sources(part)
        if any(name.startswith(f'{PACKAGE}.methods.{method}.') for name in imports(path))
    }
    assert importers == {('methods', method), ('methods', 'registry.py')}


def test_a_single_look_knows_no_method_and_no_track():
    single = [path for path in sources('detector') if path.stem not in ('held', 'second_look')]
    names = {name for path in single for name in imports(path)}
    parts = {name.split('.')[1] for name in names if name.startswith(f'{PACKAGE}.')}
    assert parts <= {'detector', 'geometry', 'imaging', 'models', 'runtime', 'errors'}


def test_no_future_but_a_looks_is_stored_or_passed_on():
    """With every function annotated, either would have to name the type."""
    core = [part for part in DEPTH if DEPTH['segmenter'] <= DEPTH[part] < DEPTH['runtime']]
    paths = [path for part in core for path in sources(part) if path.stem != 'second_look']
    names = {name for path in paths for name in imports(path)}
    assert f'{PACKAGE}.runtime.threads.background' in names
    assert not [name for name in names if name.endswith(('.Task', '.Future'))]


def test_only_the_ros_part_needs_ros():
    paths = [path for part in DEPTH.keys() - {'ros'} for path in sources(part)]
    assert libraries(paths) <= ROSDEP_KEYS.keys()
    assert not [path for path in paths if any(f'{PACKAGE}.ros.' in f'{n}.' for n in imports(path))]


def test_the_manifest_declares_what_the_package_imports():
    paths = [*(ROOT / PACKAGE).rglob('*.py'), *(ROOT / 'launch').glob('*.py')]
    assert keys(libraries(paths)) <= declared('exec_depend')


def test_the_manifest_declares_what_the_tests_import():
    paths = list((ROOT / 'test').rglob('*.py'))
    imported = libraries(paths) - {path.stem for path in paths}
    assert keys(imported) <= declared('exec_depend', 'test_depend')


def test_only_bags_need_their_libraries(tmp_path):
    users = {
        path.parent
        for path in (ROOT / PACKAGE).rglob('*.py')
        if BAG_LIBRARIES & {name.split('.')[0] for name in imports(path)}
    }
    assert users == {ROOT / PACKAGE / 'io/bags'}
    without = (
        "import sys; sys.modules['rosbags'] = None; "
        'from fixseg_ros.cli.main import main; sys.exit(main())'
    )
    (tmp_path / 'a.mcap').touch()
    command = [sys.executable, '-c', without, 'run', tmp_path / 'a.mcap', '--out', tmp_path / 'out']
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert done.returncode == 1
    assert done.stderr.startswith('fixseg: bags need the Python packages rosbags, rosbags-image')


def test_only_training_needs_its_extra(tmp_path):
    users = {
        path.relative_to(ROOT / PACKAGE).as_posix()
        for path in (ROOT / PACKAGE).rglob('*.py')
        if (TRAIN_LIBRARIES | MODELS_LIBRARIES) & {name.split('.')[0] for name in imports(path)}
    }
    assert {name for name in users if not name.startswith('training/')} == {'io/coco.py'}
    without = (
        f'import sys; sys.modules.update(dict.fromkeys({TRAIN_LIBRARIES})); '
        'from fixseg_ros.cli.main import main; sys.exit(main())'
    )
    command = [sys.executable, '-c', without, 'train', '--out', tmp_path / 'weights.npz']
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert done.returncode == 1 and "pip install '.[train]'" in done.stderr
    assert not list(tmp_path.iterdir())
