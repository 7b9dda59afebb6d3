import numpy as np
import pytest

from fixseg_ros.runtime.matmul import matmul


@pytest.mark.parametrize('rows', [0, 5, 20_000])
def test_blocked_products_equal_whole_ones(rows):
    rng = np.random.default_rng(0)
    tall, matrix = rng.normal(size=(rows, 7)), rng.normal(size=(7, 3))
    assert matmul(tall, matrix) == pytest.approx(tall @ matrix)
