import cv2
import numpy as np
import pytest

from fixseg_ros import Camera, Frame
from fixseg_ros.evaluation.observations import observe
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import World, box, look_at, plane
from fixseg_ros.imaging.superpixels import smooth_lab, superpixels
from fixseg_ros.methods.fused.boundary.agglomeration import agglomerate
from fixseg_ros.methods.fused.boundary.cascade import first_level, load_cascade, next_level
from fixseg_ros.methods.fused.features.appearance import add_appearance
from fixseg_ros.methods.fused.features.extraction import extract_features
from fixseg_ros.methods.fused.features.heights import heights_over_surface
from fixseg_ros.methods.fused.features.hulls import hull_area, joint_hulls, measure_shapes, shape_of
from fixseg_ros.methods.fused.features.image import ImageFeatures
from fixseg_ros.methods.fused.features.junctions import Junctions
from fixseg_ros.methods.fused.features.names import LEVELS
from fixseg_ros.methods.fused.features.shape_maps import shape_maps_of
from fixseg_ros.methods.fused.features.surface_contrast import surface_contrast
from fixseg_ros.models.weights import load_weights

CAMERA = Camera(580, 580, 319.5, 239.5)
HEIGHT = 0.1


def extracted(seen):
    image, maps = ImageFeatures.of(seen.image), shape_maps_of(seen.geometry)
    parts, features = extract_features(image, maps, seen.geometry, None)
    return parts, add_appearance(features, None)


@pytest.fixture(scope='module')
def scene():
    world = World(plane((170, 190, 205)), [box((0.15, 0.15, HEIGHT), (0, 0), (40, 40, 200))])
    view = render_view(world, look_at(distance=0.8, pitch=60), CAMERA)
    seen = next(observe([Frame(view.image, depth=view.depth, camera=CAMERA)]))
    parts, features = extracted(seen)
    solid = np.bincount(parts.labels.ravel(), view.label.ravel()) > features.graph.area / 2
    return view, seen, parts, features, solid


def test_shape_maps_give_heights_in_pixels_and_upward_normals(scene):
    view, seen, *_ = scene
    maps = shape_maps_of(seen.geometry)
    top, table = (95, 160), (200, 40)
    assert maps.rise[top] * maps.pixels == pytest.approx(
        HEIGHT * CAMERA.fx / view.depth[190, 320], rel=0.02
    )
    assert abs(maps.rise[table] * maps.pixels) < 0.5
    for place in (top, table):
        assert maps.normal[:, place[0], place[1]] @ seen.geometry.plane.normal > 0.999


def test_pooling_gives_the_shape_and_border_of_the_whole_object(scene):
    view, _, _, features, solid = scene
    pooled = features.graph.pooled(solid.astype(np.int32))
    y, x = np.nonzero(view.label)
    assert pooled.area[1] == pytest.approx(len(x), rel=0.02)
    assert pooled.moments[1, :2] == pytest.approx((x.mean() - 320, y.mean() - 240), abs=1)
    assert pooled.length[0] == pytest.approx(2 * (np.ptp(x) + np.ptp(y)), rel=0.1)
    assert shape_of(pooled.area, pooled.moments)[2][1] == pytest.approx(3 / np.pi, abs=0.03)
    assert pooled.frame.tolist() == [[640, 960, 640], [0, 0, 0]]


def test_odd_evidence_changes_sign_with_the_order_of_regions(scene):
    *_, features, solid = scene
    one, other = (features.graph.pooled(groups.astype(np.int32)) for groups in (solid, ~solid))
    assert one.odd[0, 0] > 1  # the table, which comes first, is lighter
    assert np.allclose(one.odd, -other.odd) and np.allclose(one.even, other.even)


def test_height_is_measured_from_whatever_is_called_surface(scene):
    *_, features, solid = scene
    chances = np.float32([~solid, solid])
    regions, edges = heights_over_surface(features.graph, features.edges, *chances)
    assert np.median(np.abs(regions[~solid, 0])) < 0.05 and np.median(regions[solid, 0]) > 2
    assert regions[0, 4] > 0.8  # the accord that objects stand above it
    ends = solid[features.graph.pairs]
    assert np.median(edges[ends.all(axis=1), 0]) > 1.5
    assert np.median(edges[~ends.any(axis=1), 1]) < 0.2


