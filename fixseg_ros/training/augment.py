"""The same real scene, as another camera might have seen it in another room."""

from __future__ import annotations

import cmath
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from fixseg_ros.evaluation.rendering.noise import spread
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.imaging.working_image import resize_colour, resize_nearest, working_size
from fixseg_ros.io.scene import Scene, Shot

LARGEST_ZOOM = 1.7
ANY_HUE = (
    0.2  # the share of looks with any hue. With more, the colours of skin and wood say nothing
)
GREY, COARSE = 0.18, 0.12  # ... of grey cameras, and of those with few pixels
SHAKE = (0.3, 2.5)  # px by which a rolling shutter bends the picture
FALSE_SHIFT, FALSE_RELIEF = (8.0, 50.0), (1.5, 10.0)  # px


@dataclass(frozen=True, eq=False)
class Look:
    """A change of colour and of camera quality.

    Attributes:
        mixing: 3x3, on BGR: white balance, saturation and a turn of hue.
        curve: (256,) uint8: contrast.
        blur: px; negative sharpens.
        noise: Grey levels.
        resolution: The share of each side that the sensor really has.
        grey: Whether it has no colour.
    """

    mixing: np.ndarray
    curve: np.ndarray
    blur: float
    noise: float
    resolution: float
    grey: bool

    @classmethod
    def random(cls, rng: Generator) -> Look:
        """Mostly mild, sometimes a different world."""
        turn = rng.uniform(-np.pi, np.pi) if rng.random() < ANY_HUE else rng.normal(0, 0.15)
        hue = cv2.Rodrigues(np.full(3, turn / np.sqrt(3)))[0]
        saturation = rng.uniform(0.45, 1.45)
        gain = np.exp(rng.normal(-0.08, 0.16) + rng.normal(0, 0.05, (3, 1)))
        mixing = gain * (saturation * hue + (1 - saturation) / 3)
        light = np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.25))
        punch = rng.uniform(-0.2, 1) ** 3  # towards an S-curve, as consumer cameras have
        curve = 255 * (light + punch * light * (1 - light) * (2 * light - 1))
        resolution = rng.uniform(0.25, 0.6) if rng.random() < COARSE else 1.0
        flaws = rng.normal(0, 0.6), rng.exponential(3), resolution, rng.random() < GREY
        return cls(mixing, curve.round().astype(np.uint8), *flaws)

    def apply(self, image: np.ndarray, rng: Generator) -> np.ndarray:
        """A BGR image with this look, and fresh noise."""
        image = cv2.LUT(cv2.transform(image, self.mixing), self.curve)
        if abs(self.blur) > 0.4:
            soft = cv2.GaussianBlur(image, (0, 0), abs(self.blur))
            image = soft if self.blur > 0 else cv2.addWeighted(image, 2, soft, -1, 0)
        grain = rng.standard_normal(
            (image.shape[0] * 2 // 3 + 1, image.shape[1] * 2 // 3 + 1, 3), np.float32
        )
        noise = cv2.resize(grain * np.float32(self.noise), image.shape[1::-1])
        image, size = cv2.add(image, noise, dtype=cv2.CV_8U), image.shape[1::-1]
        if self.resolution < 1:
            few = (
                max(round(self.resolution * size[0]), 1),
                max(round(self.resolution * size[1]), 1),
            )
            image = resize_colour(resize_colour(image, few), size)
        if self.grey:
            image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        return image


def reframe(shots: Sequence[Shot], rng: Generator) -> list[Shot]:
    """Mirror and zoom all the shots alike, and bring them to the working size."""
    height, width = shots[0].frame.image.shape[:2]
    zoom = 1.0 if rng.random() < 0.4 else rng.uniform(1, LARGEST_ZOOM)
    rows, columns = round(height / zoom), round(width / zoom)
    top, left = (round(rng.beta(2, 2) * spare) for spare in (height - rows, width - columns))
    # A mirrored left image would be a right one.
    mirror = rng.random() < 0.5 and shots[0].frame.right is None
    size = working_size((height, width))

    def crop(pixels: np.ndarray) -> np.ndarray:
        window = pixels[top : top + rows, left : left + columns]
        return np.ascontiguousarray(window[:, ::-1] if mirror else window)

    def changed(shot: Shot) -> Shot:
        frame, camera = shot.frame, shot.frame.camera or Camera.nominal(width, height)
        cx = columns - 1 - (camera.cx - left) if mirror else camera.cx - left
        camera = replace(camera, cx=cx, cy=camera.cy - top)
        frame = replace(
            frame,
            image=resize_colour(crop(frame.image), size),
            depth=None if frame.depth is None else resize_nearest(crop(frame.depth), size),
            right=None if frame.right is None else resize_colour(crop(frame.right), size),
            camera=camera.scaled(size[0] / columns, size[1] / rows),
        )
        return Shot(frame, None if shot.label is None else resize_nearest(crop(shot.label), size))

    return [changed(shot) for shot in shots]


def recolour(scene: Scene, rng: Generator) -> Scene:
    """Give every image one new look. The surface sample also gets its own exposure and crop."""
    look = Look.random(rng)

    def changed(shot: Shot) -> Shot:
        right = None if shot.frame.right is None else look.apply(shot.frame.right, rng)
        frame = replace(shot.frame, image=look.apply(shot.frame.image, rng), right=right)
        return replace(shot, frame=frame)

    surface = scene.surface
    if surface is not None:
        rows, columns = (max(round(side * rng.uniform(0.4, 1)), 1) for side in surface.shape[:2])
        exposed = cv2.convertScaleAbs(surface[:rows, :columns], alpha=rng.uniform(0.8, 1.15))
        surface = look.apply(exposed, rng)
    return Scene(scene.name, [changed(shot) for shot in scene.shots], surface)


def shaken(shot: Shot, rng: Generator) -> Shot:
    """Bend the image as a rolling shutter does, which reads each row at another time.

    Against another view, the bend looks like gentle relief. Nothing else of the shot is bent.
    """
    height, width = shot.frame.image.shape[:2]
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in (width, height)))
    waves = np.cos(np.linspace(0, np.pi, height)[:, None] * (1, 2, 3)) * (1, 0.5, 0.2)
    bends = spread(rng, *SHAKE) * waves @ rng.normal(0, 1, (3, 3))
    across, down, roll = bends.astype(np.float32).T[..., None]
    places = x + across, y + down + roll * (x / width - 0.5)
    image = cv2.remap(shot.frame.image, *places, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return replace(shot, frame=replace(shot.frame, image=image))


def falsely_moved(shot: Shot, rng: Generator) -> Shot:
    """A blurred view from nearby, whose parallax has nothing to do with the objects.

    Real video gives such parallax when it is smeared, or when much of the view moves by itself.
    """
    height, width = shot.frame.image.shape[:2]
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in (width, height)))
    knots = rng.standard_normal(rng.integers(2, 8, 2), np.float32)
    relief = cv2.resize(knots, (width, height), interpolation=cv2.INTER_CUBIC)
    shift = spread(rng, *FALSE_SHIFT) + spread(rng, *FALSE_RELIEF) * relief
    direction = cmath.rect(1, rng.uniform(0, 2 * np.pi))
    places = x + direction.real * shift, y + direction.imag * shift
    image = cv2.remap(shot.frame.image, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    image = cv2.GaussianBlur(image, (0, 0), spread(rng, 0.3, 4))
    return replace(shot, frame=replace(shot.frame, image=image))


def roughen(shot: Shot, rng: Generator) -> Shot:
    """Add a poorer sensor's waviness and misregistration to the depth."""
    depth = shot.frame.depth
    if depth is None or rng.random() < 0.5:
        return shot
    waves = rng.standard_normal((depth.shape[0] // 6, depth.shape[1] // 6), np.float32)
    error = cv2.resize(waves, depth.shape[::-1]) * np.float32(rng.exponential(0.0012))
    depth = np.roll(depth * (1 + depth * error), rng.integers(-2, 3, 2), (0, 1))
    return replace(shot, frame=replace(shot.frame, depth=depth))
