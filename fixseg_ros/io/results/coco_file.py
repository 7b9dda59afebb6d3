"""coco.json and images/: a run's masks for a labelling tool, and for `fixseg train`."""

from __future__ import annotations

import json
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from fixseg_ros.frame import Frame
from fixseg_ros.io.results.output_folder import OutputFolder
from fixseg_ros.result import Object, Result

VERSION = 1
COCO = 'coco.json'
_CATEGORY = {'id': 1, 'name': 'object', 'supercategory': 'object'}


class CocoFile:
    """Saves each frame as it was segmented, upright, and at the end lists them with their masks."""

    def __init__(self, out: OutputFolder) -> None:
        self._out = out
        self._images: list[dict[str, Any]] = []
        self._count = 0
        self._annotations = TemporaryFile()  # noqa: SIM115 (a long run's outgrow the memory)

    def add(self, index: int, frame: Frame, result: Result, overlay: np.ndarray) -> None:
        """Take the next frame."""
        name, (height, width) = f'images/{index:08}.jpg', result.labels.shape
        self._out.write_image(name, frame.image)
        self._images.append({'id': index + 1, 'file_name': name, 'width': width, 'height': height})
        for found in result.objects:
            self._count += 1
            annotation = {
                'id': self._count,
                'image_id': index + 1,
                'category_id': _CATEGORY['id'],
                'track_id': int(found.id),
                'iscrowd': 0,
                'area': int(found.area),
                'bbox': [int(value) for value in found.bbox],
                'segmentation': {'size': [height, width], 'counts': _runs(result.labels, found)},
            }
            text = json.dumps(annotation, separators=(',', ':'))
            self._annotations.write((',\n' * bool(self._annotations.tell()) + text).encode())

    def close(self) -> None:
        """Write the list, if there was a frame."""
        with self._annotations as annotations:
            if not self._images:
                return
            info = {'description': 'Masks by fixseg: model-labelled', 'version': str(VERSION)}
            head = {'info': info, 'licenses': [], 'categories': [_CATEGORY], 'images': self._images}
            with self._out.scratch(COCO) as partial, partial.open('wb') as file:
                file.write(json.dumps(head)[:-1].encode() + b', "annotations": [\n')
                annotations.seek(0)
                file.writelines(annotations)
                file.write(b'\n]}\n')


def _runs(labels: np.ndarray, found: Object) -> list[int]:
    """The lengths of the runs outside and inside it, down each column. A polygon has no holes."""
    (x, _, width, _), height = found.bbox, len(labels)
    inside = (labels[:, x : x + width] == found.id).ravel('F')
    changes = np.flatnonzero(np.diff(inside, prepend=False, append=False)) + x * height
    runs = np.diff([0, *changes, labels.size]).tolist()
    return runs if runs[-1] else runs[:-1]
