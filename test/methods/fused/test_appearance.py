"""The image network's maps as features, on maps whose answers are known."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from fixseg_ros import Camera, Frame
from fixseg_ros.evaluation.observations import observe
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import World, box, look_at, plane
from fixseg_ros.methods.fused.features import names
from fixseg_ros.methods.fused.features.appearance import (
    add_appearance,
    appearance_features,
    appearance_measures,
    same_object,
)
from fixseg_ros.methods.fused.features.extraction import extract_features
from fixseg_ros.methods.fused.features.image import ImageFeatures
from fixseg_ros.methods.fused.features.network_maps import network_geometry, network_image
from fixseg_ros.methods.fused.features.shape_maps import shape_maps_of
from fixseg_ros.methods.fused.segmentation.contour_refinement import CONTOUR
from fixseg_ros.methods.fused.selection.goodness import GOODNESS
from fixseg_ros.models.image_network import EMBEDDING, NetworkMaps

COLOURS = np.uint8([(128, 128, 128), (30, 30, 220), (220, 90, 30), (40, 200, 40), (0, 220, 220)])
OBJECT_OF = np.uint8([0, 1, 1, 2, 1])  # parts 1 and 2 touch, 3 touches 2, and 4 stands apart


@pytest.fixture(scope='module')
def graph():
    parts = np.zeros((480, 640), np.uint8)
    for number, left in ((1, 60), (2, 180), (3, 300), (4, 480)):
        parts[160:320, left : left + 120] = number
    seen = next(observe([Frame(COLOURS[parts])]))
    image, maps = ImageFeatures.of(seen.image), shape_maps_of(seen.geometry)
    superpixels, features = extract_features(image, maps, seen.geometry, None)
    fine, coarse = (
        cv2.resize(OBJECT_OF[parts], size, interpolation=cv2.INTER_NEAREST)
        for size in ((192, 144), (96, 72))
    )
    edge = cv2.morphologyEx(fine, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
    embedding = np.zeros((EMBEDDING, 72, 96), np.float32)
    embedding[4] = 3 * coarse
    answers = NetworkMaps(np.float32([fine > 0, edge]) * 18 - 9, embedding)
    x, y = superpixels.centres.astype(int).T
    return add_appearance(features, answers).graph.pooled(parts[y, x].astype(np.int32))


def test_a_seam_within_an_object_is_told_from_a_contact_between_two(graph):
    regions, even = appearance_features(graph)
    assert regions[:, 0] == pytest.approx([0, 1, 1, 1, 1], abs=0.05)
    seam, contact = (even[graph.pairs.tolist().index(pair)] for pair in ([1, 2], [2, 3]))
    assert (seam[0], seam[2], contact[0], contact[2]) == pytest.approx((0, 1, 1, 0), abs=0.1)


def test_parts_that_do_not_touch_are_known_for_one_object(graph):
    assert same_object(graph)[1].tolist() == [False, True, True, False, True]


def test_a_whole_object_agrees_better_than_a_part_or_a_pile(graph):
    sets = np.array([np.isin(range(5), each) for each in ([1, 2, 4], [1], [1, 2, 3, 4])])
    table = appearance_measures(sets, graph, graph.length)
    whole, part, pile = (dict(zip(GOODNESS[-table.shape[1] :], row, strict=True)) for row in table)
    assert whole['appearance/f'] > 0.9 and part['appearance/f'] == pytest.approx(0.5, abs=0.06)
    assert pile['appearance/f'] < 0.7 and pile['appearance/spread'] > whole['appearance/spread'] + 2


def test_the_networks_geometry_has_no_scale_and_is_blank_with_no_measurement():
    camera = Camera(580, 580, 319.5, 239.5)
    world = World(plane((170, 190, 205)), [box((0.15, 0.15, 0.1), (0, 0), (40, 40, 200))])
    view = render_view(world, look_at(pitch=60), camera)
    frame = Frame(view.image, depth=view.depth, camera=camera)
    near, far, blind = (
        network_geometry(network_image(seen.image), shape_maps_of(seen.geometry), seen.geometry)
        for depth in (view.depth, 4 * view.depth, None)
        for seen in observe([replace(frame, depth=depth)])
    )
    assert np.abs(near - far).mean() < 1e-3 and not blind.any()
    (top, table) = near[57, 96], near[130, 20]
    assert top[3] > 1 > 0.1 > abs(table[3]) and min(top[4], table[4]) > 0.99  # height, and upward


def test_no_two_columns_share_a_name():
    lists = [*(each for level in names.LEVELS for each in level), GOODNESS, CONTOUR]
    assert [len(set(each)) for each in lists] == [len(each) for each in lists]
