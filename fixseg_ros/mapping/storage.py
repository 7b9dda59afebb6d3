"""Saving and loading a room's map, so that no file is overwritten by a worse one."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from fixseg_ros.errors import InputError
from fixseg_ros.mapping.map_file import StoredMap
from fixseg_ros.mapping.room import Room
from fixseg_ros.runtime.files import expanded


class Storage:
    """Remembers which file the map came from, and which could not be loaded."""

    def __init__(self) -> None:
        self._unreadable: set[Path] = set()
        self.forget()

    def forget(self) -> None:
        """Note that the map has been cleared."""
        self._loaded: Path | None = None
        self._models = ''  # the detector's, to which the map's embeddings belong
        self._frame_id = ''  # as the loaded file names it

    def name_models(self, models: str) -> None:
        """Note the detector that is to add to the map."""
        if self._models not in ('', models):
            raise InputError(f'the map was made with the models {self._models}; reset it first')
        self._models = models

    def save(self, room: Room, path: str | os.PathLike[str], frame_id: str) -> None:
        """As `Segmenter.save_map`."""
        file = expanded(path).resolve()
        if file == self._loaded and not room.map.fits:
            raise InputError(f'the map in {path} does not fit this room; save under another name')
        if file in self._unreadable and file.exists():
            raise InputError(f'{path} could not be loaded, so it is kept; save under another name')
        try:
            named = frame_id or self._frame_id
            replace(room.store(), models=self._models, frame_id=named).write(file)
        except OSError as error:
            raise InputError(f'cannot save the map {path}: {error.strerror or error}') from None
        self._unreadable.discard(file)

    def load(self, room: Room, path: str | os.PathLike[str], frame_id: str, models: str) -> None:
        """As `Segmenter.load_map`, with the detector's `models` or none."""
        file = expanded(path).resolve()
        if file.exists():
            self._unreadable.add(file)
        stored = StoredMap.read(expanded(path), frame_id)
        if models and stored.models not in ('', models):
            raise InputError(
                f'cannot load the map {path}: it was made with the models {stored.models}, not '
                f'{models}; give those as models, or go without the detector'
            )
        room.load(stored)
        self._unreadable.discard(file)
        self._loaded, self._models, self._frame_id = file, stored.models or models, stored.frame_id
