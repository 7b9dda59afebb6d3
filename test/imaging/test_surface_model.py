import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.imaging.scene_colours import infer_surface
from fixseg_ros.imaging.surface_model import SurfaceSample


def swatch(colour, shape=(60, 60)):
    noise = np.random.default_rng(0).normal(0, 3, (*shape, 3))
    return np.clip(np.add(colour, noise), 0, 255).astype(np.uint8)


def likeness(sample, colour):
    return SurfaceSample.of(swatch(sample)).model.likeness(swatch(colour)).mean()


def test_noisy_grey_is_like_grey_and_white_and_black_are_not():
    grey = (110, 110, 110)
    assert likeness(grey, grey) > 0.85
    assert likeness(grey, (250, 250, 250)) < 0.4
    assert likeness(grey, (15, 15, 15)) < 0.3


def test_exposure_matters_less_than_hue():
    wood = (70, 130, 180)
    assert likeness(wood, np.multiply(wood, 0.8)) > 0.7
    assert likeness(wood, (130, 180, 70)) < 0.05


def test_a_single_pixel_is_a_sample():
    model = SurfaceSample.of(np.array([[[70, 130, 180]]], np.uint8)).model
    assert model.likeness(swatch((70, 130, 180))).mean() > 0.7


def test_the_inferred_surface_has_both_checks_and_not_a_large_object():
    y, x = np.mgrid[:480, :640]
    image = np.where(((x // 30 + y // 30) % 2)[..., None], (200, 60, 60), (230, 230, 230))
    image[220:400, 230:410] = (30, 30, 220)
    image = image.astype(np.uint8)
    pixels = infer_surface(image, Geometry.unknown(Camera.nominal(640, 480), image.shape))[:, 0]
    assert np.mean(pixels[:, 0] == 30) < 0.01
    assert min(np.mean(pixels[:, 0] == 200), np.mean(pixels[:, 0] == 230)) > 0.3
