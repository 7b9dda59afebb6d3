"""What the heading of a pose file says of its columns."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from fixseg_ros.errors import InputError

LINE = 'stamp x y z qx qy qz qw'
# As in x, tx, qx, position.x or p_RS_R_x.
_AXIS = re.compile(r'(?:\b[a-z]?|_|pos|quat|rot|position|orientation|rotation)([xyzw])(?![a-z0-9])')
_HUMP = re.compile(r'(?<=[a-z]{2})(?<!illi|icro|nano|enti)(?=[A-Z])')  # as in TransX or timeMs
_OTHER_ORDER = re.compile(r'wxyz|\bq_?0\b')
_POSITION = re.compile(r'^[pt]?(?![a-z])|pos(?!e)|trans')
_BETWEEN = re.compile(r'\s*[,;]\s*| *\t *|\s+')
_NAME = re.compile(r'[^\s"]+(?: +[\[(][^\])]*[\])])?')  # a word, with its unit in brackets
_QUANTITY = re.compile(r'\b\d[\d.]* ?[^\W\d]+')  # as in `good to 1 cm`, which is no column's unit
_PER_SECOND = {
    'min(ute)?s?': 1 / 60,
    's|sec(ond)?s?': 1.0,
    'ms|msecs?|millis(ec(ond)?s?)?': 1e3,
    '[uµμ]s|usecs?|micros(ec(ond)?s?)?': 1e6,
    'ns|nsecs?|nanos(ec(ond)?s?)?': 1e9,
}
_PER_METRE = {'mm|millimet(re|er)s': 1e3, 'cm|centimet(re|er)s': 1e2, 'ft|feet': 1 / 0.3048}


@dataclass(frozen=True)
class Columns:
    """Where a line has what. The defaults are the TUM format's.

    Attributes:
        pose: The places of x, y, z, qx, qy, qz and qw.
        nanoseconds: The place of those that add to the stamp, as in a ROS header.
        per_second: The stamp's unit, if it is stated.
    """

    count: int = 8
    stamp: int = 0
    pose: Sequence[int] = range(1, 8)
    nanoseconds: int | None = None
    per_second: float | None = None
    per_metre: float = 1.0

    def fit(self, cells: Sequence[str]) -> bool:
        """Whether a line has these columns, and nothing after them."""
        return len(cells) >= self.count and not any(cells[self.count :])


def split_cells(line: str) -> list[str]:
    """A line's cells, without quotes. Two commas, semicolons or tabs have an empty one between."""
    return [cell.strip('"') for cell in _BETWEEN.split(line.strip(' '))]


def read_heading(lines: Sequence[str], cells: Sequence[str]) -> Columns:
    """The columns of a line with these cells, by the last of the lines above it that names any."""
    count = sum(map(bool, cells))
    for line, below in reversed(list(pairwise([*lines, '']))):
        text = _HUMP.sub('_', line).lower().lstrip('#%/').strip(' ')
        parted = re.split('[,;\t]', text.rstrip(',;\t '))
        names = [name.strip(' "#') for name in parted] if len(parted) > 1 else _NAME.findall(text)
        if len(units := split_cells(below.lower())) == len(names):  # a second row of the heading
            names = [
                f'{name} [{unit}]' if name else '' for name, unit in zip(names, units, strict=True)
            ]
        for choice in (names, [name for name in names if name]):
            columns = _columns(choice)
            if columns and (columns.fit(cells) or columns.count == count):
                return columns
        axes = ''.join(_AXIS.findall(text))
        if axes.endswith('xyzxyzw') and count == Columns.count:  # in a sentence, or unprefixed
            return Columns(per_second=_unit(text, _PER_SECOND), per_metre=_metre(text))
        unclear = _OTHER_ORDER.search(text) or (len(names) == count and 'xyz' in axes)
        if unclear or len(axes) >= len('xyzxyzw'):
            raise InputError(
                f'its heading `{line.strip()}` does not fit the {count} cells of the next line; '
                f'name the columns as in `{LINE}`, in any order, and use decimal points'
            )
    return Columns()


def _columns(names: Sequence[str]) -> Columns | None:
    vectors: dict[str, dict[str, int]] = defaultdict(dict)
    others = {}
    for place, name in enumerate(names):
        if axis := _AXIS.search(name):
            vectors[name[: axis.start(1)]].setdefault(axis[1], place)
        elif name:
            others[place] = name
    turns = [name for name, axes in vectors.items() if len(axes) == 4]
    shifts = [name for name, axes in vectors.items() if axes.keys() == set('xyz')]
    shifts = [name for name in shifts if _POSITION.search(name)] or shifts
    times = [place for place, name in others.items() if 'stamp' in name]
    times += [place for place, name in others.items() if re.search(r'time|^ts?\b|sec', name)]
    if len(turns) != 1 or len(shifts) != 1 or not others:
        return None
    stamp = [*times, *others][0]
    pose = [vectors[shifts[0]][a] for a in 'xyz'] + [vectors[turns[0]][a] for a in 'xyzw']
    unit, following = (_unit(others.get(at, ''), _PER_SECOND) for at in (stamp, stamp + 1))
    nanoseconds = stamp + 1 if (unit, following) == (1, 1e9) and 'sec' in others[stamp] else None
    return Columns(len(names), stamp, pose, nanoseconds, unit, _metre(names[pose[0]]))


def _metre(text: str) -> float:
    return _unit(text, _PER_METRE) or 1.0


def _unit(text: str, units: dict[str, float]) -> float | None:
    words = re.findall(r'[^\W_]+', _QUANTITY.sub('', text))
    return next((units[u] for word in words for u in units if re.fullmatch(u, word)), None)
