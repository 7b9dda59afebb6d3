"""The manifest, parameter file and RViz layout agree with the code. No ROS is needed."""

import re
from dataclasses import asdict, fields
from pathlib import Path
from xml.etree import ElementTree

import yaml

from fixseg_ros import Config, __version__
from fixseg_ros.ros.settings import NodeSettings, PlayerSettings

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / 'docs' / 'node.md').read_text(encoding='utf-8')


def test_the_manifest_has_the_packages_version():
    assert ElementTree.parse(ROOT / 'package.xml').findtext('version') == __version__


def test_the_parameter_file_holds_every_default():
    file = yaml.safe_load((ROOT / 'config' / 'fixseg.yaml').read_text())
    assert file == {'/**': {'ros__parameters': asdict(NodeSettings()) | asdict(Config())}}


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
