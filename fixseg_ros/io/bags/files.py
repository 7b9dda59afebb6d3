"""The files that make up a bag."""

from __future__ import annotations

import re
from pathlib import Path

from fixseg_ros.errors import InputError
from fixseg_ros.io.config_files.yaml_file import read_mapping
from fixseg_ros.io.file_names import list_folder
from fixseg_ros.io.images import list_images
from fixseg_ros.io.recording import Warn

METADATA = 'metadata.yaml'
# Recorders number the parts of a split bag. ROS 1 adds .active to the one that it is writing.
_NAME = re.compile(
    r'(?P<bag>.*?)(_(?P<part>[0-9]+))?\.(?P<storage>mcap|db3|bag)(\.zstd|\.active)?',
    re.IGNORECASE | re.DOTALL,
)


def require_rosbags() -> None:
    """Say how to get the bag libraries, which a robot's install leaves out."""
    try:
        import mcap.reader  # noqa: F401
        import rosbags.image  # noqa: F401
    except ImportError as error:
        raise InputError(
            f'bags need the Python packages rosbags, rosbags-image and mcap ({error}); '
            'install them with pip, or see docs/robot.md on a robot'
        ) from None


def storage_of(file: Path) -> str | None:
    """'mcap', 'db3' or 'bag', going by the name."""
    match = _NAME.fullmatch(file.name)
    return match['storage'].lower() if match and not file.is_dir() else None


def is_bag(path: Path) -> bool:
    """Whether this is a bag's file, its metadata.yaml, or its folder."""
    if not path.is_dir():
        return path.name == METADATA or storage_of(path) is not None
    stored = any(map(storage_of, list_folder(path))) or bool(_bags_below(path))
    # A bag that lies among a folder's frames is more likely what they were taken from.
    return stored and ((path / METADATA).exists() or len(list_images(path)) <= 1)


def bag_files(path: Path, warn: Warn) -> list[Path]:
    """The files to read, in order. They describe themselves, so metadata.yaml may be missing."""
    if storage_of(path):
        return [path]
    folder = path if path.is_dir() else path.parent
    present = [file for file in list_folder(folder) if storage_of(file)]
    listed = [folder / name for name in _listed(folder / METADATA)]
    if not set(listed) & set(present):
        return _parts(folder, present, warn)
    if missing := [file.name for file in listed if file not in present]:
        warn(f'{folder} lacks {", ".join(missing)}, which {METADATA} lists; reading the rest')
    return [file for file in listed if file in present]


def _bags_below(folder: Path) -> list[Path]:
    return [file.parent for file in sorted(folder.glob(f'*/{METADATA}')) if _listed(file)]


def _listed(metadata: Path) -> list[str]:
    """The names of the files, without the folder that old recorders put in front."""
    try:
        contents = read_mapping(metadata, "a bag's metadata")
        paths = contents['rosbag2_bagfile_information']['relative_file_paths']
        return [re.split(r'[/\\]', path)[-1] for path in paths]
    except (InputError, KeyError, TypeError):
        return []


def _parts(folder: Path, present: list[Path], warn: Warn) -> list[Path]:
    bags: dict[tuple[str, str], dict[int, Path]] = {}
    for file in sorted(present, key=lambda file: file.name):
        match = _NAME.fullmatch(file.name)
        assert match
        parts = bags.setdefault((match['bag'], match['storage'].lower()), {})
        # A part sorts before its compressed copy, which may be unfinished.
        parts.setdefault(int(match['part'] or -1), file)
    below = _bags_below(folder)
    if len(bags) != 1 or below:
        found = ', '.join(path.name for path in [*below, *(p[min(p)] for p in bags.values())])
        cure = (
            f'name one of those in it: {found}' if found else 'it has no .mcap, .db3 or .bag file'
        )
        raise InputError(f'{folder} is not one bag; {cure}')
    [((_, storage), parts)] = bags.items()
    if storage != 'bag':
        warn(
            f'{folder} has no usable {METADATA}, as when a recording is cut off; reading its '
            'files as they are. `ros2 bag reindex` writes one'
        )
    return [parts[number] for number in sorted(parts)]
