"""A frame goes down through the stages once, and comes back."""

import sys
from itertools import groupby
from pathlib import Path

import numba
import pytest

import fixseg_ros
from fixseg_ros import Config, Segmenter
from fixseg_ros.config import METHODS
from fixseg_ros.evaluation.rendering.scenes import render_scene
from fixseg_ros.frame import SOURCES
from fixseg_ros.io.scene import as_source

PACKAGE = Path(fixseg_ros.__file__).parent
# These only hold values, whose own methods are called wherever the value goes.
VALUES = {'frame.py', 'imaging/segment.py', 'imaging/superpixels.py', 'tracking/track.py'}


def call_stacks(segmenter, frame):
    """At each call within the package, the (file, function) that lead to it, less plumbing."""
    stacks = []

    def note(call, event, _):
        files = []
        while event == 'call' and call:
            file = call.f_code.co_filename.removeprefix(f'{PACKAGE}/')
            if file != call.f_code.co_filename and not file.startswith('runtime/'):
                files.append((file, call.f_code.co_name))
            call = call.f_back
        stacks.append([next(calls) for _, calls in groupby(files[::-1], lambda each: each[0])])

    sys.setprofile(note)
    try:
        segmenter.process(frame)
    finally:
        sys.setprofile(None)
    return [stack for stack in stacks if stack]


def is_chain(call):
    return call[0].endswith(('segmenter.py', 'chain.py'))


@pytest.fixture(scope='module')
def shots():
    return list(render_scene(0, 'paper', 3, right=True).shots)


@pytest.mark.skipif(numba.version_info.short < (0, 56), reason='it crashes under a profile hook')
@pytest.mark.parametrize(('method', 'source'), list(zip(METHODS, SOURCES, strict=True)))
def test_no_file_calls_back_into_one_above_it_and_no_stage_is_entered_twice(shots, method, source):
    segmenter = Segmenter(Config(method, threads=1))
    segmenter.warm_up(source)
    for shot in shots[:-1]:
        segmenter.process(as_source(shot.frame, source))
    stacks = call_stacks(segmenter, as_source(shots[-1].frame, source))
    assert not {tuple(stack) for stack in stacks if len(dict(stack)) < len(stack)}
    called = (s[-1] for s in stacks if len(s) > 1 and is_chain(s[-2]) and not is_chain(s[-1]))
    stages = [call for call, _ in groupby(call for call in called if call[0] not in VALUES)]
    assert len(stages) > 10 and sorted(stages) == sorted(set(stages))