def test_a_shadow_keeps_the_hue_and_grain_of_the_surface_and_a_dark_patch_does_not():
    grain = np.random.default_rng(0).uniform(0.9, 1.1, (120, 8)).astype(np.float32)
    image = cv2.resize(grain, (640, 480))[..., None] * (90, 140, 190)
    image[180:300, 120:240] *= 0.6
    image[180:300, 400:520] = 85
    seen = next(observe([Frame(image.astype(np.uint8))]))
    parts, features = extracted(seen)
    groups = np.zeros(parts.count, np.int32)
    for group, left in ((1, 120), (2, 400)):
        groups[(np.abs(parts.centres - (left + 60, 240)) < 60).all(axis=1)] = group
    against = surface_contrast(
        features.colours,
        features.graph.regions,
        features.graph.moments[:, :2],
        np.float32(groups == 0),
    )
    shadow, patch = (np.abs(np.median(against[groups == n, 9:12], axis=0)) for n in (1, 2))
    assert (3 * shadow < patch).all()  # in saturation, fine contrast and its direction
    graph = features.graph.pooled(groups)
    unexplained = graph.even[np.argsort(graph.pairs[:, 1]), 14]
    assert 3 * unexplained[0] < unexplained[1]


def test_each_level_has_the_stated_finite_features_and_fewer_regions(scene):
    features = scene[3]
    level, counts = first_level(features), []
    for index, network in enumerate(load_cascade(load_weights())):
        graph = level.inputs
        assert graph.sizes == tuple(map(len, LEVELS[index]))
        assert all(np.isfinite(each).all() for each in (graph.regions, graph.even, graph.odd))
        counts.append(len(graph.area))
        if index < len(LEVELS) - 1:
            level = next_level(features, level, network(graph), index)
    assert counts[0] > counts[1] > counts[2]


def group(borders, limit, area=1.0, size=np.inf):
    pairs, length, cost = np.split(np.array(borders, np.float32), [2, 3], axis=1)
    areas = np.full(int(pairs.max()) + 1, area, np.float32)
    return agglomerate(pairs.astype(np.int32), length.ravel(), cost.ravel(), areas, limit, size)


def test_a_short_weak_stretch_does_not_leak_through_a_long_boundary():
    groups = group([(0, 1, 50, 0.01), (2, 3, 50, 0.02), (0, 2, 5, 0.1), (1, 3, 45, 0.95)], 0.5)
    assert groups.tolist() == [0, 0, 1, 1]


def test_large_regions_stay_apart():
    assert group([(0, 1, 9, 0.1)], 0.5, area=10, size=100).tolist() == [0, 0]
    assert group([(0, 1, 9, 0.1)], 0.5, area=90, size=100).tolist() == [0, 1]


def slowly(borders, count, limit):
    """The definition: join the cheapest two groups, pricing every border afresh each time."""
    groups = np.arange(count)
    while True:
        sums = {}
        for a, b, length, cost in borders:
            if groups[a] != groups[b]:
                key = tuple(sorted((groups[a], groups[b])))
                sums[key] = np.add(sums.get(key, 0), (length * cost, length))
        prices = {key: total / length for key, (total, length) in sums.items()}
        if not prices or min(prices.values()) >= limit:
            return groups
        a, b = min(prices, key=prices.get)
        groups[groups == b] = a


@pytest.mark.parametrize('seed', range(8))
def test_agglomeration_agrees_with_its_definition(seed):
    rng = np.random.default_rng(seed)
    pairs = [(a, b) for a in range(25) for b in (a + 1, a + 5, a + 6) if b < 25]
    borders = [(a, b, rng.uniform(1, 30), rng.random()) for a, b in pairs]
    ours, right = group(borders, 0.45), slowly(borders, 25, 0.45)
    assert np.array_equal(ours[:, None] == ours, right[:, None] == right)


def drawn(labels):
    """The superpixels of a drawing of regions 0 to 2, and each one's region."""
    parts = superpixels(smooth_lab(np.uint8([(90, 90, 90), (30, 30, 220), (220, 90, 30)])[labels]))
    x, y = parts.centres.astype(int).T
    return parts, labels[y, x].astype(np.int32)


def test_a_hull_bridges_the_notch_of_an_l():
    labels = np.zeros((120, 160), np.uint8)
    labels[20:100, 40:80], labels[60:100, 80:120] = 1, 2
    parts, groups = drawn(labels)
    sets = np.array([groups == 1, groups > 0])
    hull = measure_shapes(parts.runs, parts.count)[2]
    assert hull_area(joint_hulls(sets, hull)) == pytest.approx([3200, 5600], rel=0.05)


def test_a_seam_ends_on_a_straight_outline_and_a_contact_in_notches():
    seam, contact = np.zeros((2, 120, 160), np.uint8)
    seam[30:90, 30:80], seam[30:90, 80:130] = 1, 2
    cv2.circle(contact, (55, 60), 30, 1, -1)
    cv2.circle(contact, (105, 60), 30, 2, -1)
    notches = []
    for labels in (seam, contact):
        parts, groups = drawn(labels)
        pairs = np.int32([(0, 1), (0, 2), (1, 2)])
        even, _ = Junctions.of(parts).features(groups, pairs, np.float32([0, 1, 1]))
        notches.append(even[2, -3])  # on the wider ring
    assert notches == pytest.approx([0, 0.25], abs=0.07)
