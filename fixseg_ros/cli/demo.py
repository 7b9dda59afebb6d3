"""Render a robot's tour of a room, map its objects, draw each stage and print the score."""

from __future__ import annotations

import argparse
import warnings

import numpy as np

from fixseg_ros.cli import options
from fixseg_ros.cli.progress import progress
from fixseg_ros.drawing.overlay import draw_overlay
from fixseg_ros.drawing.sheet import draw_sheet
from fixseg_ros.drawing.stages import draw_boundary, draw_geometry, draw_segments
from fixseg_ros.evaluation.metrics import compare, id_switches, leading_ids, mean_score
from fixseg_ros.evaluation.rendering.demo_room import stage_tour
from fixseg_ros.evaluation.rendering.filming import shoot, surface_sample
from fixseg_ros.evaluation.scoring import WARM_UP
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.boxes.box import Box
from fixseg_ros.io.results.output_folder import OutputFolder
from fixseg_ros.io.results.writer import RESULT_NAMES, ResultsWriter
from fixseg_ros.io.scene import as_source
from fixseg_ros.result import Result
from fixseg_ros.segmenter import Segmenter

FRAMES = range(0, 198, 3)  # five a second, until the first table is in full view again
NEAR = 0.05  # metres from an object's true centre, within which the map has it
SUMMARY = 'summary.jpg'
STAGE_PICTURES = {
    'stages/1-geometry.png': draw_geometry,
    'stages/2-boundary.png': draw_boundary,
    'stages/3-segments.png': draw_segments,
}
_NAMES = '|'.join([RESULT_NAMES, *(n.replace('.', r'\.') for n in (SUMMARY, *STAGE_PICTURES))])
_CAMERAS = {'motion': 'one moving camera', 'depth': 'a depth camera', 'stereo': 'a stereo pair'}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--out',
        type=options.path,
        default='fixseg-demo',
        metavar='DIR',
        help='where results go (default: %(default)s)',
    )
    parser.add_argument(
        '--overwrite', action='store_true', help='also replace the results of `fixseg run`'
    )
    options.add_settings(parser, 'depth')


def run(args: argparse.Namespace) -> None:
    chosen = options.settings(args)
    source = chosen.source or 'depth'
    segmenter = Segmenter(chosen.config)
    out = OutputFolder(args.out, 'demo', _NAMES, overwrite=args.overwrite, repeatable=True)
    print('Rendering and segmenting. The first run also compiles, which takes longer.', flush=True)
    segmenter.warm_up(source)
    tour = stage_tour()
    segmenter.set_surface(None if args.no_surface else surface_sample(tour))

    scores, leaders = [], []
    with ResultsWriter(out) as writer, progress(len(FRAMES), 'frames', FRAMES) as bar:
        for index in bar:
            shot = shoot(tour, index, right=source == 'stereo')
            frame = as_source(shot.frame, source)
            result = segmenter.process(frame, stages=index == FRAMES[-1])
            writer.write(frame, result)
            if result.look_error:
                warnings.warn(f'a look of the detector failed: {result.look_error}', stacklevel=1)
            if index in FRAMES[WARM_UP:] and shot.label is not None:
                scores.append(compare(result.labels, shot.label))
                leaders.append(leading_ids(result.labels, shot.label))
    _draw(out, frame, result, chosen.config.method)

    score = mean_score(scores)
    print(
        f'{chosen.config.method} on {source}, {writer.count} frames, against exact labels:\n'
        f'  overlap F    {100 * score.overlap_f:5.1f}%\n'
        f'  boundary F   {100 * score.boundary_f:5.1f}%\n'
        f'  found        {100 * score.found_75:5.1f}% of the true objects\n'
        f'  right        {100 * score.precision_75:5.1f}% of those reported\n'
        f'  id switches  {id_switches(leaders):3}\n'
        f'  map          {_judge_map(result, list(tour.true_boxes().values()))}\n'
        f'Look at {args.out / SUMMARY}, and at map.png, stages/ and overlays/ in the same folder.'
    )


def _judge_map(result: Result, truths: list[Box]) -> str:
    entries = np.reshape([known.box.centre for known in result.known], (-1, 3))
    found = sum(bool((np.linalg.norm(entries - box.centre, axis=1) < NEAR).any()) for box in truths)
    others = len(entries) - found
    return (
        f'{found:3} of {len(truths)} objects within {100 * NEAR:g} cm, and {others} other entries'
    )


def _draw(out: OutputFolder, frame: Frame, result: Result, method: str) -> None:
    count = len(result.objects)
    given = f'Input: a rendered room, from {_CAMERAS[frame.source]}'
    found = f'Result: {count} object{"s" * (count != 1)} found by the {method} method'
    overlay = draw_overlay(frame.image, result)
    out.write_image(SUMMARY, draw_sheet([(given, frame.image), (found, overlay)]))
    if result.stages is not None:
        for name, draw in STAGE_PICTURES.items():
            out.write_image(name, draw(result.stages))
