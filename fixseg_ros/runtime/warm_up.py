"""A few made-up frames that take the chain through all of its kernels."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.frame import SOURCES, Frame
from fixseg_ros.geometry.camera import Camera

_CAMERA = Camera(560.0, 560.0, 319.5, 239.5, baseline=0.05)
_BLOCK = slice(180, 300), slice(260, 380)


def rehearsal(source: str) -> Iterator[Frame]:
    """A red block on a mottled table, seen by a camera that slides to the right."""
    if source not in SOURCES:
        raise InputError(f'unknown source {source!r}: choose one of {", ".join(SOURCES)}')
    mottle = np.random.default_rng(0).integers(110, 190, (120, 160, 1), np.uint8)
    image: np.ndarray = cv2.resize(mottle.repeat(3, axis=2), (640, 480))
    image[_BLOCK][..., :2] //= 4
    nearness = np.linspace(0.9, 1.7, 480, dtype=np.float32)[:, None].repeat(640, axis=1)
    nearness[_BLOCK] = nearness[_BLOCK].max()
    rows, columns = np.mgrid[:480, :640].astype(np.float32)

    def view(metres: float) -> np.ndarray:
        shifted = columns + metres * _CAMERA.fx * nearness
        return cv2.remap(image, shifted, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)

    for index in (-2, -1, 0):
        yield Frame(
            view(0.01 * index),
            depth=1 / nearness if source == 'depth' else None,
            right=view(0.01 * index + _CAMERA.baseline) if source == 'stereo' else None,
            camera=_CAMERA,
            fixations=None if index else [(320, 240)],
        )
