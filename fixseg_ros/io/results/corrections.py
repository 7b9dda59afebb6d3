"""A user's corrected labels, which are worthless without the pictures that they name."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Collection
from pathlib import Path

from fixseg_ros.errors import InputError

IMAGES = 'images'


def check_unreferenced(folder: Path, stale: Collection[str]) -> None:
    """Refuse to replace these files of a folder, if another one there names one in images/."""
    images = {Path(name).name.encode() for name in stale if name.startswith(f'{IMAGES}/')}
    for file in sorted(folder.rglob('*')) if images else ():
        if file.relative_to(folder).as_posix() not in stale and images & _named_in(file):
            raise InputError(
                f'{file} labels the pictures in {folder / IMAGES}, so they are not replaced; '
                'choose another folder, or move it away with a copy of them'
            )


def _named_in(file: Path) -> set[bytes]:
    """Label Studio and CVAT export JSON or XML, which they deliver in a zip file."""
    suffix, text = file.suffix.lower(), b''
    if suffix in ('.json', '.xml') and file.is_file():
        text = file.read_bytes()
    elif suffix == '.zip' and zipfile.is_zipfile(file):
        try:
            with zipfile.ZipFile(file) as archive:
                listings = (name for name in archive.namelist() if name.endswith(('.json', '.xml')))
                text = b''.join(map(archive.read, listings))
        except Exception as error:  # each kind of damage or encryption has its own
            raise InputError(f'cannot tell what {file} labels ({error}); move it away') from None
    return set(re.findall(rb'[0-9]{8}\.jpg', text))
