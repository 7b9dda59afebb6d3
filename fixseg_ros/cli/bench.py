"""Time each stage and the whole, against one optical flow on the same frames."""

from __future__ import annotations

import argparse
from itertools import islice
from statistics import fmean

import cv2

from fixseg_ros.cli import options
from fixseg_ros.cli.bench_tables import LONG_RUN, TABLES, TIMED_FRAMES, Plan
from fixseg_ros.cli.progress import one_line, progress
from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.benchmark.open3d_recipe import Open3DRecipe
from fixseg_ros.evaluation.benchmark.timing import benchmark
from fixseg_ros.evaluation.rendering.scenes import render_scene
from fixseg_ros.evaluation.scoring import config_for, prepare
from fixseg_ros.io.config_files.parameters import Parameters
from fixseg_ros.io.scene import as_source
from fixseg_ros.io.scene_folder import read_scene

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
        metavar='N',
        help='how many frames to time; a shorter scene is played again '
        f'(default: {TIMED_FRAMES}; for memory, {LONG_RUN})',
    )
    parser.add_argument(
        '--measure',
        choices=['stages', *TABLES],
        default='stages',
        help='time by stage, by image size or by number of objects; peak memory; '
        'or the wait for the first result (default: %(default)s)',
    )
    options.add_settings(parser, "the scene's own; motion for the rendered run")


def run(args: argparse.Namespace) -> None:
    chosen = options.settings(args)
    if args.measure == 'stages':
        _stages(args, chosen)
    elif args.scene:
        raise InputError(f'--measure {args.measure} renders its own scenes; leave out {args.scene}')
    else:
        sources = [chosen.source] if chosen.source else ['motion', 'depth']
        TABLES[args.measure](Plan(chosen.config, sources, not args.no_surface, args.frames))


def _stages(args: argparse.Namespace, chosen: Parameters) -> None:
    count = args.frames or TIMED_FRAMES
    if args.scene:
        scene = read_scene(args.scene)
        source = chosen.source or scene.shots[0].frame.source
    else:
        source = chosen.source or 'motion'
        scene = render_scene(SEED, frames=count + 1, right=source == 'stereo')
    scene = prepare(scene, source)
    # All frames are made first, so that neither reading nor rendering disturbs the timing.
    frames = [as_source(shot.frame, source) for shot in islice(scene.shots, count + 1)]
    config = config_for(chosen.config, len(frames))
    surface = None if args.no_surface else scene.surface
    rival, remark = _open3d() if source == 'depth' else (None, '')
    with progress(count, 'frames') as bar:
        timing = benchmark(frames, config, surface, count, bar.update, rival=rival)

    height, width = frames[0].image.shape[:2]
    print(
        f'{config.method} on {source}, {width}x{height}, mean of {timing.frames} frames, '
        f'OpenCV threads: {cv2.getNumThreads()}'
    )
    rows = [*timing.stages.items(), ('whole frame', timing.total), ('DIS flow', timing.baseline)]
    if timing.rival is not None:
        rows.append(('Open3D plane and clusters', timing.rival))
    column = max(len(name) for name, _ in rows)
    print(f'{"":{column}} {"ms":>8} {"flows":>7}')
    for name, seconds in rows:
        print(f'{name:{column}} {1000 * seconds:8.1f} {seconds / timing.baseline:7.2f}')
    if carried := timing.frames - len(timing.segmented):
        mean = fmean(timing.segmented)
        print(
            f'Carried frames: {carried}. The keyframes took '
            f'{1000 * mean:.1f} ms, or {mean / timing.baseline:.2f} flows.'
        )
    if remark:
        print(one_line(remark))


def _open3d() -> tuple[Open3DRecipe | None, str]:
    """The recipe, or else why there is none."""
    try:
        return Open3DRecipe(), ''
    except (ImportError, OSError) as error:
        missing = isinstance(error, ModuleNotFoundError) and error.name == 'open3d'
        state = 'is not installed' if missing else f'does not load ({error})'
        return None, f'Open3D {state}, so its plane removal and clustering is not timed.'
