"""A run's results on disk: labels/, overlays/, objects.jsonl, and the files that sum it up."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fixseg_ros.drawing.overlay import draw_overlay
from fixseg_ros.frame import Frame
from fixseg_ros.io.images import encode_image
from fixseg_ros.io.recording import Skipped
from fixseg_ros.io.results.coco_file import COCO, CocoFile
from fixseg_ros.io.results.map_files import MAP, MAP_PICTURE, MapFiles
from fixseg_ros.io.results.output_folder import OutputFolder
from fixseg_ros.io.results.records import EMPTY, describe
from fixseg_ros.io.results.video_file import VIDEO, VideoFile
from fixseg_ros.result import Result
from fixseg_ros.runtime.threads import background

VERSION = 1
OBJECTS = 'objects.jsonl'
SKIPPED = 'skipped'  # a status in addition to those of `Status`
_COCO_NAMES = rf'images/[0-9]{{8}}\.jpg|{re.escape(COCO)}'
RESULT_NAMES = '|'.join(
    [r'labels/[0-9]{8}\.png|overlays/[0-9]{8}\.jpg', _COCO_NAMES]
    + [re.escape(name) for name in (OBJECTS, MAP, MAP_PICTURE, VIDEO)]
)


class ResultsWriter:
    """Writes each frame as it comes. Use it in a `with` block.

    A frame's line is written after its images, and all three are taken back if one fails.
    So however a run ends, it leaves whole frames, with their map, COCO file and video.
    """

    def __init__(
        self,
        out: OutputFolder,
        fixed_frame: str | None = None,
        coco: bool = False,
        video: bool = False,
    ) -> None:
        self.count = 0
        self.map = MapFiles(out, fixed_frame)
        self._out = out
        self._summaries: list[MapFiles | VideoFile | CocoFile] = [self.map]
        self._summaries += [VideoFile(out)] if video else []
        self._summaries += [CocoFile(out)] if coco else []

    def __enter__(self) -> ResultsWriter:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        # A disk that is full fails again here, and the first error is the one to tell.
        with contextlib.suppress(*[OSError] * bool(kind)), contextlib.ExitStack() as stack:
            for summary in self._summaries:
                stack.callback(summary.close)

    def write(self, frame: Frame, result: Result, name: str | None = None) -> None:
        """Add the next frame. `name` is the file that it came from."""
        labels = background(encode_image, '.png', result.labels)
        overlay = draw_overlay(frame.image, result)
        picture = encode_image('.jpg', overlay)
        self._add(frame.stamp, name, describe(result), labels.result(), picture)
        for summary in self._summaries:
            summary.add(self.count - 1, frame, result, overlay)

    def skip(self, skipped: Skipped) -> None:
        """Add a frame with no objects and the reason, so that later frames keep their numbers."""
        described = {'status': SKIPPED, 'reason': skipped.reason, **EMPTY}
        labels = encode_image('.png', np.zeros(skipped.size[::-1], np.uint16))
        self._add(skipped.stamp, None, described, labels, None)

    def _add(
        self,
        stamp: float,
        name: str | None,
        described: dict[str, Any],
        labels: bytes,
        overlay: bytes | None,
    ) -> None:
        index = self.count
        labels_name = f'labels/{index:08}.png'
        images = {labels_name: labels, f'overlays/{index:08}.jpg': overlay}
        record = {
            'version': VERSION,
            'frame': index,
            'stamp': float(stamp),
            'input': name,
            'labels': labels_name,
            **described,
        }
        line = json.dumps(record, separators=(',', ':')).encode() + b'\n'
        try:
            for file, contents in images.items():
                if contents is not None:
                    self._out.write(file, contents)
            self._out.append(OBJECTS, line)
        except BaseException:
            for file in images:
                self._out.remove(file)
            raise
        self.count = index + 1


def results_output(
    folder: Path,
    overwrite: bool = False,
    inputs: Sequence[Path] = (),
    coco: bool = False,
    video: bool = False,
) -> OutputFolder:
    """Check that a run's results may be written here."""
    unused = '|'.join([_COCO_NAMES] * (not coco) + [re.escape(VIDEO)] * (not video))
    return OutputFolder(
        folder, 'run', RESULT_NAMES, unused=unused, overwrite=overwrite, inputs=inputs
    )
