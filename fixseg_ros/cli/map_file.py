"""`run --map`: the file that a run goes on from, and saves its map in."""

from __future__ import annotations

import os
import re
from itertools import count
from pathlib import Path

from fixseg_ros.cli.progress import one_line, warn
from fixseg_ros.errors import InputError
from fixseg_ros.io.results.writer import RESULT_NAMES
from fixseg_ros.result import Result
from fixseg_ros.segmenter import Segmenter


class MapFile:
    """Loads the file if it is there. What would stop it being saved is refused before the run."""

    def __init__(self, path: Path, out: Path, segmenter: Segmenter, frame_id: str | None) -> None:
        self._path, self._segmenter, self._frame_id = path, segmenter, frame_id or ''
        folder = path.resolve().parent
        if folder == out.resolve():
            if re.fullmatch(RESULT_NAMES, path.name):
                raise InputError(f"{path} is one of the run's results; give --map another name")
        elif not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(
                f'cannot save the map {path}: {folder} is no folder that can be written'
            )
        if path.exists():
            segmenter.load_map(path, self._frame_id)

    def save(self, last: Result | None) -> None:
        """Save after the `last` result that had a pose. A map that did not fit is left as it is."""
        path = self._path
        if last is None or (last.pose is None and not last.known):
            warn(f'the recording gave no usable poses, so {path} is not written')
            return
        if not last.map_fits:
            names = (path.with_name(f'{path.stem}.new{n}{path.suffix}') for n in count(1))
            path = next(each for each in names if not each.exists())
            warn(f'{self._path} does not fit the room in view, so it is left as it is')
        self._segmenter.save_map(path, self._frame_id)
        print(f'saved map: {one_line(str(path))}')
