"""Camera poses in the TUM format: a line `stamp x y z qx qy qz qw` for each."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.io.trajectory import Trajectory, is_pose, to_numbers

LINE = 'stamp x y z qx qy qz qw'
_LATEST = 1e11  # seconds: a later stamp is in a smaller unit
_AXIS = re.compile(r'(?:\b[a-z]?|_|pos|quat|rot)([xyzw])\b')  # as in x, tx, qx or position.x


def read_poses(path: Path) -> Trajectory:
    """Read numbers that are parted by spaces, tabs, commas or semicolons. `#` starts a comment."""
    try:
        text = path.read_text('utf-8-sig')
    except OSError as error:
        raise InputError(f'cannot read {path}: {error.strerror}') from None
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text; save it so, with lines of `{LINE}`') from None
    trajectory = Trajectory()
    for number, line in enumerate(text.splitlines(), 1):
        try:
            _add_line(trajectory, line)
        except InputError as error:
            raise InputError(f'{path}, line {number}: {error}') from None
    if not trajectory.stamps:
        raise InputError(f'{path} holds no poses; each line must be `{LINE}`')
    return trajectory


def format_pose(stamp: float, pose: np.ndarray) -> str:
    """A line of the file."""
    return ' '.join(f'{value:.9f}' for value in (stamp, *to_numbers(pose))) + '\n'


def _add_line(trajectory: Trajectory, line: str) -> None:
    content, _, comment = line.partition('#')
    cells = _cells(content)
    if not trajectory.stamps and not any(cell[0] in '+-.0123456789' for cell in cells):
        return _check_heading(cells or _cells(comment))
    if not cells:
        return None
    try:
        stamp, *pose = map(float, cells)
    except ValueError:
        raise InputError(f'it must hold only the numbers `{LINE}`') from None
    if len(pose) != 7:
        raise InputError(f'it has {len(cells)} numbers, not `{LINE}` with decimal points')
    if not (is_pose(pose) and math.isfinite(stamp)):
        raise InputError('the numbers must be finite, and qx qy qz qw a quaternion of length 1')
    if abs(stamp) > _LATEST:
        raise InputError(f'the stamp {cells[0]} is too large; give stamps in seconds')
    if trajectory.stamps and stamp <= trajectory.stamps[-1]:
        if (stamp, pose) == (trajectory.stamps[-1], trajectory.poses[-1]):
            return None
        raise InputError(f'the stamp {cells[0]} is not later than the one before; sort the lines')
    return trajectory.add(stamp, pose)


def _cells(text: str) -> list[str]:
    return re.findall(r'[^\s,;"]+', text)


def _check_heading(cells: Sequence[str]) -> None:
    """Refuse columns that are named in another order, as with qw first."""
    axes = ''.join(_AXIS.findall(' '.join(cells).lower()))
    if sorted(axes) == sorted('xyzxyzw') and axes != 'xyzxyzw':
        raise InputError(f'its columns are `{" ".join(cells)}`; reorder them as `{LINE}`')
