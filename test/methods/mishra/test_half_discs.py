"""The disc filters."""

import numpy as np
import pytest

from fixseg_ros.methods.mishra.boundary.half_discs import Edges, disc_size, half_disc_means


def test_the_disc_has_the_papers_size():
    assert disc_size((480, 640)) == pytest.approx((12, 2.4))


def test_the_positive_half_lies_along_the_normal():
    y, x = np.mgrid[-30:31, -30:31]
    edges = Edges((61, 61), np.full((8, 2), 30), np.arange(8))
    centroids = half_disc_means(np.dstack([x, y]), edges, 12, 0.01)
    assert centroids[:, 0] == pytest.approx(edges.normals * 4 * 12 / (3 * np.pi), abs=0.3)
    assert centroids[:, 1] == pytest.approx(-centroids[:, 0])


def test_the_middle_zone_is_left_out():
    image = np.zeros((41, 41, 1))
    image[19:22] = 1
    edges = Edges((41, 41), np.array([[20, 20]]), np.array([0]))
    assert not half_disc_means(image, edges, 12, 2.4).any()


def test_a_disc_may_hang_over_a_corner():
    edges = Edges((5, 7), np.array([[0, 0], [6, 4]]), np.array([2, 5]))
    assert (half_disc_means(np.full((5, 7, 1), 3), edges, 12, 2.4) == 3).all()
