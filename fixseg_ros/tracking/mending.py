"""An object that has been whole must be seen in pieces a few times before that is believed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from fixseg_ros.segmentation.segment import Segment
from fixseg_ros.tracking.matching import SAME_PLACE, overlap
from fixseg_ros.tracking.track import Track, look_of, shared_area

ESTABLISHED = 3  # sightings, before which the newest frame is believed at once
PATIENCE = 2  # frames in a row for which the pieces are put together again
WITHIN = 0.75  # the share of a piece that lies in the whole, and of the whole that the pieces fill
SURPLUS = 2.0  # how many times more of a colour a piece may have than the whole had


def mended(
    segments: Sequence[Segment],
    expected: Mapping[Track, Segment],
    image: np.ndarray,
    gain: float,
) -> list[Segment]:
    """The segments, with the pieces of each track's `expected` mask joined. Counts `broken` on."""
    for track, mask in expected.items():
        if not track.id or track.missed:
            continue
        pieces = [each for each in segments if shared_area(each, mask) > WITHIN * each.area]
        broken = len(pieces) > 1 and sum(each.area for each in pieces) > WITHIN * mask.area
        track.broken = track.broken + 1 if broken else 0
        if track.streak < ESTABLISHED or not 0 < track.broken <= PATIENCE:
            continue
        # If a piece was lately an object by itself, it is the whole that was the mistake.
        others = [it for other, it in expected.items() if 0 < other.missed < ESTABLISHED]
        if not any(
            piece.requested
            or any(overlap(piece, other) > SAME_PLACE for other in others)
            or _foreign(look_of(image, piece, gain) * piece.area / mask.area, track.look)
            for piece in pieces
        ):
            whole = _joined(pieces, image.shape)
            segments = [whole if it is pieces[0] else it for it in segments if it not in pieces[1:]]
    return list(segments)


def _foreign(part: np.ndarray, look: np.ndarray) -> bool:
    """Whether a part has colours that the whole lacked, as something put in front of it has."""
    return bool(np.minimum(part, SURPLUS * look).sum() < WITHIN * part.sum())


def _joined(pieces: Sequence[Segment], shape: tuple[int, ...]) -> Segment:
    mask = np.any([each.full(shape) for each in pieces], axis=0).view(np.uint8)
    seamless = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    whole = Segment.from_mask(seamless > 0, pieces[0].fixation)
    return replace(whole, goodness=min(each.goodness for each in pieces))
