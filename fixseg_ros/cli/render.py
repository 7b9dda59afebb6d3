"""Write seeded, labelled scene folders, or one scene as a bag."""

from __future__ import annotations

import argparse
import re

from fixseg_ros.cli import options
from fixseg_ros.cli.progress import progress
from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.rendering.demo import FRAMES as BAG_FRAMES
from fixseg_ros.evaluation.rendering.demo import stage_demo
from fixseg_ros.evaluation.rendering.filming import film
from fixseg_ros.evaluation.rendering.scenes import KINDS, render_scene
from fixseg_ros.evaluation.rendering.tour import FRAMES as TOUR_FRAMES
from fixseg_ros.frame import check_size
from fixseg_ros.io.bags.files import require_rosbags
from fixseg_ros.io.scene import Scene
from fixseg_ros.io.scene_folder import scene_output, write_scene

_DEFAULTS = {'kind': 'table', 'scenes': 10, 'frames': 3, 'seed': 0, 'size': (640, 480)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        'folder', type=options.path, metavar='DIR', help='each scene goes in DIR/KIND_SEED'
    )
    parser.add_argument(
        '--bag',
        action='store_true',
        help=f"make DIR a ROS 2 bag of one scene, by default the demo's {BAG_FRAMES} frames",
    )
    parser.add_argument('--kind', choices=KINDS, help=f'(default: {_DEFAULTS["kind"]})')
    for name, least, meaning in (
        ('scenes', 1, 'how many scenes'),
        ('frames', 1, f'how many frames in each; a tour has {TOUR_FRAMES}'),
        ('seed', 0, "the first scene's seed; the rest count up"),
    ):
        parser.add_argument(
            f'--{name}',
            type=options.whole_number(least),
            metavar='N',
            help=f'{meaning} (default: {_DEFAULTS[name]})',
        )
    parser.add_argument('--size', type=_size, help='(default: 640x480)')
    parser.add_argument('--right', action='store_true', help='add the right image, for stereo')
    parser.add_argument('--no-sensor-noise', action='store_true', help='write exact depth')
    parser.add_argument('--overwrite', action='store_true', help='replace what was rendered before')


def run(args: argparse.Namespace) -> None:
    given = {name for name in _DEFAULTS if getattr(args, name) is not None}
    defaults = {**_DEFAULTS, 'scenes': 1, 'frames': BAG_FRAMES} if args.bag else _DEFAULTS
    if args.kind == 'tour':
        defaults = {**defaults, 'scenes': 1, 'frames': TOUR_FRAMES}
    vars(args).update({name: defaults[name] for name in defaults.keys() - given})
    if args.bag:
        _write_bag(args, demo=not given & {'kind', 'seed', 'size'} and not args.no_sensor_noise)
    else:
        _write_folders(args)


def _write_folders(args: argparse.Namespace) -> None:
    seeds = range(args.seed, args.seed + args.scenes)
    folders = {seed: args.folder / f'{args.kind}_{seed:04}' for seed in seeds}
    for folder in folders.values():  # refuse now, not after minutes of rendering
        scene_output(folder, args.overwrite)
    with progress(len(folders), 'scenes', folders.items()) as bar:
        for seed, folder in bar:
            write_scene(folder, _scene(args, seed), args.overwrite)
    print(f'scenes: {len(folders)}\nfolder: {args.folder}')


def _write_bag(args: argparse.Namespace, demo: bool) -> None:
    if args.scenes != 1:
        raise InputError('a bag holds one scene; leave out --scenes, and choose it with --seed')
    if demo and args.frames > BAG_FRAMES:
        raise InputError(f'the demo has {BAG_FRAMES} frames; add --seed for a scene of any length')
    require_rosbags()
    from fixseg_ros.io.bags.writer import write_bag

    scene = film(stage_demo(), args.frames, args.right) if demo else _scene(args, args.seed)
    with progress(args.frames, 'frames') as bar:
        write_bag(args.folder, scene, args.overwrite, bar.update)
    print(f'frames: {args.frames}\nbag: {args.folder}')


def _scene(args: argparse.Namespace, seed: int) -> Scene:
    noise = not args.no_sensor_noise
    return render_scene(
        seed, args.kind, args.frames, size=args.size, right=args.right, sensor_noise=noise
    )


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
