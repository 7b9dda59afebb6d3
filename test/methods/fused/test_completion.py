"""The cues by which two regions make one thing, on drawings."""

import cv2
import numpy as np
import pytest

from fixseg_ros.imaging.scene_colours import SceneColours
from fixseg_ros.methods.fused.features.colour_similarity import colour_similarity
from fixseg_ros.methods.fused.features.completion import BackgroundSums, completion, simplicity
from fixseg_ros.methods.fused.features.hulls import COS, SIN
from fixseg_ros.methods.fused.features.surface_contrast import ColourMap

SHAPE = (120, 200)
RED, BLUE, WHITE, GREY = (30, 30, 220), (220, 90, 30), (230, 230, 230), (60, 60, 60)


class Drawing:
    """Regions numbered from 1 on a background, as far as `completion` reads a graph."""

    def __init__(self, labels, pairs=((1, 2),)):
        self.pairs, self.area = np.int32(pairs), np.bincount(labels.ravel()).astype(np.float32)
        places = [np.argwhere(labels == n) - np.divide(SHAPE, 2) for n in range(len(self.area))]
        self.hull = np.float32([(each @ [SIN, COS]).max(axis=0) + 0.5 for each in places])
        self.solid = np.float32(np.arange(len(self.area)) > 0)
        self.backdrop = BackgroundSums.of(labels[::2, ::2].astype(np.int16), self.solid)

    def joint_gap(self):
        """The background in the first pair's hull, as a share of their area."""
        return np.sinh(completion(self, self.solid, self.backdrop)[1][0, 0]) / 20


def blank():
    return np.zeros(SHAPE, np.uint8)


@pytest.mark.parametrize(('left', 'top'), [(0, 0), (30, 10), (119, 39)])
def test_the_background_in_a_hull_is_counted_anywhere_in_the_image(left, top):
    labels = blank()
    labels[top : top + 81, left : left + 81] = 1
    labels[top : top + 40, left + 41 : left + 81] = 0
    drawing = Drawing(labels)
    assert drawing.backdrop.within(drawing.hull)[1] == pytest.approx(40 * 40 / 2, rel=0.15)


def test_a_hidden_corner_leaves_no_gap_and_a_missing_one_does():
    labels = blank()
    cv2.circle(labels, (100, 60), 40, 1, -1)
    labels[60:] *= 2
    bitten, hidden = labels.copy(), labels.copy()
    bitten[50:, :110], hidden[50:, :110] = 0, 3
    assert Drawing(hidden).joint_gap() < 0.03 and Drawing(bitten).joint_gap() > 0.25


def test_two_touching_discs_leave_their_notches_open():
    labels = blank()
    cv2.circle(labels, (70, 60), 30, 1, -1)
    cv2.circle(labels, (130, 60), 30, 2, -1)
    assert Drawing(labels).joint_gap() == pytest.approx((4 - np.pi) / (2 * np.pi), abs=0.03)


def test_a_disc_is_round_and_a_square_is_square_at_any_slant():
    labels = blank()
    cv2.circle(labels, (45, 60), 40, 1, -1)
    cv2.fillConvexPoly(labels, np.int32([(150, 20), (190, 60), (150, 100), (110, 60)]), 2)
    wanted = np.array([[1, np.pi / 4], [np.pi / 4, 1]])
    assert simplicity(Drawing(labels).hull[1:]) == pytest.approx(wanted, abs=0.03)


def kin(*halves):
    """Of two regions side by side, each with a colour for its top and for its bottom."""
    image = np.uint8(halves).transpose(1, 0, 2).repeat(60, axis=0).repeat(100, axis=1)
    scene, labels = SceneColours.of(image), np.int16([[0] * 50 + [1] * 50] * 60)
    colours = ColourMap(labels, scene.bins, scene.counts)
    variety, even, odd = colour_similarity(colours, np.int32([0, 1]), np.int32([(0, 1)]))
    return variety[:, 0], even[0], odd[0, 0]


def test_a_print_is_kin_to_a_plain_part_in_one_of_its_colours():
    variety, even, odd = kin((RED, RED), (RED, WHITE))
    assert variety[1] > variety[0] + 0.2
    assert even == pytest.approx([0.5**0.5, 0.5**0.5, 1.5], abs=0.1)
    assert odd == pytest.approx(0.5, abs=0.1)
    assert kin((RED, WHITE), (RED, RED))[2] == pytest.approx(-0.5, abs=0.1)


def test_shade_keeps_the_hue_and_another_colour_shares_nothing():
    # Blur mixes one column of the fifty.
    assert kin((WHITE, WHITE), (GREY, GREY))[1][:2] == pytest.approx([0, 1], abs=0.15)
    assert kin((RED, RED), (BLUE, BLUE))[1] == pytest.approx([0, 0, 0], abs=0.15)
