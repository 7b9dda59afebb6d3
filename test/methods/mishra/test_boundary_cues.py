"""Depth and contact boundaries at one upright edge, whose positive side is on the right."""

import numpy as np
import pytest

from fixseg_ros.methods.mishra.boundary.contact_boundary import (
    colour_bins,
    contact_boundaries,
    surface_distances,
)
from fixseg_ros.methods.mishra.boundary.cues import Cue, boundary_map
from fixseg_ros.methods.mishra.boundary.depth_boundary import depth_boundaries, flow_gradient
from fixseg_ros.methods.mishra.boundary.half_discs import Edges

EDGE = Edges((480, 640), np.array([[320, 240]]), np.array([4]))
WOOD, SHADE, BLUE, RED = (60, 110, 170), (30, 55, 85), (200, 80, 30), (30, 30, 220)


def halves(left, right, dtype=np.uint8):
    image = np.full((480, 640, len(left)), left, dtype)
    image[:, 320:] = right
    return image


@pytest.mark.parametrize(('left', 'right', 'side'), [(5, 7, 1), (7, 5, -1), (-5, -7, 1)])
def test_the_faster_side_owns_a_jump_in_flow(left, right, side):
    flow = halves((left, 0), (right, 0), np.float32)
    assert flow_gradient(flow, EDGE)[0] == pytest.approx([2])
    cue = depth_boundaries(flow, EDGE)
    assert cue.probability > 0.99
    assert cue.side == side


def test_the_midpoint_has_even_odds():
    cue = depth_boundaries(halves((3, 0), (3, 0.3), np.float32), EDGE)
    assert cue.probability == pytest.approx([0.5], abs=1e-4)


def test_flow_that_leaves_the_other_view_is_no_evidence():
    assert depth_boundaries(halves((300, 0), (330, 0), np.float32), EDGE).probability < 0.2


@pytest.mark.parametrize(('left', 'right', 'side'), [(WOOD, BLUE, 1), (BLUE, WOOD, -1)])
def test_the_side_unlike_the_surface_owns_a_contact(left, right, side):
    cue = contact_boundaries(halves(left, right), halves(WOOD, WOOD), EDGE)
    assert cue.probability == pytest.approx([1 / (1 + np.exp(-5.6)) - 1 / (1 + np.exp(2.4))])
    assert cue.side == side


@pytest.mark.parametrize(('left', 'right'), [(WOOD, SHADE), (RED, BLUE)])
def test_shadows_and_prints_are_not_contacts(left, right):
    assert contact_boundaries(halves(left, right), halves(WOOD, WOOD), EDGE).probability < 0.01


@pytest.mark.parametrize(('level', 'contact'), [(250, True), (20, True), (70, False), (150, False)])
def test_a_grey_that_no_light_could_make_of_the_surface_is_a_contact(level, contact):
    surface = np.full((60, 60, 3), 130, np.uint8)
    cue = contact_boundaries(halves((130,) * 3, (level,) * 3), surface, EDGE)
    assert (cue.probability > 0.5) == contact


def test_a_stripe_of_the_surface_is_not_a_contact():
    striped = halves(WOOD, WOOD)
    striped[::4] = BLUE
    assert contact_boundaries(halves(WOOD, BLUE), striped, EDGE).probability < 0.2


def test_a_rare_motif_of_the_surface_is_not_a_contact():
    cloth = halves(WOOD, WOOD)
    cloth[100:130, 100:130] = BLUE
    assert contact_boundaries(halves(WOOD, BLUE), cloth, EDGE).probability < 0.01


def test_a_sample_in_one_column_serves():
    column = np.full((5, 1, 3), WOOD, np.uint8)
    assert contact_boundaries(halves(WOOD, BLUE), column, EDGE).probability > 0.9


def test_chi_squared_of_a_half_that_is_half_surface():
    image = halves(WOOD, WOOD)
    image[::2, 320:] = BLUE
    distances = surface_distances(image, halves(WOOD, WOOD), EDGE)
    assert distances[0] == pytest.approx([0.5, 0], abs=0.03)


def test_noisy_greys_and_black_share_a_bin():
    greys = np.random.default_rng(0).integers(148, 153, (500, 1, 3)).astype(np.uint8)
    assert set(colour_bins(greys).ravel()) == set(colour_bins(0 * greys).ravel()) == {555}


def test_the_stronger_cue_gives_probability_and_side():
    edges = Edges((1, 4), np.array([[0, 0], [1, 0], [2, 0]]), np.full(3, 4))
    depth = Cue(np.array([0.9, 0.6, 0.4]), np.ones(3))
    boundary = boundary_map(edges, depth, Cue(np.array([0.7, 0.8, 0.1]), -np.ones(3)))
    assert boundary.probability[0] == pytest.approx([0.9, 0.8, 0.4, 0])
    assert boundary.ownership[0, :, 0] == pytest.approx([1, -1, 0, 0])
