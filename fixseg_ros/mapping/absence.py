"""What a keyframe says of a landmark that it did not find."""

from __future__ import annotations

import math
from enum import Enum, auto

import cv2
import numpy as np

from fixseg_ros.geometry.pose import apply
from fixseg_ros.geometry.visibility import project
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.mapping.landmark import Landmark
from fixseg_ros.mapping.look import bareness, unlikeness
from fixseg_ros.mapping.parameters import MODEL
from fixseg_ros.mapping.sighting import Keyframe


class Absence(Enum):
    """Why a landmark was not found."""

    UNSEEN = auto()  # out of view, hidden, too far, or in a dark or blurred picture
    MISSED = auto()  # something like it is there, but has no mask
    CHANGED = auto()  # its place shows something else, which may only hide it
    EMPTY = auto()


def explain_absence(landmark: Landmark, keyframe: Keyframe, displaced: bool) -> Absence:
    """Look at a landmark's place. It is `displaced` if another object's box is there now."""
    geometry, box, estimate = keyframe.geometry, landmark.shape.box, landmark.estimate
    if box is None:
        return Absence.UNSEEN
    offset, before = box.centre - keyframe.pose[:3, 3], box.centre - estimate.origin
    distance = math.hypot(*offset.tolist())
    core = box.corners(0.6)  # which the object itself surely fills
    pixels, in_view = project(apply(keyframe.to_optical, core), geometry)
    scale = geometry.camera.fx / distance
    margin = np.minimum(pixels, np.array(keyframe.labels.shape[::-1]) - pixels).min()
    drift = landmark.drift(keyframe.travelled)
    if not in_view.all() or margin < 2 * drift * scale or box.radius * scale < MODEL.smallest:
        return Absence.UNSEEN

    points = landmark.shape.points
    measured = geometry.ranged and len(points) > 0
    seen = keyframe.sees(
        points if measured else core - offset * min(2 * box.radius / distance, 0.9)
    )
    place = _filled(pixels)
    look = keyframe.look_at(place)
    own, bare = float(unlikeness(look, estimate.look)), bareness(look, estimate.look)
    if measured:
        # Its lower points are too near to its surface to be seen through. The others are put as far
        # back as its place may be off, or one that is only a little farther would seem gone.
        upper = points[points[:, 2].argsort()[len(points) // 2 :]]
        noise = 2 * math.hypot(MODEL.range_noise * distance, drift)
        through = keyframe.sees(upper + offset * (noise / distance)).empty.mean()
        alike = keyframe.legible and own < MODEL.gate / 4
        # What still looks as it did may be off to one side, if it is small against the drift.
        if through > 2 * MODEL.hidden and not (alike and box.size.min() < 2 * drift):
            return Absence.EMPTY
    if not keyframe.legible:
        return Absence.UNSEEN
    covered = not measured and (keyframe.labels[place.window][place.mask] > 0).mean() > MODEL.hidden
    same_side = offset @ before > math.cos(MODEL.same_side) * distance * math.hypot(
        *before.tolist()
    )
    as_near = distance < landmark.farthest * (1 + MODEL.size_noise)
    if not displaced and (covered or seen.hidden.mean() > MODEL.hidden):
        return Absence.CHANGED if same_side and as_near else Absence.UNSEEN

    if own > MODEL.gate / 2 and (displaced or (same_side and bare < min(own, MODEL.gate) / 3)):
        return Absence.EMPTY
    if not (as_near and (same_side or measured)):
        return Absence.UNSEEN
    return Absence.MISSED if own < MODEL.gate / 2 else Absence.CHANGED


def _filled(pixels: np.ndarray) -> Segment:
    """The convex hull of (n, 2) pixels."""
    hull = cv2.convexHull(np.rint(pixels).astype(np.int32))
    x, y, width, height = cv2.boundingRect(hull)
    mask = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), hull - (x, y), (1,))
    return Segment(mask.view(bool), (x, y), (x, y))
