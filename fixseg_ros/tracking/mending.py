"""An object that has been whole must be seen in pieces a few times before that is believed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from fixseg_ros.segmentation.segment import Segment
from fixseg_ros.tracking.matching import VERY_ALIKE
from fixseg_ros.tracking.track import Track, look_of, resemblance, shared_area

ESTABLISHED = 3  # sightings, before which the newest frame is believed at once
PATIENCE = 2  # frames in a row for which the pieces are put together again
WITHIN = 0.75  # the share of a piece that lies in the whole, and of the whole that the pieces fill


def mended(
    segments: Sequence[Segment], track: Track, expected: Segment, image: np.ndarray, gain: float
) -> list[Segment]:
    """The segments, with any pieces of a track's `expected` mask joined. It counts `broken` on."""
    pieces = [each for each in segments if shared_area(each, expected) > WITHIN * each.area]
    broken = len(pieces) > 1 and sum(each.area for each in pieces) > WITHIN * expected.area
    track.broken = track.broken + 1 if broken else 0
    if track.streak < ESTABLISHED or not 0 < track.broken <= PATIENCE:
        return list(segments)
    whole = _joined(pieces, image.shape)
    # Something that has been put in front of the object changes its colours.
    changed = resemblance(track.look, look_of(image, whole, gain)) < VERY_ALIKE
    if changed or any(each.requested for each in pieces):
        return list(segments)
    return [whole if each is pieces[0] else each for each in segments if each not in pieces[1:]]


def _joined(pieces: Sequence[Segment], shape: tuple[int, ...]) -> Segment:
    mask = np.any([each.full(shape) for each in pieces], axis=0).view(np.uint8)
    seamless = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    whole = Segment.from_mask(seamless > 0, pieces[0].fixation)
    return replace(whole, goodness=min(each.goodness for each in pieces))
