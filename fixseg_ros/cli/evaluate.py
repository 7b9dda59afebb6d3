"""Score labelled scene folders."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict

from fixseg_ros.cli import options
from fixseg_ros.cli.progress import progress, warn
from fixseg_ros.errors import InputError
from fixseg_ros.evaluation.metrics import FIGURES, Score, mean_score
from fixseg_ros.evaluation.scoring import WARM_UP, SceneScore, score_scene
from fixseg_ros.io.scene import has_source
from fixseg_ros.io.scene_folder import find_scenes, read_scene

JSON_VERSION = 1
_COLUMNS = (*FIGURES, 'id_switches')


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        'folder', type=options.path, metavar='DIR', help='a scene folder, or a folder above many'
    )
    style = parser.add_mutually_exclusive_group()
    style.add_argument('-v', '--verbose', action='store_true', help='print a row for each scene')
    style.add_argument('--json', action='store_true', help='print one JSON object, with each scene')
    options.add_settings(parser, 'depth if a scene has it, else stereo, else motion')


def run(args: argparse.Namespace) -> None:
    chosen = options.settings(args)
    paths = [path for path in find_scenes(args.folder) if (path / 'label').is_dir()]
    if not paths:
        raise InputError(
            f'{args.folder} holds no labelled scenes: each needs rgb/ and label/; '
            '`fixseg render` writes some'
        )
    rows: dict[str, SceneScore] = {}
    lacking = 0
    with progress(len(paths), 'scenes', paths) as bar:
        for path in bar:
            scene = read_scene(path)
            if not has_source(scene.shots[0].frame, chosen.source):
                lacking += 1
                continue
            row = score_scene(scene, chosen.config, chosen.source, not args.no_surface)
            if row is not None:
                rows[row.name if path == args.folder else str(path.relative_to(args.folder))] = row
    without = f'no {"depth" if chosen.source == "depth" else "right image"}'
    if lacking == len(paths):
        raise InputError(f'{args.folder} has {without} for source {chosen.source}; choose another')
    if lacking:
        warn(f'scenes left out, with {without}: {lacking}')
    unjudged = f'no label on a judged frame (a video is judged from frame {WARM_UP + 1})'
    if not rows:
        raise InputError(f'{args.folder} has {unjudged}; name each label as its colour image')
    if left := len(paths) - lacking - len(rows):
        warn(f'scenes left out, with {unjudged}: {left}')

    each = {name: _figures(row.score, row.id_switches) for name, row in rows.items()}
    switches = sum(row.id_switches for row in rows.values())
    overall = _figures(mean_score([row.score for row in rows.values()]), switches)
    source = '+'.join(sorted({row.source for row in rows.values()}))
    method = chosen.config.method
    if args.json:
        head = {'version': JSON_VERSION, 'method': method, 'source': source, 'scenes': len(rows)}
        print(json.dumps({**head, **overall, 'each': each}))
    else:
        title = f'{method} on {source}, {len(rows)} scene{"s" * (len(rows) > 1)}'
        _print_table([*(each.items() if args.verbose else ()), (title, overall)])


def _figures(score: Score, switches: int) -> dict[str, float]:
    percentages = {name: round(100 * share, 1) for name, share in asdict(score).items()}
    return {**percentages, 'id_switches': switches}


def _print_table(rows: list[tuple[str, dict[str, float]]]) -> None:
    width = max(len(name) for name, _ in rows)
    print(' ' * width, *_COLUMNS)
    for name, figures in rows:
        print(name.ljust(width), *(str(figures[column]).rjust(len(column)) for column in _COLUMNS))
