"""The picture of a result: each object tinted, outlined and tagged with its id."""

from __future__ import annotations

import colorsys
import math
from functools import lru_cache

import cv2
import numpy as np

from fixseg_ros.result import Result

Colour = tuple[int, int, int]

INK: Colour = (34, 28, 24)
WHITE: Colour = (255, 255, 255)
FONT = cv2.FONT_HERSHEY_SIMPLEX
TINT = 0.38  # the colour's share in an object's pixels
_HUE_STEP = (math.sqrt(5) - 1) / 2  # the golden section keeps any run of ids far apart in hue
_SATURATIONS = (0.85, 0.6, 0.72)  # ids 5, 8 and 13 apart are nearest in hue, and differ in this
_LUMA = (0.114, 0.587, 0.299)  # ITU-R BT.601, in BGR order
_VGA_DIAGONAL = 800
_ROOMY = 0.7  # of the greatest distance from a mask's edge: where its tag may go


@lru_cache(maxsize=256)
def colour_of(id: int) -> Colour:
    """The bright BGR colour that this id always has."""
    rgb = colorsys.hsv_to_rgb((int(id) * _HUE_STEP) % 1, _SATURATIONS[int(id) % 3], 1.0)
    red, green, blue = (round(255 * value) for value in rgb)
    return blue, green, red


def draw_overlay(image: np.ndarray, result: Result) -> np.ndarray:
    """A copy of the BGR `image` with the result's objects drawn on it."""
    canvas = np.array(image, order='C')
    scale = max(0.6, math.hypot(*image.shape[:2]) / _VGA_DIAGONAL)
    tags = []
    for found in result.objects:
        x, y, width, height = found.bbox
        mask = result.labels[y : y + height, x : x + width] == found.id
        tint_mask(canvas, mask, (x, y), colour_of(found.id))
        tags.append((found, mask, (x, y)))
    for found, mask, corner in tags:
        outline_mask(canvas, mask, corner, colour_of(found.id), round(2 * scale))
    for found, mask, corner in tags:
        tag_mask(
            canvas, mask, corner, colour_of(found.id), f'{found.id} {found.name}'.strip(), scale
        )
    return canvas


def tint_mask(
    canvas: np.ndarray, mask: np.ndarray, corner: tuple[int, int], colour: Colour
) -> None:
    """Blend a colour into the pixels of a bool mask whose top left lies at `corner` (x, y)."""
    (x, y), (height, width) = corner, mask.shape
    window = canvas[y : y + height, x : x + width]
    blend = np.column_stack([(1 - TINT) * np.eye(3), TINT * np.array(colour)])
    cv2.copyTo(cv2.transform(window, blend), mask.astype(np.uint8), window)


def outline_mask(
    canvas: np.ndarray, mask: np.ndarray, corner: tuple[int, int], colour: Colour, thickness: int
) -> None:
    """Outline every part and hole of a mask."""
    contours, _ = cv2.findContours(
        mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=corner
    )
    # Straightening the pixel steps gives a smoother line from far fewer strokes.
    lines = [cv2.approxPolyDP(contour, 0.8, True) for contour in contours]
    cv2.polylines(canvas, lines, True, colour, thickness, cv2.LINE_AA)


def tag_mask(
    canvas: np.ndarray,
    mask: np.ndarray,
    corner: tuple[int, int],
    colour: Colour,
    text: str,
    scale: float = 1.0,
) -> None:
    """Write on a rounded tag in the mask's widest part, or just above a mask that it would hide."""
    size, stroke, radius = 0.45 * scale, max(1, round(scale)), round(9 * scale)
    width = cv2.getTextSize(text, FONT, size, stroke)[0][0]
    reach = max(0, width // 2 - radius // 2)
    x, y = np.add(_tag_place(mask, radius), corner)
    x = int(min(max(x, reach + radius), canvas.shape[1] - 1 - reach - radius))
    y = int(min(max(y, radius), canvas.shape[0] - 1 - radius))
    for shade, thickness in ((INK, 2 * (radius + stroke)), (colour, 2 * radius)):
        cv2.line(canvas, (x - reach, y), (x + reach, y), shade, thickness, cv2.LINE_AA)
    origin = (x - width // 2, y + round(4.5 * scale))
    ink = INK if np.dot(colour, _LUMA) > 128 else WHITE
    cv2.putText(canvas, text, origin, FONT, size, ink, stroke, cv2.LINE_AA)


def _tag_place(mask: np.ndarray, radius: int) -> tuple[int, int]:
    step = max(1, radius // 3)
    coarse = cv2.copyMakeBorder(
        mask[::step, ::step].astype(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT
    )
    clearance = cv2.distanceTransform(coarse, cv2.DIST_L2, 3)
    widest = float(clearance.max())
    if widest * step >= 1.5 * radius:
        # The very widest place of a long object leaps from end to end between frames.
        rows, columns = (clearance >= _ROOMY * widest).nonzero()
        middle = np.hypot(rows - rows.mean(), columns - columns.mean()).argmin()
        x, y = int(columns[middle]), int(rows[middle])
        return (x - 1) * step, (y - 1) * step
    top = np.flatnonzero(mask[0])
    return (int(top[len(top) // 2]) if len(top) else 0), -radius - 2
