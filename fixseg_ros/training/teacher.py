"""Labels for real frames that have none, or that leave the room unjudged, from a larger model.

DINOv2 is far too slow for a robot, but a small head on its features tells objects from the rest in
rooms that it has never seen. Where it is sure, the image network learns from it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
import torch

from fixseg_ros.imaging.working_image import resize_colour
from fixseg_ros.io.scene import UNJUDGED
from fixseg_ros.models.network import Network
from fixseg_ros.training.checkpoints import OnDisk
from fixseg_ros.training.crops import SOME_OBJECT, Picture
from fixseg_ros.training.image_model import pretrained, standardised
from fixseg_ros.training.optimiser import device
from fixseg_ros.training.regression import fit_network

TEACHER = 'vit_small_patch14_dinov2.lvd142m'
PATCH = 14  # px
HIDDEN = (64,)
STEPS, DECAY = 1500, 0.3
SURE = (0.1, 0.9)  # the chances under and over which a label is taken
JUDGED = 0.9  # the share of a patch that must be labelled for the head to learn from it


def patch_features(stored: OnDisk[Picture]) -> np.ndarray:
    """The teacher's (rows, columns, channels) float16 features of a picture."""
    image = stored().image
    rows, columns = (max(round(side / PATCH), 1) for side in image.shape[:2])
    pixels = torch.tensor(resize_colour(image, (columns * PATCH, rows * PATCH)), device=device())
    with torch.inference_mode():
        tokens = _teacher()(standardised(pixels.permute(2, 0, 1)[None].float()))
    return tokens[0, -rows * columns :].reshape(rows, columns, -1).half().cpu().numpy()


def fit_head(shown: Sequence[tuple[OnDisk[Picture], OnDisk[np.ndarray]]], seed: int) -> Network:
    """Learn each patch's share of object from labelled pictures and their features."""
    rows = []
    for picture, stored in shown:
        label, features = picture().label, stored()
        shares = np.dstack([label != UNJUDGED, label > 0]).astype(np.float32)
        judged, solid = cv2.split(
            cv2.resize(shares, features.shape[1::-1], interpolation=cv2.INTER_AREA)
        )
        rows.append(np.dstack([features, solid.astype(np.float16)])[judged > JUDGED])
    table = np.vstack(rows).astype(np.float32)
    return fit_network(table[:, :-1], table[:, -1], HIDDEN, seed, STEPS, DECAY)


def pseudo_labelled(
    head: OnDisk[Network], stored: OnDisk[Picture], features: OnDisk[np.ndarray]
) -> Picture:
    """The picture, with its unjudged pixels labelled where the teacher is sure."""
    picture, patches = stored(), features()
    chance = head()(patches.reshape(-1, patches.shape[2])).reshape(patches.shape[:2])
    chance = cv2.resize(chance, picture.label.shape[::-1])
    guess = np.select([chance < SURE[0], chance > SURE[1]], [0, SOME_OBJECT], UNJUDGED)
    label = np.where(picture.label == UNJUDGED, guess, picture.label).astype(np.uint8)
    return Picture(picture.image, picture.geometry, label)


@lru_cache(maxsize=1)
def _teacher() -> torch.nn.Module:
    options = {'dynamic_img_size': True, 'num_classes': 0, 'global_pool': ''}
    return pretrained(TEACHER, **options).to(device())
