"""The object map from above: surfaces, boxes with ids and pictures, the path, and a scale."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from fixseg_ros.drawing.overlay import FONT, INK, WHITE, Colour, colour_of
from fixseg_ros.geometry.boxes.box import Box
from fixseg_ros.mapping.listing import KnownObject
from fixseg_ros.mapping.surfaces import KnownSurface

_LONG_SIDE, _SHORT_SIDE, _MARGIN = 1200, 420, 70  # pixels
_LEAST_EXTENT = 1.0  # metres
_GRID: Colour = (228, 228, 228)
_FAINT: Colour = (125, 120, 115)
_PATH: Colour = (190, 110, 30)
_LOW, _HIGH = np.array([240, 238, 236]), np.array([170, 205, 228])  # a floor, and a table
_TABLE_HEIGHT = 0.8  # metres over the lowest surface
_TEXT = 0.45
_PICTURED, _SMALLEST = 0.12, 16  # the share of the page for pictures, and the pixels of their side
_NEAR, _FAR = 110, 400  # pixels from its object to a label: without a picture, and with one
_WAYS = np.array(
    [(math.cos(e * math.pi / 4), math.sin(e * math.pi / 4)) for e in (6, 0, 2, 4, 7, 1, 3, 5)]
)
_CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])


@dataclass(frozen=True)
class _View:
    """x runs right and y up the page."""

    centre: np.ndarray
    scale: float  # pixels a metre
    size: tuple[int, int]

    def pixels(self, points: np.ndarray) -> np.ndarray:
        offsets = (np.asarray(points)[..., :2] - self.centre) * (self.scale, -self.scale)
        return np.rint(offsets + np.divide(self.size, 2)).astype(np.int32)


def draw_map(
    objects: Sequence[KnownObject],
    surfaces: Sequence[KnownSurface],
    path: np.ndarray,
    around: Sequence[np.ndarray] = (),
    side: int = _LONG_SIDE,
) -> np.ndarray:
    """A BGR picture. `path` is the camera's (n, 3) positions, in the same fixed frame.

    Args:
        around: More (n, 3) points that the picture must hold.
        side: Its longer one, in pixels.
    """
    surfaces = sorted((s for s in surfaces if len(s.outline)), key=lambda s: s.outline[:, 2].mean())
    corners = [_corners(each.box) for each in objects]
    view = _fit(np.vstack([path, *corners, *(each.outline for each in surfaces), *around]), side)
    canvas = np.full((*view.size[::-1], 3), WHITE, np.uint8)
    heights = [float(each.outline[:, 2].mean()) for each in surfaces]
    for surface, height in zip(surfaces, heights, strict=True):
        fill = _LOW + (_HIGH - _LOW) * min((height - heights[0]) / _TABLE_HEIGHT, 1)
        cv2.fillPoly(canvas, [view.pixels(surface.outline)], fill.tolist())
    for surface in surfaces:  # also those under a table
        cv2.polylines(canvas, [view.pixels(surface.outline)], True, _FAINT, 1, cv2.LINE_AA)
    _grid(canvas, view)
    if len(path):
        _path(canvas, view.pixels(path))
    taken = np.zeros(canvas.shape[:2], np.uint8)
    footprints = [cv2.convexHull(view.pixels(each))[:, 0] for each in corners]
    for index in sorted(range(len(objects)), key=lambda index: objects[index].box.centre[2]):
        cv2.fillConvexPoly(canvas, footprints[index], colour_of(objects[index].id))
        cv2.polylines(canvas, [footprints[index]], True, INK, 1, cv2.LINE_AA)
        cv2.fillConvexPoly(taken, footprints[index], 1)
    # The pictures shrink so as to leave most of the page free, until they would show nothing.
    side = min(int(math.sqrt(_PICTURED * taken.size / max(len(objects), 1))), view.size[0] // 20)
    for known, footprint in zip(objects, footprints, strict=True):
        picture = _fitted(known.picture, side) if side >= _SMALLEST and known.picture.size else None
        _label(
            canvas, taken, f'{known.id} {known.name}'.strip(), footprint.mean(axis=0), INK, picture
        )
    for surface, height in zip(surfaces, heights, strict=True):
        corner = view.pixels(surface.outline[surface.outline[:, 1].argmax()])
        _label(
            canvas, taken, f'surface {surface.id}, z {round(height, 2) + 0.0:.2f} m', corner, _FAINT
        )
    return canvas


def _corners(box: Box) -> np.ndarray:
    return Rotation.from_quat(box.orientation).apply(_CORNERS * box.size) + box.centre


def _fit(points: np.ndarray, side: int) -> _View:
    low, high = (
        end(points[:, :2], axis=0) if len(points) else np.zeros(2) for end in (np.min, np.max)
    )
    extent = np.maximum(high - low, _LEAST_EXTENT)
    scale = (side - 2 * _MARGIN) / extent.max()
    width, height = np.maximum(np.rint(extent * scale) + 2 * _MARGIN, _SHORT_SIDE).astype(int)
    return _View((low + high) / 2, float(scale), (int(width), int(height)))


def _grid(canvas: np.ndarray, view: _View) -> None:
    """Lines at a round number of metres with their coordinates, and a bar of that length."""
    (width, height), wanted = view.size, _LONG_SIDE / 12 / view.scale
    decade = 10.0 ** math.floor(math.log10(wanted))
    step = next(each * decade for each in (1, 2, 5, 10) if each * decade >= wanted)
    lines, half = np.full_like(canvas, 255), np.divide(view.size, 2) / view.scale
    first, last = np.ceil((view.centre - half) / step), np.floor((view.centre + half) / step)
    for axis in (0, 1):
        for value in np.arange(first[axis], last[axis] + 1) * step + 0.0:
            x, y = view.pixels(np.where(np.arange(2) == axis, value, view.centre)).tolist()
            lines[np.s_[y : y + 1] if axis else np.s_[:, x : x + 1]] = _GRID
            if 30 < (y if axis else x) < view.size[axis] - 70:
                place = (5, y - 4) if axis else (x + 4, height - 8)
                _write(canvas, f'{"xy"[axis]} {value:.9g}', place, _FAINT)
    cv2.multiply(canvas, lines, canvas, 1 / 255)
    right = width - 20
    left = right - round(step * view.scale)
    cv2.rectangle(canvas, (left, 30), (right, 34), INK, cv2.FILLED)
    _write(canvas, f'{step:g} m', (left, 23), INK)


def _path(canvas: np.ndarray, pixels: np.ndarray) -> None:
    """A line from a ring, where the camera started, to a dot."""
    cv2.polylines(canvas, [pixels], False, _PATH, 2, cv2.LINE_AA)
    start, end = tuple(pixels[0].tolist()), tuple(pixels[-1].tolist())
    cv2.circle(canvas, start, 8, _PATH, 2, cv2.LINE_AA)
    cv2.circle(canvas, end, 5, _PATH, cv2.FILLED, cv2.LINE_AA)
    _write(canvas, 'camera path, from the ring to the dot', (_MARGIN, 23), _PATH)


def _fitted(picture: np.ndarray, side: int) -> np.ndarray:
    size = [max(round(each * side / max(picture.shape[:2])), 1) for each in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def _label(
    canvas: np.ndarray,
    taken: np.ndarray,
    text: str,
    point: np.ndarray,
    colour: Colour,
    picture: np.ndarray | None = None,
) -> None:
    """Write in the nearest free place, under any picture, with a line to the point."""
    (width, height), _ = cv2.getTextSize(text, FONT, _TEXT, 1)
    rows, columns = (0, 0) if picture is None else picture.shape[:2]
    half = np.array([max(width, columns), height + rows + 2 * bool(rows)]) / 2 + 2
    radii = np.arange(6, _NEAR if picture is None else _FAR, 8)
    offsets = _WAYS * (half + radii[:, None, None])
    centres = (point + offsets.reshape(-1, 2)).clip(half, np.array(taken.shape[::-1]) - 1 - half)
    for left, top, right, bottom in (
        np.rint(np.hstack([centres - half, centres + half])).astype(int).tolist()
    ):
        if not taken[top:bottom, left:right].any():
            break
    taken[top:bottom, left:right] = 1
    start, end = np.rint([point, point.clip((left, top), (right, bottom))]).astype(int).tolist()
    cv2.line(canvas, tuple(start), tuple(end), colour, 1, cv2.LINE_AA)
    if picture is not None:
        canvas[top + 2 : top + 2 + rows, left + 2 : left + 2 + columns] = picture
    _write(canvas, text, (left + 2, bottom - 2), colour)


def _write(canvas: np.ndarray, text: str, place: tuple[int, int], colour: Colour) -> None:
    cv2.putText(canvas, text, place, FONT, _TEXT, colour, 1, cv2.LINE_AA)
