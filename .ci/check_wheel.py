"""Builds a wheel by way of a source archive, and checks that it holds every shipped file."""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
SHARED = ('launch/', 'config/', 'recipes/', 'rviz/', 'package.xml')
MARKER = 'share/ament_index/resource_index/packages/fixseg_ros'


def main() -> None:
    listed = subprocess.check_output(['git', 'ls-files', '-z'], cwd=ROOT, text=True).split('\0')
    files = [name for name in listed if (ROOT / name).is_file()]
    # In a copy, since an earlier build's leftovers could supply what setup.py has forgotten.
    with tempfile.TemporaryDirectory() as folder:
        for name in files:
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, Path(folder, name))
        built = subprocess.run([sys.executable, '-m', 'build'], cwd=folder, capture_output=True)
        if built.returncode:
            sys.exit((built.stdout + built.stderr).decode())
        with zipfile.ZipFile(next(Path(folder, 'dist').glob('*.whl'))) as wheel:
            held = {name.split('.data/data/')[-1] for name in wheel.namelist()}

    wanted = {MARKER, 'fixseg_ros/models/weights.npz', 'fixseg_ros/detector/choice.npz'}
    wanted |= {name for name in files if name.startswith('fixseg_ros/')}
    wanted |= {f'share/fixseg_ros/{name}' for name in files if name.startswith(SHARED)}
    if missing := sorted(wanted - held):
        sys.exit(f'the wheel lacks {", ".join(missing)}')
    print(f'the wheel holds all {len(wanted)} shipped files')


if __name__ == '__main__':
    main()
