"""Fit the small models to rendered scenes and any labelled scene folders.

It keeps two cores busy for many minutes. Give the result to --weights, or to the node's `weights`.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from fixseg_ros.cli.options import path, whole_number
from fixseg_ros.errors import InputError
from fixseg_ros.io.scene_folder import find_scenes, read_scene
from fixseg_ros.methods.fused.chain import Fused
from fixseg_ros.models.weights import Weights, load_weights
from fixseg_ros.training.schedule import RENDERED, train


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        'folders', type=path, nargs='*', metavar='DIR', help='labelled scene folders, or a parent'
    )
    parser.add_argument('--out', type=path, required=True, metavar='FILE', help='the new .npz')
    parser.add_argument('--seed', type=whole_number(0), default=0, help='(default: 0)')
    parser.add_argument(
        '--rendered',
        type=whole_number(4),
        default=RENDERED,
        metavar='N',
        help=f'how many scenes to render; time and disk space follow it (default: {RENDERED})',
    )
    parser.add_argument(
        '--from',
        dest='start',
        nargs='?',
        const='',
        metavar='WEIGHTS',
        help='go on from the weights in this file, or the shipped ones, and not from nothing',
    )
    parser.add_argument('--overwrite', action='store_true', help='replace FILE if it exists')


def run(args: argparse.Namespace) -> None:
    """Check all that can be checked first, since a late failure would waste the fit."""
    out: Path = args.out
    if out.is_dir():
        raise InputError(f'{out} is a folder; name the file to write, such as weights.npz')
    if out.exists() and not args.overwrite:
        raise InputError(f'{out} exists; choose another name, or add --overwrite')
    start = None if args.start is None else _usable(args.start)
    scenes = []
    for folder in args.folders:
        found = find_scenes(folder)
        if not found:
            raise InputError(f'{folder} holds no scene folder; each needs rgb/ and label/')
        scenes += [read_scene(each) for each in found]
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix='.fixseg-') as scratch:
        draft = Path(scratch) / 'draft.npz'
        train(scenes, Path(scratch), args.seed, args.rendered, start).save(draft)
        draft.replace(out)
    print(f'Wrote {out}. Use it with --weights, or as the `weights` parameter.')


def _usable(name: str) -> Weights:
    if name and Path(name).is_dir():
        raise InputError(f'--from takes a weights file, and {name} is a folder; put DIR first')
    weights = load_weights(name)
    Fused(weights)  # refuses a file that it could not use
    return weights
