"""A COCO JSON file of instance masks, as labelled stills."""

from __future__ import annotations

import json
import warnings
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from pycocotools import mask as rle

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.io.images import read_image
from fixseg_ros.io.recording import Warn
from fixseg_ros.io.scene import UNJUDGED, Scene, Shot, StoredShots

FEWEST_CORNERS = 3


def read_coco(path: Path, warn: Warn = warnings.warn) -> list[Scene]:
    """A scene for each image, which is read when indexed. Categories are ignored.

    An image with no annotation has no labels: tools also export those that nobody has opened yet.
    """
    try:
        content = json.loads(path.read_bytes())
        annotations = defaultdict(list)
        for each in _instances(content):
            annotations[each['image_id']].append(each)
        crowds = sum(map(_is_crowd, content['annotations']))
        stills = [
            _Still(_image_path(path, each['file_name']), each, annotations[each['id']], path)
            for each in content['images']
        ]
    except KeyError as error:
        raise InputError(f'{path} lacks {error}; export it as COCO instance segmentation') from None
    except InputError:
        raise
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f'{path} is not COCO JSON: {error}') from None
    if not stills:
        raise InputError(f'{path} lists no image')
    if crowds:
        total = len(content['annotations'])
        warn(f'{path}: {crowds} of its {total} annotations are crowds (iscrowd), and are left out')
    return [Scene(each.image.stem, each) for each in stills]


def _instances(content: dict[str, Any]) -> list[dict[str, Any]]:
    """Label Studio imports each mask's bbox as a region of its own, and exports that too."""
    annotations, info = content['annotations'], content.get('info')
    if isinstance(info, dict) and info.get('contributor') == 'Label Studio':
        return [each for each in annotations if each.get('segmentation')] or annotations
    return annotations


def _is_crowd(annotation: dict[str, Any]) -> bool:
    """CVAT sets `iscrowd` on every brush mask. It gives each shape the attribute `occluded`."""
    return bool(annotation.get('iscrowd')) and 'occluded' not in (
        annotation.get('attributes') or ()
    )


def _image_path(listing: Path, name: str) -> Path:
    """Tools put the images beside the file, in images/ there, or in images/ one folder up."""
    folder, parts = listing.parent, PureWindowsPath(name).parts  # which takes either slash
    subset = listing.stem.removeprefix('instances_')
    places = folder, folder / 'images', folder / '../images', folder / '../images' / subset
    for candidate in (place.joinpath(*tail) for tail in (parts, parts[-1:]) for place in places):
        if candidate.is_file():
            return candidate
    raise InputError(f'{listing} names {name}, which is neither beside it nor in images/')


@dataclass(frozen=True, eq=False)
class _Still(StoredShots):
    image: Path
    entry: dict[str, Any]
    annotations: list[dict[str, Any]]
    listing: Path

    def __len__(self) -> int:
        return 1

    def _read(self, index: int) -> Shot:
        image = read_image(self.image)
        try:
            return Shot(Frame(image), self._label(*image.shape[:2]) if self.annotations else None)
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f'{self.listing}, {self.image.name}: {error}') from None

    def _label(self, height: int, width: int) -> np.ndarray:
        stated = self.entry.get('width') or width, self.entry.get('height') or height
        if stated != (width, height):
            raise ValueError(
                f'it was labelled at {stated[0]}x{stated[1]}, but is {width}x{height} when upright'
            )
        if len(self.annotations) >= UNJUDGED:
            raise ValueError(f'it has {len(self.annotations)} objects; the limit is {UNJUDGED - 1}')
        coded = [_run_lengths(each, height, width) for each in self.annotations]
        label = np.zeros((height, width), np.uint8)
        # Where masks overlap, the smaller is probably in front.
        for index in np.argsort(-rle.area(coded).astype(int), kind='stable'):
            crowd = _is_crowd(self.annotations[index])
            label[rle.decode(coded[index]) > 0] = UNJUDGED if crowd else index + 1
        return label


def _run_lengths(annotation: dict[str, Any], height: int, width: int) -> Any:
    shape = annotation.get('segmentation')
    if isinstance(shape, dict):
        if shape['size'] != [height, width]:
            raise ValueError(f'annotation {annotation.get("id")} is of another size than the image')
        return rle.frPyObjects(shape, height, width) if isinstance(shape['counts'], list) else shape
    polygons = [np.clip(each, -1, max(height, width)).tolist() for each in shape or ()]
    if not (polygons := [each for each in polygons if len(each) >= 2 * FEWEST_CORNERS]):
        raise ValueError(f'annotation {annotation.get("id")} has no mask; a box is not enough')
    return rle.merge(rle.frPyObjects(polygons, height, width))
