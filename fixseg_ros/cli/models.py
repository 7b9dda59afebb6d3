"""Download the detector's large models, convert them to 8-bit ONNX, and check them.

Run it once, on any computer with a network. The folder that it writes can be copied to a robot.
"""

from __future__ import annotations

import argparse
import fcntl
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path

from fixseg_ros.cli.options import path
from fixseg_ros.errors import InputError

LIBRARIES = ('torch', 'transformers', 'onnx', 'tokenizers')  # the `models` extra
DRAFT = '.fixseg-draft'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        '--out', type=path, metavar='DIR', help="the folder to write (default: the user's cache)"
    )
    parser.add_argument(
        '--overwrite', action='store_true', help='convert again even if it is whole'
    )


def run(args: argparse.Namespace) -> None:
    """Models that are there already stay until the new ones are whole."""
    from fixseg_ros.detector.folder import FILES, MANIFEST, locate, read_manifest, verify

    out = locate(str(args.out or '')).resolve()
    named = args.out and out.exists()  # the cache's folder is ours, even without its manifest
    if named and not read_manifest(out) and {each.name for each in out.iterdir()} - {DRAFT}:
        raise InputError(f'{out} holds something other than these models; name a new folder')
    if not args.overwrite:
        try:
            verify(out)
        except InputError:
            pass  # missing, old or damaged: all are made anew
        else:
            print(f'The models are already in {out}. Add --overwrite to convert them again.')
            return
    if missing := [name for name in LIBRARIES if not find_spec(name)]:
        raise InputError(
            f"converting needs {missing[0]}, from the `models` extra; in the package's checkout, "
            "run pip install '.[models]'"
        )

    out.mkdir(parents=True, exist_ok=True)
    with _draft_in(out) as draft:
        from fixseg_ros.training.conversion import convert  # PyTorch is slow to import

        convert(draft, lambda line: print(line, file=sys.stderr))
        for name in (MANIFEST, *FILES):  # its checksums give away a folder that is half replaced
            (draft / name).replace(out / name)
    print(f'Wrote {out}. Use it with --detector, or copy it to the robot.')


@contextmanager
def _draft_in(out: Path) -> Iterator[Path]:
    """An empty folder for this process alone, in place of any that a killed one left."""
    handle, draft = os.open(out, os.O_RDONLY), out / DRAFT
    with ExitStack() as stack:
        stack.callback(os.close, handle)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f'another `fixseg models` is writing {out}; wait for it') from None
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        stack.callback(shutil.rmtree, draft)
        yield draft
