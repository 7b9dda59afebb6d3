from dataclasses import fields
from pathlib import Path

import pytest

from fixseg_ros import Config, InputError
from fixseg_ros.io.config_files.parameters import IGNORED, Parameters, read_parameters
from fixseg_ros.ros.settings import NodeSettings


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / 'params.yaml').write_text(text)
        return read_parameters(tmp_path / 'params.yaml')

    return read


def section(node, parameters):
    return f'{node}:\n  ros__parameters: {{{parameters}}}\n'


def test_the_shipped_file_gives_the_defaults():
    shipped = Path(__file__).parents[3] / 'config' / 'fixseg.yaml'
    assert read_parameters(shipped) == Parameters(source='motion')


def test_every_setting_of_the_node_is_understood_or_passed_over():
    understood = {setting.name for setting in fields(Parameters)}
    assert {setting.name for setting in fields(NodeSettings)} <= {*understood, *IGNORED}


@pytest.mark.parametrize('node', ['/**', 'fixseg', '/arm/fixseg', '/**/fixseg', 'renamed'])
def test_settings_are_read_under_any_name_of_the_node(read, node):
    given = 'method: mishra, min_goodness: 5e-1, source: depth, surface_image: a b.png'
    assert read(section(node, given + ', rectified: true')) == Parameters(
        Config(method='mishra', min_goodness=0.5), 'depth', Path('a b.png'), True
    )


def test_a_namespace_may_be_a_key(read):
    text = 'arm: {fixseg: {ros__parameters: {source: stereo}}}\n' + section('camera', 'fps: 30')
    assert read(text).source == 'stereo'


def test_later_sections_win_and_other_nodes_are_left_alone(read):
    text = (
        section('fixseg', 'method: mishra, persistence: false')
        + section('/**', 'method: kootstra, use_sim_time: true')
        + section('camera', 'method: other, fps: 30')
    )
    assert read(text).config == Config(method='kootstra', persistence=False)


def test_qos_overrides_are_passed_over_nested_or_dotted(read):
    given = 'qos_overrides: {/image: {subscription: {depth: 1}}}, qos_overrides./depth.x: 1'
    assert read(section('/**', given)) == Parameters()


@pytest.mark.parametrize(
    ('text', 'cause'),
    [
        (section('/**', 'metod: fused'), "unknown parameter 'metod'"),
        (section('/**', 'source: lidar'), "unknown source 'lidar'"),
        (section('/**', 'min_goodness: high'), 'min_goodness must be a number'),
        (section('/**', 'surface_image: 3'), 'surface_image must be text'),
        (section('/**', 'rectified: 1'), 'rectified must be true or false'),
        ('method: fused', "'method' is out of place"),
        (section('/**', '') + '  method: mishra', "'method' is out of place"),
        ('ros__parameters: {method: fused}', 'out of place'),
        ('a: &a {b: *a}', 'out of place'),
        (section('a', '') + section('b', ''), 'no section is for this node'),
        (section('/a/fixseg', '') + section('/b/fixseg', ''), 'a/fixseg, b/fixseg'),
    ],
)
def test_a_faulty_file_is_refused_by_name(read, text, cause):
    with pytest.raises(InputError, match=rf'params\.yaml: .*{cause}'):
        read(text)
