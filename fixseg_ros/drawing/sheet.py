"""Captioned pictures side by side."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from fixseg_ros.drawing.overlay import FONT, INK

_GAP = 10
_CAPTION_HEIGHT = 38
_CAPTION_COLOUR = (240, 236, 232)


def draw_sheet(panels: Sequence[tuple[str, np.ndarray]]) -> np.ndarray:
    """Set (caption, BGR picture) pairs of one height in a row. Captions are ASCII."""
    columns = []
    for number, (caption, picture) in enumerate(panels):
        left = 0 if number else _GAP
        column = cv2.copyMakeBorder(
            picture, _GAP, _CAPTION_HEIGHT, left, _GAP, cv2.BORDER_CONSTANT, value=INK
        )
        origin = (left + 2, column.shape[0] - 13)
        cv2.putText(column, caption, origin, FONT, 0.6, _CAPTION_COLOUR, 1, cv2.LINE_AA)
        columns.append(column)
    return np.hstack(columns)
