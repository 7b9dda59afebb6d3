import numpy as np
import pytest

from fixseg_ros import Camera, Frame
from fixseg_ros.boundary.learned.cascade import SIZES, first_level, load_cascade, next_level
from fixseg_ros.boundary.learned.features import graph_input
from fixseg_ros.boundary.learned.graph import agglomerate, shape_of
from fixseg_ros.boundary.learned.relief import measure_relief
from fixseg_ros.boundary.learned.surface_evidence import height_over_surface
from fixseg_ros.boundary.learned.survey import survey
from fixseg_ros.evaluation.rendering.view import render_view
from fixseg_ros.evaluation.rendering.world import World, box, look_at, plane
from fixseg_ros.models.weights import load_weights
from fixseg_ros.observer import Observer

CAMERA = Camera(580, 580, 319.5, 239.5)
HEIGHT = 0.1


@pytest.fixture(scope='module')
def scene():
    world = World(plane((170, 190, 205)), [box((0.15, 0.15, HEIGHT), (0, 0), (40, 40, 200))])
    view = render_view(world, look_at(distance=0.8, pitch=60), CAMERA)
    seen = Observer().observe(Frame(view.image, depth=view.depth, camera=CAMERA))
    parts, evidence = survey(seen.picture, seen.geometry, None)
    solid = np.bincount(parts.labels.ravel(), view.label.ravel()) > evidence.graph.area / 2
    return view, seen, parts, evidence, solid


def test_relief_gives_heights_in_pixels_and_upward_normals(scene):
    view, seen, *_ = scene
    relief = measure_relief(seen.geometry)
    top, table = (95, 160), (200, 40)
    assert relief.rise[top] * relief.pixels == pytest.approx(
        HEIGHT * CAMERA.fx / view.depth[190, 320], rel=0.02
    )
    assert abs(relief.rise[table] * relief.pixels) < 0.5
    for place in (top, table):
        assert relief.normal[place] @ seen.geometry.plane.normal > 0.999


def test_pooling_gives_the_shape_and_border_of_the_whole_object(scene):
    view, _, _, evidence, solid = scene
    pooled = evidence.graph.pooled(solid.astype(np.int32))
    y, x = np.nonzero(view.label)
    assert pooled.area[1] == pytest.approx(len(x), rel=0.02)
    assert pooled.moments[1, :2] == pytest.approx((x.mean() - 320, y.mean() - 240), abs=1)
    assert pooled.length[0] == pytest.approx(2 * (np.ptp(x) + np.ptp(y)), rel=0.1)
    assert shape_of(pooled.area, pooled.moments)[2][1] == pytest.approx(3 / np.pi, abs=0.03)
    assert pooled.frame.tolist() == [[640, 960, 640], [0, 0, 0]]


def test_odd_evidence_changes_sign_with_the_order_of_regions(scene):
    *_, evidence, solid = scene
    one, other = (evidence.graph.pooled(groups.astype(np.int32)) for groups in (solid, ~solid))
    assert one.odd[0, 0] > 1  # the table, which comes first, is lighter
    assert np.allclose(one.odd, -other.odd) and np.allclose(one.even, other.even)


def test_height_is_measured_from_whatever_is_called_surface(scene):
    *_, evidence, solid = scene
    height = height_over_surface(evidence.graph, (~solid).astype(np.float32))[:, 0]
    assert np.median(np.abs(height[~solid])) < 0.05
    assert np.median(height[solid]) > 2


def test_each_level_has_the_stated_finite_features_and_fewer_regions(scene):
    evidence = scene[3]
    level, counts = first_level(evidence), []
    for index, network in enumerate(load_cascade(load_weights())):
        graph = graph_input(level.graph)
        assert graph.sizes == SIZES[index]
        assert all(np.isfinite(each).all() for each in (graph.regions, graph.even, graph.odd))
        counts.append(len(graph.area))
        if index < len(SIZES) - 1:
            level = next_level(evidence, level, network(graph), index)
    assert counts == sorted(counts, reverse=True)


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
