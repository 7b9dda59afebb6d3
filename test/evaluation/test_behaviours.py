from functools import cache
from pathlib import Path

import pytest

from fixseg_ros.evaluation.behaviours.one_camera import CHECKS
from fixseg_ros.evaluation.behaviours.story import EVENTS, tell
from fixseg_ros.frame import SOURCES

SEED = 0
told = cache(tell)


CAMOUFLAGE = 'motion reveals a camouflaged box'
FAILS = pytest.mark.xfail(strict=True, reason='the shipped weights need some edge in colour too')


@pytest.mark.parametrize(
    'name', [pytest.param(name, marks=FAILS if name == CAMOUFLAGE else ()) for name in CHECKS]
)
def test_one_camera(name):
    assert CHECKS[name](SEED)


def test_the_chain_finds_a_camouflaged_box_with_weights_that_have_no_image_network():
    assert CHECKS[CAMOUFLAGE](SEED, str(Path(__file__).parents[1] / 'models/version1.npz'))


@pytest.mark.parametrize('event', EVENTS)
@pytest.mark.parametrize('source', SOURCES)
def test_ids(source, event):
    assert told(SEED, source)[event]
