"""A YAML file that holds a mapping."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import yaml

from fixseg_ros.errors import InputError
from fixseg_ros.io.memory import raise_if_out_of_memory


class _Loader(yaml.SafeLoader):
    """Also reads what OpenCV's FileStorage writes."""


_Loader.add_multi_constructor(
    'tag:yaml.org,2002:opencv-', lambda loader, _, node: loader.construct_mapping(node, deep=True)
)
_OPENCV_START = re.compile(rb'%YAML: ?1\.[0-9]')  # which YAML itself refuses
_ECHO_END = re.compile(rb'\n---\s*\Z')  # `ros2 topic echo` ends a message so


def read_mapping(path: Path, kind: str) -> dict[Any, Any]:
    """Parse the file. `kind` says what it should be, as in 'a ROS parameter file'."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f'cannot read {path}: {error.strerror}') from None
    try:
        contents = yaml.load(_ECHO_END.sub(b'', _OPENCV_START.sub(b'', data, 1)), _Loader)
    except yaml.MarkedYAMLError as error:
        place = f', line {error.problem_mark.line + 1}' if error.problem_mark else ''
        cure = f'it should be {kind}'
        before, invisible, _ = data.partition('\N{NO-BREAK SPACE}'.encode())
        if invisible:
            line = len((before + invisible).splitlines())
            cure += f', so retype the no-break space in line {line}'
        raise InputError(f'{path}{place}: {error.problem}; {cure}') from None
    except Exception as error:  # a bad date or tag, or deep nesting, gives Python's own errors
        raise_if_out_of_memory(error)
        problem = str(error).partition('\n')[0]
        raise InputError(f'{path}: {problem}; it should be {kind}, in UTF-8') from None
    if not isinstance(contents, dict):
        raise InputError(f'{path} holds no `name: value` lines; it should be {kind}')
    return contents
