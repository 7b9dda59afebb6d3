"""Write seeded, labelled scene folders."""

from __future__ import annotations

import argparse
import re

from fixseg_ros.cli import options
from fixseg_ros.cli.progress import progress
from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.rendering.scenes import KINDS, render_scene
from fixseg_ros.frame import check_size
from fixseg_ros.recordings.scene_folder import scene_output, write_scene


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        'folder', type=options.path, metavar='DIR', help='each scene goes in DIR/KIND_SEED'
    )
    parser.add_argument('--kind', choices=KINDS, default='table', help='(default: %(default)s)')
    for name, least, default, meaning in (
        ('--scenes', 1, 10, 'how many scenes'),
        ('--frames', 1, 3, 'how many frames in each'),
        ('--seed', 0, 0, "the first scene's seed; the rest count up"),
    ):
        parser.add_argument(
            name,
            type=options.whole_number(least),
            default=default,
            metavar='N',
            help=f'{meaning} (default: {default})',
        )
    parser.add_argument('--size', type=_size, default='640x480', help='(default: %(default)s)')
    parser.add_argument('--right', action='store_true', help='add the right image, for stereo')
    parser.add_argument('--no-sensor-noise', action='store_true', help='write exact depth')
    parser.add_argument('--overwrite', action='store_true', help='replace scenes rendered before')


def run(args: argparse.Namespace) -> None:
    seeds = range(args.seed, args.seed + args.scenes)
    folders = {seed: args.folder / f'{args.kind}_{seed:04}' for seed in seeds}
    for folder in folders.values():  # refuse now, not after minutes of rendering
        scene_output(folder, args.overwrite)
    with progress(len(folders), 'scenes') as bar:
        for seed, folder in folders.items():
            scene = render_scene(
                seed,
                args.kind,
                args.frames,
                size=args.size,
                right=args.right,
                sensor_noise=not args.no_sensor_noise,
            )
            write_scene(folder, scene, args.overwrite)
            bar.update()
    print(f'scenes: {len(folders)}\nfolder: {args.folder}')


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r'([0-9]+)[xX]([0-9]+)', text)
    if not match:
        raise argparse.ArgumentTypeError(f'{text!r} is not WIDTHxHEIGHT, as in 640x480')
    width, height = map(int, match.groups())
    try:
        check_size(width, height)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return width, height
