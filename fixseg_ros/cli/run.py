"""Segment a scene folder, a folder of images, a video or one image."""

from __future__ import annotations

import argparse
import sys
from collections import Counter

import numpy as np

from fixseg_ros.cli import options
from fixseg_ros.cli.progress import progress
from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.scoring import config_for
from fixseg_ros.recordings.images import read_image
from fixseg_ros.recordings.inputs import open_recording
from fixseg_ros.recordings.results import ResultsWriter, results_output
from fixseg_ros.recordings.scene import as_source
from fixseg_ros.result import Status
from fixseg_ros.segmenter import Segmenter

_COUNT_SLACK = 0.95  # some video formats estimate their frame count from their duration


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('input', type=options.path, metavar='INPUT', help='a folder or a file')
    parser.add_argument(
        '--out', type=options.path, required=True, metavar='DIR', help='where results go'
    )
    parser.add_argument('--overwrite', action='store_true', help='replace earlier results in DIR')
    parser.add_argument(
        '--surface',
        type=options.path,
        metavar='IMAGE',
        help="an image of the bare surface (default: the folder's surface.png, if any)",
    )
    options.add_settings(parser, 'depth if there is any, else stereo, else motion')


def run(args: argparse.Namespace) -> None:
    if args.surface and args.no_surface:
        raise InputError('--surface and --no-surface contradict each other; give one of them')
    chosen = options.settings(args)
    recording = open_recording(args.input, chosen.rectified)
    sample = None if args.no_surface else args.surface or chosen.surface_image
    surface: np.ndarray | None = read_image(sample) if sample else recording.surface
    segmenter = Segmenter(config_for(chosen.config, recording.length))
    segmenter.set_surface(None if args.no_surface else surface)
    out = results_output(args.out, args.overwrite, [args.input, sample or args.input])

    statuses: Counter[Status] = Counter()
    ids: set[int] = set()
    with ResultsWriter(out) as writer, progress(recording.length, 'frames') as bar:
        for index, frame in enumerate(recording):
            name = recording.names[index] if recording.names else None
            try:
                result = segmenter.process(as_source(frame, chosen.source or frame.source))
            except InputError as error:
                raise InputError(f'{args.input}, frame {name or index}: {error}') from None
            writer.write(frame, result, name)
            statuses[result.status] += 1
            ids.update(found.id for found in result.objects)
            bar.update()

    states = ', '.join(f'{status} {count}' for status, count in statuses.most_common())
    print(f'frames: {writer.count} ({states})\nobjects: {len(ids)}\nresults: {args.out}')
    if recording.length and writer.count < int(_COUNT_SLACK * recording.length):
        print(
            f'fixseg: warning: the video claims {recording.length} frames but only '
            f'{writer.count} could be read; it may be cut short or damaged',
            file=sys.stderr,
        )
