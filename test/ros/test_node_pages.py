"""The node's pages quote its real messages and limits."""

import ast
import re
from pathlib import Path

import pytest

from fixseg_ros.frame import MAX_ASPECT, MAX_FIXATIONS, MAX_SIDE, MIN_SIDE
from fixseg_ros.ros.input_buffer import MAX_TASKS
from fixseg_ros.ros.worker import MAX_OBJECTS

ROOT = Path(__file__).parents[2]
SPEAKERS = [
    'ros/*.py',
    'io/messages/*.py',
    'io/streams/*.py',
    'io/images.py',
    'io/kept_map.py',
    'mapping/map_file.py',
    'mapping/storage.py',
    'io/pictures.py',
    'io/transforms.py',
    'config.py',
    'result.py',
]
TROUBLES = (ROOT / 'docs' / 'troubleshooting.md').read_text('utf-8')
QUOTES = [
    quote
    for table in re.findall(r'\| it says \| do \|\n(.*?)\n\n', TROUBLES, re.S)
    for quote in re.findall(r'^\| `(.*?)` \|', table, re.M)
]


@pytest.fixture(scope='module')
def phrases():
    """Every piece of text in the source."""
    return '\n'.join(
        node.value
        for pattern in SPEAKERS
        for path in (ROOT / 'fixseg_ros').glob(pattern)
        for node in ast.walk(ast.parse(path.read_text('utf-8')))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )


def test_each_quoted_message_is_real(phrases):
    assert len(QUOTES) > 20
    # Messages are joined at these marks, and `Health` puts "no" before what is lacking.
    pieces = [piece for quote in QUOTES for piece in re.split('<.*?>|[;:] |^no |^disabled', quote)]
    assert [piece for piece in pieces if piece.strip() not in phrases] == []


def test_the_stated_limits_are_the_real_ones():
    section = (ROOT / 'docs' / 'node.md').read_text('utf-8').split('\n## Limits\n')[1]
    stated = [int(number) for number in re.findall(r'\d+', section.split('\n## ')[0])]
    images = [MIN_SIDE, MAX_SIDE, MAX_ASPECT, 1, MAX_SIDE]
    assert stated == [*images, MAX_OBJECTS, MAX_FIXATIONS, MAX_TASKS]
