"""A run's results on disk: labels/, overlays/ and objects.jsonl."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from fixseg_ros.drawing.overlay import draw_overlay
from fixseg_ros.frame import Frame
from fixseg_ros.recordings.output_folder import OutputFolder
from fixseg_ros.result import Object, Result

VERSION = 1
OBJECTS = 'objects.jsonl'
RESULT_NAMES = r'labels/[0-9]{8}\.png|overlays/[0-9]{8}\.jpg|objects\.jsonl'


class ResultsWriter:
    """Writes each frame as it comes. Use it in a `with` block.

    A frame's line is written after its images, and all three are taken back if one fails.
    So however a run ends, what it leaves is whole frames.
    """

    def __init__(self, out: OutputFolder) -> None:
        self.count = 0
        self._out = out
        self._lines: BinaryIO | None = None

    def __enter__(self) -> ResultsWriter:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._lines is not None:
            self._lines.close()
            self._out.finish(OBJECTS)

    def write(self, frame: Frame, result: Result, name: str | None = None) -> None:
        """Add the next frame. `name` is the file that it came from."""
        index = self.count
        labels, overlay = f'labels/{index:08}.png', f'overlays/{index:08}.jpg'
        record = {
            'version': VERSION,
            'frame': index,
            'stamp': float(frame.stamp),
            'input': name,
            'labels': labels,
            **describe(result),
        }
        line = json.dumps(record, separators=(',', ':')).encode() + b'\n'
        if self._lines is None:
            self._lines = self._out.open(OBJECTS)
        end = self._lines.tell()
        try:
            self._out.write_image(labels, result.labels)
            self._out.write_image(overlay, draw_overlay(frame.image, result))
            while line:  # a nearly full disk takes part of a write before it refuses
                line = line[self._lines.write(line) :]
            self.count = index + 1
        except BaseException:
            self.count = index
            self._lines.truncate(end)
            self._lines.seek(end)
            for written in (labels, overlay):
                (self._out.path / written).unlink(missing_ok=True)
            raise


def results_output(
    folder: Path, overwrite: bool = False, inputs: Sequence[Path] = ()
) -> OutputFolder:
    """Check that a run's results may be written here."""
    return OutputFolder(folder, 'run', RESULT_NAMES, overwrite=overwrite, inputs=inputs)


def describe(result: Result) -> dict[str, Any]:
    """A result in JSON's types, without its images."""
    plane = result.plane
    return {
        'status': result.status.value,
        'plane': plane and {'normal': _round(plane.normal), 'distance': _round(plane.distance)},
        'objects': [_describe_object(found) for found in result.objects],
    }


def _describe_object(found: Object) -> dict[str, Any]:
    box = found.box
    return {
        'id': int(found.id),
        'goodness': _round(found.goodness),
        'area': int(found.area),
        'bbox': [int(value) for value in found.bbox],
        'box': box and {name: _round(value) for name, value in vars(box).items()},
        'contour': found.contour.tolist(),
    }


def _round(value: Any) -> Any:
    return np.round(np.asarray(value, np.float64), 5).tolist()
