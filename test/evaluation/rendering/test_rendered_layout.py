"""Shapes, surfaces, and how bodies are put down."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from fixseg_ros.evaluation.rendering import mesh, packing
from fixseg_ros.evaluation.rendering.catalogue import SHAPES, make_shape
from fixseg_ros.evaluation.rendering.packing import CELL, Footprint
from fixseg_ros.evaluation.rendering.prints import palette
from fixseg_ros.evaluation.rendering.raster import height_map
from fixseg_ros.evaluation.rendering.staging import stage
from fixseg_ros.evaluation.rendering.surfaces import SURFACES, surface_texture
from fixseg_ros.evaluation.rendering.world import ball, box

RED = np.array([30, 30, 200.0])
ORIGIN, EAST = np.zeros(2, int), np.array([1.0, 0.0])


def cube(side):
    return Footprint.of(box((side,) * 3, (0, 0), RED))


@pytest.mark.parametrize('name', SHAPES)
def test_a_shape_rests_on_the_origin_at_life_size(name):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        body = make_shape(rng, name, palette(rng, RED), lying=seed == 5)
        low, high = body.bounds
        assert (*(low + high)[:2], low[2]) == pytest.approx((0, 0, 0), abs=1e-6)
        assert 0.03 < (high - low).max() < 0.4
        assert np.allclose(np.linalg.norm(body.triangles[..., 3:6], axis=2), 1, atol=1e-3)


@pytest.mark.parametrize('name', SURFACES)
def test_a_surface_is_a_tile_that_varies_with_the_seed(name):
    first, second = (surface_texture(np.random.default_rng(seed), name, 256) for seed in (0, 1))
    assert (first.shape, first.dtype) == ((256, 256, 3), np.uint8)
    assert np.abs(first.astype(int) - second).mean() > 1


def test_a_body_stands_only_where_there_is_room():
    assert packing.stand(cube(0.05), np.array([20, 0]), [cube(0.1)]) is None
    assert packing.stand(cube(0.05), np.array([30, 0]), [cube(0.1)]).body.position[2] == 0


def test_a_slid_body_touches():
    cast = packing.slide(cube(0.05), ORIGIN, EAST, [cube(0.1)])
    assert cast.body.position[0] == pytest.approx(0.075, abs=CELL)


def test_a_tilted_slab_leans_on_its_neighbour():
    slab = replace(box((0.2, 0.1, 0.01), (0, 0), RED), rotation=mesh.turn('y', 30))
    cast = packing.slide(Footprint.of(slab), ORIGIN, EAST, [cube(0.06)])
    foot = cast.body.position[0] + 0.1 * np.cos(np.radians(30))
    assert foot == pytest.approx(0.03 + 0.06 / np.tan(np.radians(30)), abs=1.5 * CELL)


def test_a_body_is_stacked_only_where_it_balances():
    below = [cube(0.1)]
    assert packing.drop(cube(0.05), ORIGIN, below).body.position[2] == pytest.approx(0.1, abs=1e-4)
    assert packing.drop(cube(0.05), np.array([20, 0]), below) is None


def test_a_ball_sinks_to_the_floor_of_a_bowl():
    rng = np.random.default_rng(0)
    bowl = Footprint.of(make_shape(rng, 'bowl', palette(rng, RED)))
    cast = packing.drop(Footprint.of(ball(0.02, (0, 0), RED)), ORIGIN, [bowl], nested=True)
    assert 0 < cast.body.position[2] < 0.006


@pytest.mark.parametrize('seed', range(6))
def test_no_object_of_a_pile_passes_through_another(seed):
    grid = np.array([-0.6, -0.6]), 0.002, (600, 600)
    spans = []
    for body in stage(seed, 'pile').world.objects:
        points = body.triangles[..., :3]
        assert points[..., 2].min() > -1e-4
        spans.append((-height_map(points * (1, 1, -1), *grid), height_map(points, *grid)))
    for (low, high), (other_low, other_high) in combinations(spans, 2):
        shared = np.minimum(high, other_high) - np.maximum(low, other_low) > 0.003
        footprint = min(np.isfinite(high).sum(), np.isfinite(other_high).sum())
        assert shared.sum() <= 0.04 * footprint
