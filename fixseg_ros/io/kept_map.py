"""A map that lasts in one file, from one run or one start of the node to the next."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from fixseg_ros.errors import InputError
from fixseg_ros.runtime.files import replacing
from fixseg_ros.segmenter import Segmenter


class KeptMap:
    """Overwrites only what it has itself loaded or saved, and only with a map of the same room.

    Any other map goes beside the file, as `home.new1.map`.

    Attributes:
        frame_id: The name of the fixed frame, or ''.
        spare: A copy of the file as it was loaded, kept while the room in view may be another.
    """

    def __init__(self, path: Path, segmenter: Segmenter, frame_id: str) -> None:
        self.path, self._segmenter, self.frame_id = path, segmenter, frame_id
        self._checksum: int | None = None  # of the file, as it was last loaded or saved
        self._loaded = b''
        self._beside: Path | None = None
        self.spare: Path | None = None

    @property
    def doubt(self) -> str | None:
        """What to tell the user while there is a spare."""
        if not self.spare:
            return None
        return (
            f'too little of {self.path} came into view to know that this is its room. What was '
            f'seen is added to it, and the map from before is kept as {self.spare}'
        )

    def check_folder(self) -> None:
        """Raise if the map could not be saved."""
        with self._failing('save'):
            folder = self.path.resolve().parent
            usable = folder.is_dir() and os.access(folder, os.W_OK)
        if not usable:
            raise InputError(
                f'cannot save the map {self.path}: {folder} is no folder that can be written'
            )

    def load(self) -> bool:
        """Go on from the file, if it is there."""
        with self._failing('load'):
            if not self.path.exists():
                return False
            self._segmenter.load_map(self.path, self.frame_id)
            self._loaded = self.path.read_bytes()
        self._checksum = zlib.crc32(self._loaded)
        return True

    def save(self, fits: bool) -> Path:
        """Write the map, and give where. `fits` is the newest result's `map_fits`."""
        with self._failing('save'):
            ours = self._is_ours()
            untested = self._segmenter.map_untested
            if ours and fits:
                if untested and self._loaded and not self.spare:
                    with replacing(spare := _free_name(self.path, 'old')) as file:
                        file.write(self._loaded)
                    self.spare = spare
                self._segmenter.save_map(self.path, self.frame_id)
                self._checksum = zlib.crc32(self.path.read_bytes())
                if not untested:
                    self._drop_spare()
                return self.path
            # Until the misfit showed, what was seen in this room was added to the other's map.
            if ours and self._loaded and self._checksum != zlib.crc32(self._loaded):
                with replacing(self.path) as file:
                    file.write(self._loaded)
                self._checksum = zlib.crc32(self._loaded)
            if ours:
                self._drop_spare()
            self._beside = self._beside or _free_name(self.path, 'new')
            self._segmenter.save_map(self._beside, self.frame_id)
            return self._beside

    def set_aside(self) -> Path | None:
        """Make way for another map. Gives the file's new name, such as `home.old1.map`, if any."""
        checksum, self._loaded, self._beside, self.spare = self._checksum, b'', None, None
        with self._failing('keep a copy of'):
            try:
                if checksum is None or not (self.path.exists() and self._is_ours()):
                    return None
                file = self.path.resolve()
                return file.rename(_free_name(file, 'old'))  # which a full disk allows
            finally:
                self._checksum = None

    def _drop_spare(self) -> None:
        if self.spare:
            self.spare.unlink(missing_ok=True)
        self.spare = None

    def _is_ours(self) -> bool:
        if not self.path.exists():
            return True
        return self._checksum is not None and self._checksum == zlib.crc32(self.path.read_bytes())

    @contextmanager
    def _failing(self, action: str) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError) as error:  # the second is for links that lead in a circle
            cause = getattr(error, 'strerror', None) or error
            raise InputError(f'cannot {action} the map {self.path}: {cause}') from None


def _free_name(path: Path, kind: str) -> Path:
    names = (path.with_name(f'{path.stem}.{kind}{n}{path.suffix}') for n in count(1))
    return next(each for each in names if not each.exists())
