import numpy as np
import pytest

from fixseg_ros.geometry.surfaces.pieces import join_pieces


def two_pieces():
    on = np.zeros((40, 60), bool)
    on[5:35, :25] = on[10:30, 40:] = True
    return on


@pytest.mark.parametrize('turns', range(4))
@pytest.mark.parametrize(
    ('drop', 'joins'),
    [(np.s_[:0], True), (np.s_[:, 27:38], False), (np.s_[:6, 40:], True)],
    ids=['hidden between', 'a drop between', 'a drop outside their hull'],
)
def test_pieces_join_unless_the_view_drops_between_them(drop, joins, turns):
    on, below = two_pieces(), np.zeros((40, 60), bool)
    below[drop] = True
    expected = on & (joins | (np.arange(60) < 25))
    on, below, expected = (np.rot90(mask, turns).copy() for mask in (on, below, expected))
    assert np.array_equal(join_pieces(on, on, below), expected)


@pytest.mark.parametrize('side', [0, 4])
def test_a_speck_is_no_surface(side):
    on = np.zeros((40, 60), bool)
    on[:side, :side] = True
    assert join_pieces(on, on, np.zeros_like(on)) is None
