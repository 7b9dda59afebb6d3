"""What a keyframe says of a mapped object that it did not find."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.pose import apply, inverse
from fixseg_ros.geometry.visibility import Visibility, project
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.tracking.appearance import colour_histogram, similarity
from fixseg_ros.tracking.object_map import LEAST_DRIFT, Entry

CORE = 0.6  # of its box: the part that the object itself surely fills
SMALLEST = 5.0  # px: the radius of an object of which a picture can tell
EMPTY, HIDDEN = 0.6, 0.3  # shares of its points
SAME_SIDE = math.cos(math.radians(25))  # from farther round, unseen furniture may hide it
BARE = 0.75  # the similarity of its place to what was around it, once it has gone
BARER = 0.1  # ... and by how much that must exceed the similarity to its own colours
UNLIKE = 0.7
FARTHER = 1.2  # of the range at which it has been found: beyond that, a miss says nothing
WIDEST_MARGIN = 90  # px from the border, within which drift may have put it out of view
AROUND = 8  # px: the width of its surroundings


class Absence(Enum):
    """Why an object was not found."""

    UNSEEN = auto()  # out of view, hidden or too far
    MISSED = auto()  # in plain view
    GONE = auto()


@dataclass(frozen=True, eq=False)
class Keyframe:
    """A keyframe at the working size, and its `pose` in the local frame.

    Attributes:
        gain: Brings `image` to the exposure of the histograms.
        ignore: The robot's own pixels, if any.
        mount: 3x3: the correction of the camera's mount that `pose` includes.
    """

    image: np.ndarray
    gain: float
    labels: np.ndarray
    ignore: np.ndarray | None
    geometry: Geometry
    pose: np.ndarray
    mount: np.ndarray


def explain_absence(entry: Entry, keyframe: Keyframe, drift: float, displaced: bool) -> Absence:
    """Look at an entry's place, which may be off by `drift` metres.

    Args:
        displaced: Whether another object's box is there now.
    """
    geometry, box, to_camera = keyframe.geometry, entry.box, inverse(keyframe.pose)
    offset = box.centre - keyframe.pose[:3, 3]
    distance = math.hypot(*offset.tolist())
    core = apply(to_camera, box.corners(CORE))
    pixels, in_view = project(core, geometry)
    scale = geometry.camera.fx / distance
    room = np.minimum(pixels, np.array(keyframe.labels.shape[::-1]) - pixels).min()
    margin = min((drift - LEAST_DRIFT) * scale, WIDEST_MARGIN)
    if not in_view.all() or room < margin or box.radius * scale < SMALLEST:
        return Absence.UNSEEN
    place = _filled(pixels)
    if keyframe.ignore is not None and keyframe.ignore[place.window][place.mask].mean() > HIDDEN:
        return Absence.UNSEEN

    measured = geometry.ranged and len(entry.shape.points) > 0
    front = apply(to_camera, box.centre) * max(1 - 2 * box.radius / distance, 0.1)
    points = apply(to_camera, entry.shape.points) if measured else core - core.mean(axis=0) + front
    seen = Visibility.of(points, geometry)
    # Its lower points are too near to its surface to be seen through.
    if (
        measured
        and seen.empty[entry.shape.points[:, 2].argsort()[len(points) // 2 :]].mean() > EMPTY
    ):
        return Absence.GONE
    covered = (keyframe.labels[place.window][place.mask] > 0).mean() > HIDDEN
    if not displaced and (covered or seen.hidden.mean() > HIDDEN):
        return Absence.UNSEEN

    before = box.centre - entry.seen_from
    same_side = offset @ before > SAME_SIDE * distance * math.hypot(*before.tolist())
    colours = colour_histogram(keyframe.image, place, keyframe.gain)
    own, bare = (similarity(colours, each) for each in (entry.histogram, entry.surroundings))
    if own < UNLIKE and (displaced or (same_side and bare > max(BARE, own + BARER))):
        return Absence.GONE
    plain = (same_side or measured) and distance < FARTHER * entry.farthest
    return Absence.MISSED if plain and own > UNLIKE else Absence.UNSEEN


def surroundings(segment: Segment, keyframe: Keyframe) -> np.ndarray:
    """The colour histogram of what lies around an object, but for other objects."""
    (x, y), (height, width) = segment.corner, segment.mask.shape
    left, top = max(x - AROUND, 0), max(y - AROUND, 0)
    labels = keyframe.labels[top : y + height + AROUND, left : x + width + AROUND]
    ring = Segment(labels == 0, (left, top), segment.fixation)
    return colour_histogram(keyframe.image, ring, keyframe.gain)


def _filled(pixels: np.ndarray) -> Segment:
    """The convex hull of (n, 2) pixels."""
    hull = cv2.convexHull(np.rint(pixels).astype(np.int32))
    x, y, width, height = cv2.boundingRect(hull)
    mask = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), hull - (x, y), (1,))
    return Segment(mask.view(bool), (x, y), (x, y))
