"""A few made-up frames that take the chain through all of its kernels."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

INTRINSICS: dict[str, Any] = {'fx': 560.0, 'fy': 560.0, 'cx': 319.5, 'cy': 239.5, 'baseline': 0.05}
BLOCK = slice(180, 300), slice(260, 380)


def synthetic_frames(source: str, posed: bool = False) -> Iterator[dict[str, Any]]:
    """The fields of each `Frame`: a red block on a mottled table, from a camera that slides."""
    mottle = np.random.default_rng(0).integers(110, 190, (120, 160, 1), np.uint8)
    image: np.ndarray = cv2.resize(mottle.repeat(3, axis=2), (640, 480))
    image[BLOCK][..., :2] //= 4
    nearness = np.linspace(0.9, 1.7, 480, dtype=np.float32)[:, None].repeat(640, axis=1)
    nearness[BLOCK] = nearness[BLOCK].max()
    rows, columns = np.mgrid[:480, :640].astype(np.float32)

    def view(metres: float) -> np.ndarray:
        shifted = columns + metres * INTRINSICS['fx'] * nearness
        return cv2.remap(image, shifted, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)

    up = -np.array([0, 0.8 / 479 * INTRINSICS['fy'], 1.3])  # across the plane of that nearness
    _, y, z = up / np.linalg.norm(up)
    for index in (-2, -1, 0):
        pose = np.array([[1, 0, 0, 0.01 * index], [0, z, -y, 0], [0, y, z, 0], [0, 0, 0, 1]])
        yield {
            'pose': pose if posed else None,
            'image': view(0.01 * index),
            'depth': 1 / nearness if source == 'depth' else None,
            'right': view(0.01 * index + INTRINSICS['baseline']) if source == 'stereo' else None,
            'fixations': None if index else [(320, 240)],
        }
