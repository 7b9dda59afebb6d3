"""`run --map`: the file that a run goes on from, and saves its map in."""

from __future__ import annotations

import re
from pathlib import Path

from fixseg_ros.cli.progress import one_line, warn
from fixseg_ros.errors import InputError
from fixseg_ros.io.kept_map import KeptMap
from fixseg_ros.io.results.writer import RESULT_NAMES
from fixseg_ros.result import Result
from fixseg_ros.segmenter import Segmenter


class MapFile:
    """Loads the file if it is there. What would stop it being saved is refused before the run."""

    def __init__(self, path: Path, out: Path, segmenter: Segmenter, frame_id: str | None) -> None:
        self._file = KeptMap(path, segmenter, frame_id or '')
        if path.resolve() == out.resolve():
            raise InputError(f'{path} is the folder for the results; give --map another name')
        if path.resolve().parent != out.resolve():
            self._file.check_folder()
        elif re.fullmatch(RESULT_NAMES, path.name):
            raise InputError(f"{path} is one of the run's results; give --map another name")
        self._file.load()

    def save(self, last: Result | None) -> None:
        """Save after the `last` result that had a pose. A map that did not fit is left as it is."""
        path = self._file.path
        if last is None or (last.pose is None and not last.known):
            warn(f'the recording gave no usable poses, so {path} is not written')
            return
        if (saved := self._file.save(last.map_fits)) != path:
            cause = 'was changed meanwhile' if last.map_fits else 'does not fit the room in view'
            warn(f'{path} {cause}, so it is left as it is')
        if doubt := self._file.doubt:
            warn(doubt)
        print(f'saved map: {one_line(str(saved))}')
