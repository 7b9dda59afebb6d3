"""What the names of a folder's files say: their order, their times, and which belong together."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from statistics import median

from fixseg_ros.errors import InputError

# A number with one point is a decimal. A date such as 2024.01.15 is three whole numbers.
_NUMBER = re.compile(r'((?<![0-9]\.)[0-9]+\.[0-9]+(?!\.?[0-9])|[0-9]+)')
_UNIX_TIME = re.compile(r'([12][0-9]{9})_?((?:[0-9]{3}){0,3})')  # in s, ms, us or ns
_NANOSECOND_DIGITS = 9


def list_folder(folder: Path) -> list[Path]:
    """A folder's entries in natural order (2 before 10, 9.25 before 9.5), but no hidden ones."""
    try:
        entries = [path for path in folder.iterdir() if not path.name.startswith('.')]
    except OSError as error:
        raise InputError(f'cannot read {folder}: {error.strerror}') from None
    return in_order(entries)


def in_order(paths: Sequence[Path]) -> list[Path]:
    """These paths in natural order."""
    digits = _counter_digits(paths)

    def key(path: Path) -> tuple[list[str | Decimal], str]:
        # Splitting on a group puts text at even places and numbers at odd ones: like meets like.
        parts = enumerate(_NUMBER.split(path.stem.casefold()))
        return [_value(part, digits) if place % 2 else part for place, part in parts], path.name

    return sorted(paths, key=key)


def times_of(paths: Sequence[Path]) -> list[float] | None:
    """The seconds that files in this order are named by, as decimals or as Unix times."""
    digits, times = _counter_digits(paths), []
    for path in paths:
        number = re.sub('^[^0-9]*|[^0-9]*$', '', path.stem)
        if unix := _UNIX_TIME.fullmatch(number):
            times.append(float(f'{unix[1]}.{unix[2]}'))
        elif '.' in number and _NUMBER.fullmatch(number) and digits in (0, _NANOSECOND_DIGITS):
            times.append(float(_value(number, digits)))
        else:
            return None
    return times if all(a < b for a, b in pairwise(times)) else None


def pair_files(frames: Sequence[Path], others: Sequence[Path]) -> dict[str, Path]:
    """By each frame's stem, the other file of its name, else of its time, else of its numbers."""
    times, other_times = times_of(frames), times_of(others)
    by_stem = {path.stem: path for path in others}
    pairs = {path.stem: by_stem[path.stem] for path in frames if path.stem in by_stem}
    if times and other_times and len(times) > 1:
        half_frame = median(b - a for a, b in pairwise(times)) / 2
        for path, time in zip(frames, times, strict=True):
            after = bisect_left(other_times, time)
            near = range(max(after - 1, 0), min(after + 1, len(others)))
            offset, place = min((abs(other_times[place] - time), place) for place in near)
            if offset <= half_frame:
                pairs[path.stem] = others[place]
    by_numbers = {_numbers(path): path for path in others}
    if pairs or len(by_numbers) < len(others) or len(set(map(_numbers, frames))) < len(frames):
        return pairs
    return {p.stem: by_numbers[_numbers(p)] for p in frames if _numbers(p) in by_numbers}


def _numbers(path: Path) -> tuple[Decimal, ...]:
    return tuple(map(Decimal, _NUMBER.findall(path.stem)))


def _counter_digits(paths: Sequence[Path]) -> int:
    """How many digits follow the point if they count, as in 1.9 and 1.10; 0 if they are fractions.

    A fraction of no fixed length never ends in 0. Unpadded nanoseconds count too.
    """
    numbers = (number for path in paths for number in _NUMBER.findall(path.stem))
    tails = {number.partition('.')[2] for number in numbers if '.' in number}
    lengths = set(map(len, tails))
    padded = any(len(tail) > 1 and tail.endswith('0') for tail in tails)
    counts = len(lengths) > 1 and (padded or max(lengths) == _NANOSECOND_DIGITS)
    return max(lengths) if counts else 0


def _value(number: str, digits: int) -> Decimal:
    whole, _, tail = number.partition('.')
    return Decimal(f'{whole}.{tail.zfill(digits)}')
