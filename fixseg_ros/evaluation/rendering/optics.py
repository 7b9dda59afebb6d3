"""What a real camera does to the light: from lens to JPEG."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering.noise import spread
from fixseg_ros.geometry.camera import Camera

_LEVELS = 255


@dataclass(frozen=True)
class Optics:
    """One camera's flaws. The defaults are a good camera.

    Attributes:
        gain: Linear BGR: exposure and white balance.
        drift: How far the logarithm of the gain wanders over time.
        vignette: The share of light lost 35 degrees off the axis.
        blur: The lens's Gaussian sigma in pixels.
        shutter: The share of a frame's time for which it is exposed.
        contrast: 0 to 1: the strength of an S-shaped tone curve.
        saturation: 1 keeps the colours.
        noise: Brightness noise, in grey levels.
        chroma_noise: Blotchy colour noise, in grey levels.
        sharpen: The amount of an unsharp mask, which leaves halos.
        quality: Of the JPEG coding; 0 for none.
    """

    gain: tuple[float, ...] = (1.0, 1.0, 1.0)
    drift: float = 0.0
    vignette: float = 0.0
    blur: float = 0.4
    shutter: float = 0.0
    contrast: float = 0.0
    saturation: float = 1.0
    noise: float = 1.0
    chroma_noise: float = 0.0
    sharpen: float = 0.0
    quality: int = 0


def random_optics(rng: Generator, harshness: float, brightness: float) -> Optics:
    """A camera that sets its exposure, none too well, for a view of this mean radiance."""
    exposure = np.clip((0.3 / max(brightness, 1e-3)) ** rng.uniform(0.3, 0.8), 0.4, 2.2)
    gain = exposure * np.exp(harshness * (rng.normal(0, 0.25) + rng.normal(0, (0.1, 0.03, 0.1))))
    return Optics(
        gain=tuple(gain.tolist()),
        drift=harshness * spread(rng, 0.01, 0.15),
        vignette=harshness * rng.uniform(0, 0.55),
        blur=spread(rng, 0.4, 0.55 + 0.75 * harshness),
        shutter=harshness * rng.uniform(0, 0.7) ** 2,
        contrast=harshness * rng.uniform(0, 0.7),
        saturation=float(np.exp(harshness * rng.normal(0.06, 0.17))),
        noise=spread(rng, 0.5, 1.5 + 4.5 * harshness),
        chroma_noise=spread(rng, 0.3, 0.5 + 5 * harshness),
        sharpen=harshness * max(rng.uniform(-0.8, 1.2), 0),
        quality=int(rng.uniform(98 - 45 * harshness, 98)) if rng.random() < 0.8 else 0,
    )


def develop(
    rng: Generator,
    radiance: np.ndarray,
    camera: Camera,
    optics: Optics,
    time: float = 0.0,
    motion: tuple[float, float] = (0.0, 0.0),
) -> np.ndarray:
    """Turn linear radiance into the uint8 BGR image of frame `time`.

    Args:
        motion: How far the picture moves in one frame, in (x, y) pixels.
    """
    height, width = radiance.shape[:2]
    wander = np.sin(0.23 * time) + 0.3 * np.sin(np.array([0.13, 0, -0.17]) * time)
    light = cv2.transform(radiance, np.diag(optics.gain * np.exp(optics.drift * wander)))
    if optics.vignette:
        x = ((np.arange(width, dtype=np.float32) - camera.cx) / camera.fx) ** 2
        y = ((np.arange(height, dtype=np.float32) - camera.cy) / camera.fy) ** 2
        falloff = 1 / (1 + (x + y[:, None]) * (2 * optics.vignette / (1 - optics.vignette)))
        light *= cv2.cvtColor(falloff, cv2.COLOR_GRAY2BGR)
    if optics.blur:
        light = cv2.GaussianBlur(light, (2 * int(2 * optics.blur + 1) + 1,) * 2, optics.blur)
    streak = np.clip(np.multiply(motion, optics.shutter), -9, 9)
    if np.abs(streak).max() > 1:
        light = cv2.filter2D(light, -1, _streak(streak))
    mix = optics.saturation * np.eye(3) + (1 - optics.saturation) * np.array([0.11, 0.59, 0.3])
    level: np.ndarray = cv2.transform(np.sqrt(np.abs(light)), _LEVELS * mix)
    level += cv2.cvtColor(
        optics.noise * rng.standard_normal((height, width), np.float32), cv2.COLOR_GRAY2BGR
    )
    if optics.chroma_noise:
        blotches = rng.standard_normal((height // 3 + 1, width // 3 + 1, 3), np.float32)
        level += cv2.resize(optics.chroma_noise * blotches, (width, height))
    ramp = np.linspace(0, 1, _LEVELS + 1)
    curve = ramp + optics.contrast * (ramp * ramp * (3 - 2 * ramp) - ramp)
    image = cv2.convertScaleAbs(np.maximum(level, 0, out=level))
    image = cv2.LUT(image, np.rint(_LEVELS * curve).astype(np.uint8))
    if optics.sharpen:
        soft = cv2.GaussianBlur(image, (7, 7), 1.4)
        image = cv2.addWeighted(image, 1 + optics.sharpen, soft, -optics.sharpen, 0)
    if optics.quality:
        coded = cv2.imencode('.jpg', image, [cv2.IMWRITE_JPEG_QUALITY, optics.quality])[1]
        image = np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR))
    return image


def _streak(streak: np.ndarray) -> np.ndarray:
    """The kernel of a smear along (x, y), centred so that the labels stay in place."""
    radius = int(np.abs(streak).max() / 2 + 1)
    taps = np.arange(-radius, radius + 1)
    offsets = np.linspace(-0.5, 0.5, 25)[:, None, None] * streak[:, None]
    across, down = np.maximum(1 - np.abs(taps - offsets), 0).transpose(1, 0, 2)
    return (down.T @ across / len(offsets)).astype(np.float32)
