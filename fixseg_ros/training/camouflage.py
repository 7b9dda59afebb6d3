"""Examples in which colour shows little or nothing, so that only geometry finds the objects."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering import mesh
from fixseg_ros.evaluation.rendering.filming import shoot
from fixseg_ros.evaluation.rendering.staging import Staging
from fixseg_ros.io.scene import Shot

HIDDEN = 0.6  # the share of the objects that are camouflaged
LOWEST = 0.03  # metres: geometry could not find a flatter one either
FAINT = 0.25  # the most of their own look that they keep
DIMMEST = (0.0, 0.08)  # of the light, in an unlit room
DARK_NOISE = 1.5  # grey levels


def camouflaged(staging: Staging, rng: Generator) -> Shot:
    """The first frame, in which some objects look like what is behind them."""
    shot, world = shoot(staging, 0), staging.world
    shown = [
        body
        for body in world.objects
        if np.ptp(mesh.bounds(body.triangles)[:, 2]) < LOWEST or rng.random() > HIDDEN
    ]
    without = shoot(replace(staging, world=replace(world, objects=shown)), 0).frame.image
    own = max(rng.uniform(-FAINT, FAINT), 0)
    image = cv2.addWeighted(shot.frame.image, own, without, 1 - own, 0)
    return replace(shot, frame=replace(shot.frame, image=image))


def unlit(image: np.ndarray, rng: Generator) -> np.ndarray:
    """With the lights off, which does not trouble a depth camera."""
    dim = image * rng.uniform(*DIMMEST) + rng.normal(rng.uniform(0, 20), DARK_NOISE, image.shape)
    return dim.clip(0, 255).astype(np.uint8)
