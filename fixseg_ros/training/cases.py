"""Examples as the fits read them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fixseg_ros.evaluation.observations import observe
from fixseg_ros.imaging.working_image import resize_nearest
from fixseg_ros.io.scene import Scene
from fixseg_ros.methods.fused.features.extraction import RegionFeatures, extract_features
from fixseg_ros.methods.fused.features.image import ImageFeatures
from fixseg_ros.methods.fused.features.network_maps import network_geometry, network_image
from fixseg_ros.methods.fused.features.shape_maps import ShapeMaps, shape_maps_of
from fixseg_ros.methods.method import Observation
from fixseg_ros.training.checkpoints import OnDisk
from fixseg_ros.training.crops import Picture
from fixseg_ros.training.examples import Example
from fixseg_ros.training.targets import Truth


@dataclass(frozen=True, eq=False)
class Case:
    """One example.

    Attributes:
        fold: The image network that is fitted to the other fold has never seen it.
        picture: For the image network.
        regions: For the graph networks.
    """

    fold: int
    picture: OnDisk[Picture]
    regions: OnDisk[tuple[RegionFeatures, Truth]]


def make_cases(draw: Callable[[], Iterator[Example]], fold: int, stem: Path) -> list[Case]:
    """Store the examples of one draw under names that start with `stem`."""
    cases = []
    for index, example in enumerate(draw()):
        observation, geometry = example.observation, example.observation.geometry
        image, maps = ImageFeatures.of(observation.image), shape_maps_of(geometry)
        superpixels, features = extract_features(image, maps, geometry, observation.sample)
        picture = _picture(observation, maps, example.truth.label)
        regions = features, Truth.of(superpixels, example.truth)
        paths = (Path(f'{stem}.{index}.{kind}') for kind in ('picture', 'regions'))
        cases.append(Case(fold, OnDisk.of(picture, next(paths)), OnDisk.of(regions, next(paths))))
    return cases


def plain_picture(scene: Scene, index: int, taught: OnDisk[np.ndarray] | None) -> Picture:
    """A shot as it was recorded, with the teacher's label image or else its own."""
    shot = scene.shots[index]
    observation = next(observe([shot.frame], scene.surface))
    label = taught() if taught else shot.label
    assert label is not None
    return _picture(observation, shape_maps_of(observation.geometry), label)


def _picture(observation: Observation, maps: ShapeMaps, label: np.ndarray) -> Picture:
    image = network_image(observation.image)
    geometry = network_geometry(image, maps, observation.geometry)
    return Picture(image, geometry.astype(np.float16), resize_nearest(label, image.shape[1::-1]))
