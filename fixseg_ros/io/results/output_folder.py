"""A folder that a command writes into without harming what else is there."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.io.images import encode_image

MANIFEST = '.fixseg-files'
MANIFEST_VERSION = 1
_HEADER = f'fixseg files {MANIFEST_VERSION}'
_UNFINISHED = '-'  # in place of the checksum of a file that is still growing
_BLOCK = 1 << 20  # bytes read at a time


class OutputFolder:
    """Keeps a manifest of the files that it writes, and replaces no others.

    The manifest is a version line, then `command checksum path` for each file; later lines win.
    Nothing changes on disk before the first write, so a run that fails at once costs no results.

    Args:
        command: Who is writing.
        names: A regular expression for every relative path that may be written, at most one
            folder deep. Other files in the folder are no concern.
        overwrite: Replace what any command wrote here before, even if it has been edited.
        repeatable: Without `overwrite`, still replace this command's own untouched files.
        inputs: Files and folders that are being read, and so must not be replaced.
    """

    def __init__(
        self,
        path: Path,
        command: str,
        names: str,
        *,
        overwrite: bool = False,
        repeatable: bool = False,
        inputs: Sequence[Path] = (),
    ) -> None:
        self.path = path
        self._command = command
        self._names = re.compile(names)
        self._begun = False
        if path.exists() and not path.is_dir():
            raise InputError(f'{path} is a file; name a folder to write into')
        self._manifest = self._read_manifest()
        self._stale = [name for name in self._listing() if self._names.fullmatch(name)]
        reading = {source.resolve() for source in inputs}
        for name in self._stale:
            file = path / name
            if name not in self._manifest:
                raise InputError(
                    f'{file} is in the way, and fixseg did not write it; '
                    'move it, or choose another folder'
                )
            if reading & {file.resolve(), file.resolve().parent} - {path.resolve()}:
                raise InputError(f'{file} is an input of this run; choose another output folder')
            if not (overwrite or (repeatable and self._intact(name))):
                raise InputError(
                    f'{file} already exists; choose another folder, or add --overwrite'
                )

    def write(self, name: str, contents: bytes) -> None:
        """Write a file, which appears whole or not at all."""
        file = self._enter(name, f'{zlib.crc32(contents):08x}')
        partial = file.with_name(f'.{file.name}.{os.getpid()}.part')
        try:
            partial.write_bytes(contents)
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)

    def write_image(self, name: str, pixels: np.ndarray) -> None:
        """Write a '.png' or '.jpg' file."""
        self.write(name, encode_image(Path(name).suffix, pixels))

    def adopt(self, name: str, finished: Path) -> None:
        """Move in a file that was written elsewhere on the same disk."""
        finished.replace(self._enter(name, _file_checksum(finished)))

    def open(self, name: str) -> BinaryIO:
        """Start an unbuffered file that grows. Call `finish` once it is closed."""
        return self._enter(name, _UNFINISHED).open('xb', buffering=0)

    def finish(self, name: str) -> None:
        """Note a grown file's final contents."""
        self._note(name, _file_checksum(self.path / name))

    def _enter(self, name: str, checksum: str) -> Path:
        if not self._names.fullmatch(name):
            raise ValueError(f'{name} is not among the names that were checked')
        if not self._begun:
            self._begin()
        file = self.path / name
        file.parent.mkdir(exist_ok=True)
        self._note(name, checksum)
        return file

    def _begin(self) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        for name in self._stale:
            (self.path / name).unlink(missing_ok=True)
        # Files of another command stay on the manifest, so that --overwrite still knows them.
        kept = [
            f'{command} {checksum} {name}'
            for name, (command, checksum) in self._manifest.items()
            if not self._names.fullmatch(name)
        ]
        (self.path / MANIFEST).write_text('\n'.join([_HEADER, *kept, '']), 'utf-8')
        self._begun = True

    def _note(self, name: str, checksum: str) -> None:
        with (self.path / MANIFEST).open('a', encoding='utf-8') as manifest:
            manifest.write(f'{self._command} {checksum} {name}\n')

    def _read_manifest(self) -> dict[str, tuple[str, str]]:
        file = self.path / MANIFEST
        text = file.read_text('utf-8', 'replace') if file.is_file() else ''
        header, _, body = text.partition('\n')
        entries = re.findall(r'^(\S+) (\S+) (.+)$', body, re.MULTILINE) if header == _HEADER else []
        return {name: (command, checksum) for command, checksum, name in entries}

    def _listing(self) -> list[str]:
        found = (*self.path.glob('*'), *self.path.glob('*/*'))
        return sorted(file.relative_to(self.path).as_posix() for file in found)

    def _intact(self, name: str) -> bool:
        command, checksum = self._manifest[name]
        now = _file_checksum(self.path / name)
        return command == self._command and checksum in (_UNFINISHED, now)


def _file_checksum(file: Path) -> str:
    checksum = 0
    with file.open('rb') as stream:
        while block := stream.read(_BLOCK):
            checksum = zlib.crc32(block, checksum)
    return f'{checksum:08x}'
