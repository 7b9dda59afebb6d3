"""The manifest, parameters, launch files and RViz layout agree with the code. No ROS is needed."""

import ast
import re
from dataclasses import asdict, fields
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from fixseg_ros import Config, __version__
from fixseg_ros.ros.settings import NodeSettings, PlayerSettings

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / 'docs' / 'node.md').read_text(encoding='utf-8')
ROBOT_PAGE = (ROOT / 'docs' / 'robot.md').read_text(encoding='utf-8')
PARAMETERS = asdict(NodeSettings()) | asdict(Config()) | {'workspace': list(Config().workspace)}
LAUNCH_FILES = sorted(path.name for path in (ROOT / 'launch').glob('*.launch.py'))


def constant(file, name):
    """A literal in a launch file, which could be imported only with a ROS 2 distro."""
    body = ast.parse((ROOT / 'launch' / file).read_text(encoding='utf-8')).body
    values = {each.targets[0].id: each.value for each in body if isinstance(each, ast.Assign)}
    return ast.literal_eval(values[name])


def defaults_of(file):
    return {name: default for name, default, _ in constant(file, 'ARGUMENTS')}


def test_the_manifest_has_the_packages_version():
    assert ElementTree.parse(ROOT / 'package.xml').findtext('version') == __version__


def test_the_parameter_file_holds_every_default():
    file = yaml.safe_load((ROOT / 'config' / 'fixseg.yaml').read_text())
    assert file == {'/**': {'ros__parameters': PARAMETERS}}


def test_the_players_documented_parameters_are_the_real_ones():
    section = PAGE.split('\n## The player\n')[1].split('\n## ')[0]
    rows = re.findall(r'^\| `(\w+)` \| `(.*?)` ', section, re.MULTILINE)
    documented = {name: yaml.safe_load(default) for name, default in rows}
    assert documented == {field.name: field.default for field in fields(PlayerSettings)}


def test_rviz_shows_documented_topics_in_displays_of_their_type():
    types = {'Image': 'Image', 'Camera': 'Image', 'MarkerArray': 'MarkerArray'}
    layout = yaml.safe_load((ROOT / 'rviz' / 'fixseg.rviz').read_text())
    displays = layout['Visualization Manager']['Displays']
    assert displays
    for display in displays:
        kind = display['Class'].removeprefix('rviz_default_plugins/')
        topic = display['Topic']['Value'].replace('/fixseg/', '~/')
        assert re.search(rf'^\| `{topic}` \| `\w+/msg/{types.get(kind, kind)}`', PAGE, re.MULTILINE)


def test_rviz_is_moved_into_a_namespace_for_every_topic_that_it_shows():
    layout = yaml.safe_load((ROOT / 'rviz' / 'fixseg.rviz').read_text())
    shown = {each['Topic']['Value'] for each in layout['Visualization Manager']['Displays']}
    moved = {f'/fixseg/{name}' for name in constant('rviz.launch.py', 'SHOWN')}
    assert moved == shown | {'/fixseg/camera_info'}  # which the Camera display adds


@pytest.mark.parametrize('file', LAUNCH_FILES)
def test_the_documented_launch_arguments_and_defaults_are_the_real_ones(file):
    section = ROBOT_PAGE.split(f'\n### {file}\n')[1].split('\n##')[0]
    rows = re.findall(r'^\| `(\w+)` \|(.*?)\|', section, re.MULTILINE)
    documented = {name: None if 'must' in cell else cell.strip(' `') for name, cell in rows}
    assert documented == defaults_of(file)


def test_the_docs_launch_commands_use_real_arguments():
    pages = [ROOT / 'README.md', *(ROOT / 'docs').glob('*.md')]
    text = '\n'.join(page.read_text(encoding='utf-8') for page in pages).replace('\\\n', '')
    commands = re.findall(r'ros2 launch fixseg_ros ([\w.]+)([^`\n]*)', text)
    assert commands
    for file, rest in commands:  # a launch ignores an argument that it does not know
        known = defaults_of(file) | defaults_of('fixseg.launch.py') | PARAMETERS
        assert set(re.findall(r'(\w+):=', rest)) <= known.keys(), rest


def test_the_parameter_file_gives_each_launch_argument_its_type_and_description():
    text = (ROOT / 'config' / 'fixseg.yaml').read_text()
    given = yaml.safe_load(text)['/**']['ros__parameters']
    assert {name: type(given[name]) for name in given} == {
        n: type(v) for n, v in PARAMETERS.items()
    }
    assert set(re.findall(r'#.*\n +(\w+):', text)) == given.keys()
    assert not given.keys() & defaults_of('fixseg.launch.py')


def test_the_dds_profile_adds_shared_memory_and_nothing_that_reaches_the_network():
    profile = ElementTree.parse(ROOT / 'config' / 'fastdds.xml')
    tags = {element.tag.rpartition('}')[2]: element.text for element in profile.iter()}
    assert [each.text for each in profile.iterfind('.//{*}type')] == ['SHM']
    assert int(tags['segment_size']) >= 32 << 20
    assert not tags.keys() & {'useBuiltinTransports', 'builtinTransports', 'builtin'}


def test_every_install_asks_for_the_same_bag_libraries():
    wanted = re.findall(r"'(?:mcap|rosbags)[^']*'", (ROOT / 'setup.py').read_text())
    assert len(wanted) == 3
    for text in (ROBOT_PAGE, (ROOT / '.ci' / 'distro').read_text()):
        assert [each for each in wanted if each not in text] == []
