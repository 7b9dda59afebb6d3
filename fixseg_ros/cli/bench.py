"""Time each stage and the whole, beside one optical flow on the same frames."""

from __future__ import annotations

import argparse
from itertools import islice

import cv2

from fixseg_ros.cli import options
from fixseg_ros.cli.progress import progress
from fixseg_ros.evaluation.benchmark import benchmark
from fixseg_ros.evaluation.rendering.scenes import render_scene
from fixseg_ros.evaluation.scoring import config_for, prepare
from fixseg_ros.recordings.scene import as_source
from fixseg_ros.recordings.scene_folder import read_scene

SEED = 0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        'scene',
        nargs='?',
        type=options.path,
        metavar='SCENE',
        help='a scene folder (default: a rendered run)',
    )
    parser.add_argument(
        '--frames',
        type=options.whole_number(1),
        default=30,
        metavar='N',
        help='how many frames to time; a shorter scene is played again (default: %(default)s)',
    )
    options.add_settings(parser, "the scene's own; motion for the rendered run")


def run(args: argparse.Namespace) -> None:
    chosen = options.settings(args)
    if args.scene:
        scene = read_scene(args.scene)
        source = chosen.source or scene.shots[0].frame.source
    else:
        source = chosen.source or 'motion'
        scene = render_scene(SEED, frames=args.frames + 1, right=source == 'stereo')
    scene = prepare(scene, source)
    # All frames are made first, so that neither reading nor rendering disturbs the timing.
    frames = [as_source(shot.frame, source) for shot in islice(scene.shots, args.frames + 1)]
    config = config_for(chosen.config, len(frames))
    surface = None if args.no_surface else scene.surface
    with progress(args.frames, 'frames') as bar:
        timing = benchmark(frames, config, surface, args.frames, bar.update)

    height, width = frames[0].image.shape[:2]
    print(
        f'{config.method} on {source}, {width}x{height}, mean of {timing.frames} frames, '
        f'OpenCV threads: {cv2.getNumThreads()}'
    )
    rows = [*timing.stages.items(), ('whole frame', timing.total), ('DIS flow', timing.baseline)]
    column = max(len(name) for name, _ in rows)
    print(f'{"":{column}} {"ms":>8} {"flows":>7}')
    for name, seconds in rows:
        print(f'{name:{column}} {1000 * seconds:8.1f} {seconds / timing.baseline:7.2f}')
