"""Whatever is in a calibration or parameter file, it gives a result or one line."""

from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fixseg_ros import Camera, InputError
from fixseg_ros.io.config_files.calibration import format_calibration, read_calibration
from fixseg_ros.io.config_files.parameters import read_parameters
from fixseg_ros.io.config_files.yaml_file import read_mapping

FILES = {
    read_calibration: format_calibration(Camera(500, 500, 320, 240, 0.1, (0.1,) * 5), 640, 480),
    read_parameters: (Path(__file__).parents[3] / 'config/fixseg.yaml').read_text('utf-8'),
}
VALUES = [
    *('', '~', '[]', '{}', '[[1], 2]', '{a: 1}', 'true', '-1', '0', '.nan', '.inf', '1e400'),
    *('1e-320', '9' * 40, '2024-13-45', '2024-01-02', '"a\\nb"', '"\\0"', '&a [*a]', '*b'),
    *('!!bool x', '!!int ""', '!!timestamp x', '!!binary AAAA', '!!set {a}', '[' * 3000),
]


def result_or_one_line(read, path, contents):
    path.write_bytes(contents)
    try:
        read(path)
    except InputError as error:
        assert str(path) in str(error)
        assert '\n' not in str(error)


@pytest.mark.parametrize('read', FILES)
@pytest.mark.filterwarnings('error')
def test_any_value_under_any_name(tmp_path, read):
    lines = [line for line in FILES[read].splitlines() if ':' in line.partition('#')[0]]
    for place, line in enumerate(lines):
        name, _, old = line.partition(':')
        for value in VALUES[: None if place == 0 else -1]:  # the deep one is slow
            new = f'[{value},{old.partition(",")[2]}' if name.strip() == 'data' else value
            text = '\n'.join([*lines[:place], f'{name}: {new}', *lines[place + 1 :]])
            result_or_one_line(read, tmp_path / 'a.yaml', text.encode())


@pytest.mark.parametrize('read', FILES)
@settings(max_examples=150)
@given(
    start=st.integers(0, 2000),
    length=st.integers(0, 40),
    new=st.binary() | st.text().map(str.encode),
)
@example(start=0, length=10**6, new=b'\xff\xfe\0')
def test_any_bytes_anywhere(tmp_path_factory, read, start, length, new):
    whole = FILES[read].encode()
    start %= len(whole)
    contents = whole[:start] + new + whole[start + length :]
    result_or_one_line(read, tmp_path_factory.getbasetemp() / 'any.yaml', contents)


def test_a_no_break_space_from_a_web_page_is_named(tmp_path):
    (tmp_path / 'a.yaml').write_text('a:\N{NO-BREAK SPACE}1\nb: 2\n', 'utf-8')
    with pytest.raises(InputError, match='no-break space in line 1'):
        read_mapping(tmp_path / 'a.yaml', 'a test')
