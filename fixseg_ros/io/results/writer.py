"""A run's results on disk: labels/, overlays/ and objects.jsonl."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fixseg_ros.drawing.overlay import draw_overlay
from fixseg_ros.frame import Frame
from fixseg_ros.io.recording import Skipped
from fixseg_ros.io.results.output_folder import OutputFolder
from fixseg_ros.result import Object, Result

VERSION = 1
OBJECTS = 'objects.jsonl'
SKIPPED = 'skipped'  # a status in addition to those of `Status`
RESULT_NAMES = r'labels/[0-9]{8}\.png|overlays/[0-9]{8}\.jpg|objects\.jsonl'


class ResultsWriter:
    """Writes each frame as it comes. Use it in a `with` block.

    A frame's line is written after its images, and all three are taken back if one fails.
    So however a run ends, what it leaves is whole frames.
    """

    def __init__(self, out: OutputFolder) -> None:
        self.count = 0
        self._out = out

    def __enter__(self) -> ResultsWriter:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def write(self, frame: Frame, result: Result, name: str | None = None) -> None:
        """Add the next frame. `name` is the file that it came from."""
        overlay = draw_overlay(frame.image, result)
        self._add(frame.stamp, name, describe(result), result.labels, overlay)

    def skip(self, skipped: Skipped) -> None:
        """Add a frame with no objects and the reason, so that later frames keep their numbers."""
        empty: dict[str, Any] = {'plane': None, 'objects': []}
        described = {'status': SKIPPED, 'reason': skipped.reason, **empty}
        self._add(skipped.stamp, None, described, np.zeros(skipped.size[::-1], np.uint16), None)

    def _add(
        self,
        stamp: float,
        name: str | None,
        described: dict[str, Any],
        labels: np.ndarray,
        overlay: np.ndarray | None,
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
            for file, pixels in images.items():
                if pixels is not None:
                    self._out.write_image(file, pixels)
            self._out.append(OBJECTS, line)
        except BaseException:
            for file in images:
                self._out.remove(file)
            raise
        self.count = index + 1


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
