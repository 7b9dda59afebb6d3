"""Simulated camera motion, so that a still with depth can test the motion source.

Texture moves exactly and lighting stays put, so flow is easier here than in real video.
The still holds nothing of what an object hides, so what it uncovers is smeared.
The constants, and the order of the random draws, are the scoring protocol: changing them
changes every figure for real images with simulated motion.
"""

from __future__ import annotations

import math

import cv2
import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.io.recording import FRAME_RATE
from fixseg_ros.io.scene import UNJUDGED, Scene, Shot

FRAMES = 3
HEADING = 0.4  # radians either side of straight left or right
STEP = (0.010, 0.016)  # metres a frame
ROLL = 0.3  # degrees a frame, at most
NOISE = 2.0  # grey levels, drawn afresh for each frame
_SMALL_HOLE = 4  # pixels: background further than this from any depth is put on the plane
_FARTHEST = 0.2  # 1/m: the plane ends at five metres
_PLANE_SAMPLING = 20  # every 20th background pixel is plenty for three coefficients
_UNCOVERED = 15  # pixels: the window in which an uncovered pixel finds its background


def glide(still: Scene, seed: int, share: float = 1.0) -> Scene:
    """Three colour frames from a camera that slides, with a slight roll, into the still's view.

    The still is the scene's last shot. Only the last frame is labelled, and none has depth.
    Training takes only a `share` of the slide at times.
    """
    shot = still.shots[-1]
    image, depth = shot.frame.image, shot.frame.depth
    if depth is None or not (np.isfinite(depth) & (depth > 0)).any():
        raise InputError(f'{still.name} has no depth, so camera motion cannot be simulated')
    label = np.zeros(depth.shape, np.uint8) if shot.label is None else shot.label
    nearness = _dense_nearness(depth, label)
    camera = shot.frame.camera or Camera.nominal(*depth.shape[::-1])

    random = np.random.default_rng(seed)
    heading = random.uniform(-HEADING, HEADING) + math.pi * random.integers(2)
    direction = np.array([math.cos(heading), math.sin(heading)])
    slide = share * random.uniform(*STEP) * camera.fx * direction
    roll = random.uniform(-ROLL, ROLL)
    shots = []
    for index in range(FRAMES):
        ago = FRAMES - 1 - index
        view = _view(image, nearness, ago * slide, ago * roll).astype(np.float32)
        view += NOISE * random.standard_normal(view.shape, np.float32)
        pixels = np.clip(view, 0, 255).astype(np.uint8)
        frame = Frame(pixels, index / FRAME_RATE, camera=shot.frame.camera)
        shots.append(Shot(frame, None if ago else shot.label))
    return Scene(still.name, shots, still.surface)


def _dense_nearness(depth: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Inverse depth with no holes: the nearest reading, or in wide background gaps the plane."""
    measured = np.isfinite(depth) & (depth > 0)
    distance, reading = cv2.distanceTransformWithLabels(
        np.uint8(1) - measured, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    readings = np.reciprocal(depth[measured], dtype=np.float32)  # OpenCV numbers them from 1
    nearness = cv2.medianBlur(readings[reading - 1], 5)

    y, x = (axis[::_PLANE_SAMPLING] for axis in np.nonzero(measured & (label == 0)))
    if len(x) >= 3:
        design = np.column_stack([x, y, np.ones(len(x))]).astype(np.float32)
        plane = np.linalg.lstsq(design, nearness[y, x], rcond=None)[0]
        y, x = np.nonzero((distance > _SMALL_HOLE) & ((label == 0) | (label == UNJUDGED)))
        nearness[y, x] = np.maximum(plane[0] * x + plane[1] * y + plane[2], _FARTHEST)
    return nearness


def _view(image: np.ndarray, nearness: np.ndarray, slide: np.ndarray, roll: float) -> np.ndarray:
    """The image once each pixel has moved by `slide` (x, y) times its nearness, then rolled."""
    height, width = nearness.shape
    grid = np.dstack(np.meshgrid(np.arange(width), np.arange(height)))
    landing = np.rint(grid + nearness[..., None] * slide).astype(np.intp)
    cells = np.ravel_multi_index((landing[..., 1], landing[..., 0]), nearness.shape, mode='clip')

    # A depth buffer. Where nothing lands, something was uncovered, and that is the far side.
    buffer = np.zeros(nearness.size, np.float32)
    np.maximum.at(buffer, cells.ravel(), nearness.ravel())
    seen = buffer.reshape(height, width)
    empty = seen == 0
    seen[empty] = nearness.max()
    seen[empty] = cv2.erode(seen, np.ones((_UNCOVERED, _UNCOVERED), np.uint8))[empty]

    edge = cv2.BORDER_REPLICATE
    origin = (grid - seen[..., None] * slide).astype(np.float32)
    rotation = cv2.getRotationMatrix2D((width / 2, height / 2), roll, 1.0)
    rolled = cv2.warpAffine(origin, rotation, (width, height), borderMode=edge)
    return cv2.remap(image, rolled[..., 0], rolled[..., 1], cv2.INTER_CUBIC, borderMode=edge)
