import numpy as np
import pytest

from fixseg_ros.geometry.boxes.quantiles import least, span


@pytest.mark.parametrize('outliers', [0, 1, 7, 39])
def test_least_is_the_value_at_that_rank(outliers):
    values = np.random.default_rng(0).integers(20, size=40).astype(float)
    values[::9] = np.inf
    assert least(values, outliers) == np.sort(values)[outliers]


def test_a_span_leaves_out_the_strays_at_each_end():
    points = np.outer([2, -50, 0, 1, 90], [0.6, 0.8, 0]).astype(np.float32)
    assert span(points, (0.6, 0.8, 0.0), 1) == pytest.approx((0, 2))
