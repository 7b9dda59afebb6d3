"""The options that choose how to segment, and the types of arguments."""

from __future__ import annotations

import argparse
import contextlib
import math
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from fixseg_ros.config import Config
from fixseg_ros.frame import SOURCES
from fixseg_ros.io.bags.options import ROLES, BagOptions
from fixseg_ros.io.config_files.parameters import Parameters, read_parameters
from fixseg_ros.io.recording import Sensors
from fixseg_ros.models.weights import load_weights
from fixseg_ros.runtime.files import expanded

# How an option's value is written, where its field's type and choices do not say enough.
_VALUES: dict[str, dict[str, Any]] = {
    'min_goodness': {'metavar': 'G'},
    'models': {'metavar': 'DIR'},
    'threads': {'metavar': 'N'},
    'memory': {'metavar': 'S'},
    'workspace': {'type': float, 'nargs': 6, 'metavar': ('X0', 'Y0', 'Z0', 'X1', 'Y1', 'Z1')},
    **{name: {'metavar': 'M'} for name in ('max_range', 'min_size', 'max_size')},
}


def add_settings(parser: argparse.ArgumentParser, default_source: str) -> None:
    """Add the options that `settings` reads. `default_source` is for the help text."""
    group = parser.add_argument_group('segmentation')
    group.add_argument(
        '--source', choices=SOURCES, help=f'where shape comes from (default: {default_source})'
    )
    values = {**_VALUES, 'weights': {'type': path, 'metavar': 'FILE'}}
    for field in fields(Config):
        if field.name == 'detector':
            group.add_argument(
                '--detector', action='store_true', default=None, help=field.metadata['description']
            )
        elif field.name != 'persistence':
            default = '' if field.name in ('weights', 'workspace', 'models') else ' Default: {}.'
            group.add_argument(
                f'--{field.name.replace("_", "-")}',
                choices=field.metadata.get('choices'),
                help=field.metadata['description'] + default.format(field.default),
                **{'type': type(field.default), **values.get(field.name, {})},
            )
    group.add_argument(
        '--no-persistence',
        dest='persistence',
        action='store_false',
        default=None,
        help='report what each frame shows, without waiting for it to last',
    )
    group.add_argument(
        '--no-surface', action='store_true', help='work out the surface, and use no sample of it'
    )
    group.add_argument(
        '--params', type=path, metavar='FILE', help="the node's YAML file; other options win"
    )


def settings(args: argparse.Namespace) -> Parameters:
    """The defaults, overridden by the parameter file, overridden by the options."""
    base = read_parameters(args.params) if args.params else Parameters()
    names = [field.name for field in fields(Config)]
    given = {name: getattr(args, name) for name in names if getattr(args, name) is not None}
    config = replace(base.config, **given)
    if config.weights:
        load_weights(config.weights)  # refuse a bad file now, even if this method would not read it
    return replace(base, config=config, source=args.source or base.source)


def add_sensor_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `sensors` reads."""
    group = parser.add_argument_group('sensors', "Each file wins over the input's own.")
    group.add_argument('--camera', type=path, metavar='FILE', help='a ROS or OpenCV calibration')
    group.add_argument(
        '--trust-calibration',
        action='store_true',
        help='take one for another size to mean a resized image, and one off centre a cropped one',
    )
    group.add_argument(
        '--depth', type=path, metavar='PATH', help="the image's depth, or a folder for a folder"
    )
    group.add_argument(
        '--depth-scale',
        type=_amount('metres', '0.001'),
        metavar='M',
        help='metres for each stored unit of depth (default: 0, which goes by the encoding)',
    )
    group.add_argument(
        '--poses', type=path, metavar='FILE', help='lines of `stamp x y z qx qy qz qw` (TUM)'
    )


def sensors(args: argparse.Namespace, chosen: Parameters) -> Sensors:
    """What is given beside the recording."""
    scale = chosen.depth_scale if args.depth_scale is None else args.depth_scale
    check = chosen.check_calibration and not args.trust_calibration
    return Sensors(args.camera, args.depth, args.poses, scale, check)


def add_bag_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `bag_options` reads."""
    group = parser.add_argument_group('bags', 'A topic that is not named is found in the bag.')
    for role, meaning in ROLES.items():
        group.add_argument(f'--{role}-topic', metavar='TOPIC', help=meaning)
    group.add_argument(
        '--sync-tolerance',
        type=_amount('seconds', '0.02'),
        metavar='S',
        help='seconds by which the stamps of a pair may differ (default: half a frame)',
    )
    group.add_argument(
        '--any-depth-frame',
        action='store_true',
        help="take depth for registered though its frame_id is not the image's",
    )
    group.add_argument(
        '--target-frame',
        metavar='FRAME',
        help='the fixed frame of the poses (default: odom, or else gravity alone from base_link)',
    )


def bag_options(args: argparse.Namespace, chosen: Parameters) -> BagOptions:
    """What to read from a bag. Depth or a right topic wins over the parameter file's source."""
    named = {role: getattr(args, f'{role}_topic'.replace('-', '_')) for role in ROLES}
    topics = {role: name for role, name in named.items() if name is not None}
    return BagOptions(
        topics,
        args.source if args.depth or topics.keys() & {'depth', 'right'} else chosen.source,
        surface=not args.no_surface,
        sync_tolerance=args.sync_tolerance,
        check_depth_frame=not args.any_depth_frame,
        target_frame=chosen.target_frame if args.target_frame is None else args.target_frame,
    )


def path(text: str) -> Path:
    """A path argument. An empty one, as from an unset shell variable, is not the current folder."""
    if not text:
        raise argparse.ArgumentTypeError('the path is empty')
    return expanded(text)  # a shell leaves the ~ in --out=~/results


def whole_number(least: int) -> Callable[[str], int]:
    """The type of an argument that counts from `least`."""

    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f'{text!r} is not a whole number of {least} or more')
        return int(text)

    return parse


def _amount(unit: str, example: str) -> Callable[[str], float]:
    def parse(text: str) -> float:
        with contextlib.suppress(ValueError):
            if 0 <= float(text) < math.inf:
                return float(text)
        raise argparse.ArgumentTypeError(f'{text!r} is not a number of {unit}, as in {example}')

    return parse
