"""What a real depth camera makes of the exact depth."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering.noise import spread, waves
from fixseg_ros.evaluation.rendering.view import View

_RIDGE = 0.004  # the nearness by which a thin thing stands out: 4 mm at 1 m
_STEP = 0.03  # the relative change of depth within three pixels that makes an edge


@dataclass(frozen=True)
class DepthSensor:
    """One sensor's flaws. Errors are in metres at a range of 1 m, and grow with its square.

    Attributes:
        noise: The deviation of the fine noise.
        waviness: The deviation of the smooth ripples.
        quantum: The step between the depths that it can report.
        offset: (x, y) pixels by which depth misses colour.
        ragged: The deviation, in pixels, of the wobble of edges.
        fatten: Pixels by which near things grow.
        smooth: Its window, in pixels: thinner things sink into what is behind them.
        flying: Whether edges smear into points that float between near and far.
        reach: The greatest depth that it reports, in metres.
        baseline: Metres from the projector, on either side, which sets the width of shadows.
        dropout: 0 to about 1: how readily it loses dark, shiny, grazing and thin things.
        border: The share of the image's width that has no depth at one side.
    """

    noise: float = 0.001
    waviness: float = 0.001
    quantum: float = 0.002
    offset: tuple[float, float] = (1.0, 0.0)
    ragged: float = 0.8
    fatten: int = 1
    smooth: int = 3
    flying: bool = False
    reach: float = 6.0
    baseline: float = 0.03
    dropout: float = 0.4
    border: float = 0.0


def random_sensor(rng: Generator) -> DepthSensor:
    """A sensor from good to poor."""
    poor = rng.random()
    x, y = rng.normal(0, 0.4 + 2 * poor, 2)
    return DepthSensor(
        noise=spread(rng, 0.0004 + 0.001 * poor, 0.001 + 0.003 * poor),
        waviness=spread(rng, 0.0004 + 0.001 * poor, 0.001 + 0.004 * poor),
        quantum=spread(rng, 0.0008, 0.002 + 0.002 * poor),
        offset=(x, 0.7 * y),
        ragged=rng.uniform(0.3, 0.6 + 1.2 * poor),
        fatten=int(rng.uniform(0, 1.3 + 2 * poor)),
        smooth=3 if rng.random() > poor else 5,
        flying=rng.random() < 0.3,
        reach=rng.uniform(2.5, 8),
        baseline=rng.uniform(0.015, 0.075) * rng.choice([-1, 1]),
        dropout=rng.uniform(0.1 + 0.3 * poor, 0.5 + 0.7 * poor),
        border=rng.uniform(0.01, 0.06) * (rng.random() < 0.3),
    )


def sense_depth(rng: Generator, view: View, focal: float, sensor: DepthSensor) -> np.ndarray:
    """(height, width) float32 metres, in whole millimetres, with 0 for unknown."""
    height, width = shape = view.depth.shape[0], view.depth.shape[1]

    def ripples(pixels: int) -> np.ndarray:
        return waves(rng, shape, height // pixels, width // pixels)

    nearness: np.ndarray = 1 / np.where(view.depth > 0, view.depth, np.float32(2 * sensor.reach))
    thin = cv2.morphologyEx(nearness, cv2.MORPH_TOPHAT, np.ones((11, 11), np.uint8)) > _RIDGE
    nearness = cv2.dilate(nearness, np.ones((2 * sensor.fatten + 1,) * 2, np.uint8))
    nearness = cv2.medianBlur(nearness, sensor.smooth)
    jump = cv2.morphologyEx(nearness, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    edge = jump > _STEP * nearness
    smeared = cv2.blur(nearness, (sensor.smooth,) * 2)
    nearness = smeared if sensor.flying else np.where(edge, nearness, smeared)

    grey = cv2.cvtColor(view.radiance, cv2.COLOR_BGR2GRAY)
    risk = np.clip(1.2 - grey / 0.04, 0, 1) * 0.7 + np.clip(grey - 0.9, 0, 0.7)
    risk += np.clip(1.5 - view.facing / 0.2, 0, 1.5) + np.float32(0.6) * (edge | thin)
    risk = cv2.blur(risk * sensor.dropout + view.specular * (0.6 + sensor.dropout), (3, 3))
    lost = risk + 0.13 * ripples(5) + 0.1 * ripples(24) > 0.62
    lost |= _unlit(nearness, focal * sensor.baseline) | (nearness < 1 / sensor.reach)
    lost[:, : int(sensor.border * width)] = True

    # Errors of a fixed size in inverse depth are what grows with the square of the range.
    nearness += sensor.noise * ripples(2) + sensor.waviness * 0.7 * (ripples(14) + ripples(70))
    nearness = np.maximum(np.rint(nearness / sensor.quantum), 1) * sensor.quantum
    depth = np.rint(1000 / nearness) / 1000 * ~lost
    x = np.arange(width, dtype=np.float32) + sensor.ragged * ripples(5) - float(sensor.offset[0])
    y = np.arange(height, dtype=np.float32)[:, None] + sensor.ragged * ripples(5)
    y -= sensor.offset[1]
    return cv2.remap(depth, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)


def _unlit(nearness: np.ndarray, shift: float) -> np.ndarray:
    """The pixels hidden from a projector whose disparity is `shift` times nearness."""
    order = 1 if shift < 0 else -1
    column = (
        np.arange(nearness.shape[1], dtype=np.float32) + abs(float(shift)) * nearness[:, ::order]
    )
    return (np.maximum.accumulate(column, axis=1) > column + 0.5)[:, ::order]
