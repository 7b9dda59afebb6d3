"""coco.json and images/: a run's masks for a labelling tool, and for `fixseg train`."""

from __future__ import annotations

import json
from tempfile import TemporaryFile
from typing import Any

import cv2
import numpy as np
from scipy.spatial import KDTree

from fixseg_ros.frame import Frame
from fixseg_ros.io.results.corrections import IMAGES
from fixseg_ros.io.results.output_folder import OutputFolder
from fixseg_ros.result import Object, Result

VERSION = 2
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
        name, (height, width) = f'{IMAGES}/{index:08}.jpg', result.labels.shape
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
                'segmentation': [_polygon(result.labels, found)],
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


def _polygon(labels: np.ndarray, found: Object) -> list[float]:
    """One outline x, y, x, y ... that holds exactly the object's pixel centres.

    Label Studio takes only polygons, and each for an object. So holes and further parts are joined
    to the first by a seam of no width.
    """
    x, y, width, height = found.bbox
    # On a grid of half pixels, the outline runs midway between the centres inside and outside.
    grid = np.zeros((2 * height + 1, 2 * width + 1), np.uint8)
    grid[1::2, 1::2] = labels[y : y + height, x : x + width] == found.id
    tent = np.array([1, 2, 1], np.float32)
    inside = cv2.sepFilter2D(grid, -1, tent, tent, borderType=cv2.BORDER_CONSTANT) >= 2
    contours, _ = cv2.findContours(inside.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    outline, *rings = (contour.reshape(-1, 2) for contour in contours)
    for ring in rings:
        distances, nearest = KDTree(outline).query(ring)
        start = distances.argmin()
        at = nearest[start]
        outline = np.vstack([outline[: at + 1], ring[start:], ring[: start + 1], outline[at:]])
    return (outline / 2 + (x, y)).ravel().tolist()
