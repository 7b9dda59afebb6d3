import numpy as np
import pytest
from scipy import ndimage

from fixseg_ros import InputError
from fixseg_ros.evaluation.benchmark.crowd import crowd_scene


@pytest.mark.parametrize('index', [6, 19])  # the ends of the camera's sway
def test_fifty_objects_are_all_in_view_and_none_touch(index):
    label = crowd_scene(50, 20).shots[index].label
    assert np.unique(label).tolist() == list(range(51))
    assert np.count_nonzero(label) == np.count_nonzero(label[1:-1, 1:-1])
    grown = ndimage.maximum_filter(label, 5)
    assert np.array_equal(grown[label > 0], label[label > 0])


def test_more_than_the_table_holds_is_refused():
    with pytest.raises(InputError, match='55 objects'):
        crowd_scene(55, 1)
