"""Fit the models to rendered scenes, and to scene folders, COCO JSON files or photographs.

It keeps two cores busy for long, and goes on where it was stopped if you repeat the command.
Give the result to --weights, or to the node's `weights`.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from fixseg_ros import __version__
from fixseg_ros.cli import models
from fixseg_ros.cli.options import path, whole_number
from fixseg_ros.cli.progress import warn
from fixseg_ros.cli.stopping import leaving
from fixseg_ros.errors import InputError
from fixseg_ros.io.images import list_images
from fixseg_ros.io.recording import Sensors
from fixseg_ros.io.scene import Scene
from fixseg_ros.io.scene_folder import find_scenes, read_scene, shot_files
from fixseg_ros.methods.fused.chain import Fused
from fixseg_ros.models.weights import Weights, load_weights

RENDERED, RENDERED_GOING_ON = 2000, 200  # scenes: from nothing, and with --from
LIBRARIES = ('torch', 'timm', 'onnx', 'pycocotools')  # the `train` extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        'inputs',
        type=path,
        nargs='*',
        metavar='DIR',
        help='scene folders, a parent of some, COCO JSON files, or folders of photographs',
    )
    parser.add_argument('--out', type=path, required=True, metavar='FILE', help='the new .npz')
    parser.add_argument('--seed', type=whole_number(0), default=0, help='(default: 0)')
    parser.add_argument(
        '--rendered',
        type=whole_number(4),
        metavar='N',
        help='how many scenes to render; time and disk space follow it '
        f'(default: {RENDERED}, or {RENDERED_GOING_ON} with --from)',
    )
    parser.add_argument(
        '--from',
        dest='start',
        nargs='?',
        const='',
        metavar='WEIGHTS',
        help='adapt the weights in this file, or the shipped ones, and do not start from nothing',
    )
    parser.add_argument(
        '--models',
        default='',
        metavar='DIR',
        help="the detector's models, which label what has no labels (default: the user's cache)",
    )
    parser.add_argument('--overwrite', action='store_true', help='replace FILE if it exists')


def run(args: argparse.Namespace) -> None:
    """Check all that can be checked first, since a late failure would waste the fit."""
    if missing := [name for name in LIBRARIES if not find_spec(name)]:
        raise InputError(
            f"training needs {missing[0]}, from the `train` extra; in the package's checkout, run "
            "pip install '.[train]'"
        )
    out: Path = args.out
    if out.is_dir():
        raise InputError(f'{out} is a folder; name the file to write, such as weights.npz')
    if out.exists() and not args.overwrite:
        raise InputError(f'{out} exists; choose another name, or add --overwrite')
    start = None if args.start is None else _usable(args.start)
    scenes = [scene for each in args.inputs for scene in _scenes(each)]
    args.rendered = args.rendered or (RENDERED_GOING_ON if start else RENDERED)
    command = _command(args)
    folder = _work_folder(out, _fingerprint(args, scenes, start))

    from fixseg_ros.training.schedule import train  # PyTorch is optional, and slow to import

    def kept() -> str:
        if len(list(folder.iterdir())) > 1:
            return f'The work so far is in {folder}; repeat the command to go on, or delete it'
        shutil.rmtree(folder)
        return ''

    with leaving(kept):
        weights = train(scenes, folder, args.seed, args.rendered, _teacher(args, scenes), start)
        earlier = np.ravel(start.arrays.get('commands', [])).tolist() if start else []
        weights = replace(
            weights, arrays={**weights.arrays, 'commands': np.array([*earlier, command])}
        )
        weights.save(folder / 'draft.npz')
        (folder / 'draft.npz').replace(out)
    shutil.rmtree(folder)
    print(f'Wrote {out}. Use it with --weights, or as the `weights` parameter.')


def _usable(name: str) -> Weights:
    if name and (Path(name).is_dir() or name.casefold().endswith('.json')):
        raise InputError(f'--from takes a weights file, which {name} is not; put DIR first')
    weights = load_weights(name)
    Fused(weights)  # refuses a file that it could not use
    return weights


def _scenes(source: Path) -> list[Scene]:
    if source.is_file():
        from fixseg_ros.io.coco import read_coco  # its library is optional too

        return read_coco(source, warn)
    if found := find_scenes(source):
        return [read_scene(each, poses=False) for each in found]
    if listing := next(source.glob('*.json'), None):  # or its labels would be passed over
        raise InputError(f'{source} holds {listing.name}; name that file, or move it away')
    if not (photos := list_images(source)):
        raise InputError(f'{source} holds no scene folder, with rgb/ in it, and no photograph')
    return [Scene(each.stem, shot_files(each, False, Sensors(), warn, False)) for each in photos]


def _teacher(args: argparse.Namespace, scenes: Sequence[Scene]) -> Path:
    """The folder of the detector's models, which are made if they are needed and not there."""
    from fixseg_ros.detector.folder import locate

    folder = locate(args.models)
    if any(shot.label is None for scene in scenes for shot in scene.shots):
        models.provide(folder, named=bool(args.models))
    return folder


def _command(args: argparse.Namespace) -> str:
    """For the file's record. Weights get shared, so it has the names of paths and no more."""
    words = ['fixseg', 'train', *(each.resolve().name for each in args.inputs)]
    words += ['--seed', str(args.seed), '--rendered', str(args.rendered)]
    if args.start is not None:
        words += ['--from', Path(args.start).name] if args.start else ['--from']
    return f'{shlex.join(words)}  # version {__version__}'


def _fingerprint(args: argparse.Namespace, scenes: Sequence[Scene], start: Weights | None) -> str:
    """Of all that decides the result. It reads every shot, so a bad file is named at once."""
    names = [scene.name for scene in scenes]
    digest = hashlib.sha256(repr((__version__, args.seed, args.rendered, names)).encode())
    for array in start.arrays.values() if start else ():
        digest.update(array.tobytes())
    for scene in scenes:
        for shot in scene.shots:
            digest.update(repr(shot.frame.camera).encode())
            for each in (
                shot.frame.image,
                shot.frame.depth,
                shot.frame.right,
                shot.label,
                scene.surface,
            ):
                digest.update(b'' if each is None else each.tobytes())
    return digest.hexdigest()


def _work_folder(out: Path, fingerprint: str) -> Path:
    """A new one, or the one that the same command left."""
    folder = out.with_name(f'.{out.name}.training')
    out.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():  # it holds pickles, which could run anything
        raise InputError(f'{folder} belongs to another user; choose another name for the weights')
    if any(folder.iterdir()) and not (folder / fingerprint).exists():
        raise InputError(
            f'{folder} holds a stopped run with other scenes or options; repeat that command to '
            'finish it, or delete the folder'
        )
    (folder / fingerprint).touch()
    return folder
