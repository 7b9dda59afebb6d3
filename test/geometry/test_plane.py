import numpy as np
import pytest

from fixseg_ros.geometry.plane import MAX_REACH, SupportPlane

# A level camera half a metre above a table that spans x from -1 to 1 and z from 1 to 3.
COEFFICIENTS = np.array([0.0, 2.0, 0.0])
OUTLINE = np.array([[-1, 0.5, 1], [1, 0.5, 1], [1, 0.5, 3], [-1, 0.5, 3]])


@pytest.mark.parametrize('outline', [OUTLINE, OUTLINE[::-1]])
def test_reach_is_the_signed_distance_of_the_foot(outline):
    points = np.array([[0, 0.5, 2], [0.8, -4, 2], [1.3, 0.5, 2], [0, 0.2, 3.5]])
    reach = SupportPlane(COEFFICIENTS, outline).reach_of(points)
    assert reach.dtype == np.float32
    assert reach == pytest.approx([1, 0.2, -0.3, -0.5], abs=1e-5)


def test_rays_at_or_above_the_horizon_reach_nothing():
    rays = np.array([[[0, 0.25, 1], [0, 0, 1], [0, -0.25, 1]]], np.float32)
    reach = SupportPlane(COEFFICIENTS, OUTLINE).reach(rays)
    assert reach.dtype == np.float32
    assert reach.tolist() == [[1, -MAX_REACH, -MAX_REACH]]


def test_a_cropped_side_is_no_edge():
    plane = SupportPlane(COEFFICIENTS, OUTLINE, np.array([True, False, False, False]))
    assert plane.reach_of(np.array([0, 0.5, 0.5])) == pytest.approx(1)
    endless = SupportPlane(COEFFICIENTS, OUTLINE, np.ones(4, bool))
    assert endless.reach_of(np.array([7, 0.5, 9])) == MAX_REACH


def test_no_rays_give_no_reach():
    assert SupportPlane(COEFFICIENTS, OUTLINE).reach(np.zeros((0, 3))).shape == (0,)


@pytest.mark.parametrize('coefficients', [(0, 2, 0), (0, 0, 1), (1, 0, 0), (0.3, 1, 2)])
def test_the_level_frame_is_a_rotation_with_the_normal_as_up(coefficients):
    plane = SupportPlane(np.array(coefficients, float), OUTLINE)
    assert plane.axes @ plane.axes.T == pytest.approx(np.eye(3))
    assert np.linalg.det(plane.axes) == pytest.approx(1)
    assert plane.axes[2] == pytest.approx(plane.normal)
