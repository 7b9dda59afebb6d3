"""The node's map between frames: loading, saving and forgetting it, and saying what went wrong."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from fixseg_ros.errors import InputError
from fixseg_ros.io.kept_map import KeptMap
from fixseg_ros.result import Result
from fixseg_ros.ros.health import Health
from fixseg_ros.runtime.files import expanded
from fixseg_ros.segmenter import Segmenter

SAVE_SECONDS = 60.0
WIPED = 3  # objects. So many do not all leave a room within one frame
# What `Health` may be missing because of the file. These matter even while the node is disabled.
SUBJECTS = LOADED, FITTING, SAVED = 'loaded map', 'fitting map', 'saved map'


class MapKeeper:
    """Only the thread that has the segmenter may call it. No fault of the file stops the node.

    Args:
        name: The parameter `map_file`.

    Attributes:
        count: How many objects the map has.
        saved_as: The file that it was last loaded from or saved in, or ''.
    """

    def __init__(self, name: str, segmenter: Segmenter, frame_id: str, health: Health) -> None:
        self._segmenter, self._health = segmenter, health
        path = expanded(name).absolute()
        self._file = KeptMap(path, segmenter, frame_id) if name else None
        self.count, self.saved_as, self._fits = 0, '', True
        self._saved: tuple[object, ...] = (), ()

    def load(self) -> bool:
        """Go on from the file, if there is one that can be used."""
        if self._file is None:
            return False
        try:
            self._file.check_folder()
        except InputError as error:
            self._health.set_missing(SAVED, str(error))
        try:
            loaded = self._file.load()
        except InputError as error:
            self._health.set_missing(LOADED, f'{error}. It is kept, and the new map goes beside it')
            return False
        self._health.set_missing(LOADED, None)
        if loaded:
            self._note_saved(self._file.path)
            self._health.info(f'loaded {self.count} objects from {self.saved_as}')
        return loaded

    def note(self, result: Result) -> None:
        """Take each result."""
        before, self.count = self.count, len(result.known)
        fitted, self._fits = self._fits, result.map_fits
        if fitted and not self._fits:
            self.save_changes(always=True)
        elif self._fits and before >= WIPED and not self.count:
            cause = result.pose_fault or 'check `memory` and the limits on size and workspace'
            # Limits only hide entries. Refused poses delete them, and the next save would too.
            copy = self._set_aside() if result.pose is None and self._saved[0] else ''
            cause = f'{cause}. A copy is in {copy}' if copy else cause
            self._health.warn('wiped map', f'the map has lost all its {before} objects: {cause}')
        if self._file and fitted != self._fits:
            misfit = (
                f'{self._file.path} is not of the room in view, or {self._file.frame_id} has '
                'started again. It is kept, and the new map goes beside it'
            )
            self._health.set_missing(FITTING, None if self._fits else misfit)

    def save(self) -> str:
        """Save now, and say what and where. Raises `InputError`."""
        if self._file is None:
            raise InputError('there is no file to save in; start the node with map_file:=FILE')
        try:
            path = self._file.save(self._fits)
        except InputError as error:
            self._health.set_missing(SAVED, str(error))
            raise
        self._health.set_missing(SAVED, None)
        if self._fits:
            self._health.set_missing(FITTING, self._file.doubt)
        moved = str(path) != self.saved_as
        self._note_saved(path)
        said = f'saved {self.count} objects in {path}'
        if moved:
            self._health.info(said)
        if path == self._file.path:
            self._health.set_missing(LOADED, None)
        elif self._fits and not self._health.is_missing(LOADED):
            why = f'another program has written {self._file.path}, so the map goes beside it'
            self._health.set_missing(SAVED, why)
        return said

    def save_changes(self, always: bool = False) -> None:
        """Save if the map has changed. A failure is left to the diagnostics."""
        if self._file and (always or self._contents() != self._saved):
            with suppress(InputError):
                self.save()

    def reset(self, frame_id: str) -> None:
        """Forget the map, once a copy is kept, and go on in this fixed frame."""
        self.save_changes()
        count, copy, file = self.count, self._set_aside(), self._file
        self._segmenter.reset()
        self.count, self._fits = 0, True
        self._health.set_missing(FITTING, None)
        if count:
            kept = f'a copy is in {copy}' if copy else 'there is no copy'
            self._health.warn('wiped map', f'the map of {count} objects was reset, and {kept}')
        if file and frame_id != file.frame_id:
            file.frame_id = frame_id
            self.load()  # which may have been refused only for its frame

    def _set_aside(self) -> str:
        """Keep what was last saved from being overwritten, and give the file that holds it."""
        copy, file = self.saved_as, self._file
        self.saved_as, self._saved = '', ((), ())
        try:
            if file and (moved := file.set_aside()) and copy == str(file.path):
                return str(moved)
        except InputError as error:
            self._health.set_missing(SAVED, str(error))
        return copy

    def _note_saved(self, path: Path) -> None:
        self._saved, self.saved_as = self._contents(), str(path)
        self.count = len(self._segmenter.known)

    def _contents(self) -> tuple[object, ...]:
        return self._segmenter.known, self._segmenter.known_surfaces
