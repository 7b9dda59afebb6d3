"""Compile the kernels now, so that the first start need not."""

from __future__ import annotations

import argparse

from fixseg_ros.config import METHODS, Config
from fixseg_ros.errors import InputError
from fixseg_ros.frame import SOURCES
from fixseg_ros.runtime.second_compiler import cache_folder
from fixseg_ros.segmenter import Segmenter


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--method', choices=METHODS, default=Config.method, help='(default: %(default)s)'
    )
    parser.add_argument('--source', choices=SOURCES, help='(default: all)')


def run(args: argparse.Namespace) -> None:
    if cache_folder() is None:
        raise InputError(
            'numba has nowhere to keep the kernels; set NUMBA_CACHE_DIR to a writable folder'
        )
    segmenter = Segmenter(Config(args.method))
    for source in [args.source] if args.source else SOURCES:
        print(f'Compiling {args.method} for {source}', flush=True)
        segmenter.warm_up(source)
    print('Done. Repeat this after an upgrade of this package or of numba.')
