"""Find the objects of a saved map that fit some words, best first."""

from __future__ import annotations

import argparse

import numpy as np

from fixseg_ros.cli.options import path
from fixseg_ros.cli.progress import warn
from fixseg_ros.config import PROVIDERS, Config
from fixseg_ros.drawing.room_map import draw_map
from fixseg_ros.errors import InputError
from fixseg_ros.io.images import encode_image
from fixseg_ros.mapping.map_file import StoredMap
from fixseg_ros.segmenter import Segmenter


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('map', type=path, metavar='MAP', help='a file from `run --detector --map`')
    parser.add_argument('text', metavar='TEXT', help='any words, such as "red mug"')
    parser.add_argument('--picture', type=path, metavar='FILE', help='draw them in a .png or .jpg')
    parser.add_argument('--overwrite', action='store_true', help='replace FILE if it exists')
    parser.add_argument('--models', default='', metavar='DIR', help="the detector's models")
    parser.add_argument('--provider', choices=PROVIDERS, default='cpu', help='where they run')


def run(args: argparse.Namespace) -> None:
    picture = args.picture
    if picture and picture.suffix.lower() not in ('.png', '.jpg'):
        raise InputError(f'{picture} must end in .png or .jpg')
    if picture and picture.resolve() == args.map.resolve():
        raise InputError(f'{picture} is the map; give --picture another name')
    if picture and picture.exists() and not args.overwrite:
        raise InputError(f'{picture} exists; choose another name, or add --overwrite')
    if not StoredMap.read(args.map, '').models:
        raise InputError(
            f'{args.map} was made without the detector, so it cannot be searched; '
            'run the recording again with --detector and this --map'
        )
    # mishra loads no weights, and no size limit hides what the run listed.
    config = Config(
        'mishra', provider=args.provider, min_size=0, max_size=0, detector=True, models=args.models
    )
    segmenter = Segmenter(config)
    segmenter.load_map(args.map)
    matches = [(each, each.entry) for each in segmenter.search(args.text) if each.entry]
    for match, entry in matches:
        place = ' '.join(f'{value:.2f}' for value in entry.box.centre)
        print(f'{match.id}\t{match.name or "-"}\t{place}\t{match.score:.3f}')
    if not matches:
        warn('nothing that the detector has looked at fits those words')
    if picture:
        drawn = draw_map(
            [entry for _, entry in matches], segmenter.known_surfaces, np.zeros((0, 3))
        )
        picture.write_bytes(encode_image(picture.suffix.lower(), drawn))
