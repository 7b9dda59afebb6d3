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
from contextlib import ExitStack, contextmanager, suppress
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
    """Make the models, unless they are there."""
    from fixseg_ros.detector.folder import locate

    out = locate(str(args.out or '')).resolve()
    if provide(out, bool(args.out), args.overwrite):
        print(f'Wrote {out}. Use it with --detector, or copy it to the robot.')
    else:
        print(f'The models are already in {out}. Add --overwrite to convert them again.')


def provide(out: Path, named: bool, overwrite: bool = False) -> bool:
    """Whether they had to be made. Those that are there stay until the new ones are whole.

    Args:
        named: Whether the user chose the folder. The cache's is ours, even without its manifest.
    """
    from fixseg_ros.detector.folder import FILES, MANIFEST, read_manifest, verify

    foreign = named and out.exists() and not read_manifest(out)
    if foreign and {each.name for each in out.iterdir()} - {DRAFT}:
        raise InputError(f'{out} holds something other than these models; name a new folder')
    if not overwrite:
        with suppress(InputError):  # missing, old or damaged: all are made anew
            verify(out)
            return False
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
    return True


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
