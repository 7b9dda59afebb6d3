"""The image network's training pictures: cropped, turned, recoloured, and pasted together."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering.noise import spread
from fixseg_ros.io.scene import UNJUDGED
from fixseg_ros.training.augment import Look

# A crop's size, and the range of its zoom. An arm or a chair is known by what it leads to, and by
# the border that cuts it, which only a whole picture shows.
PART, WHOLE = ((256, 192), (0.62, 1.45)), ((384, 288), (0.75, 1.7))
TURNED = 0.2  # the share of crops that are turned by any angle, and not by a few degrees
RECOLOURED = 0.6
BLIND = 0.1  # ... that lose their geometry
PASTED = 0.3  # ... and that get objects from other pictures, which also costs them their geometry
PASTED_SIZE = (12, 130)  # px: the root of such an object's area
MOST_ENLARGED = 1.8
FEWEST_PIXELS = 150  # of an object that is cut out


@dataclass(frozen=True, eq=False)
class Picture:
    """An image and its geometry as the image network reads them, and the image's uint8 labels."""

    image: np.ndarray
    geometry: np.ndarray
    label: np.ndarray


def random_crop(
    picture: Picture, donor: Callable[[], Picture], rng: Generator, whole: bool = False
) -> Picture:
    """A PART or a WHOLE view. Each call of `donor` gives a picture to cut objects from."""
    crop, zooms = WHOLE if whole else PART
    size, zoom = np.array(picture.label.shape[::-1]), spread(rng, *zooms)
    slack = np.maximum(size - np.divide(crop, zoom), 16) / 2
    warp = _warp(size / 2 + rng.uniform(-1, 1, 2) * slack, np.divide(crop, 2), zoom, rng)
    image = cv2.warpAffine(picture.image, warp, crop, borderMode=cv2.BORDER_REFLECT)
    label = cv2.warpAffine(
        picture.label, warp, crop, flags=cv2.INTER_NEAREST, borderValue=(UNJUDGED,)
    )
    # The same warp between the centres of pixels that are twice as wide.
    halved = np.column_stack([warp[:, :2], (warp[:, 2] + warp[:, :2].sum(axis=1) / 2 - 0.5) / 2])
    half, chance = (crop[0] // 2, crop[1] // 2), rng.random()
    geometry = np.zeros((*half[::-1], picture.geometry.shape[2]), np.float32)
    if chance < PASTED:
        for _ in range(rng.integers(1, 4)):
            _paste(image, label, donor(), rng)
    elif chance > PASTED + BLIND * (1 - PASTED):
        quads = np.split(
            picture.geometry.astype(np.float32), 2, axis=2
        )  # OpenCV warps four at most
        geometry = np.dstack(
            [cv2.warpAffine(each, halved, half, borderMode=cv2.BORDER_REFLECT) for each in quads]
        )
    if rng.random() < RECOLOURED:
        image = Look.random(rng).apply(image, rng)
    return Picture(image, geometry, label)


def _warp(centre: np.ndarray, to: np.ndarray, zoom: float, rng: Generator) -> np.ndarray:
    """The 2x3 matrix that takes `centre` to `to`, with a random turn, stretch and mirroring."""
    angle = rng.uniform(-180, 180) if rng.random() < TURNED else rng.normal(0, 7)
    stretch = np.exp(rng.normal(0, 0.1))
    linear = cv2.getRotationMatrix2D((0, 0), angle, zoom)[:, :2]
    linear = linear * (stretch * rng.choice([-1, 1]), 1 / stretch)
    return np.column_stack([linear, to - linear @ centre])


def _paste(image: np.ndarray, label: np.ndarray, donor: Picture, rng: Generator) -> None:
    """Lay up to three of the donor's objects over a crop, often against one that is there."""
    crop = label.shape[::-1]
    areas = np.bincount(donor.label.ravel(), minlength=UNJUDGED + 1)
    frame = np.concatenate([*donor.label[[0, -1]], *donor.label.T[[0, -1]]])
    whole = np.setdiff1d(np.flatnonzero(areas[1:UNJUDGED] >= FEWEST_PIXELS) + 1, frame)
    for number in rng.permutation(whole)[: rng.integers(1, 4)]:
        mask = (donor.label == number).view(np.uint8)
        x, y, width, height = cv2.boundingRect(mask)
        to, there = (
            rng.random(2) * crop,
            np.argwhere((label[::4, ::4] > 0) & (label[::4, ::4] < UNJUDGED)),
        )
        size = min(spread(rng, *PASTED_SIZE), MOST_ENLARGED * float(areas[number] ** 0.5))
        if len(there) and rng.random() < 0.4:
            to = 4 * there[rng.integers(len(there)), ::-1] + rng.normal(0, 0.6 * size, 2)
        warp = _warp(
            np.array([x + width / 2, y + height / 2]), to, size / float(areas[number] ** 0.5), rng
        )
        cover = cv2.warpAffine(mask.astype(np.float32), warp, crop)
        # The cut-out's last pixel has the colour of its old background.
        alpha = (cv2.GaussianBlur(cover, (3, 3), 0) * 1.5 - 0.5).clip(0, 1)
        shadow = cv2.blur(np.roll(cover, rng.integers(-5, 6, 2), (0, 1)), (9, 9))
        behind = (1 - alpha) * (1 - np.float32(rng.uniform(0, 0.5)) * shadow)
        front = cv2.warpAffine(donor.image, warp, crop)
        image[:] = image * behind[..., None] + front * alpha[..., None]
        label[alpha > 0.3] = np.setdiff1d(np.arange(1, UNJUDGED), label[::2, ::2])[-1]
