"""The `fixseg` command: it chooses a subcommand, and turns failures into one line."""

from __future__ import annotations

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from fixseg_ros import __version__
from fixseg_ros.cli.progress import one_line, warn
from fixseg_ros.cli.stopping import (
    SIGNALLED,
    Terminated,
    Unfinished,
    exiting_at_once,
    is_expected,
    signals_as_interrupt,
)
from fixseg_ros.errors import InputError
from fixseg_ros.io.memory import is_out_of_memory, raise_if_out_of_memory

# Each module has add_arguments(parser) and run(args). Its docstring's first line is its help.
# They take a second to import, so that waits until Ctrl-C is taken care of.
COMMANDS = {
    'demo': 'demo',
    'render': 'render',
    'run': 'run',
    'search': 'search',
    'eval': 'evaluate',
    'train': 'train',
    'models': 'models',
    'bench': 'bench',
    'compile': 'compile',
}
FAILED = 1
MISUSED = 2
INTERRUPTED = 130  # 128 + SIGINT, as a shell reports it
PIPE_CLOSED = 141  # 128 + SIGPIPE
OUT_OF_MEMORY = 'out of memory; close other programs, or use smaller images'


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(MISUSED, f'{self.prog}: {one_line(message)}; see `{self.prog} --help`\n')


def build_parser() -> argparse.ArgumentParser:
    """The parser of every subcommand."""
    parser = _Parser(prog='fixseg', description='Segment unknown objects in a room.')
    parser.add_argument('--version', action='version', version=f'fixseg {__version__}')
    commands = parser.add_subparsers(dest='command', required=True, metavar='COMMAND')
    for name in COMMANDS:
        module = _command(name)
        summary = (module.__doc__ or '').partition('\n')[0]
        module.add_arguments(commands.add_parser(name, help=summary, description=module.__doc__))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and give its exit status."""
    try:
        with exiting_at_once():
            parser = build_parser()
        with signals_as_interrupt(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: warn(str(message))
            try:
                args = parser.parse_args(argv)
            except SystemExit as stop:
                return int(stop.code or 0)
            _command(args.command).run(args)
            sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`; Python would complain again when it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (Exception, KeyboardInterrupt) as error:
        if not (is_expected(error) or isinstance(error, Unfinished)):
            raise
        message, status = _explain(error)
        print(f'fixseg: {one_line(message)}', file=sys.stderr)
        return status
    return 0


def _command(name: str) -> ModuleType:
    return import_module(f'fixseg_ros.cli.{COMMANDS[name]}')


def _explain(error: BaseException | None) -> tuple[str, int]:
    """What to say, and the exit status."""
    if isinstance(error, Unfinished):
        message, status = _explain(error.__cause__)
        return f'{message}. {error}', status
    if isinstance(error, Terminated):
        return 'terminated', SIGNALLED + error.args[0]
    if isinstance(error, KeyboardInterrupt):
        return 'interrupted', INTERRUPTED
    if isinstance(error, InputError):
        try:
            raise_if_out_of_memory(error.__context__)  # a loader may have blamed its file
        except MemoryError:
            return OUT_OF_MEMORY, FAILED
    elif is_out_of_memory(error):
        return OUT_OF_MEMORY, FAILED
    if isinstance(error, OSError):
        place = f'{error.filename}: ' if error.filename else ''
        cure = 'check the path, its permissions and the free space'
        return f'{place}{error.strerror or error}; {cure}', FAILED
    return str(error), FAILED
