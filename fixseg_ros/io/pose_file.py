"""Camera poses: a line `stamp x y z qx qy qz qw` for each (TUM), or as a heading says."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.io.pose_heading import LINE, Columns, read_heading, split_cells
from fixseg_ros.io.trajectory import LOST, Trajectory, is_pose, to_numbers

_NO_VALUE = r'#N/?[ADV]\b|#[A-Z][A-Z/0]+[!?]'  # a spreadsheet's, such as #N/A or #DIV/0!
_COMMENT = re.compile(rf'(?!{_NO_VALUE})#.*')
_UNIX_TIME = 1e9, 3e9  # seconds: the years 2001 to 2065
_LATEST = 1e11  # seconds: a later stamp is in a smaller unit
# Seconds between poses. At 30 Hz, milliseconds would give 33, and microseconds 33333.
_SHORTEST, _LONGEST, _LONGEST_UNIX = 1e-5, 10.0, 3600.0


def read_poses(path: Path) -> Trajectory:
    """Read numbers that are parted by spaces, tabs, commas or semicolons. `#` starts a comment."""
    try:
        lines = path.read_text('utf-8-sig').splitlines()
    except OSError as error:
        raise InputError(f'cannot read {path}: {error.strerror}') from None
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text; save it so, with lines of `{LINE}`') from None
    rows = {number: split_cells(_COMMENT.sub('', line)) for number, line in enumerate(lines, 1)}
    first = next((number for number, cells in rows.items() if _is_data(cells)), len(lines) + 1)
    rows = {number: cells for number, cells in rows.items() if number >= first and any(cells)}
    trajectory = Trajectory()
    with _naming(str(path)):
        columns = read_heading(lines[: first - 1], rows[first]) if rows else Columns()
    for number, cells in rows.items():
        with _naming(f'{path}, line {number}'):
            _add_line(trajectory, cells, columns)
    if all(pose is LOST for pose in trajectory.poses):
        raise InputError(f'{path} holds no poses; each line must be `{LINE}`')
    with _naming(str(path)):
        trajectory.stamps = _in_seconds(np.array(trajectory.stamps), columns.per_second)
    return trajectory


def format_pose(stamp: float, pose: np.ndarray) -> str:
    """A line of the file."""
    return ' '.join(f'{value:.9f}' for value in (stamp, *to_numbers(pose))) + '\n'


@contextlib.contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f'{place}: {error}') from None


def _is_data(cells: Sequence[str]) -> bool:
    """A title may hold a number or two. A line of data starts with one, or has many."""
    numeric = [re.fullmatch(rf'[-+.]*[0-9][-+.0-9eE]*|{_NO_VALUE}', cell) for cell in cells if cell]
    return any(numeric[:1]) or sum(map(bool, numeric)) >= Columns.count // 2


def _add_line(trajectory: Trajectory, cells: list[str], columns: Columns) -> None:
    if not columns.fit(cells) and not columns.fit(cells := [cell for cell in cells if cell]):
        wanted = f'`{LINE}`' if columns.count == Columns.count else f"the heading's {columns.count}"
        raise InputError(f'it has {len(cells)} numbers, not {wanted} with decimal points')
    text, stamp = cells[columns.stamp], _number(cells[columns.stamp])
    if columns.nanoseconds is not None:
        stamp += _number(cells[columns.nanoseconds]) / 1e9
    if not math.isfinite(stamp):
        raise InputError(f'its stamp is {text or "empty"}; even a lost pose needs its time')
    x, y, z, *turn = (_number(cells[place]) for place in columns.pose)
    pose: Sequence[float] = [*(each / columns.per_metre for each in (x, y, z)), *turn]
    if not math.isfinite(sum(pose)):
        pose = LOST
    elif not is_pose(pose):
        raise InputError('qx qy qz qw must be a quaternion of length 1')
    if trajectory.stamps and stamp <= trajectory.stamps[-1]:
        if (stamp, pose) == (trajectory.stamps[-1], trajectory.poses[-1]):
            return
        raise InputError(
            f'the stamp {text} is not later than the one before; sort the lines, and save the '
            'stamps with all their digits'
        )
    trajectory.add(stamp, pose)


def _number(cell: str) -> float:
    try:
        return math.nan if re.fullmatch(f'|(?i:n/?a)|{_NO_VALUE}', cell) else float(cell)
    except ValueError:
        raise InputError(f'`{cell}` is not a number') from None


def _in_seconds(stamps: np.ndarray, per_second: float | None) -> list[float]:
    """With no stated unit they are seconds, or Unix times in the unit that makes them so."""
    unix = (unit for unit in (1, 1e3, 1e6, 1e9) if _UNIX_TIME[0] < stamps[0] / unit < _UNIX_TIME[1])
    unit = per_second or next(unix, None)
    seconds = stamps / (unit or 1)
    period = np.median(np.diff(seconds)) if len(seconds) > 1 else 1
    longest = math.inf if per_second else _LONGEST_UNIX if unit else _LONGEST
    if abs(seconds).max() > _LATEST or not _SHORTEST <= period <= longest:
        raise InputError(
            f'its stamps would start at {seconds[0]:g} s and be {period:g} s apart; give their '
            'unit in a heading, as in `stamp[ms] x y z qx qy qz qw`, with s, ms, us or ns'
        )
    return seconds.tolist()
