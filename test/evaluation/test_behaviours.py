from functools import cache

import pytest

from fixseg_ros.evaluation.behaviours.one_camera import CHECKS
from fixseg_ros.evaluation.behaviours.story import EVENTS, tell
from fixseg_ros.frame import SOURCES

SEED = 0
told = cache(tell)


@pytest.mark.parametrize('name', CHECKS)
def test_one_camera(name):
    assert CHECKS[name](SEED)


@pytest.mark.parametrize('event', EVENTS)
@pytest.mark.parametrize('source', SOURCES)
def test_ids(source, event):
    assert told(SEED, source)[event]
