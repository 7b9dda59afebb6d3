import numpy as np
import pytest

from fixseg_ros import Config, InputError, Segmenter
from fixseg_ros.models.ensemble import Ensemble, GraphEnsemble
from fixseg_ros.models.graph_network import Logits
from fixseg_ros.models.weights import SHIPPED, Weights, load_weights


def test_the_shipped_models_are_under_two_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED.parent.glob('*.npz')) < 2_000_000


def test_a_saved_file_opens_whole_under_its_exact_name(tmp_path):
    path, shipped = tmp_path / 'mes poids é', load_weights()
    shipped.save(path)
    again = load_weights(str(path))
    assert again.arrays.keys() == shipped.arrays.keys()
    assert all(np.array_equal(again.arrays[name], shipped.arrays[name]) for name in shipped.arrays)
    assert Segmenter(Config(weights=path)).config.weights == str(path)


@pytest.mark.parametrize(
    ('change', 'cause'),
    [
        ({'goodness/bias0': np.zeros(3)}, r'goodness/bias0 has shape \(3,\)'),
        ({'goodness/bias2': np.array([np.nan])}, 'goodness/bias2 holds something other'),
        ({'goodness/bias2': np.array(['1'])}, 'goodness/bias2 holds something other'),
        ({'joined1/goodness/bias0': np.zeros(3)}, 'joined1: goodness/bias0 has shape'),
        ({f'joined{n}/x': np.zeros(1) for n in range(9)}, 'over 8 fits'),
        ({'version': np.array(2)}, 'version 2'),
        ({'version': np.array([1, 1])}, r'version \[1, 1\]'),
        ({'extra': np.array([print], object)}, 'allow_pickle'),
    ],
)
def test_a_wrong_file_is_refused_by_name(tmp_path, change, cause):
    path = tmp_path / 'wrong.npz'
    Weights({**load_weights().arrays, **change}).save(path)
    with pytest.raises(InputError, match=rf'wrong\.npz.*{cause}'):
        Segmenter(Config(weights=path))


@pytest.mark.parametrize('content', [None, b'', b'text', SHIPPED.read_bytes()[:5000]], ids=range(4))
def test_an_unreadable_file_is_refused_by_name(tmp_path, content):
    path = tmp_path / 'broken.npz'
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=r'cannot read weights .*broken\.npz'):
        load_weights(str(path))


def test_a_missing_array_is_named():
    with pytest.raises(InputError, match='net/bias0 is missing'):
        Weights({}).take('net/bias0', (1,))


def test_a_committee_gives_the_mean_of_its_members():
    def answering(value):
        return lambda _: Logits(*np.float32([[value], [2 * value], [3 * value], [4 * value]]))

    mean = GraphEnsemble([answering(1), answering(3)])(None)
    assert [mean.object, mean.surface, mean.boundary, mean.owner] == [2, 4, 6, 8]
    assert Ensemble([np.sqrt, np.square])(np.array([4.0])) == 9
