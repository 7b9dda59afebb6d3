import os
import subprocess
import sys

import numpy as np
import pytest

from fixseg_ros import Config, InputError, Segmenter
from fixseg_ros.models.ensemble import Ensemble, GraphEnsemble
from fixseg_ros.models.graph_network import Logits
from fixseg_ros.models.weights import SHIPPED, Weights, load_weights


def test_the_shipped_models_are_under_fifteen_megabytes():
    assert (
        sum(path.stat().st_size for path in SHIPPED.parent.glob('*.npz')) < 15_000_000
    )  # the image network is most of it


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
        ({'version': np.array(3)}, 'version 3'),
        ({'goodness/names': np.array(['smell'])}, "goodness/names needs 'smell'"),
        ({'level1/odd_names': np.zeros(3)}, 'level1/odd_names is missing, or is no list'),
        ({'image_network/onnx': np.zeros(9, np.uint8)}, 'image_network/onnx cannot run'),
        ({'earlier/x': np.zeros(1)}, 'familiarity/mean is missing'),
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


def test_an_ensemble_gives_the_mean_of_its_members():
    def answering(value):
        return lambda _: Logits(*np.float32([[value], [2 * value], [3 * value], [4 * value]]))

    mean = GraphEnsemble([answering(1), answering(3)])(None)
    assert [mean.object, mean.surface, mean.boundary, mean.owner] == [2, 4, 6, 8]
    assert Ensemble([np.sqrt, np.square])(np.array([4.0])) == 9


def test_inputs_are_found_by_name_and_a_new_one_gets_no_weight():
    weights = Weights({'matrix': np.float32([[1], [2]]), 'names': np.array(['b', 'a'])})
    assert weights.take_inputs('matrix', 'names', ('a', 'new', 'b'), (1,)).tolist() == [
        [2],
        [0],
        [1],
    ]


def test_the_shipped_weights_record_the_one_command_that_made_them():
    (command,) = load_weights().arrays['commands']
    assert command.startswith('fixseg train train --seed 0 ') and '--from' not in command


def test_a_provider_that_is_not_there_is_refused_and_not_replaced_by_the_cpu(monkeypatch):
    monkeypatch.setattr('onnxruntime.get_available_providers', lambda: ['CPUExecutionProvider'])
    with pytest.raises(
        InputError, match='provider cuda cannot start here; install onnxruntime-gpu'
    ):
        Segmenter(Config(provider='cuda'))


def test_onnx_runtimes_telemetry_is_off_before_it_is_loaded():
    script = """
import os, sys
def note(event, arguments):
    if event == 'import' and arguments[0] == 'onnxruntime':
        print(os.environ.get('ORT_DISABLE_TELEMETRY'), flush=True)
        os._exit(0)
sys.addaudithook(note)
from fixseg_ros import Segmenter
"""
    unset = {name: value for name, value in os.environ.items() if not name.startswith('ORT_')}
    assert subprocess.check_output([sys.executable, '-c', script], env=unset, text=True) == '1\n'
