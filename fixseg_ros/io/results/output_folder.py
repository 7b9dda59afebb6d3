"""A folder that a command writes into without harming what else is there."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.io.images import encode_image
from fixseg_ros.io.results.corrections import check_unreferenced

MANIFEST = '.fixseg-files'
MANIFEST_VERSION = 1
_HEADER = f'fixseg files {MANIFEST_VERSION}'
_BLOCK = 1 << 20  # bytes read at a time
_PARTIAL = re.compile(r'(.*/)?\.([^/]+)\.\w+\.part')  # its folder, and the name that it was to get


class OutputFolder:
    """Keeps a manifest of the files that it writes, and replaces none that it did not leave so.

    The manifest is a version line, then `command checksum path` for each file; later lines win.
    No result changes before the first write, so a run that fails at once costs none.

    Args:
        command: Who is writing.
        names: A regular expression for every relative path that may be written, at most one
            folder deep. Other files in the folder are no concern.
        unused: The same for those of `names` that will not be written this time. They are
            removed with the other results, but a file of the user's is not in their way.
        overwrite: Replace what any command wrote here before, unless it has been edited.
        repeatable: Without `overwrite`, still replace this command's own files.
        inputs: Files and folders that are being read, and so must not be replaced.
    """

    def __init__(
        self,
        path: Path,
        command: str,
        names: str,
        *,
        unused: str = '',
        overwrite: bool = False,
        repeatable: bool = False,
        inputs: Sequence[Path] = (),
    ) -> None:
        self.path = path
        self._command = command
        self._names, self._unused = re.compile(names), re.compile(unused)
        self._overwrite, self._repeatable, self._inputs = overwrite, repeatable, inputs
        self._begun = False
        self._written: dict[str, int] = {}
        self._replaceable()
        self._remove_partials()

    def write(self, name: str, contents: bytes) -> None:
        """Write a file, which appears whole or not at all."""
        with self.scratch(name) as partial:
            partial.write_bytes(contents)

    @contextlib.contextmanager
    def scratch(self, name: str) -> Iterator[Path]:
        """A hidden path to write to, which gets this name if the block ends well."""
        file = self._prepare(name)
        partial = file.with_name(f'.{file.name}.{os.getpid()}.part')
        try:
            yield partial
            self.adopt(name, partial)
        finally:
            partial.unlink(missing_ok=True)

    def write_image(self, name: str, pixels: np.ndarray) -> None:
        """Write a '.png' or '.jpg' file."""
        self.write(name, encode_image(Path(name).suffix, pixels))

    def adopt(self, name: str, finished: Path) -> None:
        """Move in a file that was written elsewhere on the same disk."""
        finished.replace(self._enter(name, _file_checksum(finished)))

    def append(self, name: str, contents: bytes) -> None:
        """Add to the end of a file, all of it or none."""
        before = self._written.get(name, 0)
        with self._enter(name, before).open('ab', buffering=0) as file:
            end, rest = file.tell(), contents
            try:
                while rest:  # a nearly full disk takes part of a write before it refuses
                    rest = rest[file.write(rest) :]
                self._note(name, zlib.crc32(contents, before))
            except BaseException:
                file.truncate(end)
                self._note(name, before)
                raise

    def remove(self, name: str) -> None:
        """Take a file back, if this object wrote it."""
        if self._written.pop(name, None) is not None:
            (self.path / name).unlink(missing_ok=True)

    def _enter(self, name: str, checksum: int) -> Path:
        file = self._prepare(name)
        if self._written.get(name) != checksum:
            self._note(name, checksum)
        return file

    def _prepare(self, name: str) -> Path:
        if not self._names.fullmatch(name):
            raise ValueError(f'{name} is not among the names that were checked')
        if not self._begun:
            self._begin()
        file = self.path / name
        if name not in self._written and os.path.lexists(file):
            raise _in_the_way(file)
        file.parent.mkdir(exist_ok=True)
        return file

    def _replaceable(self) -> list[str]:
        """The earlier files, or else an error for the first that must stay."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f'{self.path} is a file; name a folder to write into')
        manifest, reading = self._read_manifest(), {source.resolve() for source in self._inputs}
        names = [name for name in self._listing() if self._names.fullmatch(name)]
        names = [name for name in names if name in manifest or not self._unused.fullmatch(name)]
        for name in names:
            file = self.path / name
            if name not in manifest:
                raise _in_the_way(file)
            if reading & {file.resolve(), file.resolve().parent} - {self.path.resolve()}:
                raise InputError(f'{file} is an input of this run; choose another output folder')
            command, checksum = manifest[name]
            if not (self._overwrite or (self._repeatable and command == self._command)):
                raise InputError(
                    f'{file} already exists; choose another folder, or add --overwrite'
                )
            if not file.is_file() or checksum != f'{_file_checksum(file):08x}':
                raise InputError(
                    f'{file} has been changed since fixseg wrote it, so it is not replaced; '
                    'move or delete it, or choose another folder'
                )
        check_unreferenced(self.path, names)
        return names

    def _remove_partials(self) -> None:
        """Remove what a killed run was writing."""
        for match in map(_PARTIAL.fullmatch, self._listing()):
            if match and self._names.fullmatch(''.join(match.groups(''))):
                partial = self.path / match[0]
                (shutil.rmtree if partial.is_dir() else os.unlink)(partial)

    def _begin(self) -> None:
        stale = self._replaceable()  # again: minutes of compiling may have passed
        self.path.mkdir(parents=True, exist_ok=True)
        for name in stale:
            (self.path / name).unlink(missing_ok=True)
        # Files of another command stay on the manifest, so that --overwrite still knows them.
        kept = [
            f'{command} {checksum} {name}'
            for name, (command, checksum) in self._read_manifest().items()
            if not self._names.fullmatch(name)
        ]
        (self.path / MANIFEST).write_text('\n'.join([_HEADER, *kept, '']), 'utf-8')
        self._begun = True

    def _note(self, name: str, checksum: int) -> None:
        self._written[name] = checksum
        with (self.path / MANIFEST).open('a', encoding='utf-8') as manifest:
            manifest.write(f'{self._command} {checksum:08x} {name}\n')

    def _read_manifest(self) -> dict[str, tuple[str, str]]:
        file = self.path / MANIFEST
        text = file.read_text('utf-8', 'replace') if file.is_file() else ''
        header, _, body = text.partition('\n')
        entries = (
            re.findall(r'^(\S+) (\S+) (.+)\n', body, re.MULTILINE) if header == _HEADER else []
        )
        return {name: (command, checksum) for command, checksum, name in entries}

    def _listing(self) -> list[str]:
        found = (*self.path.glob('*'), *self.path.glob('*/*'))
        return sorted(file.relative_to(self.path).as_posix() for file in found)


def _in_the_way(file: Path) -> InputError:
    return InputError(
        f'{file} is in the way, and fixseg did not write it; move it, or choose another folder'
    )


def _file_checksum(file: Path) -> int:
    checksum = 0
    with file.open('rb') as stream:
        while block := stream.read(_BLOCK):
            checksum = zlib.crc32(block, checksum)
    return checksum
