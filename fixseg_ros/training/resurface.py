"""Real objects on another table. A data set has one, which a network would learn by heart."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering.kinds import RECIPES
from fixseg_ros.evaluation.rendering.noise import pick, spread
from fixseg_ros.evaluation.rendering.surfaces import surface_texture, worn
from fixseg_ros.geometry.depth import measure_depth
from fixseg_ros.imaging.surface_model import SurfaceSample
from fixseg_ros.io.scene import UNJUDGED, Shot

EDGE_BAND = 7  # px across: within this of a label's edge, colour decides what is surface
ON_SURFACE = 0.015  # of the range
NEARBY = (61, 61)  # px
DARK = 0.25  # the share of new surfaces that are made nearly black
WORN_PRINT = 0.2  # ... and that carry lettering


def resurfaced(shot: Shot, sample: np.ndarray, rng: Generator) -> tuple[Shot, np.ndarray]:
    """A still with depth, and its surface sample, with a rendered texture in the real light."""
    frame, label = shot.frame, shot.label
    assert frame.depth is not None and frame.camera is not None and label is not None
    model = SurfaceSample.of(sample).model
    geometry = measure_depth(frame.depth, frame.camera, model.likeness(frame.image), metric=True)
    if (plane := geometry.plane) is None:
        return shot, sample
    texture = surface_texture(rng, pick(rng, RECIPES['table'].surfaces))
    texture = worn(rng, texture, rng.random() < WORN_PRINT).astype(np.float32)
    if rng.random() < DARK:
        texture *= rng.uniform(25, 60) / texture.mean()
    gains = cv2.GaussianBlur(texture, (0, 0), 1.0) / (_mean(sample) + 5)

    rays = frame.camera.rays(label.shape)
    level = plane.nearness(rays)
    places = rays @ plane.axes[:2].T / np.maximum(level, 0.1)[..., None]
    places = (places * len(gains) / spread(rng, 0.7, 1.8) + len(gains) * rng.random(2)) % len(gains)
    across, down = cv2.split(places.astype(np.float32))
    laid = cv2.remap(gains, across, down, cv2.INTER_LINEAR)

    known = geometry.nearness > 0
    flat = known & (np.abs(geometry.nearness - level) < ON_SURFACE * level)
    objects, band = (
        ((label > 0) & (label != UNJUDGED)).view(np.uint8),
        np.ones((EDGE_BAND, EDGE_BAND), np.uint8),
    )
    clear, core = cv2.dilate(objects, band) == 0, cv2.erode(objects, band) > 0
    alike = _looks_alike(frame.image, flat & clear, sample)
    bare = np.where(clear, flat | (alike & (~known | (label == 0))), alike & ~core)
    cover = cv2.GaussianBlur(cv2.medianBlur(bare * np.float32(1), 5), (0, 0), 0.7)[..., None]
    image = cv2.multiply(frame.image, 1 + cover * (laid - 1), dtype=cv2.CV_8U)

    side = int(len(gains) * rng.uniform(0.15, 0.4))
    patch = cv2.resize(gains[:side, :side], sample.shape[1::-1])
    new_sample = cv2.multiply(sample, patch, dtype=cv2.CV_8U)
    return replace(shot, frame=replace(frame, image=image)), new_sample


def _looks_alike(image: np.ndarray, bare: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """Where an image has the hue of the `bare` surface nearby, lit or in shadow."""
    colours, weight = cv2.blur(image, (3, 3)) + np.float32(10), bare.astype(np.float32)
    nearby = cv2.blur(colours * weight[..., None], NEARBY) + 0.01 * _mean(sample)
    ratios = np.log(colours * (cv2.blur(weight, NEARBY)[..., None] + 0.01) / (nearby + 0.1))
    light = ratios.mean(axis=2)
    return (np.abs(ratios - light[..., None]).max(axis=2) < 0.16) & (light > -1.0) & (light < 0.45)


def _mean(image: np.ndarray) -> np.ndarray:
    return np.array(cv2.mean(image)[:3], np.float32)
