import numpy as np
import pytest

from fixseg_ros.runtime.matmul import matmul


@pytest.mark.parametrize('shape', [(0, 7, 3), (5, 7, 3), (20_000, 7, 3), (5, 0, 3), (5, 7, 0)])
def test_blocked_products_equal_whole_ones(shape):
    rng = np.random.default_rng(0)
    tall, matrix = (rng.integers(-9, 9, each) for each in (shape[:2], shape[1:]))
    assert np.array_equal(matmul(tall, matrix), tall @ matrix)
