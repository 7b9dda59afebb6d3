"""Segment a bag, a video, a scene folder, a folder of images or one image."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from fixseg_ros.cli import options
from fixseg_ros.cli.map_file import MapFile
from fixseg_ros.cli.progress import one_line, progress, warn
from fixseg_ros.cli.stopping import leaving
from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.scoring import config_for
from fixseg_ros.frame import Frame
from fixseg_ros.io.images import read_image, read_mask
from fixseg_ros.io.messages.images import size_of
from fixseg_ros.io.reader import open_recording
from fixseg_ros.io.recording import NewSurface, Recording, Skipped
from fixseg_ros.io.registration import fit_mask
from fixseg_ros.io.results.map_files import MAP, MAP_PICTURE
from fixseg_ros.io.results.writer import OBJECTS, SKIPPED, ResultsWriter, results_output
from fixseg_ros.io.scene import as_source
from fixseg_ros.result import RADIAL_DEPTH, SAMPLE_MISFIT
from fixseg_ros.segmenter import Segmenter

UNFAMILIAR = (
    'some frames are unlike the pictures that the weights were adapted to, and were segmented '
    'without that adaptation'
)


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
        help="an image of the bare surface (default: the folder's or the bag's own, if any)",
    )
    parser.add_argument(
        '--ignore',
        type=options.path,
        metavar='IMAGE',
        help="a mask: what is not black in it is never an object, such as the robot's body",
    )
    parser.add_argument(
        '--map',
        type=options.path,
        metavar='FILE',
        help='go on from the object map in this file if there is one, and save the map there',
    )
    parser.add_argument('--coco', action='store_true', help='also write coco.json and images/')
    parser.add_argument('--video', action='store_true', help='also write overlay.mp4')
    options.add_sensor_options(parser)
    options.add_settings(parser, 'depth if there is any, else stereo, else motion')
    options.add_bag_options(parser)


def run(args: argparse.Namespace) -> None:
    if (args.surface is not None) + (args.surface_topic is not None) + args.no_surface > 1:
        raise InputError(
            '--surface, --surface-topic and --no-surface contradict each other; give one of them'
        )
    if args.poses and (args.target_frame or args.odometry_topic):
        other = '--target-frame' if args.target_frame else '--odometry-topic'
        raise InputError(f'--poses and {other} contradict each other; give one of them')
    chosen = options.settings(args)
    sample = None if args.no_surface or args.surface_topic else args.surface or chosen.surface_image
    surface = read_image(sample, warn=warn) if sample else None
    mask = args.ignore or chosen.ignore_image
    ignore = read_mask(mask) if mask else None
    inputs = [path for path in (args.input, sample, mask, args.depth) if path]
    out = results_output(args.out, args.overwrite, inputs, args.coco, args.video)
    bag = options.bag_options(args, chosen)
    bag = replace(bag, surface=False) if sample else bag
    recording = open_recording(
        args.input, chosen.rectified, bag, warn, options.sensors(args, chosen)
    )
    if args.target_frame and not recording.topics:
        raise InputError(f'{args.input} is not a bag, so it has no TF; leave out --target-frame')
    segmenter = Segmenter(config_for(chosen.config, recording.length))
    map_file = MapFile(args.map, args.out, segmenter, recording.fixed_frame) if args.map else None
    segmenter.set_surface(recording.surface if bag.surface else surface)
    for role, topic in recording.topics.items():
        print(f'{role} topic: {one_line(topic)}', flush=True)
    if recording.about_poses:
        print(one_line(recording.about_poses), flush=True)

    writer = ResultsWriter(out, recording.fixed_frame, args.coco, args.video)
    with leaving(lambda: f'The first {writer.count} frames are in {args.out}' * bool(writer.count)):
        try:
            summary = _segment(args.input, recording, bag.source, ignore, segmenter, writer)
        finally:
            if map_file and writer.count:
                map_file.save(writer.map.last and writer.map.last[1])
    print(f'{summary}\nresults: {args.out}')


def _segment(
    path: Path,
    recording: Recording,
    source: str | None,
    ignore: np.ndarray | None,
    segmenter: Segmenter,
    writer: ResultsWriter,
) -> str:
    """Write every frame's result, and sum them up."""
    statuses: Counter[str] = Counter()
    ids: set[int] = set()
    posed, warn_once = 0, cache(warn)
    with writer, progress(recording.length, 'frames') as bar:
        for event in _once_usable(path, recording):
            if isinstance(event, NewSurface):
                segmenter.set_surface(event.image)
                continue
            if isinstance(event, Skipped):
                if not statuses[SKIPPED]:
                    others = f'Any others are listed in {OBJECTS}'
                    warn(f'frame {writer.count} is skipped: {event.reason}. {others}')
                writer.skip(event)
                statuses[SKIPPED] += 1
            else:
                name = recording.names[writer.count] if recording.names else None
                try:
                    frame = as_source(event, source or event.source)
                    if ignore is not None:
                        frame = replace(frame, ignore=fit_mask(ignore, size_of(frame.image)))
                    result = segmenter.process(frame)
                except InputError as error:
                    raise InputError(f'{path}, frame {name or writer.count}: {error}') from None
                writer.write(event, result, name)
                if not result.sample_fits:
                    warn_once(SAMPLE_MISFIT)
                if not result.familiar:
                    warn_once(UNFAMILIAR)
                if result.look_error:
                    warn_once(f'a look of the detector failed: {result.look_error}')
                if result.radial_depth:
                    warn_once(RADIAL_DEPTH)
                if result.pose_fault:
                    warn_once(f'{result.pose_fault}. {OBJECTS} marks the frames')
                if frame.pose is not None and frame.camera is None:
                    warn_once('with no calibration, the poses give no map; add --camera')
                posed += frame.pose is not None
                statuses[result.status.value] += 1
                ids.update(found.id for found in result.objects)
            bar.update()
    states = ', '.join(f'{status} {count}' for status, count in statuses.most_common())
    lines = [f'frames: {writer.count} ({states})', f'objects: {len(ids)}']
    if writer.map.last:
        known = len(writer.map.last[1].known)
        lines.append(f'map: {known} objects from {posed} poses, in {MAP} and {MAP_PICTURE}')
    return '\n'.join(lines)


def _once_usable(path: Path, recording: Recording) -> Iterator[Frame | Skipped | NewSurface]:
    """The events, with skipped frames held back until one is usable: earlier results then stay."""
    events = recording.events()
    skipped: list[Skipped] = []
    for event in events:
        if isinstance(event, Skipped):
            skipped.append(event)
        elif isinstance(event, NewSurface):
            yield event
        else:
            yield from skipped
            yield event
            yield from events
            return
    reason = skipped[len(skipped) // 2].reason if skipped else 'there are none'
    paired = {'depth', 'right'} & recording.topics.keys()
    cure = '; --source motion needs only the image' if paired else ''
    raise InputError(f'{path}: no frame can be segmented: {reason}{cure}')
