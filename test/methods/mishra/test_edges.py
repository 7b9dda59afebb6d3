"""Edges of drawn figures."""

import numpy as np
import pytest

from fixseg_ros.methods.mishra.boundary.edges import find_edges


def noisy(image, sigma):
    noise = np.random.default_rng(0).normal(0, sigma, image.shape[:2])[..., None]
    return (image + noise).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize('orientation', range(8))
def test_a_straight_step_gives_one_thin_line_of_its_orientation(orientation):
    angle = orientation * np.pi / 8
    y, x = np.mgrid[:100, :100] - 49.8
    across = x * np.sin(angle) - y * np.cos(angle)
    image = np.dstack([60 + 120 * (across + 0.5).clip(0, 1)] * 3).astype(np.uint8)
    edges = find_edges(image)
    assert np.abs(across[edges.pixels[:, 1], edges.pixels[:, 0]]).max() < 1.2
    assert 95 <= len(edges.pixels) <= 200
    assert np.mean(edges.orientation == orientation) > 0.9


def test_a_change_of_colour_alone_is_an_edge():
    image = np.full((60, 60, 3), (100, 130, 100), np.uint8)
    image[:, 30:] = (115, 110, 150)
    edges = find_edges(image)
    assert len(edges.pixels) == 60
    assert set(edges.pixels[:, 0]) <= {29, 30}


def test_grain_is_dropped_and_the_step_within_it_is_kept():
    image = np.full((100, 100, 3), 100.0)
    assert len(find_edges(noisy(image, 12)).pixels) < 50
    image[:, 50:] += 40
    x, y = find_edges(noisy(image, 12)).pixels.T
    assert len(set(y[np.abs(x - 49.5) < 2])) > 90
